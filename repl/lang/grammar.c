#include "lang/grammar.h"

bool grammar_is_launch(const Token *tokens) {
    if (tokens->kind != TOKEN_NAME) return false;
    tokens++;
    while (token_is(tokens, "::") && tokens[1].kind == TOKEN_NAME) tokens += 2;
    if (token_is(tokens, "<")) tokens = token_skip_angles(tokens);
    return tokens && token_is(tokens, "<<<");
}

LaunchSyntax *grammar_kernel(Parser *parser) {
    LaunchSyntax *launch = ARENA_NEW(parser->arena, LaunchSyntax);
    if (!parser_take_qualified(parser, "a kernel's name", &launch->name)) return NULL;
    launch->span = launch->name.span;
    launch->is_of_program = !strcmp(launch->name.text, "launch") && !token_in(parser->at, "< <<<");
    if (!token_is(parser->at, "<")) return launch;
    const Token *end = token_skip_angles(parser->at);
    if (!end) {
        error_at(parser->error, parser->at->span, "this `<` has no closing `>`");
        return NULL;
    }
    launch->template_arguments = (TokenRange){parser->at, end};
    parser->at = end;
    return launch;
}

// Whether the parser stopped at the comma of a size such as `(2, 2)`.
static bool is_inside_tuple(const Parser *parser, const Token *shape) {
    if (!token_is(parser->at, ",")) return false;
    int depth = 0;
    for (const Token *token = parser->at; token > shape; token--) {
        depth += token_nesting(token);
        if (depth > 0) return token_is(token, "(") && token[-1].kind == TOKEN_PUNCT;
    }
    return false;
}

bool grammar_shape(Parser *parser, LaunchSyntax *launch) {
    const Token *first = parser->at;
    if (!parser_expect(parser, "<<<")) return false;
    Expr *shape = expr_parse_list(parser, ">>>");
    if (!shape) {
        if (is_inside_tuple(parser, first))
            error_note(parser->error, "A size with several dimensions is written `dim3(2, 2)`.");
        return false;
    }
    if (shape->count < 2 || shape->count > 4) {
        error_at(parser->error, shape->span,
                 "expected `<<<grid, block>>>` or `<<<grid, block, shared bytes>>>`");
        if (shape->count == 1)
            error_note(parser->error, "`<<<1, 32>>>` is one block of 32 threads.");
        return false;
    }
    launch->shape = shape;
    return true;
}

bool grammar_arguments(Parser *parser, LaunchSyntax *launch) {
    if (!parser_accept(parser, "(")) return parser_fail(parser, "the arguments in `(` and `)`");
    launch->arguments = expr_parse_list(parser, ")");
    if (!launch->arguments) return false;
    launch->span = span_join(launch->name.span, launch->arguments->span);
    return true;
}

LaunchSyntax *grammar_launch(Parser *parser) {
    LaunchSyntax *launch = grammar_kernel(parser);
    if (!launch || launch->is_of_program) return launch;
    if (!grammar_shape(parser, launch) || !grammar_arguments(parser, launch)) return NULL;
    return launch;
}

bool grammar_is_declaration(const Parser *parser) {
    if (token_in(parser->at, "const constexpr static auto")) return true;
    if (parser_at_end(parser) || token_in(parser->at + 1, ASSIGNMENT_OPERATORS)) return false;
    Parser ahead = *parser;
    return parser_accept_type(&ahead) && !token_in(ahead.at, "( {");
}

// Only the first pair of brackets may be empty.
static bool take_extent(Parser *parser, Declarator *declarator) {
    if (declarator->rank == SHAPE_MAX_RANK)
        return error_at(parser->error, parser->at[-1].span,
                        "a buffer can have at most %d dimensions", SHAPE_MAX_RANK);
    Expr *extent = NULL;
    if (declarator->rank || !token_is(parser->at, "]")) {
        extent = expr_parse(parser);
        if (!extent) return false;
    }
    declarator->extents[declarator->rank++] = extent;
    if (parser_expect(parser, "]")) return true;
    if (token_is(parser->at, ","))
        error_note(parser->error, "Each dimension has its own brackets, as in `A[2][3]`.");
    return false;
}

static bool take_initializer(Parser *parser, Declarator *declarator) {
    declarator->is_call = !declarator->rank && parser_accept(parser, "(");
    if (declarator->is_call)
        declarator->initializer = expr_parse_list(parser, ")");
    else if (parser_accept(parser, "=") || token_is(parser->at, "{"))
        declarator->initializer = expr_parse_assignment(parser);
    else
        return true;
    return declarator->initializer != NULL;
}

Declarator *grammar_declarator(Parser *parser, const Type *type, bool is_const, const char *what) {
    Declarator *declarator = ARENA_NEW(parser->arena, Declarator);
    declarator->type = parser_accept_pointers(parser, type, &is_const);
    declarator->is_const = is_const;
    declarator->name = parser_take_new_name(parser, what);
    if (!declarator->name) return NULL;
    while (parser_accept(parser, "["))
        if (!take_extent(parser, declarator)) return NULL;
    if (!take_initializer(parser, declarator)) return NULL;

    const Token *name = declarator->name;
    if (declarator->rank && !declarator->extents[0] && !declarator->initializer) {
        error_at(parser->error, name->span, "`%s[]` needs a list to take its size from",
                 name->text);
        return NULL;
    }
    return declarator;
}

Declarator *grammar_declarators(Parser *parser, const Type *type, bool is_const, const char *what) {
    Declarator *first = NULL;
    Declarator **place = &first;
    do {
        *place = grammar_declarator(parser, type, is_const, what);
        if (!*place) return NULL;
        place = &(*place)->next;
    } while (parser_accept(parser, ","));
    return first;
}

Declarator *grammar_declaration(Parser *parser) {
    bool is_const = false;
    for (; token_in(parser->at, "static const constexpr"); parser->at++)
        if (!token_is(parser->at, "static")) is_const = true;
    const Type *type = NULL;
    if (!parser_accept(parser, "auto")) {
        type = parser_accept_type(parser);
        if (!type) {
            parser_complain(parser, "a type");
            return NULL;
        }
    }
    if (token_is(parser->at - 1, "const")) is_const = true;
    return grammar_declarators(parser, type, is_const, "a variable's name");
}

Expr *grammar_buffer(Parser *parser) {
    if (parser->at->kind == TOKEN_NAME) return expr_parse_postfix(parser);
    parser_complain(parser, "a buffer's name");
    return NULL;
}

bool grammar_file(Parser *parser, FileName *file) {
    const Token *name = parser_take(parser, TOKEN_STRING, "a file name in double quotes");
    if (!name) return false;
    if (!*name->text) return error_at(parser->error, name->span, "the file name is empty");
    *file = (FileName){.name = name->text, .span = name->span};
    return true;
}

bool grammar_file_in_parts(Parser *parser, FileName *file) {
    if (!grammar_file(parser, file)) return false;
    if (!parser_accept(parser, ",")) return true;
    file->start = file->name;
    file->parts = expr_parse_items(parser, expr_parse);
    return file->parts != NULL;
}

bool grammar_picture_file(Parser *parser, FileName *file) {
    return !parser_accept(parser, "to") || grammar_file_in_parts(parser, file);
}
