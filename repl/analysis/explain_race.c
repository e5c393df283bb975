#include "analysis/explain_race.h"

// One of the two accesses.
typedef struct Side {
    const ThreadAccess *party;
    ContextLine line;
    ContextLine call; // in the kernel, if the access is in a function that the kernel calls
} Side;

static Side side_of(const DiagnosticContext *diagnostics, const ThreadAccess *party) {
    return (Side){party, context_line(diagnostics, party->instruction),
                  context_call_line(diagnostics, party->instruction)};
}

// Such as " on line 3 (called from k:8)". Where the two sides have one place, nothing.
static void put_place(Text *text, const Side *side, const Side *other) {
    if (context_line_order(side->line, other->line))
        describe_line_number(text, side->line, other->line);
    if (side->call.name && context_line_order(side->call, other->call))
        text_printf(text, " (called from %s:%u)", side->call.name, side->call.line);
}

static void show_lines(Error *warning, const Side *a, const Side *b) {
    const ContextLine lines[] = {a->line, b->line, a->call, b->call};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        bool is_new = true;
        for (size_t j = 0; j < i; j++) is_new &= context_line_order(lines[i], lines[j]) != 0;
        if (is_new) describe_context_line(warning, lines[i]);
    }
}

void explain_race(const DiagnosticContext *diagnostics, const Finding *race, Error *warning) {
    static const char *const reaches[] = {"inside a warp", "inside a block", "between blocks"};
    error_set(warning, "race in %s memory %s in %s",
              race->region.space == SPACE_SHARED ? "shared" : "global", reaches[race->weight],
              diagnostics->title);
    Side a = side_of(diagnostics, &race->first), b = side_of(diagnostics, &race->second);
    show_lines(warning, &a, &b);

    MemoryObject subject = finding_subject(diagnostics, race);
    Text text = {0};
    finding_put_thread(&text, diagnostics, a.party);
    text_printf(&text, " %s ", describe_verb(a.party->op));
    object_put_element(&text, &subject, (int64_t)race->offset, race->size);
    put_place(&text, &a, &b);
    text_puts(&text, " and ");
    finding_put_thread(&text, diagnostics, b.party);
    text_printf(&text, " %s it", describe_verb(b.party->op));
    put_place(&text, &b, &a);
    error_note(warning, "%s, in no fixed order", text.chars);
    text_free(&text);
    advise_race(diagnostics, race, warning);
}
