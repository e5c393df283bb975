#include "hostbuild/messages.h"

#include <ctype.h>

#include "base/lexical.h"
#include "compile/hint.h"
#include "cxx/token.h"
#include "hostbuild/inputs.h"

enum { MAX_ERRORS = 5, MAX_QUOTED_LINES = 10 };

// One line of a log: `FILE:LINE:COLUMN: TEXT` from GCC, or `FILE(LINE): TEXT` from nvcc.
typedef struct LogLine {
    Span place; // nowhere unless it is in the user's code
    const char *text;
} LogLine;

static LogLine read_log_line(BuildJob *job, const char *line) {
    if (text_starts_with(line, "In file included from ")) line += strlen("In file included from ");
    if (text_starts_with(line, "                 from ")) line += strlen("                 from ");
    if (*line == ' ') return (LogLine){.text = ""};
    for (const char *at = line; (at = strpbrk(at, ":(")); at++) {
        char *end;
        unsigned long number = strtoul(at + 1, &end, 10);
        if (!isdigit((unsigned char)at[1]) || !strchr(":),", *end)) continue;
        const char *file = arena_strndup(&job->arena, line, at - line);
        return (LogLine){inputs_find_line(job, file, number), end + strspn(end, "):, 0123456789")};
    }
    return (LogLine){.text = line};
}

// The message after "error: ", or NULL.
static const char *error_text(const char *text) {
    const char *word = strstr(text, "error");
    if (!word || (word[5] != ':' && !text_starts_with(word, "error #"))) return NULL;
    if (text_starts_with(text, "note:") || text_starts_with(text, "collect2")) return NULL;
    const char *message = strchrnul(word, ':');
    return message + strspn(message, ": ");
}

// Columns are those of the preprocessed text. So the caret goes under the name that the message
// quotes, if the line has it once, and else under the whole line.
static Span narrow(Arena *arena, Span line, const char *message) {
    if (!line.source) return line;
    const char *text = arena_strndup(arena, span_chars(line), line.length);
    size_t indent = strspn(text, " \t");
    Span whole = {line.source, line.offset + indent, line.length - indent};
    const char *quote = strpbrk(message, "'`\"");
    size_t length = quote ? lexical_name_length(quote + 1) : 0;
    if (!length || !strchr("'`\"", quote[length + 1])) return whole;
    const char *found = NULL;
    for (const char *at = text; *at; at += MAX(lexical_name_length(at), 1)) {
        if (lexical_name_length(at) != length || strncmp(at, quote + 1, length) != 0) continue;
        if (found) return whole;
        found = at;
    }
    return found ? (Span){line.source, line.offset + (found - text), length} : whole;
}

bool messages_quote_log(const BuildTool *tool, Error *error) {
    error_set(error, "%s failed", basename(tool->words.items[0]));
    const char *line = text_string(&tool->output);
    for (int count = 0; *line && count < MAX_QUOTED_LINES; count++) {
        int length = (int)strcspn(line, "\n");
        error_note(error, "%.*s", length, line);
        line += length + (line[length] == '\n');
    }
    return false;
}

static void explain_missing_header(const char *message, Error *error) {
    static const struct {
        const char *headers, *package;
    } packages[] = {
        {"curand*", "nvidia-curand"},
        {"nvtx3/* nvToolsExt*", "nvidia-nvtx"},
        {"cuda_profiler_api.h*", "nvidia-cuda-profiler-api"},
    };
    if (!strstr(message, "No such file")) return;
    for (size_t i = 0; i < COUNT_OF(packages); i++) {
        if (!word_matches(message, packages[i].headers)) continue;
        error_note(error, "It comes with the CUDA toolkit, and with the Python package %s.",
                   packages[i].package);
        return;
    }
    error_note(error, "If it is in another folder, name that with -I.");
}

// Of a texture or surface reference. Later errors follow from the first.
static void explain_reference(const char *message, const Error *first, Error *error) {
    bool is_surface = strstr(message, "cudaBindSurface") || strstr(message, "'surface' does not");
    bool is_texture = strstr(message, "indTexture") || strstr(message, "'texture' does not");
    if (error == first && (is_surface || is_texture)) hint_add_texture_objects(is_surface, error);
}

// A line's later errors follow from its first.
static bool is_same_line(const Error *error, Span place) {
    if (!error->file || !place.source) return false;
    return !strcmp(error->file, place.source->name) && error->line == span_position(place).line;
}

bool messages_of_compiler(BuildJob *job, const BuildTool *compiler, Error *error) {
    char *rest = arena_strdup(&job->arena, text_string(&compiler->output));
    Span last_place = {0}; // for an error in a header, the user's line that led there
    Error *last = NULL;
    int count = 0;
    for (const char *text; (text = strsep(&rest, "\n"));) {
        LogLine line = read_log_line(job, text);
        const char *message = error_text(line.text);
        if (line.place.source && !text_starts_with(line.text, "note:")) last_place = line.place;
        if (message && last && is_same_line(last, last_place)) continue;
        if (message) {
            if (++count > MAX_ERRORS) break;
            last = error_append(error);
            error_at(last, narrow(&job->arena, last_place, message), "%s", message);
            explain_missing_header(message, last);
            explain_reference(message, error, last);
        } else if (last && strstr(line.text, "did you forget")) {
            error_note(last, "%s", line.text + strlen("note: "));
        }
    }
    return count ? false : messages_quote_log(compiler, error);
}

Span messages_find_name(BuildJob *job, const char *log_line, const char *name) {
    const char *quoted = arena_printf(&job->arena, "`%s`", name);
    return narrow(&job->arena, read_log_line(job, log_line).place, quoted);
}
