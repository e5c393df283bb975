#include "base/suggest.h"
#include "commands/command.h"
#include "commands/kernels/example.h"
#include "commands/scripting/glossary.h"
#include "eval/host_functions.h"

static void put_indented(Text *text, const char *lines) {
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        text_printf(text, "  %.*s\n", (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void put_overview(Invocation *call, Text *text) {
    static const char *const groups[] = {
        [GROUP_BUFFERS] = "Values and buffers", [GROUP_KERNELS] = "Kernels",
        [GROUP_THREADS] = "Seeing threads",     [GROUP_CHECKS] = "Checking and timing",
        [GROUP_CLASS] = "Lessons and classes",  [GROUP_SESSION] = "The session"};
    for (size_t group = 0; group < COUNT_OF(groups); group++) {
        text_printf(text, "%s\n", groups[group]);
        const Command *command;
        for (size_t i = 0; (command = command_at(call->interpreter, i)); i++) {
            if (command->group != group || command->is_unlisted) continue;
            size_t start = text->length;
            text_printf(text, command->has_no_word ? "  (%s)" : "  %s", command->name);
            text_printf(text, "%*s%s\n", (int)(start + 13 - text->length), "", command->summary);
        }
    }
    text_puts(text,
              "\n`help NAME` gives the forms of each, with an example. Tab completes names.\n"
              "`help cuda` lists CUDA's own words, such as threadIdx, warp and cudaMemcpy.\n");
}

static void put_subcommands(Text *text, const Command *mode) {
    const Command *command;
    for (size_t i = 0; (command = mode->subcommand_at(i)); i++) {
        const char *alias =
            command->alias && strcspn(command->alias, " ") < 4 ? command->alias : "";
        text_printf(text, "  %-4.*s%-29s%s\n", (int)strcspn(alias, " "), alias, command->usage,
                    command->summary);
    }
    text_putc(text, '\n');
}

static void put_command(Text *text, const Command *command) {
    text_printf(text, "%s: %s\n\n", command->name, command->summary);
    put_indented(text, command->usage);
    text_printf(text, "\n%s\n\n", command->help);
    if (command->subcommand_at) put_subcommands(text, command);
    if (command->put_list) command->put_list(text);
    text_puts(text, "Example:\n");
    put_indented(text, command->example);
}

static void put_kernels(Text *text, Definitions kernels) {
    for (const Definition *kernel = kernels.items; kernel < kernels.items + kernels.count;
         kernel++) {
        text_printf(text, "%skernel %s\n", text->length ? "\n" : "", kernel->heading);
        put_indented(text, kernel->purpose);
        Text example = {0};
        if (kernel->origin == ORIGIN_BUILTIN && example_put(&example, kernel->name)) {
            text_puts(text, "\nExample:\n");
            put_indented(text, example.chars);
        }
        text_free(&example);
    }
}

// Names that follow each other after commas, in lines of the usual width.
typedef struct NameList {
    Text *text;
    size_t column; // 0 before the first
} NameList;

static void put_name(NameList *list, const char *name) {
    enum { WIDTH = 78 };
    if (list->column) text_putc(list->text, ',');
    if (!list->column || list->column + strlen(name) + 2 > WIDTH) {
        text_puts(list->text, "\n ");
        list->column = 0;
    }
    text_printf(list->text, " %s", name);
    list->column += strlen(name) + 2;
}

static void put_glossary(Text *text, const GlossaryEntry *entry) {
    NameList list = {text, 0};
    for (const char *subject = NULL; entry; entry = entry->next) {
        if (entry->subject != subject) {
            text_printf(text, "%s%s", subject ? "\n" : "", entry->subject);
            subject = entry->subject;
            list.column = 0;
        }
        put_name(&list, entry->names[0]);
    }
    text_puts(text, "\n\n`help NAME` explains each and its relatives, with an example to paste.\n");
}

static void put_entry(Text *text, const GlossaryEntry *entry) {
    if (text->length) text_putc(text, '\n');
    text_printf(text, "%s: %s\n\n%s\n\nExample:\n%s\n", entry->names[0], entry->summary,
                entry->text, entry->example);
}

static void refuse_topic(Invocation *call, const Token *topic, const GlossaryEntry *entry) {
    error_at(call->error, topic->span, "there is no command, kernel or word of CUDA's named `%s`",
             topic->text);
    Suggestion suggestion = {.typed = topic->text};
    const Command *command;
    for (size_t i = 0; (command = command_at(call->interpreter, i)); i++)
        suggest_offer(&suggestion, command->name);
    Definitions kernels = compiler_list(call->compiler, NAME_KERNEL);
    for (size_t i = 0; i < kernels.count; i++) suggest_offer(&suggestion, kernels.items[i].name);
    for (; entry; entry = entry->next)
        for (const char **name = entry->names; *name; name++) suggest_offer(&suggestion, *name);
    suggest_note(&suggestion, call->error);
    if (!suggestion.best) error_note(call->error, "`help` and `help cuda` list what there is.");
}

static bool put_topic(Invocation *call, const Token *topic, Text *text) {
    const GlossaryEntry *glossary = glossary_read(call->arena);
    if (!strcasecmp(topic->text, "cuda")) put_glossary(text, glossary);
    const GlossaryEntry *entry = glossary_find(glossary, topic->text);
    const Command *command = command_find(call->interpreter, topic->text);
    bool is_own_page = command && !command->is_unlisted && !strcmp(command->name, topic->text);
    if (entry && !is_own_page) command = NULL;
    if (!command && !entry && host_function_find(topic->text))
        command = command_find(call->interpreter, "call");
    if (command) put_command(text, command);
    if (compiler_name_kind(call->compiler, topic->text) == NAME_KERNEL)
        put_kernels(text, compiler_lookup(call->compiler, topic->text));
    if (entry && !command) put_entry(text, entry);
    if (text->length) return true;
    refuse_topic(call, topic, glossary);
    return false;
}

// topic = string | (name ("::" name)*)+, after which `.x` or `()` does not count
static bool parse(Parser *parser, Stmt *stmt) {
    Token *topic = COMMAND_ARGUMENTS(parser, stmt, Token);
    if (parser_at_end(parser)) return true;
    if (parser->at->kind == TOKEN_STRING) {
        *topic = *parser->at++;
        return true;
    }
    if (!parser_take_qualified(parser, "a command, a kernel or a word of CUDA's", topic))
        return false;
    for (; parser->at->kind == TOKEN_NAME; parser->at++) {
        topic->text = arena_printf(parser->arena, "%s %s", topic->text, parser->at->text);
        topic->span = span_join(topic->span, parser->at->span);
    }
    if (token_in(parser->at, ". ("))
        while (!parser_at_end(parser)) parser->at++;
    return true;
}

static bool run(Invocation *call) {
    const Token *topic = call->stmt->arguments;
    Text text = {0};
    if (!topic->text && call->interpreter->debugger)
        put_command(&text, command_find(call->interpreter, "debug"));
    else if (!topic->text)
        put_overview(call, &text);
    else if (!put_topic(call, topic, &text))
        return false;
    view_text(call->view, "help", text.chars);
    text_free(&text);
    return true;
}

const Command command_help = {
    .name = "help",
    .alias = "?",
    .group = GROUP_SESSION,
    .summary = "explain a command, a kernel or a word of CUDA's",
    .usage = "help [NAME]\n? [NAME]",
    .help = "In the list, a name in brackets is a kind of statement that has no word.\n"
            "`help cuda` lists the built-in variables, calls and terms that it explains too.",
    .example = "help fill\nhelp threadIdx",
    .completes = COMPLETE_COMMANDS | COMPLETE_KERNELS | COMPLETE_GLOSSARY,
    .keeps_macros = true,
    .parse = parse,
    .run = run,
};
