// `edit`.
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "commands/course/stop.h"
#include "commands/kernels/define.h"
#include "formats/extension.h"

static const char *editor_command(void) {
    const char *editor = getenv("EDITOR");
    if (editor && *editor) return editor;
    editor = getenv("VISUAL");
    if (editor && *editor) return editor;
    return "vi";
}

static bool takes_line_number(Invocation *call, const char *editor) {
    static const char *const known[] = {"vi",    "vim",   "nvim", "nano",
                                        "emacs", "micro", "joe",  "gedit"};
    const char *program = basename(arena_strndup(call->arena, editor, strcspn(editor, " ")));
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (!strcmp(program, known[i])) return true;
    return false;
}

static bool report_editor_failure(Error *error, const char *editor, int status) {
    enum { NOT_FOUND = 127 }; // the shell's exit status
    bool is_missing = WIFEXITED(status) && WEXITSTATUS(status) == NOT_FOUND;
    if (!is_missing)
        return error_set(error, "the editor `%s` failed, so nothing was compiled", editor);
    error_set(error, "there is no editor `%s`", editor);
    error_note(error, "Set EDITOR before starting curepl, as in `export EDITOR=nano`.");
    return false;
}

// $EDITOR may hold options, so a shell reads it. The path is an argument, and stays text. The
// trap keeps that shell waiting through a Ctrl-C that the editor survives.
static bool run_editor(Invocation *call, const char *path, unsigned line) {
    if (call->interpreter->options.is_served)
        return error_set(call->error, "`edit` needs a terminal: define the kernel again instead");
    const char *editor = editor_command();
    const char *place = "";
    if (line > 1 && takes_line_number(call, editor))
        place = arena_printf(call->arena, " +%u", line);
    bool looks_like_option = strchr("-+", *path);
    ShellCommand command = {
        .text = arena_printf(call->arena, "trap : INT; %s%s \"$1\"", editor, place),
        .argument = arena_printf(call->arena, "%s%s", looks_like_option ? "./" : "", path),
        .input = STDIN_FILENO,
        .output = STDOUT_FILENO};
    if (!view_flush(call->view, call->error)) return false;
    call->interpreter->files_may_have_changed = true;
    int status = 0;
    int failure = child_run_shell(&command, &status);
    if (failure) return error_set(call->error, "cannot run the editor: %s", strerror(failure));
    interrupt_clear(); // a Ctrl-C was meant for the editor
    if (WIFEXITED(status) && WEXITSTATUS(status) == 0) return true;
    return report_editor_failure(call->error, editor, status);
}

// The text to edit. A built-in comes with its helpers, which the user's copy could not see, and a
// new name gets a skeleton.
static const char *code_of(Invocation *call, const char *name, Definitions found) {
    Text code = {0};
    if (found.count && found.items->origin == ORIGIN_BUILTIN)
        found = compiler_needs(call->compiler, name, NULL).definitions;
    for (size_t i = 0; i < found.count; i++)
        text_printf(&code, "%s%s\n", i ? "\n" : "", found.items[i].code);
    if (!found.count)
        text_printf(&code,
                    "__global__ void %s(float *x, int n) {\n"
                    "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                    "    if (i >= n) return;\n\n}\n",
                    name);
    return arena_take_text(call->arena, &code);
}

static bool note_draft_is_kept(Invocation *call, const char *name) {
    Error *last = call->error;
    while (last->next) last = last->next;
    error_note(last, "Nothing was changed. `edit %s` opens your text again.", name);
    return false;
}

static bool define_draft(Invocation *call, const char *name, const char *text) {
    const char *colon = strrchr(name, ':');
    const char *file_name = arena_printf(call->arena, "%s.cu", colon ? colon + 1 : name);
    Source source = {file_name, text, strlen(text), 0};
    Span all = {&source, 0, source.length};
    if (!define_text(call, all)) return note_draft_is_kept(call, name);
    journal_note_definition(call->interpreter->journal, all);
    drafts_note_edited(&call->interpreter->drafts, name, text);
    if (call->interpreter->options.remember) call->interpreter->options.remember(text);
    return true;
}

static bool edit_definition(Invocation *call, const char *name, Definitions found) {
    Drafts *drafts = &call->interpreter->drafts;
    const DraftOrigin *origin = drafts_find_origin(drafts, name);
    const char *code = code_of(call, name, found);
    const char *start = origin ? arena_strdup(call->arena, origin->text) : code;
    bool has_failed = origin && origin->has_failed;
    const char *path =
        drafts_open(drafts, call->arena, name, has_failed ? start : code, start, call->error);
    if (!path) return false;
    const char *earlier = drafts_note_opened(drafts, call->arena, name, path);
    if (earlier)
        view_confirm(call->view, "draft", FIELDS({"file", cell_text(earlier)}),
                     "`%s` has been defined since your last draft, which is kept in \"%s\"", name,
                     earlier);

    bool editor_succeeded = run_editor(call, path, 1);
    Text edited = {0};
    bool was_read = file_read_text(path, INTERPRETER_SOURCE_LIMIT, &edited, call->error);
    const char *text = arena_take_text(call->arena, &edited);
    if (!was_read) return false;
    bool is_new = strcmp(text, start) != 0;
    if (!is_new) unlink(path);
    if (!editor_succeeded) {
        if (is_new) note_draft_is_kept(call, name);
        return false;
    }

    bool is_blank = !text[strspn(text, " \t\n")];
    bool needs_compiling = is_new || has_failed;
    if (is_blank || !needs_compiling)
        view_confirm(call->view, "edit", FIELDS({"name", cell_text(name)}), "nothing was changed");
    else if (!define_draft(call, name, text))
        return false;
    unlink(path);
    return true;
}

static bool edit_file(Invocation *call, const char *path, const char *const *flags) {
    if (!run_editor(call, path, 1)) return false;
    return define_file(call, path, flags);
}

// Compiling the file again replaces `origin`, so it works from copies.
static bool edit_failed_file(Invocation *call, const DraftOrigin *origin) {
    const char *path = arena_strdup(call->arena, origin->path);
    const char **flags = arena_alloc(call->arena, origin->flags.count * sizeof *flags);
    for (size_t i = 0; origin->flags.items[i]; i++)
        flags[i] = arena_strdup(call->arena, origin->flags.items[i]);
    return edit_file(call, path, flags);
}

// It is read again when the pause ends.
static bool edit_stopped_script(Invocation *call) {
    ScriptPlace place;
    if (!stop_place(call->interpreter, &place, call->error)) {
        error_set(call->error, "`edit` needs a kernel's name, or a file's in double quotes");
        error_note(call->error, "Alone, it opens a script that is waiting at a pause.");
        return false;
    }
    if (!place.path) return error_set(call->error, "a built-in lesson has no file to edit");
    Span start = {&place.text->source, place.offset, 0};
    return run_editor(call, place.path, span_position(start).line);
}

static bool parse(Parser *parser, Stmt *stmt) {
    if (parser_at_end(parser)) return true;
    if (parser->at->kind == TOKEN_STRING) return command_parse_file(parser, stmt);
    return command_parse_name(parser, stmt);
}

static bool run(Invocation *call) {
    const char *path = command_file_path(call);
    if (path && extension_is(path, ".curepl")) return run_editor(call, path, 1);
    if (path) return edit_file(call, path, NULL);
    if (!call->stmt->arguments) return edit_stopped_script(call);
    Token name = *(const Token *)call->stmt->arguments;
    Definitions found = compiler_lookup(call->compiler, name.text);
    const DraftOrigin *origin = drafts_find_origin(&call->interpreter->drafts, name.text);
    if (origin && origin->path) return edit_failed_file(call, origin);
    if (origin) return edit_definition(call, name.text, found);
    if (!found.count) {
        bool is_free_name = !strchr(name.text, ':') && !names_has_value(call->session, name.text);
        if (is_free_name) return edit_definition(call, name.text, found);
        return error_at(call->error, name.span, "there is no kernel named `%s`", name.text);
    }
    const Definition *first = found.items;
    bool is_in_file = first->file && *first->path != '<'; // not "<prompt>" or the like
    if (!is_in_file) return edit_definition(call, name.text, found);
    if (!run_editor(call, first->path, first->line)) return false;
    return define_file(call, first->file, first->flags);
}

const Command command_edit = {
    .name = "edit",
    .group = GROUP_KERNELS,
    .summary = "change a kernel in your editor",
    .usage = "edit NAME\nedit \"FILE\"\nedit",
    .help = "Opens $EDITOR, and compiles the result. A kernel from a file is edited in that\n"
            "file, a built-in one becomes your own copy, and a new name starts a new\n"
            "kernel. If the result does not compile, or the editor fails, the next `edit`\n"
            "opens your text again, and a typed kernel stays as it was. Emptying the text\n"
            "gives it up. A typed kernel that did not compile can be edited too.\n"
            "At a pause, `edit` alone opens the script at the present place.",
    .example = "edit vec_add",
    .completes = COMPLETE_KERNELS | COMPLETE_DEFINITIONS,
    .keeps_macros = true,
    .is_unscripted = true,
    .ignores_files = true,
    .acts_outside = true,
    .parse = parse,
    .run = run,
};
