#include "commands/debug/classify.h"

static const Command *find_own(const Interpreter *interpreter, const char *word) {
    const Command *debug = command_find(interpreter, "debug");
    const Command *command;
    for (size_t i = 0; (command = debug->subcommand_at(i)); i++) {
        if (!strcmp(word, command->name)) return command;
        if (command->alias && word_matches(word, command->alias)) return command;
    }
    return NULL;
}

// `n * 2` is an expression, and `n 2` two steps.
const Command *debugger_classify_by_word(const Interpreter *interpreter, const Parser *parser) {
    const Token *word = parser->at;
    const Token *next = word + 1;
    if (word->kind != TOKEN_NAME) return NULL;
    if (token_in(next, ASSIGNMENT_OPERATORS " [ . -> / % < > <= >= == != << >> && ||")) return NULL;
    if (token_in(word, "show watch") && next->kind == TOKEN_END) return NULL;
    if (token_is(word, "expect") && token_is(next, "error")) return NULL;
    const Command *command = find_own(interpreter, word->text);
    if (!command) return NULL;
    bool takes_values = command->completes & COMPLETE_VALUES;
    return takes_values || next->kind != TOKEN_PUNCT ? command : NULL;
}

// Every question runs the launch again, so nothing that it depends on may change meanwhile.
const Command *debugger_admit(const Interpreter *interpreter, const Command *usual,
                              Parser *parser) {
    const Token *word = parser->written;
    if (usual && find_own(interpreter, usual->name) == usual) return usual;
    if (usual && usual->steers && interpreter->is_stopped_in_debugger) return usual;
    bool is_lone_name = !usual && word[1].kind == TOKEN_END;
    // The kernel may have a variable of such a name.
    bool is_free_word = token_in(word, "ask back cd outline reset shell skip watch") &&
                        word[1].kind != TOKEN_STRING;
    if (is_lone_name || is_free_word || (usual && usual->kind == STMT_PRINT)) {
        error_clear(parser->error);
        if (is_free_word) parser->at = word;
        if (parser->at != word) parser_stop_expanding(parser);
        return find_own(interpreter, "print");
    }
    if (!usual) return NULL;
    if (word_matches(
            usual->name,
            "ask buffers clear device echo expect for help kernels pause ptx run shell source"))
        return usual;
    error_at(parser->error, word->span, "that cannot be done in the debugger");
    error_note(parser->error, "`quit` leaves it, and `help debug` lists its commands.");
    return NULL;
}
