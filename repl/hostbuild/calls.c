#include "hostbuild/calls.h"

#include "cxx/syntax.h"

#define ALLOCATORS                                                                                 \
    "cudaMalloc cudaMallocManaged cudaMallocPitch cudaMallocAsync cudaMallocFromPoolAsync "        \
    "cudaMallocHost cudaHostAlloc cudaMallocArray cudaMalloc3DArray cudaMallocMipmappedArray"
// Words that an expression can follow.
#define KEYWORDS "return else do if while for switch constexpr"

// The bracket that `close`, a `)`, `]` or `>`, closes. NULL if there is none in the statement.
static const Token *opening_of(const Token *close) {
    int depth = 0;
    bool is_angle = token_is(close, ">");
    for (const Token *at = close; at && at->kind != TOKEN_END && !token_is(at, ";"); at--) {
        if (is_angle && token_in(at, ") ]")) at = opening_of(at);
        if (!at) break;
        if (is_angle)
            depth += token_is(at, ">") - token_is(at, "<");
        else
            depth += token_in(at, ") ]") - token_in(at, "( [");
        if (!depth) return at;
    }
    return NULL;
}

static bool is_identifier(const Token *token) {
    return token->kind == TOKEN_NAME && !token_in(token, KEYWORDS);
}

// The first token of the postfix expression that ends at `last`: `ns::k<T>`, `(*table[i])`.
static const Token *start_of_callee(const Token *last) {
    const Token *at = last;
    while (token_in(at, ") ] >")) {
        const Token *open = opening_of(at);
        if (!open) return NULL;
        bool follows_operand = is_identifier(open - 1) || token_in(open - 1, "] >");
        if (token_is(open, "(") && !follows_operand) return open;
        at = open - 1;
    }
    if (!is_identifier(at)) return NULL;
    if (token_is(at - 1, "template")) at--;
    if (token_in(at - 1, ". ->")) return start_of_callee(at - 2);
    if (!token_is(at - 1, "::")) return at;
    bool has_scope = is_identifier(at - 2) || token_is(at - 2, ">");
    return has_scope ? start_of_callee(at - 2) : at - 1;
}

// The first `>` of `>>>(`, or NULL.
static const Token *end_of_configuration(const Token *at, const Token *end) {
    while (at + 3 < end && !token_in(at, "; }")) {
        bool closes = token_is(at, ">") && token_is(at + 1, ">") && token_is(at + 2, ">");
        if (closes && token_is(at + 3, "(")) return at;
        at = token_in(at, "( [ {") ? syntax_skip(at, end) : at + 1;
    }
    return NULL;
}

static const char *last_name_in(TokenRange range) {
    const char *name = "this";
    for (const Token *at = range.first; at < range.end; at = syntax_skip(at, range.end))
        if (at->kind == TOKEN_NAME) name = at->text;
    return name;
}

void calls_rewrite_launch(HostText *host, const Token *chevrons) {
    const Token *end = host->tokens.end;
    const Token *callee = start_of_callee(chevrons - 1);
    const Token *close = end_of_configuration(chevrons + 1, end);
    if (!callee || !close || token_is(chevrons - 1, "operator")) return;
    const char *configuration = host_text_spell(host, (TokenRange){chevrons + 1, close});
    const char *opening =
        arena_printf(&host->arena,
                     "(::__cudaPushCallConfiguration(%s) ? (void)0 : (void)(curepl_launch(\"%s\"),",
                     configuration, last_name_in((TokenRange){callee, chevrons}));
    host_text_insert_before(host, callee, opening);
    host_text_replace(host, (TokenRange){chevrons, close + 3}, "");
    host_text_insert_after(host, syntax_skip(close + 3, end) - 1, "))");
}

// The `&x` in `&x`, `(void **)&x` or `reinterpret_cast<void **>(&x)`. Empty if there is none.
static TokenRange find_address(TokenRange argument) {
    for (const Token *at = argument.first; at < argument.end; at = syntax_skip(at, argument.end)) {
        if (token_is(at, "&") && (at == argument.first || token_is(at - 1, ")")))
            return (TokenRange){at, argument.end};
        bool is_last = syntax_skip(at, argument.end) == argument.end;
        if (token_is(at, "(") && is_last) return find_address(syntax_inside(at, argument.end));
    }
    return (TokenRange){argument.end, argument.end};
}

// `&d_A.elements` gives "d_A_elements", and `&this->rows[i]` gives "rows".
static const char *name_for(HostText *host, TokenRange address) {
    const char *name = "";
    for (const Token *at = address.first; at < address.end;) {
        if (at->kind == TOKEN_NAME && !token_is(at, "this"))
            name = arena_printf(&host->arena, "%s%s%s", name, *name ? "_" : "", at->text);
        at = token_in(at, "[ <") ? syntax_skip(at, address.end) : at + 1;
    }
    return name;
}

void calls_name_allocation(HostText *host, const Token *callee) {
    if (!token_is(callee + 1, "(") || !token_in(callee, ALLOCATORS)) return;
    TokenRange arguments = syntax_inside(callee + 1, host->tokens.end);
    TokenRange first;
    if (!host_text_is_users(host, callee) || !syntax_next_item(&arguments, &first)) return;
    TokenRange address = find_address(first);
    const char *name = name_for(host, address);
    if (!*name) return;
    host_text_insert_before(host, address.first,
                            arena_printf(&host->arena, "curepl_named(\"%s\",", name));
    host_text_insert_after(host, address.end - 1, ")");
}

// What follows a cast to a pointer, or all of it if there is none.
static TokenRange after_cast(TokenRange argument) {
    if (!token_is(argument.first, "(")) return argument;
    const Token *after = syntax_skip(argument.first, argument.end);
    return token_is(after - 2, "*") ? (TokenRange){after, argument.end} : argument;
}

// Such as `h`, `(void *)&total` or `&m.rows[0][0]`, which can be evaluated more than once.
static bool is_plain_address(TokenRange argument) {
    argument = after_cast(argument);
    const Token *name = argument.first + token_is(argument.first, "&");
    if (name >= argument.end || name->kind != TOKEN_NAME) return false;
    for (const Token *at = name; at < argument.end; at++) {
        if (token_in(at, "nullptr __null new")) return false;
        bool is_operand = at->kind == TOKEN_NAME || !strcmp(at->spelling, "0");
        if (!is_operand && !token_in(at, ". [ ]")) return false;
    }
    return true;
}

static void size_variable(HostText *host, TokenRange argument, int side) {
    if (!is_plain_address(argument)) return;
    const char *address = host_text_spell(host, argument);
    const char *note = arena_printf(&host->arena,
                                    "(::curepl_note_variable(%d, %s, __builtin_object_size("
                                    "(const void *)%s, 0)),",
                                    side, address, address);
    host_text_insert_before(host, argument.first, note);
    host_text_insert_after(host, argument.end - 1, ")");
}

// Whether it is `h`, `h.data()` or `&h[0]`, after any cast.
static bool points_into(HostText *host, TokenRange argument, const char *name) {
    argument = after_cast(argument);
    const char *spelled = "";
    for (const Token *at = argument.first; at < argument.end; at++)
        spelled = arena_printf(&host->arena, "%s%s", spelled, at->spelling);
    if (!strcmp(spelled, arena_printf(&host->arena, "%s.data()", name))) return true;
    return !strcmp(spelled, name) || !strcmp(spelled, arena_printf(&host->arena, "&%s[0]", name));
}

// The `h` of `sizeof h` or `sizeof(h)`, or NULL.
static const Token *operand_of_sizeof(TokenRange size) {
    if (!token_is(size.first, "sizeof")) return NULL;
    TokenRange operand = {size.first + 1, size.end};
    if (token_is(operand.first, "(") && syntax_skip(operand.first, size.end) == size.end)
        operand = syntax_inside(operand.first, size.end);
    if (operand.first + 1 != operand.end) return NULL;
    return operand.first->kind == TOKEN_NAME ? operand.first : NULL;
}

// For `cudaMemcpy(d, h, sizeof(h), ...)`, which is right only if `h` is an array.
static void check_sizeof(HostText *host, const Token *callee, TokenRange pointer, TokenRange size) {
    const Token *operand = operand_of_sizeof(size);
    if (!operand || token_is(operand, "this") || !points_into(host, pointer, operand->text)) return;
    const char *name = operand->text;
    const char *check = arena_printf(
        &host->arena,
        "(::curepl_check_sizeof(\"%s\", \"%s\", __builtin_addressof(%s), sizeof %s, %s),",
        callee->text, name, name, name, host_text_spell(host, pointer));
    host_text_insert_before(host, size.first, check);
    host_text_insert_after(host, size.end - 1, ")");
}

static void check_side(HostText *host, const Token *callee, TokenRange pointer, TokenRange size,
                       int side) {
    size_variable(host, pointer, side);
    check_sizeof(host, callee, pointer, size);
}

void calls_size_variables(HostText *host, const Token *callee) {
    if (!token_is(callee + 1, "(") || !text_starts_with(callee->text, "cudaMem")) return;
    bool is_runtimes = !is_identifier(callee - 1) && !token_in(callee - 1, ". -> ::");
    if (!is_runtimes || !host_text_is_users(host, callee)) return;
    TokenRange arguments = syntax_inside(callee + 1, host->tokens.end);
    TokenRange to, from, size;
    if (!syntax_next_item(&arguments, &to) || !syntax_next_item(&arguments, &from)) return;
    if (!syntax_next_item(&arguments, &size)) return;
    if (token_in(callee, "cudaMemcpy2D cudaMemcpy2DAsync")) {
        size_variable(host, to, 0);
        size_variable(host, size, 1); // here the source comes third, after a pitch
    }
    if (token_is(callee, "cudaMemset")) check_sizeof(host, callee, to, size);
    if (token_in(callee, "cudaMemcpy cudaMemcpyAsync cudaMemcpyFromSymbol"))
        check_side(host, callee, to, size, 0);
    if (token_in(callee, "cudaMemcpy cudaMemcpyAsync cudaMemcpyToSymbol"))
        check_side(host, callee, from, size, 1);
}
