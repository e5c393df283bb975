// `texture(...)` and `surface(...)`, as the calls that make an object for one statement.
#pragma once

#include "export/part.h"

// Adds the lines that make it over `part`, and to the listing's closing lines those that end it.
// Gives its name.
const char *textures_print_object(Listing *listing, const Expr *call, const ListedPart *part);
