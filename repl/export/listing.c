#include "export/listing.h"

#include <ctype.h>

#include "export/reserved.h"

enum { LONGEST_QUOTE = 80 };

typedef struct SiteItem {
    const char *key;
    void *value;
    struct SiteItem *next;
} SiteItem;

void listing_close(Listing *listing) {
    Table *tables[] = {&listing->kept,        &listing->taken,      &listing->scoped,
                       &listing->temporaries, &listing->file_scope, &listing->symbols,
                       &listing->origins,     &listing->written,    &listing->exposed,
                       &listing->versions,    &listing->meanings,   &listing->macros,
                       &listing->types};
    for (size_t i = 0; i < COUNT_OF(tables); i++) table_free(tables[i]);
    Text *texts[] = {&listing->includes,    &listing->definitions,  &listing->prologue,
                     &listing->body,        &listing->epilogue,     &listing->lines,
                     &listing->early_lines, &listing->closing_lines};
    for (size_t i = 0; i < COUNT_OF(texts); i++) text_free(texts[i]);
    VEC_EACH (bookmark, &listing->bookmarks) text_free(bookmark);
    VEC_FREE(&listing->bookmarks);
    VEC_FREE(&listing->data);
    VEC_FREE(&listing->hidden);
    error_clear(&listing->refusal);
    arena_free(&listing->arena);
    arena_free(&listing->scratch);
}

void listing_refuse(Listing *listing, const char *why) {
    if (error_is_set(&listing->refusal)) return;
    error_set(&listing->refusal, "this session cannot be a program, since `%s` %s",
              listing_quote(listing, listing->stmt->span), why);
}

const char *listing_take(Listing *listing, Text *text) {
    const char *code = arena_strdup(&listing->scratch, text_string(text));
    text_free(text);
    return code;
}

const char *listing_keep(Listing *listing, const char *code) {
    const char *kept = table_get(&listing->kept, code);
    if (kept) return kept;
    kept = arena_strdup(&listing->arena, code);
    table_add(&listing->kept, kept);
    listing->size += strlen(kept);
    return kept;
}

// A line ending or a last backslash would carry a `//` comment over to the next line.
const char *listing_quote(Listing *listing, Span span) {
    Text text = {0};
    const char *at = span_chars(span);
    const char *end = at + span.length;
    for (; at < end && (text.length < LONGEST_QUOTE || (*at & 0xc0) == 0x80); at++) {
        if (!isspace((unsigned char)*at))
            text_putc(&text, *at);
        else if (text.length && text.chars[text.length - 1] != ' ')
            text_putc(&text, ' ');
    }
    while (text.length && strchr(" \\", text.chars[text.length - 1]))
        text_truncate(&text, text.length - 1);
    if (at < end) text_puts(&text, " ...");
    return listing_take(listing, &text);
}

void listing_line(Listing *listing, const char *format, ...) {
    va_list args;
    va_start(args, format);
    text_vprintf(&listing->lines, format, args);
    va_end(args);
    text_putc(&listing->lines, '\n');
}

void listing_call(Listing *listing, const char *format, ...) {
    text_putc(&listing->lines, LINE_CHECKED);
    va_list args;
    va_start(args, format);
    text_vprintf(&listing->lines, format, args);
    va_end(args);
    text_putc(&listing->lines, '\n');
    listing->calls_cuda = true;
}

void listing_open_scope(Listing *listing) {
    listing_line(listing, "%c", LINE_OPEN_SCOPE);
}

void listing_close_scope(Listing *listing) {
    listing_line(listing, "%c", LINE_CLOSE_SCOPE);
}

const char *listing_take_lines(Listing *listing) {
    const char *lines = listing_keep(listing, text_string(&listing->lines));
    text_truncate(&listing->lines, 0);
    return lines;
}

Text *listing_bookmark(Listing *listing, StatementSite *site, bool is_after) {
    if (!site->bookmarks[is_after]) {
        VEC_PUSH(&listing->bookmarks, (Text){0});
        site->bookmarks[is_after] = listing->bookmarks.count;
    }
    return &listing->bookmarks.items[site->bookmarks[is_after] - 1];
}

void listing_put_bookmark(Listing *listing, bool is_after) {
    const Text *bookmark = listing_bookmark(listing, listing->site, is_after);
    listing_line(listing, "%c%td", LINE_BOOKMARK, bookmark - listing->bookmarks.items);
}

void **listing_site_item(Listing *listing, StatementSite *site, const char *key) {
    enum { SEARCHED = 64 }; // a site whose every pass differs gains nothing from a longer search
    key = listing_keep(listing, key);
    SiteItem *item = site->items;
    for (int i = 0; item && i < SEARCHED; i++, item = item->next)
        if (item->key == key) return &item->value;
    item = ARENA_NEW(&listing->arena, SiteItem);
    *item = (SiteItem){.key = key, .next = site->items};
    site->items = item;
    return &item->value;
}

static bool is_in_use(const Listing *listing, const char *name) {
    return table_get(&listing->taken, name) || table_get(&listing->scoped, name);
}

static const char *take(Listing *listing, const char *name) {
    name = listing_keep(listing, name);
    table_add(&listing->taken, name);
    return name;
}

const char *listing_new_name(Listing *listing, const char *wanted) {
    if (!is_in_use(listing, wanted) && !reserved_has(wanted)) return take(listing, wanted);
    // The last number is remembered, under a key that is no name.
    const char *key = listing_keep(listing, CODE(listing, "#%s", wanted));
    uintptr_t number = MAX((uintptr_t)table_get(&listing->taken, key), 1);
    const char *name;
    do name = CODE(listing, "%s_%zu", wanted, ++number);
    while (is_in_use(listing, name));
    *table_place(&listing->taken, key, strlen(key)) = (void *)number;
    return take(listing, name);
}

const char *listing_site_name(Listing *listing, const char *wanted) {
    void **name = listing_site_item(listing, listing->site, wanted);
    if (!*name) *name = (void *)listing_new_name(listing, wanted);
    return *name;
}

const char *listing_temporary(Listing *listing, const char *wanted) {
    void **name = table_place(&listing->temporaries, listing_keep(listing, wanted), strlen(wanted));
    if (!*name) *name = (void *)listing_new_name(listing, wanted);
    return *name;
}

const char *listing_scoped_name(Listing *listing, const char *wanted) {
    if (table_get(&listing->taken, wanted) || reserved_has(wanted))
        return listing_site_name(listing, wanted);
    const char *name = listing_keep(listing, wanted);
    table_add(&listing->scoped, name);
    return name;
}

const char *listing_function_name(Listing *listing, const char *wanted) {
    if (reserved_is_on_device(wanted) && !is_in_use(listing, wanted)) return take(listing, wanted);
    return listing_new_name(listing, wanted);
}

void listing_note_options(Listing *listing, bool has_floats) {
    CompilerOptions options = session_settings(listing->session)->compiler;
    listing->is_debug = options.debug;
    if (has_floats && !listing->by_speed[options.fast_math])
        listing->by_speed[options.fast_math] =
            listing_keep(listing, listing_quote(listing, listing->stmt->span));
}
