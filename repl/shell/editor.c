#include "shell/editor.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <readline/history.h>
#include <readline/readline.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "shell/complete.h"
#include "shell/history.h"
#include "shell/keys.h"
#include "shell/process.h"
#include "shell/window.h"
#include "view/unicode.h"

// Readline does not count what stands between \1 and \2 towards the width of a prompt.
#define STYLED(style, text) "\1\33[" style "m\2" text "\1\33[0m\2"
#define PROMPT(style, text)                                                                        \
    { text " ", STYLED(style, text) " " }
// Each is plain, and in colour.
static const char *const usual_prompt[] = PROMPT("1;32", "curepl>");
static const char *const paused_prompt[] = PROMPT("1;33", "paused>");
static const char *const answer_prompt[] = PROMPT("1;33", "answer>");
static const char *const debug_prompt[] = PROMPT("1;35", "debug>");
static const char *const continuation_prompt[] = PROMPT("2", "   ...>");

static struct {
    Interpreter *interpreter;
    bool is_open, color;
    char *history_folder; // NULL if there is none
    Text entry;           // the lines so far, each with its newline
    Text awaited;         // what the entry needs next
    bool shows_hint;
    bool has_line, dropped_text;
    char *line;
    const char *offer; // what the line was given to start with, until it is changed
    bool was_pasted;   // the last line came with others, in one piece
} editor;

static FILE *terminal(void) {
    return isatty(STDOUT_FILENO) ? stdout : stderr;
}

void editor_show(const char *text) {
    fputs(text, terminal());
    fflush(terminal());
}

void editor_show_rule(const char *text, bool color) {
    fprintf(terminal(), color ? "\33[2m-- %s --\33[0m\n" : "-- %s --\n", text);
    fflush(terminal());
}

// The user's .inputrc is read afterwards, and so has the last word.
static void set_defaults(void) {
    rl_readline_name = "curepl";
    rl_outstream = terminal();
    rl_change_environment = false; // other threads read it
    rl_persistent_signal_handlers = true;
    rl_variable_bind("enable-bracketed-paste", "on");
    rl_variable_bind("echo-control-characters", "off"); // ^C would land inside the entry
    rl_variable_bind("revert-all-at-newline", "on");
    // UTF-8 must reach the interpreter whatever the locale.
    rl_variable_bind("input-meta", "on");
    rl_variable_bind("output-meta", "on");
    rl_variable_bind("convert-meta", "off");
}

void editor_open(Interpreter *interpreter, bool color) {
    if (editor.is_open) return;
    editor.is_open = true;
    editor.interpreter = interpreter;
    editor.color = color;
    set_defaults();
    keys_install();
    complete_install(interpreter, &editor.entry);
    editor.history_folder = file_user_folder("XDG_STATE_HOME", ".local/state");
    if (editor.history_folder) history_file_load(editor.history_folder, add_history);
    using_history();
    rl_initialize();
    window_install();
}

void editor_close(void) {
    free(editor.history_folder);
    text_free(&editor.entry);
    text_free(&editor.awaited);
}

static void on_line(char *line) {
    rl_callback_handler_remove();
    editor.line = line;
    editor.has_line = true;
}

static void handle_signals(void) {
    bool suspends = rl_pending_signal() == SIGTSTP;
    window_check_signals();
    if (suspends) rl_forced_update_display();
}

static bool is_typing_ahead(void) {
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) > 0;
}

// Where a terminal sends a paste as keys, a blank line at its end must not take the offer.
void editor_offer(const char *entry) {
    editor.offer = editor.was_pasted || !is_typing_ahead() ? entry : NULL;
}

// With any limit on a line's length, Readline takes typed keys one at a time.
static void show_offer(void) {
    rl_num_chars_to_read = INT_MAX;
    rl_insert_text(editor.offer);
    rl_redisplay_function();
}

static void end_offer(void) {
    editor.offer = NULL;
    rl_num_chars_to_read = 0;
}

// Only a blank continues it, as in `main() until`.
static void replace_offer_by_typing(void) {
    int length = (int)strlen(editor.offer);
    if (!strcmp(rl_line_buffer, editor.offer)) return;
    bool is_appended = text_starts_with(rl_line_buffer, editor.offer) && rl_point == rl_end;
    end_offer();
    if (!is_appended || strchr(" ;", rl_line_buffer[length])) return;
    rl_delete_text(0, length);
    rl_point = rl_end;
    rl_redisplay_function();
}

// The hint stands after the cursor until the next key, and so leaves nothing in the scrollback.
static void show_hint(void) {
    if (is_typing_ahead()) return;
    Text hint = {0};
    text_puts(&hint, "waiting for ");
    unicode_put_printable(&hint, editor.awaited.chars, editor.awaited.length);
    text_puts(&hint, "; Ctrl-C cancels");
    if (rl_get_termcap("ce")) {
        int columns;
        rl_get_screen_size(NULL, &columns);
        int room = MAX(columns - (int)strlen(*continuation_prompt) - 1, 0);
        int length = (int)unicode_prefix(hint.chars, hint.length, room);
        // ESC 7 saves the cursor's place and style, and ESC 8 restores them.
        fprintf(terminal(), "\0337%s%.*s\0338", editor.color ? "\33[2m" : "", length, hint.chars);
        fflush(terminal());
        editor.shows_hint = true;
    } else {
        fprintf(terminal(), "(%s)\n", hint.chars);
        rl_forced_update_display();
    }
    text_free(&hint);
}

static void hide_hint(void) {
    if (editor.shows_hint) editor_show("\33[K");
    editor.shows_hint = false;
}

// Leaves the text on the screen, as other shells do, with the cursor below it.
static void abandon_line(void) {
    rl_callback_sigcleanup();
    rl_free_line_state();
    editor.dropped_text = rl_end || editor.entry.length;
    rl_point = rl_end;
    rl_redisplay_function();
    editor_show("^C");
    rl_callback_handler_remove();
    editor_show("\n");
}

// NULL after Ctrl-C, which leaves the interrupt pending, and at the end of input.
static char *read_line(const char *prompt) {
    editor.has_line = false;
    interrupt_clear();
#ifdef RL_STATE_EOF
    // After one Ctrl-D, Readline 8.2 would follow every later line with a blank one.
    rl_eof_found = 0;
    RL_UNSETSTATE(RL_STATE_EOF);
#endif
    rl_callback_handler_install(prompt, on_line);
    if (editor.entry.length) show_hint();
    if (editor.offer) show_offer();
    while (!editor.has_line && !interrupt_pending()) {
        bool has_key = process_wait_for_input();
        if (has_key || rl_pending_signal() || interrupt_pending()) hide_hint();
        if (has_key && !rl_pending_signal()) rl_callback_read_char();
        if (editor.offer && !editor.has_line) replace_offer_by_typing();
        if (!editor.has_line) handle_signals();
    }
    end_offer();
    if (editor.has_line) return editor.line;
    abandon_line();
    return NULL;
}

// The history gets a copy, unless the entry is blank or repeats the one before.
static void add_to_history(const char *text, bool save) {
    size_t length = strlen(text);
    while (length && strchr(" \t\n", text[length - 1])) length--;
    char *trimmed = mem_strndup(text, length);
    HIST_ENTRY *last = history_get(history_base + history_length - 1);
    if (length && !(last && !strcmp(last->line, trimmed))) {
        add_history(trimmed);
        if (save && editor.history_folder) history_file_append(editor.history_folder, trimmed);
    }
    free(trimmed);
}

void editor_remember(const char *entry) {
    if (editor.is_open) add_to_history(entry, true);
}

void editor_recall(const char *entry) {
    if (strlen(entry) <= HISTORY_ENTRY_LIMIT) add_to_history(entry, false);
}

char *editor_read_answer(void) {
    char *line = read_line(answer_prompt[editor.color]);
    if (!line && !interrupt_pending()) editor_show("\n");
    return line;
}

static char *take_entry(bool save) {
    char *text = text_release(&editor.entry);
    add_to_history(text, save);
    return text;
}

static size_t prompt_length(const char *line) {
    const char *const prompts[] = {*usual_prompt, *paused_prompt, *debug_prompt,
                                   *continuation_prompt};
    for (size_t i = 0; i < COUNT_OF(prompts); i++) {
        size_t length = strlen(prompts[i]) - 1; // an empty line may have lost the space
        if (!strncmp(line, prompts[i], length)) return length + (line[length] == ' ');
    }
    return 0;
}

// Of a transcript pasted from the manual or the screen, only what follows the prompts is kept.
static void add_lines(char *lines) {
    bool is_transcript = prompt_length(lines);
    for (const char *line; (line = strsep(&lines, "\n"));) {
        size_t skipped = is_transcript ? prompt_length(line) : 0;
        if (skipped || !is_transcript) text_printf(&editor.entry, "%s\n", line + skipped);
    }
}

static const char *choose_prompt(bool paused) {
    if (editor.entry.length) return continuation_prompt[editor.color];
    if (paused) return paused_prompt[editor.color];
    if (interpreter_is_debugging(editor.interpreter)) return debug_prompt[editor.color];
    return usual_prompt[editor.color];
}

char *editor_read_entry(bool paused) {
    Text *entry = &editor.entry;
    for (;;) {
        char *line = read_line(choose_prompt(paused));
        if (line) {
            editor.was_pasted = strchr(line, '\n') != NULL;
            add_lines(line);
            free(line);
            text_truncate(&editor.awaited, 0);
            if (!interpreter_wants_more(editor.interpreter, entry->chars, entry->length,
                                        &editor.awaited))
                return take_entry(true);
        } else if (interrupt_pending()) {
            // Half a kernel is not run, but Up brings it back.
            free(take_entry(false));
            if (paused && !editor.dropped_text) return NULL;
        } else {
            // Running an unfinished statement makes its error tell what was left open.
            editor_show("\n");
            return entry->length ? take_entry(true) : NULL;
        }
    }
}
