#include "commands/scripting/glossary.h"

#include <strings.h>

#include "compile/embedded.h"

static const char **split_names(Arena *arena, char *list) {
    size_t count = 1;
    for (const char *c = list; *c; c++) count += *c == ',';
    const char **names = ARENA_ARRAY(arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        char *name = strsep(&list, ",");
        names[i] = name + strspn(name, " \n");
    }
    return names;
}

// Ends `text` where `mark` stands, and gives what follows that. NULL if it has none.
static char *cut_at(char *text, const char *mark) {
    char *found = strstr(text, mark);
    if (!found) return NULL;
    *found = '\0';
    return found + strlen(mark);
}

static GlossaryEntry *parse_entry(Arena *arena, char *names) {
    GlossaryEntry *entry = ARENA_NEW(arena, GlossaryEntry);
    char *summary = cut_at(names, ": ");
    char *text = cut_at(summary, "\n");
    entry->example = arena_printf(arena, "  %s", cut_at(text, "\n  "));
    entry->names = split_names(arena, names);
    entry->summary = summary;
    entry->text = text;
    return entry;
}

const GlossaryEntry *glossary_read(Arena *arena) {
    const GlossaryEntry *first = NULL;
    const GlossaryEntry **last = &first;
    for (const Source *file = embedded_files; file->name; file++) {
        if (!text_starts_with(file->name, "scripts/glossary/")) continue;
        char *subject = arena_strndup(arena, file->text, file->length - 1);
        for (char *text = cut_at(subject, "\n\n# "); text;) {
            char *rest = cut_at(text, "\n\n# ");
            GlossaryEntry *entry = parse_entry(arena, text);
            entry->subject = subject;
            *last = entry;
            last = &entry->next;
            text = rest;
        }
    }
    return first;
}

static const GlossaryEntry *find(const GlossaryEntry *entry, const char *name, size_t length) {
    for (; entry; entry = entry->next)
        for (const char **known = entry->names; *known; known++)
            if (strlen(*known) == length && !strncasecmp(*known, name, length)) return entry;
    return NULL;
}

const GlossaryEntry *glossary_find(const GlossaryEntry *entries, const char *name) {
    size_t length = strlen(name);
    const GlossaryEntry *entry = find(entries, name, length);
    if (entry || !length || name[length - 1] != 's') return entry;
    return find(entries, name, length - 1);
}
