#include "report/report.h"

#include "base/generated.h"
#include "report/log.h"
#include "report/template.h"
#include "trace/summary.h"
#include "view/cell.h"

// Before any item of a list or member of an object but the first.
static void put_comma(Text *json) {
    if (!strchr("[{", json->chars[json->length - 1])) text_putc(json, ',');
}

static void put_members(Text *json, const Field *fields) {
    for (; fields->name; fields++) {
        put_comma(json);
        text_printf(json, "\"%s\":", fields->name);
        cell_put_json(json, fields->value);
    }
}

static void put_object(Text *json, const Field *fields) {
    put_comma(json);
    text_putc(json, '{');
    put_members(json, fields);
    text_putc(json, '}');
}

static void put_lines(Text *json, const Trace *trace, Arena *arena) {
    text_puts(json, ",\"lines\":[");
    VEC_EACH (line, &trace->lines)
        put_object(
            json,
            FIELDS({"name", cell_text(line->source.name)},
                   {"number", cell_count(line->source.line)},
                   {"text", cell_text(line->source.text)}, {"ran", cell_bool(line->instructions)},
                   {"lanes", cell_real((double)line->lanes / (double)MAX(line->instructions, 1))},
                   {"divergence", cell_text(summary_of_branches(trace, line, arena))}));
    text_putc(json, ']');
}

static void put_accesses(Text *json, const Trace *trace, Arena *arena) {
    text_puts(json, ",\"accesses\":[");
    size_t count;
    const AccessSummary *summaries = summary_of_accesses(trace, arena, &count);
    for (const AccessSummary *at = summaries; at < summaries + count; at++)
        put_object(
            json,
            FIELDS({"line", cell_count(at->line)},
                   {"space", cell_text(trace_space_name(at->space))},
                   {"op", cell_text(trace_op_name(at->op))}, {"arrays", cell_text(at->arrays)},
                   {"requests", cell_count(at->requests)}, {"cost", cell_count(at->cost)},
                   {"unit", cell_text(traffic_is_in_sectors(at->space) ? "sector" : "wavefront")},
                   {"verdict", cell_text(at->verdict)}, {"advice", cell_text(at->advice)}));
    text_putc(json, ']');
}

static void put_findings(Text *json, const Trace *trace) {
    text_puts(json, ",\"findings\":[");
    for (const Error *finding = &trace->findings; finding && error_is_set(finding);
         finding = finding->next)
        put_object(json, FIELDS({"message", cell_text(finding->message)},
                                {"notes", cell_text(text_string(&finding->notes))}));
    text_putc(json, ']');
}

static void put_slides(Text *json, const Report *report) {
    text_puts(json, ",\"slides\":[");
    for (const ReportSlide *at = report->slides; at < report->slides + report->slide_count; at++)
        put_object(json, FIELDS({"name", cell_text(at->name)}, {"summary", cell_text(at->summary)},
                                {"problem", cell_bool(at->is_problem)}, {"svg", cell_text(at->svg)},
                                {"text", cell_text(at->text)}));
    text_putc(json, ']');
}

static void put_memory(Text *json, const Report *report) {
    const Trace *trace = report->trace;
    text_puts(json, ",\"arrays\":[");
    VEC_EACH (array, &trace->arrays)
        put_object(json, FIELDS({"name", cell_text(trace_array_name(array))},
                                {"space", cell_text(trace_space_name(array->space))},
                                {"shape", cell_shape(&array->subject.shape)},
                                {"size", cell_count(array->subject.element_size)}));
    text_puts(json, "],\"values\":[");
    for (size_t i = 0; i < trace->arrays.count; i++)
        text_printf(json, "%s%s", i ? "," : "", report->values[i] ? report->values[i] : "null");
    text_puts(json, "],\"sites\":[");
    VEC_EACH (site, &trace->sites)
        put_object(json,
                   FIELDS({"line", cell_count(site->line)}, {"array", cell_count(site->array)},
                          {"op", cell_text(trace_op_name(site->op))},
                          {"size", cell_count(site->size)}));
    text_putc(json, ']');
}

static bool put_json(Text *json, const Report *report, Error *error) {
    const Trace *trace = report->trace;
    Arena arena = {0};
    text_putc(json, '{');
    put_members(json,
                FIELDS({"title", cell_text(trace->title)}, {"device", cell_text(report->device)},
                       {"grid", cell_dim3(trace->grid)}, {"block", cell_dim3(trace->block)},
                       {"choice", cell_text(trace->choice)}));
    text_puts(json, ",\"listings\":[");
    for (const ReportListing *at = report->listings; at < report->listings + report->listing_count;
         at++)
        put_object(json,
                   FIELDS({"name", cell_text(at->name)}, {"first", cell_count(at->first_line)},
                          {"text", cell_text(at->text)}));
    text_putc(json, ']');
    put_lines(json, trace, &arena);
    put_accesses(json, trace, &arena);
    put_findings(json, trace);
    put_slides(json, report);
    put_memory(json, report);
    arena_free(&arena);
    text_puts(json, ",\"log\":\"");
    bool ok = report_put_log(json, trace, error);
    text_puts(json, "\"}");
    return ok;
}

// A `<` occurs only inside JSON's strings, and escaped there it cannot end the script element.
static void put_data(Text *text, const char *json) {
    for (; *json; json++) {
        if (*json == '<')
            text_puts(text, "\\u003c");
        else
            text_putc(text, *json);
    }
}

bool report_check(const Trace *trace, const char *path, Error *error) {
    if (!trace_require_requests(trace, error)) return false;
    if (trace->requests.count > REPORT_REQUEST_LIMIT) {
        error_set(error, "the trace has %zu requests, and a report can hold %d",
                  trace->requests.count, REPORT_REQUEST_LIMIT);
        error_note(error, "Narrow it, as in `trace ... where blockIdx.x == 0`.");
        return false;
    }
    return generated_check(path, error);
}

bool report_write(const Report *report, const char *path, Error *error) {
    Text json = {0};
    Text data = {0};
    Text page = {0};
    bool ok = put_json(&json, report, error);
    put_data(&data, json.chars);
    if (ok) template_fill(&page, "page.html", "curepl report", data.chars);
    text_free(&json);
    text_free(&data);
    if (ok) ok = generated_write(path, &page, error);
    text_free(&page);
    return ok;
}
