// Expressions: C's, with slices and lists in braces. One tree serves the host, which evaluates it,
// and the device and `export`, for which it is printed as C++.
#pragma once

#include "lang/parser.h"

// The depth of an expression's tree, where each operator of a chain such as a + b + c counts.
enum { EXPR_DEPTH_LIMIT = 1000 };

typedef enum ExprKind {
    EXPR_NUMBER,      // `number`
    EXPR_STRING,      // `text`, of `length` bytes
    EXPR_NAME,        // `text`
    EXPR_UNARY,       // `text` operands[0]
    EXPR_BINARY,      // operands[0] `text` operands[1]
    EXPR_CONDITIONAL, // operands[0] ? operands[1] : operands[2]
    EXPR_ASSIGN,      // operands[0] `text` operands[1], where `text` is "=", "+=" and so on
    EXPR_PREFIX,      // `text` operands[0], where `text` is "++" or "--"
    EXPR_POSTFIX,     // operands[0] `text`, likewise
    EXPR_CALL,        // `text`(operands...); also "new" and "new[]" of `type`, "delete", "delete[]"
    EXPR_CAST,        // (`type`)operands[0], and also `type`(operands...)
    EXPR_SIZEOF,      // of `type`, or else of operands[0]
    EXPR_INDEX,       // operands[0][operands[1]]
    EXPR_SLICE,       // operands[0][operands[1]:operands[2]]; a missing bound is NULL
    EXPR_MEMBER,      // operands[0].`text`; `p->x` is `(*p).x`
    EXPR_LIST,        // {operands...}
    // Any other C++, such as a method's call or a lambda, which only the compiler can read. Its
    // operands are the expressions that were recognised in it.
    EXPR_CXX,
} ExprKind;

// What an expression was found to stand for.
typedef enum ExprMeaning {
    MEANS_ITSELF,   // what its kind says; for a name, whatever C++ makes of it
    MEANS_VARIABLE, // a name: one of the prompt's variables
    MEANS_BUFFER,   // a name: a buffer, or a device variable
    // sizeof, a function of eval/summary.h or a texture, of many elements; worked out once
    MEANS_SUMMARY,
    MEANS_DEVICE_VALUE, // a call or other C++, which one thread of the device worked out

    // Only in code for the device:
    MEANS_INDEX,          // a name: a subscript of the elements that `fill` or `expect` goes over
    MEANS_OWN_ELEMENT,    // a buffer or a part, of which each thread takes its own element
    MEANS_POINTER,        // a slice, as the address of its first element
    MEANS_THREAD_SUMMARY, // such a function of elements that differ from thread to thread
    MEANS_RANDOM,         // a call of `random` or `normal`
} ExprMeaning;

// What running a statement leaves on each expression. It lasts until that statement ends.
typedef struct ExprNotes {
    ExprMeaning meaning;
    const Type *type;            // of an array, its elements'; NULL where only the compiler knows
    const struct Value *value;   // NULL unless the host evaluated it
    const struct Buffer *buffer; // for MEANS_BUFFER, a copy of its record as it then was
    const struct Sweep *sweep;   // if `value` was worked out from whole buffers: see eval/whole.h
    const Type *promoted_to;     // on the device, as the argument of a math function; or NULL
    bool is_summed;    // a buffer or a part, through whose elements the summary around it goes
    const char *reply; // what a call of the host's did, or NULL

    // What its value was converted to, as an initializer, an argument or the right of a `=`.
    const Type *given_to;
    const void *given_bytes; // for a list that became a struct
    bool is_listed;          // as an item of a list
} ExprNotes;

// Lives in the parser's arena.
typedef struct Expr {
    ExprKind kind;
    bool is_bracketed;
    bool holds_for_nan; // of a comparison inside a claim
    Span span;          // with any brackets around it
    TokenRange tokens;  // without them, and with macros expanded; those of its operands lie within
    const char *text;
    size_t length;
    Scalar number;
    const Type *type;
    struct Expr **operands;
    size_t count;
    ExprNotes notes;
} Expr;

// Each gives NULL after an error.

Expr *expr_parse(Parser *parser);
// The same, or an assignment.
Expr *expr_parse_assignment(Parser *parser);
// A name, a call or the like, with its subscripts and members.
Expr *expr_parse_postfix(Parser *parser);
// Expressions separated by commas up to `closer`, which is taken too, as an EXPR_LIST.
Expr *expr_parse_list(Parser *parser, const char *closer);
// item ("," item)*, as an EXPR_LIST.
Expr *expr_parse_items(Parser *parser, Expr *(*parse_item)(Parser *parser));

// An expression of `kind` for the tokens from `first` to the parser's place.
NEVER_NULL Expr *expr_make(Parser *parser, ExprKind kind, const Token *first, Expr *const *operands,
                           size_t count);

static inline bool expr_is(const Expr *expr, ExprKind kind, const char *text) {
    return expr->kind == kind && !strcmp(expr->text, text);
}

// A subscript, a slice or a member, of operands[0].
static inline bool expr_is_selection(const Expr *expr) {
    return expr->kind == EXPR_INDEX || expr->kind == EXPR_SLICE || expr->kind == EXPR_MEMBER;
}

// What its subscripts and members start from.
static inline Expr *expr_base(Expr *expr) {
    while (expr_is_selection(expr)) expr = expr->operands[0];
    return expr;
}

// `=`, `+=` and the like, `++` or `--`.
static inline bool expr_is_assignment(const Expr *expr) {
    return expr->kind == EXPR_ASSIGN || expr->kind == EXPR_PREFIX || expr->kind == EXPR_POSTFIX;
}

static inline bool expr_is_comparison(const Expr *expr) {
    return expr->kind == EXPR_BINARY && word_matches(expr->text, "== != < <= > >=");
}

// These two look all through it. It may be NULL.
bool expr_is_null(const Expr *expr); // NULL or nullptr
bool expr_assigns(const Expr *expr);
bool expr_has_name(const Expr *expr, const char *name);

// The first of `expr` and the expressions inside it that passes `test`, or NULL. `expr` may be
// NULL.
const Expr *expr_find(const Expr *expr, bool (*test)(const Expr *expr, void *context),
                      void *context);
