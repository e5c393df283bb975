// `ask`: a question that a lesson puts before it shows the answer.
#include <math.h>
#include <strings.h>

#include "commands/course/stop.h"
#include "view/teach.h"

// What is said to one wrong answer.
typedef struct Correction {
    Expr *answer; // NULL for any
    const char *explanation;
    struct Correction *next;
} Correction;

typedef struct Quiz {
    const char *text;
    Expr *answer;
    Correction *corrections;
} Quiz;

// Words, or a number.
typedef struct Answer {
    const char *text;
    bool is_number;
    double number;
} Answer;

// correction = (expr ":")? string
static Correction *parse_correction(Parser *parser) {
    Correction *correction = ARENA_NEW(parser->arena, Correction);
    if (parser->at->kind != TOKEN_STRING || token_is(parser->at + 1, ":")) {
        correction->answer = expr_parse(parser);
        if (!correction->answer || !parser_expect(parser, ":")) return NULL;
    }
    const Token *words = parser_take(parser, TOKEN_STRING, "an explanation in double quotes");
    if (!words) return NULL;
    correction->explanation = words->text;
    return correction;
}

// ask = string ","? expr (","? correction)*
static bool parse(Parser *parser, Stmt *stmt) {
    Quiz *question = COMMAND_ARGUMENTS(parser, stmt, Quiz);
    const Token *text = parser_take(parser, TOKEN_STRING, "a question in double quotes");
    if (!text) return false;
    question->text = text->text;
    parser_accept(parser, ",");
    if (parser_at_end(parser)) return parser_fail(parser, "the right answer");
    question->answer = expr_parse(parser);
    if (!question->answer) return false;
    for (Correction **last = &question->corrections; !parser_at_end(parser);) {
        if (parser->at->kind != TOKEN_STRING && !parser_expect(parser, ",")) return false;
        *last = parse_correction(parser);
        if (!*last) return false;
        last = &(*last)->next;
    }
    return true;
}

static bool evaluate(Invocation *call, Expr *expr, Answer *answer) {
    Value value;
    if (!eval_value(call->evaluator, expr, &value)) return false;
    *answer = (Answer){.text = value.string};
    if (value.string) return true;
    Scalar number;
    if (!value_scalar(call->evaluator, &value, &number)) return false;
    if (number.kind == SCALAR_BOOL)
        answer->text = number.u ? "yes" : "no";
    else
        *answer =
            (Answer){cell_string(call->arena, cell_number(number)), true, scalar_to_double(number)};
    return true;
}

// Such as "18 * 18". With a name in it, it would be a statement to try.
static bool work_out(Invocation *call, const char *text, double *number) {
    if (!*text || text[strspn(text, "0123456789. +-*/%()")]) return false;
    Source source = {"<answer>", text, strlen(text), 0};
    TokenRange tokens = lexer_read(call->arena, lexer_over((Span){&source, 0, source.length}));
    Parser parser = names_parser(call->session, tokens.first, call->arena, call->error);
    Expr *expr = expr_parse(&parser);
    Answer result = {0};
    bool ok = expr && parser_at_end(&parser) && evaluate(call, expr, &result);
    error_clear(call->error);
    *number = result.number;
    return ok && result.is_number;
}

// Blanks around it and a full stop after it do not count.
static Answer read_typed(Invocation *call, const char *line) {
    line += strspn(line, " \t");
    size_t length = strlen(line);
    while (length && strchr(" \t.", line[length - 1])) length--;
    Answer answer = {.text = arena_strndup(call->arena, line, length)};
    char *end;
    answer.number = strtod(answer.text, &end);
    answer.is_number = length && !*end;
    if (!answer.is_number) answer.is_number = work_out(call, answer.text, &answer.number);
    return answer;
}

static const char *spelled_out(const char *words) {
    if (!strcasecmp(words, "y")) return "yes";
    return strcasecmp(words, "n") ? words : "no";
}

static bool agrees(Answer typed, Answer wanted) {
    if (!wanted.is_number) return !strcasecmp(spelled_out(typed.text), spelled_out(wanted.text));
    if (!typed.is_number) return false;
    if (wanted.number == trunc(wanted.number)) return typed.number == wanted.number;
    return fabs(typed.number - wanted.number) <= 1e-3 * fabs(wanted.number);
}

// `typed` is NULL if there was no answer. `*explanation` may be left NULL.
static bool explain(Invocation *call, const Answer *typed, const char **explanation) {
    const Quiz *question = call->stmt->arguments;
    const char *general = NULL;
    for (const Correction *each = question->corrections; each; each = each->next) {
        Answer wrong;
        if (!each->answer)
            general = each->explanation;
        else if (!evaluate(call, each->answer, &wrong))
            return false;
        else if (typed && agrees(*typed, wrong))
            *explanation = each->explanation;
    }
    if (!*explanation) *explanation = general;
    return true;
}

static const char *state_answer(Invocation *call, const char *opening, Answer right,
                                const char *explanation) {
    if (!explanation) return arena_printf(call->arena, "%s answer is %s.", opening, right.text);
    return arena_printf(call->arena, "%s answer is %s. %s", opening, right.text, explanation);
}

static bool respond(Invocation *call, const Answer *typed, Answer right) {
    if (typed && agrees(*typed, right)) {
        view_prose_line(call->view, "answer", "Right.");
        return true;
    }
    const char *explanation = NULL;
    if (!explain(call, typed, &explanation)) return false;
    const char *opening = typed ? "Not quite: the" : "The";
    view_prose_line(call->view, "answer", state_answer(call, opening, right, explanation));
    return true;
}

// Statements can be tried at a question, as at a pause.
static bool is_statement(Invocation *call, Answer typed, Answer right) {
    if (typed.is_number || agrees(typed, right)) return false;
    const char *word = arena_strndup(call->arena, typed.text, strcspn(typed.text, " \"(<"));
    const Command *command = command_find(call->interpreter, word);
    if (command && !command->has_no_word) return true;
    if (strstr(typed.text, "<<<")) return true;
    return right.is_number && strpbrk(typed.text, "=([{+*/") != NULL;
}

static bool converse(Invocation *call, Answer right) {
    Interpreter *interpreter = call->interpreter;
    const InterpreterOptions *options = &interpreter->options;
    while (!interpreter->has_steered && !interpreter->has_quit) {
        if (!view_flush(call->view, call->error)) return false;
        char *line = options->read_answer(options->context);
        if (!line && !stop_survives_key(interpreter))
            return interpreter->has_quit || error_interrupted(call->error);
        if (!line) {
            view_note(call->view, "nothing is lost: Enter shows the answer, and `quit` leaves");
            continue;
        }
        const char *entry = arena_strdup(call->arena, line);
        free(line);
        Answer typed = read_typed(call, entry);
        if (!*typed.text) return respond(call, NULL, right);
        if (is_statement(call, typed, right))
            options->run_entry(options->context, entry);
        else if (right.is_number && !typed.is_number)
            view_note(call->view, "the answer is a number, and Enter alone shows it");
        else
            return respond(call, &typed, right);
    }
    return true;
}

// With no one to wait for. What is about to be shown would make no sense without its question.
static void tell(Invocation *call, const char *statement) {
    const Quiz *question = call->stmt->arguments;
    bool was_hidden = view_is_hidden(call->view);
    if (stop_ends_unseen_run(call->interpreter)) view_hide(call->view, false);
    view_question(call->view, question->text, statement);
    view_prose_line(call->view, "answer", statement);
    view_hide(call->view, was_hidden);
}

static bool run(Invocation *call) {
    const Quiz *question = call->stmt->arguments;
    Answer right;
    const char *explanation = NULL;
    // A mistake in any part of it shows when the script is run unattended, too.
    if (!evaluate(call, question->answer, &right) || !explain(call, NULL, &explanation))
        return false;
    Interpreter *interpreter = call->interpreter;
    if (!interpreter->options.pause && !session_settings(call->session)->echo) return true;
    const char *statement = state_answer(call, "The", right, explanation);
    if (!stop_can_wait(interpreter)) tell(call, statement);
    if (!stop_begin(interpreter)) return true;
    view_question(call->view, question->text, statement);
    bool ok = converse(call, right);
    stop_end(call->interpreter);
    return ok;
}

const Command command_ask = {
    .name = "ask",
    .group = GROUP_CLASS,
    .summary = "put a question to the learner",
    .usage = "ask \"QUESTION\" ANSWER [, WRONG: \"WHY\"]... [, \"WHY\"]",
    .help = "On a terminal it waits for an answer, and Enter alone gives up. ANSWER is a\n"
            "number, words in quotes, or a condition, for yes or no. A wrong answer gets its\n"
            "own explanation, or else the last. Elsewhere, a lesson shows the right one.",
    .example = "ask \"How many threads has <<<3, 4>>>?\" 3 * 4, 7: \"Multiply them.\",\n"
               "    \"There are three blocks of four.\"",
    .completes = COMPLETE_VALUES,
    .yields_to_names = true,
    .is_unscripted = true,
    .is_stop = true,
    .parse = parse,
    .run = run,
};
