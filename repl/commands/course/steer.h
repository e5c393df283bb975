// A heading, as `goto` and `lesson … from` name it.
#pragma once

#include "commands/command.h"
#include "commands/course/script_text.h"

// heading = string | number
const Token *steer_parse_heading(Parser *parser);
const ProseBlock *steer_find_heading(Invocation *call, ScriptText *text, const Token *heading);
