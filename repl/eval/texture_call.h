// `texture(image, linear, clamp)` and `surface(image)`, which give objects over a buffer.
#pragma once

#include "eval/value.h"

// Whether it is a call of one of the two, and the user has no function of that name.
bool texture_call_is_meant(Session *session, const Expr *expr);

// Its operands after the first are words. Only this one has operands of its own to evaluate.
static inline bool texture_call_is_colour(const Expr *word) {
    return expr_is(word, EXPR_CALL, "border");
}

// The first operand and those of a colour have been evaluated.
bool texture_call_run(Evaluator *evaluator, const Expr *call, Value *value);
