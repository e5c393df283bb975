#include "compile/mangled.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

enum { MAX_NESTING = 128 };

typedef VEC(const Mangled *) List;

typedef struct Reader {
    Arena *arena;
    const char *at;
    List seen;               // what S_, S0_, S1_... stand for
    const Mangled *instance; // the name whose template arguments T_, T0_... stand for, or NULL
    int depth;
    bool failed;
} Reader;

static const Mangled *read_type(Reader *reader);
static const Mangled *read_name(Reader *reader, bool is_type);

static bool accept(Reader *reader, const char *code) {
    bool found = text_starts_with(reader->at, code);
    if (found) reader->at += strlen(code);
    return found;
}

static Mangled *make(Reader *reader, MangledKind kind, const char *text) {
    return arena_copy(reader->arena, &(Mangled){kind, .text = text}, sizeof(Mangled));
}

static Mangled *fail(Reader *reader) {
    reader->failed = true;
    reader->at = "";
    return make(reader, MANGLED_NAME, "?");
}

static const Mangled *remember(Reader *reader, const Mangled *node) {
    VEC_PUSH(&reader->seen, node);
    return node;
}

static uint64_t read_number(Reader *reader) {
    char *end;
    uint64_t number = strtoull(reader->at, &end, 10);
    reader->at = end;
    return number;
}

static const char *spelled(Reader *reader, const Mangled *node) {
    if (!node->is_const) return node->text;
    return arena_printf(reader->arena, node->kind == MANGLED_POINTER ? "%sconst" : "const %s",
                        node->text);
}

// encoding: name [type...], up to an E
static const Mangled *read_encoding(Reader *reader) {
    const Mangled *name = read_name(reader, false);
    while (*reader->at && !accept(reader, "E")) read_type(reader);
    return name;
}

// literal: L type [n] number E | L _Z encoding E
static const Mangled *read_literal(Reader *reader) {
    if (accept(reader, "_Z")) return read_encoding(reader);
    bool is_builtin = islower((unsigned char)*reader->at);
    const Mangled *type = read_type(reader);
    bool is_negative = accept(reader, "n");
    Mangled *value = make(reader, MANGLED_VALUE, "");
    value->number = read_number(reader);
    value->text = arena_printf(reader->arena, "%s%llu", is_negative ? "-" : "",
                               (unsigned long long)value->number);
    if (!strcmp(type->text, "bool")) value->text = value->number ? "true" : "false";
    if (!is_builtin) value->text = arena_printf(reader->arena, "(%s)%s", type->text, value->text);
    return accept(reader, "E") ? value : fail(reader);
}

static void read_list(Reader *reader, Mangled *node);

// argument: literal | J argument... E | X ad literal E | type
static const Mangled *read_argument(Reader *reader) {
    if (accept(reader, "L")) return read_literal(reader);
    if (accept(reader, "XadL")) {
        const Mangled *address = read_literal(reader);
        return accept(reader, "E") ? address : fail(reader);
    }
    if (!accept(reader, "J")) return read_type(reader);
    Mangled *pack = make(reader, MANGLED_PACK, "");
    read_list(reader, pack);
    return pack;
}

// Sets the items of `node`, and adds them to its text.
static void read_list(Reader *reader, Mangled *node) {
    List items = {0};
    reader->depth++;
    if (reader->depth > MAX_NESTING) fail(reader);
    while (!accept(reader, "E") && !reader->failed) {
        const Mangled *item = read_argument(reader);
        if (item->kind != MANGLED_PACK) {
            VEC_PUSH(&items, item);
            continue;
        }
        for (size_t i = 0; i < item->count; i++) VEC_PUSH(&items, item->items[i]);
    }
    reader->depth--;
    Text text = {0};
    VEC_EACH (item, &items)
        text_printf(&text, "%s%s", text.length ? ", " : "", spelled(reader, *item));
    node->text = arena_printf(reader->arena, "%s<%s>", node->text, text_string(&text));
    node->count = items.count;
    node->items = arena_copy(reader->arena, items.items, items.count * sizeof *items.items);
    text_free(&text);
    VEC_FREE(&items);
}

static bool is_base_36_digit(char c) {
    return isdigit((unsigned char)c) || isupper((unsigned char)c);
}

// substitution: t | [base-36 number] _
static const Mangled *read_substitution(Reader *reader) {
    if (accept(reader, "t")) return make(reader, MANGLED_NAME, "std");
    bool has_digits = *reader->at != '_';
    size_t index = 0;
    while (is_base_36_digit(*reader->at)) {
        char c = *reader->at++;
        int digit = c <= '9' ? c - '0' : c - 'A' + 10;
        index = index * 36 + digit;
    }
    if (has_digits) index++; // S_ is the first, and S0_ the second
    if (!accept(reader, "_") || index >= reader->seen.count) return fail(reader);
    return reader->seen.items[index];
}

// identifier: [L] length characters | [L] Ut [number] _
// NULL if it is malformed.
static const char *read_identifier(Reader *reader) {
    accept(reader, "L");
    if (accept(reader, "Ut")) {
        if (*reader->at != '_') read_number(reader);
        accept(reader, "_");
        return "(unnamed)";
    }
    if (!isdigit((unsigned char)*reader->at)) return NULL;
    size_t length = read_number(reader);
    if (!length || length > strlen(reader->at)) return NULL;
    const char *name = arena_strndup(reader->arena, reader->at, length);
    reader->at += length;
    return name;
}

static bool is_compilers_namespace(const char *name) {
    return text_starts_with(name, "_GLOBAL__N") || text_starts_with(name, "_INTERNAL");
}

// `prefix` with one more part: a name, or template arguments.
static const Mangled *read_part(Reader *reader, const Mangled *prefix) {
    Mangled *node = make(reader, MANGLED_NAME, prefix ? prefix->text : "");
    if (accept(reader, "I")) {
        read_list(reader, node);
        return node;
    }
    const char *name = read_identifier(reader);
    if (!name) return fail(reader);
    if (is_compilers_namespace(name)) return node;
    const char *separator = *node->text ? "::" : "";
    node->text = arena_printf(reader->arena, "%s%s%s", node->text, separator, name);
    return node;
}

static bool at_arguments(const Reader *reader) {
    return *reader->at == 'I';
}

// name: N part... E | [St] part [arguments] | substitution [arguments]
// Every prefix can be referred to later, and so can the whole if it is a type.
static const Mangled *read_name(Reader *reader, bool is_type) {
    bool is_nested = accept(reader, "N");
    bool is_std = text_starts_with(reader->at, "St");
    if (is_nested) accept(reader, "K");
    const Mangled *node = NULL;
    if (accept(reader, "S")) {
        node = read_substitution(reader);
        bool is_prefix = is_nested || is_std;
        if (!is_prefix && !at_arguments(reader)) return node;
    }
    bool has_more = true;
    while (has_more && !reader->failed) {
        bool were_arguments = at_arguments(reader);
        node = read_part(reader, node);
        if (is_nested)
            has_more = !accept(reader, "E");
        else
            has_more = !were_arguments && at_arguments(reader);
        if (has_more || is_type) remember(reader, node);
    }
    return node ? node : fail(reader);
}

static const Mangled *read_builtin(Reader *reader) {
    static const char *const names[] = {
        ['a'] = "signed char",
        ['b'] = "bool",
        ['c'] = "char",
        ['d'] = "double",
        ['e'] = "double",
        ['f'] = "float",
        ['h'] = "unsigned char",
        ['i'] = "int",
        ['j'] = "unsigned int",
        ['l'] = "long",
        ['m'] = "unsigned long",
        ['n'] = "__int128",
        ['o'] = "unsigned __int128",
        ['s'] = "short",
        ['t'] = "unsigned short",
        ['v'] = "void",
        ['w'] = "int",
        ['x'] = "long long",
        ['y'] = "unsigned long long",
        ['z'] = "...",
    };
    const char *name = NULL;
    if (accept(reader, "Ds"))
        name = names['t'];
    else if (accept(reader, "Di"))
        name = names['j'];
    else if (accept(reader, "Dn"))
        name = "decltype(nullptr)";
    else if (islower((unsigned char)*reader->at))
        name = names[(unsigned char)*reader->at++];
    return name ? make(reader, MANGLED_NAME, name) : fail(reader);
}

static const Mangled *derive(Reader *reader, Mangled *node, const Mangled *target) {
    node->items = arena_copy(reader->arena, &target, sizeof target);
    node->count = 1;
    return remember(reader, node);
}

// pointer: type, after its P
static const Mangled *read_pointer(Reader *reader) {
    const Mangled *target = read_type(reader);
    const char *star = target->kind == MANGLED_POINTER ? "*" : " *";
    const char *text = arena_printf(reader->arena, "%s%s", spelled(reader, target), star);
    return derive(reader, make(reader, MANGLED_POINTER, text), target);
}

// array: number _ type, after its A
static const Mangled *read_array(Reader *reader) {
    Mangled *array = make(reader, MANGLED_ARRAY, "");
    array->number = read_number(reader);
    if (!accept(reader, "_")) return fail(reader);
    const Mangled *element = read_type(reader);
    const char *inner = spelled(reader, element);
    int split = (int)strcspn(inner, "[");
    array->text = arena_printf(reader->arena, "%.*s[%llu]%s", split, inner,
                               (unsigned long long)array->number, inner + split);
    return derive(reader, array, element);
}

// template parameter: [number] _, after its T
static const Mangled *read_template_parameter(Reader *reader) {
    uint64_t index = *reader->at == '_' ? 0 : read_number(reader) + 1;
    if (!accept(reader, "_")) return fail(reader);
    const Mangled *instance = reader->instance;
    if (!instance) return remember(reader, make(reader, MANGLED_NAME, "T"));
    return index < instance->count ? remember(reader, instance->items[index]) : fail(reader);
}

static const Mangled *read_unqualified(Reader *reader) {
    if (accept(reader, "P")) return read_pointer(reader);
    // A reference is passed as a pointer is.
    if (accept(reader, "R") || accept(reader, "O")) return read_pointer(reader);
    if (accept(reader, "A")) return read_array(reader);
    if (accept(reader, "FY") || accept(reader, "F")) {
        Mangled *function = make(reader, MANGLED_FUNCTION, "function");
        read_list(reader, function);
        return remember(reader, function);
    }
    if (accept(reader, "T")) return read_template_parameter(reader);
    if (strspn(reader->at, "0123456789NS")) return read_name(reader, true);
    return read_builtin(reader);
}

// type: [r] [V] [K] unqualified
static const Mangled *read_type(Reader *reader) {
    size_t qualifiers = strspn(reader->at, "rVK");
    bool is_const = qualifiers && reader->at[qualifiers - 1] == 'K';
    reader->at += qualifiers;
    reader->depth++;
    const Mangled *type = reader->depth > MAX_NESTING ? fail(reader) : read_unqualified(reader);
    reader->depth--;
    if (!qualifiers) return type;
    Mangled *qualified = arena_copy(reader->arena, type, sizeof *type);
    qualified->is_const |= is_const;
    return remember(reader, qualified);
}

const Mangled *mangled_read(Arena *arena, const char *symbol) {
    Reader reader = {arena, .at = symbol};
    const Mangled *name =
        accept(&reader, "_Z") ? read_name(&reader, false) : make(&reader, MANGLED_NAME, symbol);
    VEC_FREE(&reader.seen);
    return reader.failed ? NULL : name;
}

const Mangled *mangled_read_parameters(Arena *arena, const char *symbol) {
    Reader reader = {arena, .at = symbol};
    if (!accept(&reader, "_Z")) return NULL;
    reader.instance = read_name(&reader, false);
    accept(&reader, "v"); // a template's result, or else the mark of no parameters
    List types = {0};
    while (*reader.at) VEC_PUSH(&types, read_type(&reader));
    Mangled *function = make(&reader, MANGLED_FUNCTION, "function");
    function->items = arena_copy(arena, types.items, types.count * sizeof *types.items);
    function->count = types.count;
    VEC_FREE(&types);
    VEC_FREE(&reader.seen);
    return reader.failed ? NULL : function;
}

const Mangled *mangled_read_type(Arena *arena, const char *name) {
    Reader reader = {arena, .at = name};
    const Mangled *type = read_type(&reader);
    VEC_FREE(&reader.seen);
    return reader.failed ? NULL : type;
}
