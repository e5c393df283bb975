#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "doctor/doctor.h"
#include "shell/process.h"
#include "shell/serve.h"
#include "shell/shell.h"

enum { EXIT_USAGE = 2 };

static int refuse(const Error *error) {
    fprintf(stderr, "curepl: error: %s\n%s`curepl --help` lists the options.\n", error->message,
            text_string(&error->notes));
    return EXIT_USAGE;
}

static int answer(const char *text) {
    if (fputs(text, stdout) >= 0 && fflush(stdout) == 0) return EXIT_SUCCESS;
    fprintf(stderr, "curepl: error: cannot write the output: %s\n", strerror(errno));
    return EXIT_FAILURE;
}

static int examine(const Options *options) {
    Text report = {0};
    bool healthy = doctor_examine(options->interpreter.device, &report);
    int status = answer(report.chars);
    text_free(&report);
    return healthy ? status : EXIT_FAILURE;
}

static int run(const Options *options) {
    if (options->answer) return answer(options->answer);
    if (options->serves) return serve_run(options);
    return options->doctor ? examine(options) : shell_run(options);
}

int main(int argc, char **argv) {
    process_prepare();
    Options options;
    Error error = {0};
    bool parsed = options_parse(&options, argc, argv, isatty(STDIN_FILENO), &error);
    int status = parsed ? run(&options) : refuse(&error);
    options_free(&options);
    error_clear(&error);
    return status;
}
