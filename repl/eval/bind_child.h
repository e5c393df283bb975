// `LAUNCH child N`: one of the kernels that a launch leads to, for the commands that look into one.
#pragma once

#include "eval/value.h"

// `request` is the launch. It is run on a copy, and becomes the `root` of the request for its
// child.
bool bind_child(Evaluator *evaluator, Expr *number, LaunchRequest *request);
