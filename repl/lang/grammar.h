// The parts of the grammar that several statements share. Each gives NULL or false after an error.
#pragma once

#include "lang/tree.h"

// Whether a launch starts at `tokens`: a name, any template arguments, and `<<<`.
bool grammar_is_launch(const Token *tokens);

// launch = kernel shape "(" list
LaunchSyntax *grammar_launch(Parser *parser);
// kernel = name ("<" template-arguments ">")?
LaunchSyntax *grammar_kernel(Parser *parser);
// shape = "<<<" grid "," block ("," shared-bytes ("," stream)?)? ">>>"
bool grammar_shape(Parser *parser, LaunchSyntax *launch);
bool grammar_arguments(Parser *parser, LaunchSyntax *launch);

// Whether a declaration of variables starts at the parser's place.
bool grammar_is_declaration(const Parser *parser);
// declaration = ("static" | "const" | "constexpr")* (type | "auto") declarators
Declarator *grammar_declaration(Parser *parser);
// declarators = declarator ("," declarator)*, after their type
// declarator = pointers name ("[" expr? "]")* ("=" expr | "(" list | "{" list)?
Declarator *grammar_declarators(Parser *parser, const Type *type, bool is_const, const char *what);
Declarator *grammar_declarator(Parser *parser, const Type *type, bool is_const,
                               const char *what); // one of those

// A buffer's name, with any subscripts, slices and members.
Expr *grammar_buffer(Parser *parser);
// A name in double quotes.
bool grammar_file(Parser *parser, FileName *file);
bool grammar_file_in_parts(Parser *parser, FileName *file); // string ("," expr)*
// ("to" file)?
bool grammar_picture_file(Parser *parser, FileName *file);
