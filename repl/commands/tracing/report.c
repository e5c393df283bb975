#include "report/report.h"
#include "formats/extension.h"

#include "commands/tracing/last_trace.h"
#include "commands/tracing/slides.h"

enum { VALUES_LIMIT = 4096 }; // elements of a buffer whose values the page gives

// Whether `line` is in `definition`, as the definition now stands.
static bool holds_line(const Definition *definition, ContextLine line) {
    Source source = {"", definition->text, strlen(definition->text), definition->line - 1};
    Span span = source_line(&source, line.line);
    return span.source && span.length == strlen(line.text) &&
           !memcmp(span_chars(span), line.text, span.length) &&
           (definition->path || !strcmp(definition->name, line.name));
}

static void find_listings(Invocation *call, Report *report) {
    Definitions defined = compiler_list(call->compiler, NAME_NONE);
    ReportListing *listings = ARENA_ARRAY(call->arena, ReportListing, defined.count + 1);
    for (const Definition *at = defined.items; at < defined.items + defined.count; at++) {
        VEC_EACH (line, &report->trace->lines) {
            if (!line->source.line || !holds_line(at, line->source)) continue;
            listings[report->listing_count++] =
                (ReportListing){line->source.name, at->line, at->text};
            break;
        }
    }
    report->listings = listings;
}

static bool read_values(Invocation *call, const TraceArray *array, const char **json) {
    Buffer *buffer = array->space == SPACE_SHARED ? NULL : buffer_at(call->runtime, array->address);
    if (!buffer || shape_count(&buffer->shape) > VALUES_LIMIT || buffer->type->size > 64)
        return true;
    Region region = region_of(buffer);
    uint8_t *bytes = arena_alloc(call->arena, 2 * buffer->bytes), *written = bytes + buffer->bytes;
    if (!region_read(&region, 0, region_count(&region), bytes, written, call->error)) return false;
    Text list = {0};
    for (uint64_t at = 0; at < buffer->bytes; at += buffer->type->size) {
        text_putc(&list, at ? ',' : '[');
        cell_put_json(
            &list, cell_text(cell_string(
                       call->arena,
                       (Cell){CELL_ELEMENT, .element = {buffer->type, bytes + at, written + at}})));
    }
    text_putc(&list, ']');
    *json = arena_take_text(call->arena, &list);
    return true;
}

static bool run(Invocation *call) {
    const char *path = command_file_path(call);
    Report report = {.trace = trace_current(call)};
    if (!report.trace) return false;
    if (!extension_is(path, ".html") && !extension_is(path, ".htm"))
        return error_at(call->error, call->stmt->file.span,
                        "the name of a report must end in .html");
    if (!report_check(report.trace, path, call->error) || !slides_make(call, &report)) return false;
    const DeviceInfo *info = runtime_info(call->runtime);
    report.device = info->is_simulator ? "the simulator" : info->name;
    find_listings(call, &report);
    const char **values = ARENA_ARRAY(call->arena, const char *, report.trace->arrays.count + 1);
    for (size_t i = 0; i < report.trace->arrays.count; i++)
        if (!read_values(call, &report.trace->arrays.items[i], &values[i])) return false;
    report.values = values;
    if (!report_write(&report, path, call->error)) return false;
    view_confirm(call->view, "report", FIELDS({"path", cell_text(path)}), "wrote \"%s\"", path);
    return true;
}

const Command command_report = {
    .name = "report",
    .group = GROUP_THREADS,
    .summary = "write the last trace as an interactive page",
    .usage = "report \"FILE.html\"",
    .help = "The page opens on the finding that matters most, and the arrow keys step\n"
            "through the figures of `flow`, `access`, `branches` and `map`. Its last view has\n"
            "the threads, the buffers and the source side by side, with a slider that plays\n"
            "the launch. It is one file, and uses no network.",
    .example = "alloc float x[64] = {0}, y[64] = {0}\ntrace saxpy<<<2, 32>>>(64, 2, x, y)\nreport "
               "\"saxpy.html\"",
    .parse = command_parse_file,
    .run = run,
};
