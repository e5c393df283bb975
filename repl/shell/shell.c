#include "shell/shell.h"

#include <string.h>
#include <unistd.h>

#include "base/decoder.h"
#include "base/file.h"
#include "base/notebook.h"
#include "shell/editor.h"
#include "shell/stream.h"

enum { EXIT_INTERRUPTED = 130 };

typedef struct Shell {
    const Options *options;
    View *view;
    Interpreter *interpreter;
    RunStatus worst;
    int program_status;  // of the program that --run ran
    VEC(char *) guessed; // the inputs whose encoding has been noted
} Shell;

static void record(Shell *shell, RunStatus status) {
    shell->worst = MAX(shell->worst, status);
}

static void fail(Shell *shell, Error *error) {
    view_error(shell->view, error);
    record(shell, error_is_interrupt(error) ? RUN_INTERRUPTED : RUN_FAILED);
    error_clear(error);
}

static bool has_ended(const Shell *shell) {
    return interpreter_has_quit(shell->interpreter) || view_write_errno(shell->view);
}

static bool script_goes_on(const Shell *shell) {
    RunStatus tolerated = shell->options->interpreter.keep_going ? RUN_FAILED : RUN_OK;
    return shell->worst <= tolerated && !has_ended(shell);
}

static void run_standard_input(Shell *shell) {
    file_protect("/dev/stdin");
    ScriptStream stream = {shell->interpreter, .decoder.name = "<stdin>"};
    Source source;
    Error error = {0};
    while (!stream.ended && script_goes_on(shell) && stream_read(&stream, &source, &error))
        record(shell, interpreter_run_source(shell->interpreter, &source));
    if (error_is_set(&error)) fail(shell, &error);
    stream_free(&stream);
}

static RunStatus run_text(Shell *shell, const char *name, const char *bytes) {
    Text text = {0};
    Error error = {0};
    RunStatus status = RUN_FAILED;
    if (decoder_decode(name, bytes, strlen(bytes), &text, &error)) {
        notebook_disarm_magics(&text);
        Source source = {.name = name, .text = text_string(&text), .length = text.length};
        status = interpreter_run_source(shell->interpreter, &source);
    } else {
        fail(shell, &error);
    }
    text_free(&text);
    return status;
}

// Statements that follow may look into a program that has failed.
static void run_program(Shell *shell, const Input *input) {
    const Options *options = shell->options;
    ProgramCommand command = {
        .paths = options->program_files.items,
        .flags = (const char *const *)options->program_flags.items,
        .arguments = options->program_arguments.items,
        .is_inspected =
            options->interactive || input + 1 < options->inputs.items + options->inputs.count,
        .has_prompt = options->interactive,
    };
    view_quiet(shell->view, false);
    int exit_status = EXIT_FAILURE;
    RunStatus status = interpreter_run_program(shell->interpreter, &command, &exit_status);
    if (status == RUN_INTERRUPTED) record(shell, status);
    shell->program_status = status == RUN_OK ? exit_status : EXIT_FAILURE;
}

static void run_entry(Shell *shell, const char *entry) {
    view_allow_pager(shell->view, true);
    run_text(shell, "<prompt>", entry);
    view_allow_pager(shell->view, false);
}

static void run_input(Shell *shell, const Input *input) {
    switch (input->kind) {
    case INPUT_FILE: record(shell, interpreter_run_file(shell->interpreter, input->text)); break;
    case INPUT_STATEMENTS: record(shell, run_text(shell, "<-e>", input->text)); break;
    case INPUT_STANDARD: run_standard_input(shell); break;
    case INPUT_PROGRAM: run_program(shell, input); break;
    }
}

static void show_banner(Shell *shell) {
    Text banner = {0};
    text_puts(&banner, "curepl " CUREPL_VERSION " on ");
    interpreter_describe_device(shell->interpreter, &banner);
    text_puts(&banner, "\nTry `map <<<4, 8>>>`, `lesson 1` or `help`. Ctrl-D leaves.\n");
    editor_show(banner.chars);
    text_free(&banner);
}

static bool is_blank(const char *entry) {
    return !entry[strspn(entry, " \t\n")];
}

// As in gdb, a blank entry repeats the one before, and Ctrl-D leaves the debugger.
static void converse_debugging(Shell *shell) {
    char *last = mem_strdup("next");
    while (!has_ended(shell) && interpreter_is_debugging(shell->interpreter)) {
        view_close_lines(shell->view);
        char *entry = editor_read_entry(false);
        if (entry && is_blank(entry)) {
            free(entry);
        } else {
            free(last);
            last = entry ? entry : mem_strdup("quit");
        }
        run_entry(shell, last);
    }
    free(last);
}

// A blank entry ends a pause, and only then is the result true.
static bool converse(Shell *shell, bool paused) {
    editor_open(shell->interpreter, view_has_color(shell->view));
    // A script that pauses in the debugger goes on in it.
    bool keeps_debugger = paused && interpreter_is_debugging(shell->interpreter);
    for (;;) {
        if (!keeps_debugger) converse_debugging(shell);
        if (!paused) interpreter_return_to_prompt(shell->interpreter);
        view_close_lines(shell->view);
        char *entry = has_ended(shell) ? NULL : editor_read_entry(paused);
        if (!entry) return false;
        bool ends_pause = paused && is_blank(entry);
        run_entry(shell, entry);
        free(entry);
        if (ends_pause || interpreter_has_steered(shell->interpreter)) return true;
        if (!paused) editor_offer(interpreter_offered_entry(shell->interpreter));
    }
}

static void run_session(Shell *shell) {
    // Up to its end, standard output is the program's.
    view_quiet(shell->view, shell->options->runs_program);
    if (shell->options->interactive) show_banner(shell);
    VEC_EACH (input, &shell->options->inputs)
        if (script_goes_on(shell)) run_input(shell, input);
    if (!shell->options->interactive) return;
    converse(shell, false);
    shell->worst = RUN_OK;
    shell->program_status = EXIT_SUCCESS;
}

static bool pause_script(void *context, const char *hint) {
    Shell *shell = context;
    view_close_lines(shell->view);
    editor_show_rule(hint, view_has_color(shell->view));
    return converse(shell, true) || has_ended(shell);
}

static char *read_answer(void *context) {
    Shell *shell = context;
    editor_open(shell->interpreter, view_has_color(shell->view));
    view_close_lines(shell->view);
    return editor_read_answer();
}

static void run_at_question(void *context, const char *entry) {
    Shell *shell = context;
    bool was_debugging = interpreter_is_debugging(shell->interpreter);
    editor_remember(entry);
    run_entry(shell, entry);
    if (!was_debugging) converse_debugging(shell);
}

static void recall(void *context, const char *text) {
    Shell *shell = context;
    editor_open(shell->interpreter, view_has_color(shell->view));
    editor_recall(text);
}

static void note_guess(void *context, const char *name, const char *encoding) {
    Shell *shell = context;
    VEC_EACH (known, &shell->guessed)
        if (!strcmp(*known, name)) return;
    VEC_PUSH(&shell->guessed, mem_strdup(name));
    view_note_guess(shell->view, name, encoding);
}

int shell_run(const Options *options) {
    Shell shell = {.options = options, .view = view_open(&options->view)};
    decoder_observe_guesses(note_guess, &shell);
    InterpreterOptions settings = options->interpreter;
    settings.context = &shell;
    if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)) {
        settings.pause = pause_script;
        settings.read_answer = read_answer;
        settings.run_entry = run_at_question;
        settings.recall = recall;
        settings.remember = editor_remember;
    }
    Error error = {0};
    shell.interpreter = interpreter_open(&settings, shell.view, &error);
    if (shell.interpreter && interpreter_check_device(shell.interpreter, &error))
        run_session(&shell);
    else
        fail(&shell, &error);
    editor_close();
    if (shell.interpreter) interpreter_close(shell.interpreter);
    decoder_observe_guesses(NULL, NULL);
    VEC_EACH (name, &shell.guessed) free(*name);
    VEC_FREE(&shell.guessed);

    // A statement whose output was lost has failed, and has said why.
    bool reported = view_write_errno(shell.view);
    if (reported) record(&shell, RUN_FAILED);
    if (!reported && !view_flush(shell.view, &error)) fail(&shell, &error);
    view_close(shell.view);
    if (shell.worst == RUN_OK) return shell.program_status;
    return shell.worst == RUN_INTERRUPTED ? EXIT_INTERRUPTED : EXIT_FAILURE;
}
