// `calls`.
#include "commands/command.h"
#include "eval/prompt_program.h"
#include "program/api.h"
#include "show/quantity.h"

static const Column columns[] = {{.name = "line"},
                                 {.name = "call"},
                                 {.name = "times"},
                                 {.name = "details"},
                                 {.name = "error"},
                                 {.name = "seconds", .text_hides = true},
                                 {.name = "estimated", .text_hides = true}};

static void put_row(Invocation *call, ProgramCall made, Cell *cells) {
    const char *details = made.detail;
    if (made.varies) details = arena_printf(call->arena, "%s, and others", details);
    cells[0] = cell_text(made.place ? basename(made.place) : "");
    cells[1] = cell_text(made.function);
    cells[2] = cell_count(made.count);
    cells[3] = cell_text(details);
    cells[4] = cell_text(made.code ? api_code_name(made.code) : "");
    if (!made.seconds) return;
    cells[5] = cell_real(made.seconds);
    cells[6] = cell_bool(runtime_info(call->runtime)->is_simulator);
}

static void tell_division(Invocation *call, double copies, double kernels) {
    double total = copies + kernels;
    if (!total) return;
    const char *basis = "Measured on this GPU";
    if (runtime_info(call->runtime)->is_simulator)
        basis = arena_printf(call->arena, "Estimated for an %s", known_cards[0].title);
    show_remark(command_screen(call), "%s: copies %s (%.0f%%), kernels %s (%.0f%%).", basis,
                show_seconds(call->arena, copies), 100 * copies / total,
                show_seconds(call->arena, kernels), 100 * kernels / total);
}

static bool run(Invocation *call) {
    RunningProgram *program = prompt_program(call->session);
    if (!program) {
        error_set(call->error, "no program has run");
        error_note(call->error, "Paste one, or `compile` its file, and run it with `main()`.");
        return false;
    }
    size_t count = program_call_count(program);
    Cell *cells = ARENA_ARRAY(call->arena, Cell, count * COUNT_OF(columns));
    double copies = 0, kernels = 0;
    for (size_t i = 0; i < count; i++) {
        ProgramCall made = program_call_at(program, i);
        put_row(call, made, cells + i * COUNT_OF(columns));
        *(made.is_launch ? &kernels : &copies) += made.seconds;
    }
    ViewTable table = {.name = "calls",
                       .columns = columns,
                       .column_count = COUNT_OF(columns),
                       .row_count = count,
                       .if_empty = "The program has made no call of the CUDA runtime.",
                       .cells = cells};
    if (!view_table(call->view, &table, call->error)) return false;
    tell_division(call, copies, kernels);
    return true;
}

const Command command_calls = {
    .name = "calls",
    .group = GROUP_KERNELS,
    .summary = "list a program's calls of the CUDA runtime",
    .usage = "calls",
    .help = "They are in the order in which each was first made. A call that a line makes\n"
            "again and again has one row, which says how many times. The last line\n"
            "tells how the device's time divides between copies and kernels.",
    .example = "int main() { int *d; cudaMalloc(&d, 64); cudaFree(d); }\nmain()\ncalls",
    .yields_to_names = true,
    .run = run,
};
