// The pages' templates, which are embedded in the program.
#pragma once

#include "base/text.h"

// In the template `name`, @@FILE@@ stands for the file of that name beside it, @@title@@ for
// `title` as text, and @@body@@ for `body` as it is.
void template_fill(Text *page, const char *name, const char *title, const char *body);
