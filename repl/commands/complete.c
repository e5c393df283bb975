// What Tab offers. The text is unfinished, so it is only cut into tokens, never parsed.

#include "base/lexical.h"
#include "commands/command.h"
#include "commands/scripting/glossary.h"
#include "commands/scripting/setting.h"
#include "cxx/boundary.h"
#include "eval/host_functions.h"
#include "eval/prompt_program.h"

// The statement that the cursor is in, up to the word being completed.
typedef struct Context {
    Token first, last;
    size_t count;
    int depth; // of brackets, other than a loop's body
    bool is_definition;
} Context;

typedef struct Completer {
    const Interpreter *interpreter;
    Session *session;
    Completions *completions;
    const char *prefix;
    bool is_debugging;
} Completer;

static bool starts_afresh(const Context *context, const Token *token) {
    if (context->depth) return false;
    if (token->kind == TOKEN_NEWLINE || token_in(token, "; }")) return true;
    if (token_is(token, "{"))
        return token_in(&context->first, "for watch") && !token_is(&context->last, "in");
    return context->count == 1 && token_is(&context->first, "expect") && token_is(token, "error");
}

static Context read_context(Span text, Arena *arena) {
    Context context = {0};
    Lexer lexer = lexer_over(text);
    for (Token token; (token = lexer_next(&lexer, arena)).kind != TOKEN_END;) {
        if (starts_afresh(&context, &token)) {
            context = (Context){0};
            continue;
        }
        if (!context.count++) {
            context.first = token;
            context.is_definition = definition_starts(&token, lexer, NULL, arena);
        }
        context.depth = MAX(context.depth + token_nesting(&token), 0);
        context.last = token;
    }
    return context;
}

static void offer(Completer *completer, const char *word, size_t length, const char *ending) {
    size_t typed = strlen(completer->prefix);
    if (length < typed || strncmp(word, completer->prefix, typed) != 0) return;
    Text text = {0};
    text_printf(&text, "%.*s%s", (int)length, word, ending);
    VEC_PUSH(&completer->completions->words, text_release(&text));
}

static void offer_name(Completer *completer, const char *name, const char *ending) {
    offer(completer, name, strlen(name), ending);
}

static void offer_words(Completer *completer, const char *words, const char *ending) {
    for (size_t length; words && *words; words += length + (words[length] == ' '))
        offer(completer, words, length = strcspn(words, " "), ending);
}

static void offer_definitions(Completer *completer, NameKind kind, const char *ending) {
    Definitions defined = compiler_list(session_compiler(completer->session), kind);
    for (const Definition *at = defined.items; at < defined.items + defined.count; at++)
        if (kind == NAME_KERNEL || at->origin != ORIGIN_BUILTIN)
            offer_name(completer, at->name, ending);
}

static void offer_values(Completer *completer) {
    const PromptName *name;
    for (size_t i = 0; (name = names_at(completer->session, i)); i++)
        if (name->buffer || name->variable) offer_name(completer, name->text, "");
    offer_definitions(completer, NAME_VARIABLE, "");
    offer_definitions(completer, NAME_CONSTANT, "");
    offer_definitions(completer, NAME_MACRO, "");
}

// Its usage shows whether a blank or a bracket follows its word.
static void offer_command(Completer *completer, const Command *command) {
    bool is_call = command->usage && command->usage[strlen(command->name)] == '(';
    offer_name(completer, command->name, is_call ? "(" : " ");
}

static void offer_commands(Completer *completer) {
    const Command *command;
    for (size_t i = 0; (command = command_at(completer->interpreter, i)); i++)
        if (!command->has_no_word && !command->is_unlisted) offer_command(completer, command);
}

// They are too many to offer before anything is typed.
static void offer_host_names(Completer *completer) {
    if (!*completer->prefix) return;
    const HostFunction *function;
    for (size_t i = 0; (function = host_function_at(i)); i++) {
        if (word_matches(function->name, "new* delete*")) continue;
        if (!command_find(completer->interpreter, function->name))
            offer_name(completer, function->name, "(");
    }
    offer_words(completer,
                "cudaMemcpyHostToDevice cudaMemcpyDeviceToHost cudaMemcpyDeviceToDevice "
                "cudaSuccess cudaError_t",
                "");
}

// A buffer's name is the likelier, so these wait until three letters have been typed.
static void offer_summaries(Completer *completer, const Command *command) {
    if (strlen(completer->prefix) < 3) return;
    offer_words(completer, "len shape sum mean min max argmin argmax", "(");
    if (command->kind == STMT_FILL) offer_words(completer, "random normal", "(");
}

// They are too many to offer before anything is typed.
static void offer_glossary(Completer *completer) {
    if (!*completer->prefix) return;
    Arena arena = {0};
    for (const GlossaryEntry *entry = glossary_read(&arena); entry; entry = entry->next)
        for (const char **name = entry->names; *name; name++) offer_name(completer, *name, " ");
    arena_free(&arena);
}

static void offer_all(Completer *completer, unsigned wanted) {
    if (wanted & COMPLETE_VALUES) offer_values(completer);
    if (wanted & COMPLETE_KERNELS) offer_definitions(completer, NAME_KERNEL, " ");
    if (wanted & COMPLETE_DEFINITIONS) offer_definitions(completer, NAME_NONE, " ");
    if (wanted & COMPLETE_LAUNCHES) offer_definitions(completer, NAME_KERNEL, "<<<");
    if ((wanted & COMPLETE_LAUNCHES) && prompt_program(completer->session))
        offer_name(completer, "launch", " ");
    if (wanted & COMPLETE_TYPES) offer_definitions(completer, NAME_TYPE, " ");
    for (size_t i = 0; (wanted & COMPLETE_TYPES) && type_builtin_name(i); i++)
        if (!strchr(type_builtin_name(i), ' ')) offer_name(completer, type_builtin_name(i), " ");
    for (size_t i = 0; (wanted & COMPLETE_SETTINGS) && setting_name(i); i++)
        offer_name(completer, setting_name(i), " ");
    if (wanted & COMPLETE_COMMANDS) offer_commands(completer);
    if (wanted & COMPLETE_GLOSSARY) offer_glossary(completer);
    if (wanted & COMPLETE_CUDA) offer_words(completer, "threadIdx blockIdx blockDim gridDim", ".");
}

static void offer_in_context(Completer *completer, const Context *context) {
    if (!context->count && completer->is_debugging) {
        const Command *debug = command_find(completer->interpreter, "debug");
        for (size_t i = 0; debug->subcommand_at(i); i++)
            offer_name(completer, debug->subcommand_at(i)->name, " ");
        return;
    }
    if (!context->count) {
        offer_all(completer, COMPLETE_COMMANDS | COMPLETE_LAUNCHES | COMPLETE_VALUES);
        offer_words(completer, "__global__ __device__ __constant__", " ");
        // `pr` is for `print`, and not for `printf`.
        if (!completer->completions->words.count) offer_host_names(completer);
        return;
    }
    if (context->is_definition) {
        offer_all(completer, COMPLETE_CUDA);
        offer_words(completer, "__syncthreads() __syncwarp() __shared__ __restrict__ atomicAdd(",
                    "");
        offer_definitions(completer, NAME_FUNCTION, "(");
        return;
    }
    const Command *command = context->first.kind == TOKEN_NAME
                                 ? command_find(completer->interpreter, context->first.text)
                                 : NULL;
    unsigned wanted = command ? command->completes : COMPLETE_VALUES;
    if (!command || command->kind == STMT_IF) offer_host_names(completer);
    if (command && wanted & COMPLETE_VALUES) offer_summaries(completer, command);
    if (context->depth) {
        offer_all(completer, COMPLETE_VALUES | (wanted & COMPLETE_CUDA));
    } else if ((wanted & COMPLETE_KERNEL_TO_STOP_AT) && token_is(&context->last, "until")) {
        offer_all(completer, COMPLETE_KERNELS);
    } else if (context->count == 1 || !command) {
        offer_all(completer, wanted);
        offer_words(completer, command ? command->keywords : NULL, " ");
    } else {
        offer_all(completer, wanted & (COMPLETE_VALUES | COMPLETE_CUDA));
        offer_words(completer, wanted & COMPLETE_SETTINGS ? "on off" : command->keywords, " ");
    }
}

void interpreter_complete(Interpreter *interpreter, const char *text, Completions *completions) {
    Source source = {"", text, strlen(text), 0};
    size_t start = source.length;
    while (start && lexical_is_name_char(text[start - 1])) start--;
    Arena arena = {0};
    Context context = read_context((Span){&source, 0, start}, &arena);
    *completions = (Completions){.start = start};
    if (context.last.kind == TOKEN_BAD && *span_chars(context.last.span) == '"') {
        completions->start = context.last.span.offset + 1;
        completions->wants_path = true;
    } else if (!token_is(&context.last, ".")) {
        offer_in_context(&(Completer){interpreter, interpreter->session, completions, text + start,
                                      interpreter->debugger != NULL},
                         &context);
    }
    arena_free(&arena);
}
