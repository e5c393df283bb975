#include "commands/course/submissions.h"

#include <errno.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "view/chart.h"

#define FILE_VARIABLE "CUREPL_SUBMISSION"

enum {
    REPORT_DESCRIPTOR = 3, // takes the reason on one line, which is empty for a pass, then details
    REPORT_LIMIT = 2048,   // bytes
    MOST_AT_ONCE = 8,
    POLL_MILLISECONDS = 5,
    LAUNCH_SECONDS = 10, // unless `set timeout` gives another limit
    OTHER_SECONDS = 50,  // for the compiler, and the launches that do end
};

// In the process that checks one

const char *submissions_assigned(void) {
    const char *file = getenv(FILE_VARIABLE);
    if (file) prctl(PR_SET_PDEATHSIG, SIGKILL);
    return file;
}

void submissions_report(const char *file, const Error *failure) {
    if (!failure) {
        dprintf(REPORT_DESCRIPTOR, "\n");
        return;
    }
    bool is_in_file = failure->file && !strcmp(failure->file, file);
    if (is_in_file) dprintf(REPORT_DESCRIPTOR, "does not compile: line %u: ", failure->line);
    const char *message = error_is_set(failure) ? failure->message : "the check did not finish";
    for (const char *c = message; *c; c++) dprintf(REPORT_DESCRIPTOR, "%c", *c == '\n' ? ' ' : *c);
    bool is_of_launch = failure->file && !strcmp(failure->file, "<check>");
    if (is_of_launch && !strstr(message, "<<<"))
        dprintf(REPORT_DESCRIPTOR, ", in %.*s", (int)strcspn(failure->line_text, "("),
                failure->line_text);
    dprintf(REPORT_DESCRIPTOR, "\n%s", text_string(&failure->notes));
}

// In the teacher's

typedef struct Submission {
    const char *path;
    pid_t process; // while it runs
    int report;
    double deadline;
    bool has_passed;
    const char *reason, *details; // of a failure
} Submission;

typedef struct Marking {
    Invocation *call;
    VEC(char *) arguments;
    double seconds; // that one file may take
    size_t most_at_once;
    Submission *submissions;
    size_t count, started, running;
} Marking;

static void prepare_arguments(Marking *marking, const char *check) {
    Invocation *call = marking->call;
    const InterpreterOptions *options = &call->interpreter->options;
    bool is_simulator = runtime_info(call->runtime)->is_simulator;
    double timeout = session_settings(call->session)->timeout;
    if (timeout <= 0) timeout = LAUNCH_SECONDS;
    marking->seconds = timeout + OTHER_SECONDS;
    // On one GPU, a kernel that hangs would take time from the others.
    marking->most_at_once = is_simulator ? MIN(sysconf(_SC_NPROCESSORS_ONLN), MOST_AT_ONCE) : 1;
    const char *words[] = {"curepl",
                           "--device",
                           is_simulator ? "sim" : options->device,
                           "--timeout",
                           arena_printf(call->arena, "%g", timeout),
                           "-e",
                           check};
    for (size_t i = 0; i < COUNT_OF(words); i++) VEC_PUSH(&marking->arguments, (char *)words[i]);
    VEC_EACH (flag, &options->flags) VEC_PUSH(&marking->arguments, *flag);
    VEC_PUSH(&marking->arguments, NULL);
}

// Gives an errno.
static int spawn(Marking *marking, Submission *submission) {
    submission->report = memfd_create("report", MFD_CLOEXEC);
    if (submission->report < 0) return errno;
    VEC(char *) environment = {0};
    VEC_PUSH(&environment,
             arena_printf(marking->call->arena, FILE_VARIABLE "=%s", submission->path));
    for (char **variable = environ; *variable; variable++) VEC_PUSH(&environment, *variable);
    VEC_PUSH(&environment, NULL);
    const int fds[] = {-1, -1, -1, [REPORT_DESCRIPTOR] = submission->report};
    int failure = child_start(&submission->process, "/proc/self/exe", marking->arguments.items,
                              environment.items, fds, COUNT_OF(fds));
    VEC_FREE(&environment);
    if (failure) close(submission->report);
    return failure;
}

static bool start_next(Marking *marking) {
    Submission *submission = &marking->submissions[marking->started++];
    struct stat status;
    if (stat(submission->path, &status) != 0) {
        submission->reason =
            arena_printf(marking->call->arena, "cannot open it: %s", strerror(errno));
        return true;
    }
    if (!S_ISREG(status.st_mode)) {
        submission->reason = S_ISDIR(status.st_mode) ? "it is a folder" : "it is no ordinary file";
        return true;
    }
    int failure = spawn(marking, submission);
    if (failure)
        return error_set(marking->call->error, "cannot start a check: %s", strerror(failure));
    submission->deadline = clock_seconds() + marking->seconds;
    marking->running++;
    return true;
}

static void read_report(Arena *arena, Submission *submission, int status) {
    char *report = arena_alloc(arena, REPORT_LIMIT + 1);
    ssize_t length = pread(submission->report, report, REPORT_LIMIT, 0);
    if (WIFSIGNALED(status)) {
        submission->reason =
            arena_printf(arena, "the check crashed: %s", strsignal(WTERMSIG(status)));
    } else if (length <= 0) {
        submission->reason = "the check could not start";
    } else if (*report == '\n') {
        submission->has_passed = true;
    } else {
        if (report[length - 1] == '\n') report[length - 1] = '\0';
        submission->reason = strsep(&report, "\n");
        submission->details = report;
    }
}

static void release(Marking *marking, Submission *submission) {
    close(submission->report);
    submission->process = 0;
    marking->running--;
}

static void stop(Marking *marking, Submission *submission) {
    kill(submission->process, SIGKILL);
    child_wait(submission->process, NULL);
    release(marking, submission);
}

static void look_at(Marking *marking, Submission *submission) {
    Arena *arena = marking->call->arena;
    int status = 0;
    if (waitpid(submission->process, &status, WNOHANG) > 0) {
        read_report(arena, submission, status);
        release(marking, submission);
    } else if (clock_seconds() > submission->deadline) {
        stop(marking, submission);
        submission->reason = arena_printf(arena, "not done after %g seconds", marking->seconds);
    }
}

static bool mark_all(Marking *marking) {
    Invocation *call = marking->call;
    Progress progress = view_progress(call->view, "checking the files");
    while (marking->started < marking->count || marking->running) {
        if (interrupt_pending()) return error_interrupted(call->error);
        if (marking->started < marking->count && marking->running < marking->most_at_once) {
            if (!start_next(marking)) return false;
            continue;
        }
        poll(NULL, 0, POLL_MILLISECONDS);
        for (size_t i = 0; i < marking->started; i++)
            if (marking->submissions[i].process) look_at(marking, &marking->submissions[i]);
        progress_report(progress, marking->started - marking->running, marking->count);
    }
    return true;
}

static bool show_marks(const Marking *marking) {
    static const Column columns[] = {{.name = "file"},
                                     {.name = "result"},
                                     {.name = "reason"},
                                     {.name = "details", .text_hides = true}};
    Invocation *call = marking->call;
    Cell *cells = ARENA_ARRAY(call->arena, Cell, marking->count * COUNT_OF(columns));
    Cell *cell = cells;
    size_t passes = 0;
    for (size_t i = 0; i < marking->count; i++) {
        const Submission *submission = &marking->submissions[i];
        *cell++ = cell_text(submission->path);
        *cell++ = cell_text(submission->has_passed ? "passed" : "failed");
        *cell++ = cell_text(submission->reason);
        *cell++ = cell_text(submission->details);
        passes += submission->has_passed;
    }
    ViewTable table = {.name = "submissions",
                       .columns = columns,
                       .column_count = COUNT_OF(columns),
                       .row_count = marking->count,
                       .cells = cells};
    if (!view_table(call->view, &table, call->error)) return false;
    view_remark(call->view,
                arena_printf(call->arena, "%zu of %zu passed.", passes, marking->count));
    return true;
}

static bool is_folder_name(const char *path) {
    struct stat status;
    return !stat(path, &status) && S_ISDIR(status.st_mode);
}

// Only what the user wrote is a pattern, and not the folder that it starts from.
static const char *anchor_pattern(Invocation *call, const char *pattern) {
    const char *path = command_path(call, pattern);
    size_t own = strlen(pattern) - text_starts_with(pattern, "~/");
    bool is_literal = access(path, F_OK) == 0;
    Text text = {0};
    for (const char *c = path; *c; c++) {
        bool is_folder = strlen(c) > own;
        if ((is_literal || is_folder) && strchr("*?[\\", *c)) text_putc(&text, '\\');
        text_putc(&text, *c);
    }
    if (is_folder_name(path)) text_puts(&text, path[strlen(path) - 1] == '/' ? "*.cu" : "/*.cu");
    return arena_take_text(call->arena, &text);
}

static bool find_files(Marking *marking, const char *pattern) {
    Invocation *call = marking->call;
    glob_t found = {0};
    glob(anchor_pattern(call, pattern), 0, NULL, &found);
    marking->count = found.gl_pathc;
    marking->submissions = ARENA_ARRAY(call->arena, Submission, marking->count);
    for (size_t i = 0; i < marking->count; i++)
        marking->submissions[i].path = arena_strdup(call->arena, found.gl_pathv[i]);
    globfree(&found);
    if (marking->count) return true;
    const char *path = command_path(call, pattern);
    if (is_folder_name(path)) return error_set(call->error, "\"%s\" has no .cu file", path);
    return error_set(call->error, "no file matches \"%s\"", path);
}

bool submissions_check(Invocation *call, const char *check, const char *pattern) {
    Marking marking = {.call = call};
    if (!find_files(&marking, pattern)) return false;
    if (!runtime_wait_for_device(call->runtime, call->error)) return false;
    prepare_arguments(&marking, check);
    bool ok = mark_all(&marking);
    for (size_t i = 0; i < marking.started; i++)
        if (marking.submissions[i].process) stop(&marking, &marking.submissions[i]);
    VEC_FREE(&marking.arguments);
    return ok && show_marks(&marking);
}
