#include "cxx/declaration.h"

#include "cxx/head.h"
#include "cxx/launches.h"
#include "cxx/record.h"

enum { MAX_NESTING = 64, MAX_BRACKETS = 256 };

typedef struct Scope {
    const char *prefix, *opening;
    int depth;
} Scope;

typedef struct Reader {
    Arena *arena;
    const Preprocessed *source;
    const NameLookup *outside;
    Declarations *declarations;
    Table declared; // the DeclaredName of each name so far
    HostLaunches launches;
    size_t next_directive;
    Scope scope;
    Span counted; // the line on which the last declaration started, up to that
    unsigned line;
    VEC(DeclaredName) names; // of the declaration being read
    Error *error;
} Reader;

static NameKind kind_of(void *context, const char *name) {
    const Reader *reader = context;
    const DeclaredName *named = table_get(&reader->declared, name);
    if (named) return named->kind;
    return reader->outside ? reader->outside->kind_of(reader->outside->context, name) : NAME_NONE;
}

static void add_name(Reader *reader, const Token *name, NameKind kind) {
    if (name)
        VEC_PUSH(&reader->names, (DeclaredName){arena_strdup(reader->arena, name->text), kind});
}

// Goes on from the last place, since counting from the top each time is slow in a large header.
static void count_lines_to(Reader *reader, Span span) {
    Span *counted = &reader->counted;
    if (counted->source != span.source || counted->offset + counted->length > span.offset) {
        *counted = (Span){span.source, 0, 0};
        reader->line = span.source->lines_before + 1;
    }
    for (size_t at = counted->offset + counted->length; at < span.offset; at++) {
        if (span.source->text[at] != '\n') continue;
        counted->offset = at + 1;
        reader->line++;
    }
    counted->length = span.offset - counted->offset;
}

// The new declaration takes the names that add_name has collected since the last one.
static Declaration *add(Reader *reader, Span span, Role role) {
    Declaration *new = ARENA_NEW(reader->arena, Declaration);
    count_lines_to(reader, span);
    size_t count = reader->names.count;
    *new = (Declaration){
        .index = reader->declarations->count,
        .span = span,
        .line = reader->line,
        .indent = reader->counted.length,
        .text = "",
        .scope = reader->scope.prefix,
        .opening = reader->scope.opening,
        .role = role,
        .kind = count ? reader->names.items[0].kind : NAME_OTHER,
        .names = arena_copy(reader->arena, reader->names.items, count * sizeof(DeclaredName)),
        .name_count = count,
        .uses = uses_of_text(reader->arena, ""),
    };
    // The first counts: a constructor or a member defined outside also has its class's name.
    for (const DeclaredName *named = new->names; named < new->names + count; named++) {
        void **place = table_place(&reader->declared, named->name, strlen(named->name));
        if (!*place) *place = (void *)named;
    }
    reader->names.count = 0;
    VEC_PUSH(reader->declarations, new);
    return new;
}

// Directives

static void add_directive(Reader *reader, const Directive *directive) {
    static const struct {
        NameKind kind;
        Role role;
    } meanings[] = {
        [DIRECTIVE_DEFINE] = {NAME_MACRO, ROLE_DEFINITION},
        [DIRECTIVE_UNDEF] = {NAME_NONE, ROLE_DEFINITION},
        [DIRECTIVE_SYSTEM] = {NAME_OTHER, ROLE_HEADER},
        [DIRECTIVE_PACK] = {NAME_OTHER, ROLE_SETTING},
    };
    VEC_PUSH(&reader->names, (DeclaredName){directive->name, meanings[directive->kind].kind});
    Declaration *new = add(reader, directive->span, meanings[directive->kind].role);
    new->text = arena_strndup(reader->arena, span_chars(directive->span), directive->span.length);
    if (directive->text) new->text = directive->text;
    new->scope = "";
    new->opening = "";
    new->is_directive = true;
    new->macro = directive->macro;
    if (!new->macro) return;
    new->macro->owner = new;
    UseSet uses = {.arena = reader->arena, .macro = new->macro};
    Token name = {TOKEN_NAME, .text = directive->name};
    uses_add_tokens(&uses, (TokenRange){&name, &name + 1});
    uses_add_tokens(&uses, new->macro->body);
    new->uses = uses_finish(&uses);
}

static void add_directives_before(Reader *reader, const Token *token) {
    const Preprocessed *source = reader->source;
    for (; reader->next_directive < source->directives.count; reader->next_directive++) {
        const Directive *directive = &source->directives.items[reader->next_directive];
        if (source->tokens.items + directive->position > token) return;
        add_directive(reader, directive);
    }
}

// Code

static Declaration *add_code(Reader *reader, const Outline *outline, Role role,
                             const TokenRanges *omitted) {
    TokenRange whole = outline->whole;
    if (outline->is_specialization) role = ROLE_ADDITION;
    Declaration *new = add(reader, excerpt_span(whole), role);
    new->is_template = outline->template_head.first < outline->template_head.end;
    new->is_constant_memory = outline->is_constant_memory;
    new->is_marked = outline->is_kernel || outline->is_device;
    new->text = excerpt_text(reader->arena, reader->source, whole, omitted);
    if (!new->is_marked) launches_find(&reader->launches, whole, new);
    if (new->kind == NAME_HOST) return new;
    if (!outline->body && !token_is(whole.end - 1, ";"))
        new->text = arena_printf(reader->arena, "%s;", new->text);
    UseSet uses = {.arena = reader->arena};
    uses_add_text(&uses, new->text);
    // A name that `##` made does not appear in the text.
    for (const Token *at = whole.first; at < whole.end; at++)
        if (at->is_pasted) uses_add_tokens(&uses, (TokenRange){at, at + 1});
    new->uses = uses_finish(&uses);
    return new;
}

static void put_method_name(Text *names, TokenRange method) {
    const Token *word = syntax_find(method, "operator");
    if (word == method.end) {
        text_puts(names, syntax_outline(method, NULL).parameters[-1].text);
        return;
    }
    text_printf(names, "operator%s", word[1].text);
    if (token_in(word + 1, "( [")) text_puts(names, word[2].text);
}

// Their names, with a space before and after each.
static const char *list_methods(Reader *reader, const TokenRanges *methods) {
    Text names = {0};
    text_putc(&names, ' ');
    VEC_EACH (method, methods) {
        put_method_name(&names, *method);
        text_putc(&names, ' ');
    }
    return arena_take_text(reader->arena, &names);
}

// The `S` of `S::f` or `S<T>::f`, or NULL.
static const Token *owner_of(const Outline *outline, const Token *name) {
    const Token *first = outline->whole.first;
    if (name <= first) return NULL;
    const Token *at = token_is(name - 1, "~") ? name - 2 : name - 1;
    if (at <= first || !token_is(at, "::")) return NULL;
    at--;
    for (int depth = 0; at > first; at--) {
        if (!depth && at->kind == TOKEN_NAME) break;
        depth += token_is(at, ">") - token_is(at, "<");
    }
    return at;
}

static NameKind function_kind(const Outline *outline) {
    if (outline->is_kernel) return NAME_KERNEL;
    if (outline->is_device || outline->is_constexpr) return NAME_FUNCTION;
    return NAME_HOST;
}

static void read_function(Reader *reader, const Outline *outline) {
    const Token *owner = outline->is_kernel ? NULL : owner_of(outline, outline->name);
    NameKind kind = function_kind(outline);
    bool is_device_method = owner && kind != NAME_HOST;
    add_name(reader, is_device_method ? owner : outline->name, kind);
    Role role = outline->body ? ROLE_DEFINITION : ROLE_PROTOTYPE;
    bool is_operator = !owner && token_is(outline->name, "operator");
    if (owner) role = ROLE_ADDITION;
    if (is_operator) {
        role = ROLE_OPERATOR;
        TokenRange name = {outline->name, outline->parameters};
        reader->names.items->name = excerpt_line(reader->arena, reader->source, name, NULL);
    }
    Declaration *function = add_code(reader, outline, role, NULL);
    function->parameter_types = head_parameter_types(reader->arena, outline);
    if (is_operator)
        function->parameter_uses = uses_of_text(reader->arena, function->parameter_types);
    if (kind == NAME_KERNEL && function->role == ROLE_DEFINITION)
        function->kernel = head_read_kernel(reader->arena, reader->source, outline);
}

static NameKind declarator_kind(const Outline *outline) {
    if (outline->is_typedef) return NAME_TYPE;
    if (outline->is_shared) return NAME_OTHER;
    if (outline->is_device && !outline->is_constexpr) return NAME_VARIABLE;
    return outline->is_const ? NAME_CONSTANT : NAME_HOST;
}

static void add_enumerators(Reader *reader, const Outline *outline) {
    if (token_in(outline->record + 1, "class struct")) return;
    TokenRange list = syntax_inside(outline->record_body, outline->whole.end);
    for (TokenRange item; syntax_next_item(&list, &item);)
        if (item.first->kind == TOKEN_NAME) add_name(reader, item.first, NAME_CONSTANT);
}

static void read_record(Reader *reader, const Outline *outline) {
    add_name(reader, outline->record_name, NAME_TYPE);
    NameKind kind = declarator_kind(outline);
    TokenRange list = syntax_declarators(outline);
    if (kind != NAME_HOST || !outline->record_name) {
        for (TokenRange item; syntax_next_item(&list, &item);)
            add_name(reader, syntax_declared_name(item, false), kind);
    }
    TokenRanges host_methods = {0};
    const Record *records = NULL;
    if (token_is(outline->record, "enum"))
        add_enumerators(reader, outline);
    else if (reader->names.count)
        records = record_read(reader->arena, outline, reader->names.items[0].name, &host_methods);
    Declaration *new = add_code(reader, outline, ROLE_DEFINITION, &host_methods);
    new->records = records;
    new->host_methods = list_methods(reader, &host_methods);
    VEC_FREE(&host_methods);
}

// What declares no name of its own is a static member's definition, or a mistake.
static void read_nameless(Reader *reader, const Outline *outline, TokenRange item,
                          const TokenRanges *omitted) {
    const Token *owner = owner_of(outline, syntax_find(item, "= [") - 1);
    add_name(reader, owner, outline->is_const ? NAME_OTHER : declarator_kind(outline));
    add_code(reader, outline, owner ? ROLE_ADDITION : ROLE_CHECK, omitted);
}

static Role variable_role(const Outline *outline) {
    if (outline->has_initializer || outline->is_shared) return ROLE_DEFINITION;
    return outline->is_extern ? ROLE_PROTOTYPE : ROLE_DEFINITION;
}

// Each variable of `int a, *b` is a declaration, so that each can be replaced.
static void read_variables(Reader *reader, const Outline *outline) {
    TokenRange list = syntax_declarators(outline);
    const Token *first_declarator = NULL;
    TokenRanges others = {0};
    for (TokenRange item; syntax_next_item(&list, &item); others.count = 0) {
        const Token *name = syntax_declared_name(item, !first_declarator);
        if (first_declarator) VEC_PUSH(&others, (TokenRange){first_declarator, item.first});
        if (!name) {
            read_nameless(reader, outline, item, &others);
            break;
        }
        if (item.end < list.end) VEC_PUSH(&others, (TokenRange){item.end, list.end});
        add_name(reader, name, declarator_kind(outline));
        add_code(reader, outline, variable_role(outline), &others);
        if (!first_declarator) first_declarator = syntax_declarator_start(item, name);
    }
    VEC_FREE(&others);
}

// using NAME = type;  using a::NAME;  using namespace a::NAME;  namespace NAME = a::b;
static void read_alias(Reader *reader, const Outline *outline) {
    const Token *keyword = outline->template_head.end;
    const Token *name = syntax_find(outline->whole, "= ;") - 1;
    if (outline->has_initializer) name = keyword + 1;
    bool is_type_alias = outline->is_using && outline->has_initializer;
    add_name(reader, name, is_type_alias ? NAME_TYPE : NAME_OTHER);
    bool is_directive = token_is(keyword + 1, "namespace");
    add_code(reader, outline, is_directive ? ROLE_USING_NAMESPACE : ROLE_DEFINITION, NULL);
}

// A kernel with a mistake in its head is left for the compiler to report.
static bool declares_nothing(const Outline *outline) {
    TokenRange declarators = syntax_declarators(outline);
    if (token_is(outline->whole.first, "static_assert")) return true;
    if (outline->is_kernel && !outline->parameters) return true;
    return declarators.first >= declarators.end && !outline->record_body;
}

// As in `struct Node;`.
static bool is_forward_declaration(const Outline *outline) {
    return outline->record && outline->record + 2 == syntax_declarators(outline).end;
}

static void read_declaration(Reader *reader, const Outline *outline) {
    if (declares_nothing(outline)) {
        add_code(reader, outline, ROLE_CHECK, NULL);
    } else if (outline->is_using || token_is(outline->whole.first, "namespace")) {
        read_alias(reader, outline);
    } else if (outline->name) {
        read_function(reader, outline);
    } else if (outline->record_body) {
        read_record(reader, outline);
    } else if (is_forward_declaration(outline)) {
        add_name(reader, outline->record + 1, NAME_TYPE);
        add_code(reader, outline, ROLE_PROTOTYPE, NULL);
    } else {
        read_variables(reader, outline);
    }
}

// Scopes

static bool read_scope(Reader *reader, TokenRange range);

static void enter_scope(Reader *reader, const Token *first, const Token *brace) {
    Scope *scope = &reader->scope;
    Text head = {0};
    token_put_range(&head, (TokenRange){first, brace + 1});
    scope->opening = arena_printf(reader->arena, "%s%s ", scope->opening, head.chars);
    scope->depth++;
    text_free(&head);
    for (const Token *at = first + 1; at < brace; at++) {
        if (at->kind != TOKEN_NAME || token_is(at, "namespace")) continue;
        scope->prefix = arena_printf(reader->arena, "%s%s::", scope->prefix, at->text);
        add_name(reader, at, NAME_OTHER);
    }
    if (reader->names.count) add(reader, first->span, ROLE_ADDITION);
}

// The namespace or `extern "C"` block at the start of `rest`, which moves past it.
static bool read_inner_scope(Reader *reader, TokenRange *rest, const Token *brace) {
    Scope outer = reader->scope;
    const Token *after = syntax_skip(brace, rest->end);
    if (after == brace + 1) return error_at(reader->error, brace->span, "this `{` is never closed");
    if (outer.depth == MAX_NESTING)
        return error_raise(reader->error, ERROR_LIMIT, brace->span, "namespaces nest too deeply");
    enter_scope(reader, rest->first, brace);
    bool ok = read_scope(reader, (TokenRange){brace + 1, after - 1});
    reader->scope = outer;
    rest->first = after;
    return ok;
}

static bool read_scope(Reader *reader, TokenRange range) {
    NameLookup names = {kind_of, .context = reader};
    while (range.first < range.end) {
        const Token *at = range.first;
        const Token *brace = syntax_scope_brace(at);
        add_directives_before(reader, at);
        if (token_is(at, "}")) return error_at(reader->error, at->span, "this `}` closes nothing");
        if (token_is(at, ";")) {
            range.first++;
        } else if (brace) {
            if (!read_inner_scope(reader, &range, brace)) return false;
        } else {
            Outline outline = syntax_outline(range, &names);
            range.first = outline.whole.end;
            if (outline.is_unclosed)
                return error_at(reader->error, range.first[-1].span, "this `{` is never closed");
            read_declaration(reader, &outline);
        }
    }
    return true;
}

// Each bracket that is left open costs a search to the end of the file.
static bool check_brackets(TokenRange all, Error *error) {
    int depth = 0;
    for (const Token *at = all.first; at < all.end; at++) {
        if (at->kind != TOKEN_PUNCT) continue;
        if (strchr("([{", *at->text)) depth++;
        if (strchr(")]}", *at->text) && depth) depth--;
        if (depth > MAX_BRACKETS)
            return error_raise(error, ERROR_LIMIT, at->span, "brackets can nest at most %d deep",
                               MAX_BRACKETS);
    }
    return true;
}

bool declaration_read_all(Arena *arena, const Preprocessed *source, const NameLookup *outside,
                          Declarations *declarations, Error *error) {
    Reader reader = {arena, source, outside, declarations, .scope = {"", "", 0}, .error = error};
    reader.launches = (HostLaunches){arena, .source = source};
    TokenRange all = {source->tokens.items + 1, source->tokens.items + source->tokens.count - 1};
    bool ok = check_brackets(all, error) && read_scope(&reader, all);
    if (ok) add_directives_before(&reader, all.end);
    launches_finish(&reader.launches, declarations);
    VEC_FREE(&reader.names);
    table_free(&reader.declared);
    return ok;
}
