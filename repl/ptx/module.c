// Modules, functions and the statements of their bodies.
#include "ptx/debug_info.h"
#include "ptx/parser.h"

typedef struct Signature {
    const PtxVariable *const *items;
    size_t count;
} Signature;

static void skip_line(PtxParser *parser) {
    while (parser->token.kind != PTX_TOKEN_END && !parser->token.starts_line) {
        if (parser_match(parser, ";")) return;
        parser_advance(parser);
    }
}

static bool sees_declaration(const PtxParser *parser) {
    static const char *const spaces[] = {".reg",   ".global", ".shared",
                                         ".local", ".const",  ".param"};
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        if (parser_sees(parser, spaces[i])) return true;
    return false;
}

// Numbers are interned as raw bytes, behind a NUL that no word has.
static Name *numeric_name(PtxParser *parser, uint32_t file, uint32_t line, uint32_t column) {
    uint32_t key[] = {0, file, line, column};
    return parser_intern(parser, (const char *)key, sizeof key);
}

// position = file line column
static PtxLocation *position(PtxParser *parser, Name **key) {
    uint32_t file = parser_integer(parser);
    PtxLocation *location = ARENA_NEW(parser->arena, PtxLocation);
    location->line = parser_integer(parser);
    location->column = parser_integer(parser);
    VEC_PUSH(&parser->file_uses, (FileUse){location, numeric_name(parser, file, 0, 0)});
    *key = numeric_name(parser, file, location->line, location->column);
    return location;
}

// loc = ".loc" position ("," "function_name" label "," "inlined_at" position)?
// An inlined_at names the latest .loc of that position, which may itself be inlined.
static void loc(PtxParser *parser) {
    Name *key, *caller_key;
    PtxLocation *location = position(parser, &key);
    while (parser->token.kind != PTX_TOKEN_END && !parser->token.starts_line) {
        if (!ptx_token_is(parser_advance(parser), "inlined_at")) continue;
        const PtxLocation *caller = position(parser, &caller_key);
        location->inlined_at = caller_key->location ? caller_key->location : caller;
    }
    parser->location = key->location = location;
}

// file = ".file" integer string ("," timestamp "," size)?
static void file(PtxParser *parser) {
    Name *name = numeric_name(parser, parser_integer(parser), 0, 0);
    if (parser->token.kind != PTX_TOKEN_STRING) parser_fail(parser, "a file name");
    PtxToken token = parser_advance(parser);
    char *path = arena_alloc(parser->arena, token.length + 1);
    name->path = path;
    for (const char *at = token.chars + 1; at + 1 < token.chars + token.length; at++) {
        if (*at != '\\') {
            *path++ = *at;
        } else if (strspn(++at, "01234567") >= 3) {
            *path++ = (char)((at[0] - '0') << 6 | (at[1] - '0') << 3 | (at[2] - '0'));
            at += 2;
        } else if (*at == 'n') {
            *path++ = '\n';
        } else {
            *path++ = *at == 't' ? '\t' : *at;
        }
    }
    skip_line(parser);
}

// label = name ":" (".callprototype" ... ";" | targets)?
static void label(PtxParser *parser) {
    Name *name = parser_name(parser);
    parser_require(parser, ":");
    if (parser_match(parser, ".callprototype")) {
        parser_skip_statement(parser);
    } else if (parser_match(parser, ".branchtargets") || parser_match(parser, ".calltargets")) {
        parser_target_list(parser, name);
    } else {
        parser_bind(parser, name, BINDING_LABEL)->number = parser->instructions.count;
    }
}

static void body_directive(PtxParser *parser) {
    const char *start = parser->token.chars;
    bool is_extern = parser_match(parser, ".extern");
    if (sees_declaration(parser)) {
        parser_declaration(parser, start, is_extern);
    } else if (parser_match(parser, ".loc")) {
        loc(parser);
    } else if (parser_match(parser, ".file")) {
        file(parser);
    } else if (parser_match(parser, ".pragma")) {
        parser_skip_statement(parser);
    } else {
        PtxToken token = parser_advance(parser);
        if (!parser->function->unknown_directive)
            parser->function->unknown_directive =
                arena_strndup(parser->arena, token.chars, token.length);
        skip_line(parser);
    }
}

// block = "{" (block | directive | label | instruction)* "}"
static void block(PtxParser *parser) {
    parser_require(parser, "{");
    PtxScope scope = parser_open_scope(parser);
    while (parser_before(parser, "}")) {
        PtxToken token = parser->token;
        if (ptx_token_is(token, "{")) {
            block(parser);
        } else if (token.kind == PTX_TOKEN_DIRECTIVE) {
            body_directive(parser);
        } else if (ptx_token_is(ptx_lex(token.chars + token.length), ":")) {
            label(parser);
        } else if (!parser_match(parser, ";")) {
            parser_instruction(parser);
        }
    }
    parser_close_scope(parser, scope);
}

// signature = ("(" (parameter ("," parameter)*)? ")")?
static Signature signature(PtxParser *parser) {
    size_t first = parser->variables.count;
    if (!parser_match(parser, "(")) return (Signature){0};
    while (parser_before(parser, ")")) {
        if (parser->variables.count > first) parser_require(parser, ",");
        parser_parameter(parser);
    }
    size_t count = parser->variables.count - first;
    if (!count) return (Signature){0};
    return (Signature){
        arena_copy(parser->arena, parser->variables.items + first, count * sizeof(PtxVariable *)),
        count};
}

static Dim3 thread_shape(PtxParser *parser) {
    Dim3 shape = {parser_integer(parser), 1, 1};
    if (parser_match(parser, ",")) shape.y = parser_integer(parser);
    if (parser_match(parser, ",")) shape.z = parser_integer(parser);
    return shape;
}

// tuning = (".maxntid" shape | ".reqntid" shape | ".pragma" string ";" | directive number*)*
static void tuning(PtxParser *parser, PtxFunction *function) {
    while (parser->token.kind == PTX_TOKEN_DIRECTIVE) {
        PtxToken token = parser_advance(parser);
        if (ptx_token_is(token, ".maxntid")) function->max_threads = thread_shape(parser);
        if (ptx_token_is(token, ".reqntid")) function->required_threads = thread_shape(parser);
        if (ptx_token_is(token, ".pragma")) parser_skip_statement(parser);
        function->has_clusters |=
            ptx_token_is(token, ".explicitcluster") || ptx_token_is(token, ".reqnctapercluster");
        while (parser->token.kind == PTX_TOKEN_NUMBER || parser_sees(parser, ","))
            parser_advance(parser);
    }
}

// The function's name follows its results, but must be bound outside their scope.
static PtxFunction *declare_function(PtxParser *parser) {
    PtxToken token = parser->token;
    if (ptx_token_is(token, "(")) {
        while (token.kind != PTX_TOKEN_END && !ptx_token_is(token, ")"))
            token = ptx_lex(token.chars + token.length);
        token = ptx_lex(token.chars + token.length);
    }
    Name *name = parser_intern(parser, token.chars, token.length);
    if (name->binding && name->binding->function) return name->binding->function;
    PtxFunction *function = ARENA_NEW(parser->arena, PtxFunction);
    *function = (PtxFunction){.name = name->chars, .index = parser->functions.count};
    VEC_PUSH(&parser->functions, function);
    parser_bind(parser, name, BINDING_FUNCTION)->function = function;
    return function;
}

static void header(PtxParser *parser, PtxFunction *function) {
    size_t first_result = parser->variables.count;
    Signature results = signature(parser);
    parser_name(parser);
    const char *start = parser_sees(parser, "(") ? parser->token.chars : parser->taken_end;
    parser->param_end = 0;
    Signature params = signature(parser);
    function->param_range = parser_range_from(parser, start);
    function->params = params.items;
    function->param_count = params.count;
    function->param_bytes = parser->param_end;
    function->results = results.items;
    function->result_count = results.count;
    for (size_t i = 0; i < results.count; i++)
        parser_place_parameter(parser, parser->variables.items[first_result + i]);
    tuning(parser, function);
}

static void body(PtxParser *parser, PtxFunction *function) {
    const char *start = parser->token.chars;
    parser->instructions.count = parser->registers.count = 0;
    parser->location = NULL;
    block(parser);
    function->is_defined = true;
    function->body_range = parser_range_from(parser, start);
    function->instruction_count = parser->instructions.count;
    function->instructions = arena_copy(parser->arena, parser->instructions.items,
                                        parser->instructions.count * sizeof(PtxInstruction));
    function->register_count = parser->registers.count;
    function->registers = arena_copy(parser->arena, parser->registers.items,
                                     parser->registers.count * sizeof(PtxRegister));
}

// function = (".entry" | ".func") signature name signature tuning (block | ";")
static void function(PtxParser *parser, const char *start) {
    bool is_kernel = ptx_token_is(parser_advance(parser), ".entry");
    if (parser_match(parser, ".attribute"))
        while (parser_before(parser, ")") || parser_sees(parser, ")")) parser_advance(parser);
    PtxFunction *declared = parser->function = declare_function(parser);
    PtxFunction read = {.name = declared->name, .index = declared->index, .is_kernel = is_kernel};
    PtxScope scope = parser_open_scope(parser);
    header(parser, &read);
    bool has_body = parser_sees(parser, "{");
    if (has_body && declared->is_defined) parser_fail(parser, "one definition of a function");
    if (!declared->is_defined) {
        read.forward_range = declared->range;
        *declared = read;
        if (has_body) body(parser, declared);
        if (!has_body) parser_match(parser, ";");
        declared->range = parser_range_from(parser, start);
    }
    parser_close_scope(parser, scope);
    parser->function = NULL;
}

// version = ".version" number
static void version(PtxParser *parser) {
    char *end;
    unsigned major = strtoul(parser_advance(parser).chars, &end, 10);
    parser->module->version = major * 10 + (*end == '.' ? strtoul(end + 1, NULL, 10) : 0);
}

// target = ".target" name ("," name)*
static void target(PtxParser *parser) {
    do {
        const char *name = parser_name(parser)->chars;
        if (strncmp(name, "sm_", 3) == 0)
            parser->module->architecture = strtoul(name + 3, NULL, 10);
        parser->module->is_debug |= strcmp(name, "debug") == 0;
    } while (parser_match(parser, ","));
}

// preamble = version target (".address_size" "64")?
static void preamble(PtxParser *parser) {
    parser_require(parser, ".version");
    version(parser);
    parser_require(parser, ".target");
    target(parser);
    if (parser_match(parser, ".address_size")) parser_require(parser, "64");
    parser->module->header_end = parser->taken_end - parser->module->text;
}

// alias = ".alias" name "," name ";"
static void alias(PtxParser *parser) {
    const Binding *declared = parser_name(parser)->binding;
    parser_require(parser, ",");
    const Binding *meant = parser_name(parser)->binding;
    if (declared && declared->function && meant && meant->function)
        declared->function->alias_of = meant->function;
}

// item = linkage* (function | declaration) | file | alias | ".section" name "{" ... "}"
static void item(PtxParser *parser) {
    const char *start = parser->token.chars;
    bool is_extern = parser_match(parser, ".extern");
    while (parser_match(parser, ".visible") || parser_match(parser, ".weak") ||
           parser_match(parser, ".common"))
        continue;
    if (parser_sees(parser, ".entry") || parser_sees(parser, ".func")) {
        function(parser, start);
    } else if (sees_declaration(parser)) {
        parser_declaration(parser, start, is_extern);
    } else if (parser_match(parser, ".file")) {
        file(parser);
    } else if (parser_match(parser, ".alias")) {
        alias(parser);
    } else if (parser_match(parser, ".section")) {
        while (parser_before(parser, "}")) parser_advance(parser);
    } else if (parser->token.kind == PTX_TOKEN_DIRECTIVE) {
        parser_advance(parser);
        skip_line(parser);
    } else if (!parser_match(parser, ";")) {
        parser_fail(parser, "a directive");
    }
}

static uint64_t static_shared_bytes(const PtxModule *module, const PtxFunction *kernel) {
    PtxReach reach = ptx_reach(module, kernel);
    uint64_t bytes = 0;
    for (size_t i = 0; i < module->variable_count; i++) {
        const PtxVariable *variable = module->variables[i];
        if (reach.variables[i] && variable->space == PTX_SHARED && variable->size)
            bytes = mem_align_up(bytes, variable->alignment) + variable->size;
    }
    ptx_reach_free(&reach);
    return bytes;
}

static void finish(PtxParser *parser) {
    PtxModule *module = parser->module;
    VEC_EACH (use, &parser->file_uses) use->location->file = use->file->path;
    module->function_count = parser->functions.count;
    module->functions = arena_copy(parser->arena, parser->functions.items,
                                   module->function_count * sizeof(PtxFunction *));
    module->variable_count = parser->variables.count;
    module->variables = arena_copy(parser->arena, parser->variables.items,
                                   module->variable_count * sizeof(PtxVariable *));
    VEC_EACH (each, &parser->functions)
        if ((*each)->is_kernel) (*each)->shared_bytes = static_shared_bytes(module, *each);
    module->reads_grid_workspace = strstr(module->text, "%envreg1") != NULL;
    if (module->is_debug) debug_info_apply(module);
}

static void parser_free(PtxParser *parser) {
    arena_free(&parser->scratch);
    table_free(&parser->names);
    VEC_FREE(&parser->bindings);
    VEC_FREE(&parser->forwards);
    VEC_FREE(&parser->functions);
    VEC_FREE(&parser->variables);
    VEC_FREE(&parser->file_uses);
    VEC_FREE(&parser->instructions);
    VEC_FREE(&parser->registers);
}

PtxModule *ptx_parse(const char *text, size_t length, Error *error) {
    if (length > PTX_MAX_TEXT) {
        error_format(error, ERROR_FAILED, (Span){0}, "the PTX is longer than %d MiB",
                     PTX_MAX_TEXT >> 20);
        return NULL;
    }
    PtxModule *module = mem_alloc(sizeof *module);
    module->text = arena_strndup(&module->arena, text, length);
    module->length = strlen(module->text);
    PtxParser parser = {.module = module,
                        .arena = &module->arena,
                        .error = error,
                        .token = ptx_lex(module->text),
                        .taken_end = module->text};
    PtxScope scope = parser_open_scope(&parser);
    preamble(&parser);
    while (parser.token.kind != PTX_TOKEN_END) item(&parser);
    parser_close_scope(&parser, scope);
    if (!parser.failed) finish(&parser);
    parser_free(&parser);
    if (!parser.failed) return module;
    ptx_free(module);
    return NULL;
}

void ptx_free(PtxModule *module) {
    if (!module) return;
    arena_free(&module->arena);
    free(module);
}
