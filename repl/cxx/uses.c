#include "cxx/uses.h"

#include "cxx/lexer.h"
#include "cxx/syntax.h"

// As `N` is in `int N,` and in `float *N =`.
static bool is_being_declared(TokenRange tokens, const Token *name) {
    if (name == tokens.first || name + 1 == tokens.end) return false;
    if (!token_in(name + 1, ", ) = ; [ >")) return false;
    const Token *type = name - 1;
    while (type > tokens.first && token_in(type, "* & const __restrict__")) type--;
    return token_in(type, SYNTAX_BUILTIN_TYPES " size_t class typename");
}

static NameUse *use_of(UseSet *set, const char *name) {
    size_t place = (size_t)table_get(&set->places, name);
    if (place) return &set->uses.items[place - 1];
    const char *kept = arena_strdup(set->arena, name);
    VEC_PUSH(&set->uses, (NameUse){.name = kept});
    *table_place(&set->places, kept, strlen(kept)) = (void *)set->uses.count;
    return &set->uses.items[set->uses.count - 1];
}

void uses_add_tokens(UseSet *set, TokenRange tokens) {
    for (const Token *at = tokens.first; at < tokens.end; at++) {
        set->launches |= token_is(at, "<<<");
        if (at->kind != TOKEN_NAME) continue;
        if (set->macro && macro_has_parameter(set->macro, at)) continue;
        NameUse *use = use_of(set, at->text);
        use->is_free |= at == tokens.first || !token_in(at - 1, ". ->");
        if (at > tokens.first + 1 && token_is(at - 1, "."))
            use->is_designator |= token_in(at - 2, "{ ,");
        use->is_declared |= is_being_declared(tokens, at);
    }
}

// A table of numbers can be long, and one of them stands for the rest.
static bool continues_table(const TokenList *tokens, const Token *next) {
    if (next->kind != TOKEN_NUMBER || tokens->count < 2) return false;
    const Token *last = &tokens->items[tokens->count - 1];
    return token_is(last, ",") && last[-1].kind == TOKEN_NUMBER;
}

void uses_add_text(UseSet *set, const char *text) {
    Source source = {.name = "", .text = text, .length = strlen(text)};
    Lexer lexer = lexer_over_cxx((Span){&source, 0, source.length});
    Arena arena = {0};
    TokenList tokens = {0};
    for (Token token; (token = lexer_next(&lexer, &arena)).kind != TOKEN_END;) {
        if (continues_table(&tokens, &token))
            tokens.count--;
        else
            token_push_split(&tokens, token);
    }
    if (tokens.count) uses_add_tokens(set, (TokenRange){tokens.items, tokens.items + tokens.count});
    VEC_FREE(&tokens);
    arena_free(&arena);
}

Uses uses_finish(UseSet *set) {
    size_t count = set->uses.count;
    Uses uses = {arena_copy(set->arena, set->uses.items, count * sizeof(NameUse)), count,
                 set->launches};
    table_free(&set->places);
    VEC_FREE(&set->uses);
    return uses;
}

Uses uses_of_text(Arena *arena, const char *text) {
    UseSet set = {.arena = arena};
    uses_add_text(&set, text);
    return uses_finish(&set);
}

bool uses_have(Uses uses, const char *name) {
    for (size_t i = 0; i < uses.count; i++)
        if (!strcmp(uses.items[i].name, name)) return true;
    return false;
}
