// `compile`.
#include <ctype.h>

#include "base/lexical.h"
#include "commands/kernels/define.h"
#include "commands/kernels/follow.h"
#include "eval/stand_in.h"

// The options are a compiler's and not C's, so they are read from the text as a shell would.
typedef struct Words {
    Parser *parser;
    Span rest, last;
    bool was_quoted;
} Words;

static const char *next_word(Words *words) {
    const char *start = span_chars(words->rest);
    const char *end = start + words->rest.length;
    while (start < end && (isspace((unsigned char)*start) || *start == ',')) start++;
    if (start == end) return NULL;
    Text word = {0};
    bool in_quotes = false;
    words->was_quoted = false;
    const char *at = start;
    while (at < end && (in_quotes || !isspace((unsigned char)*at))) {
        size_t length;
        bool is_quote = lexical_ascii(at, &length) == '"';
        if (in_quotes && at[0] == '\\' && (at[1] == '"' || at[1] == '\\')) at++;
        if (!is_quote) text_append(&word, at, length);
        words->was_quoted |= is_quote && at == start;
        in_quotes ^= is_quote;
        at += length;
        if (is_quote && !in_quotes && *at == ',') break;
    }
    words->last = (Span){words->rest.source, start - words->rest.source->text, at - start};
    words->rest = (Span){words->rest.source, at - words->rest.source->text, end - at};
    return arena_take_text(words->parser->arena, &word);
}

static const char *read_flag(Words *words, const char *word) {
    Parser *parser = words->parser;
    if (strncmp(word, "-I", 2) != 0 && strncmp(word, "-D", 2) != 0) {
        error_at(parser->error, words->last, "`compile` takes the options -I and -D, not `%s`",
                 word);
        return NULL;
    }
    const char *value = word[2] ? word + 2 : next_word(words);
    if (!value) {
        error_at(parser->error, words->last, "%s needs a %s", word,
                 word[1] == 'I' ? "folder" : "macro's name");
        return NULL;
    }
    return arena_printf(parser->arena, "-%c%s", word[1], value);
}

// Each list ends in NULL. Files and folders are as they were written.
typedef struct CompileArguments {
    const char **files, **flags;
    Span *file_spans;
    size_t file_count, flag_count;
} CompileArguments;

static bool take_word(Words *words, const char *word, CompileArguments *arguments) {
    if (words->was_quoted && *word) {
        arguments->file_spans[arguments->file_count] = words->last;
        arguments->files[arguments->file_count++] = word;
        return true;
    }
    if (*word != '-')
        return error_at(words->parser->error, words->last,
                        "expected a file name in double quotes, as in `compile \"%s\"`",
                        *word ? word : "blur.cu");
    const char *flag = read_flag(words, word);
    arguments->flags[arguments->flag_count++] = flag;
    return flag != NULL;
}

static bool parse(Parser *parser, Stmt *stmt) {
    if (parser_at_end(parser)) return parser_fail(parser, "a file name in double quotes");
    CompileArguments *arguments = COMMAND_ARGUMENTS(parser, stmt, CompileArguments);
    const Token *first = parser->at;
    while (!parser_at_end(parser)) parser->at++;
    Words words = {parser, .rest = parser_span_from(parser, first)};
    arguments->files = ARENA_ARRAY(parser->arena, const char *, words.rest.length + 1);
    arguments->file_spans = ARENA_ARRAY(parser->arena, Span, words.rest.length);
    arguments->flags = ARENA_ARRAY(parser->arena, const char *, words.rest.length + 1);
    for (const char *word; (word = next_word(&words));)
        if (!take_word(&words, word, arguments)) return false;
    return arguments->file_count ||
           error_set(parser->error, "expected a file name in double quotes");
}

// A loop's variables go into the macro by their values. True if there are any.
static bool give_values(Invocation *call, const char **flag) {
    const char *equals = strchr(*flag, '=');
    if (!equals) return false;
    Text text = {0};
    text_append(&text, *flag, equals + 1 - *flag);
    bool has_any = stand_ins_substitute(call->session, &text, equals + 1);
    *flag = arena_take_text(call->arena, &text);
    return has_any;
}

static bool run(Invocation *call) {
    bool is_for_loop = false;
    const CompileArguments *arguments = call->stmt->arguments;
    const char **flags = ARENA_ARRAY(call->arena, const char *, arguments->flag_count + 1);
    for (size_t i = 0; i < arguments->flag_count; i++) {
        flags[i] = arguments->flags[i];
        if (text_starts_with(flags[i], "-I"))
            flags[i] = arena_printf(call->arena, "-I%s", command_path(call, flags[i] + 2));
        else if (give_values(call, &flags[i]))
            is_for_loop = true;
    }
    const char **paths = ARENA_ARRAY(call->arena, const char *, arguments->file_count + 1);
    for (size_t i = 0; i < arguments->file_count; i++) {
        paths[i] = command_path(call, arguments->files[i]);
        journal_note_path(call->interpreter->journal, arguments->file_spans[i], paths[i]);
        if (is_for_loop) follow_lend_file(call, paths[i]);
        if (!define_file(call, paths[i], flags)) return false;
    }
    if (arguments->file_count > 1)
        command_note_program_files(call->interpreter, &(HostRequest){paths, NULL});
    return true;
}

const Command command_compile = {
    .name = "compile",
    .group = GROUP_KERNELS,
    .summary = "take the kernels from a .cu file",
    .usage = "compile \"FILE\"... [-I FOLDER]... [-D NAME[=VALUE]]...",
    .help = "A whole program is fine: only `main()` runs its host code. Kernels are listed\n"
            "with the way in which that code launches them. The file's types, constants and\n"
            "device variables can be used at the prompt too.\n\n"
            "Whenever the file or one of its headers changes, it is compiled again. While\n"
            "it does not compile, its kernels cannot be launched. A VALUE can use the\n"
            "variables of a loop, and then lasts as long as that.",
    .example = "expect error compile \"missing.cu\" -DTILE=16",
    .keeps_macros = true,
    .ignores_files = true,
    .reads_file = true,
    .parse = parse,
    .run = run,
};
