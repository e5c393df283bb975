#include "show/flow_text.h"

#include <inttypes.h>
#include <math.h>

#include "show/trace_text.h"

enum { LONGEST_FRACTION = 5, LONGEST_INTEGER = 7, LONGEST_NAME = 16 };
enum { MOST_LINES = 5, MOST_PICTURE_LINES = 8 }; // of source

// "1.2e6", and not "1.2e+06".
static const char *rounded(Drawing *drawing, double number) {
    char *text = arena_printf(&drawing->arena, "%.3g", number);
    char *exponent = strchr(text, 'e');
    if (!exponent) return text;
    double size = fabs(number);
    if (size >= 1e3 && size < 1e5) return drawing_format(drawing, "%.0f", number);
    text = arena_printf(&drawing->arena, "%.2g", number);
    exponent = strchr(text, 'e');
    if (!exponent) return text;
    return drawing_format(drawing, "%.*se%ld", (int)(exponent - text), text,
                          strtol(exponent + 1, NULL, 10));
}

static const char *field_text(Drawing *drawing, DataflowField field) {
    if (!field.is_known) return "?";
    Text text = {0};
    scalar_put(&text, field.number);
    const char *exact = arena_take_text(&drawing->arena, &text);
    size_t longest = scalar_is_float(field.number.kind) ? LONGEST_FRACTION : LONGEST_INTEGER;
    if (strlen(exact) <= longest) return exact;
    return rounded(drawing, scalar_to_double(field.number));
}

const char *flow_number(Drawing *drawing, const Dataflow *flow, const DataflowValue *value) {
    DataflowField fields[DATAFLOW_FIELDS];
    size_t count = dataflow_fields(flow, value, fields);
    Text text = {0};
    for (size_t i = 0; i < count; i++)
        text_printf(&text, "%s%s", i ? "," : "", field_text(drawing, fields[i]));
    return arena_take_text(&drawing->arena, &text);
}

const char *flow_array_name(Drawing *drawing, const Dataflow *flow, uint32_t array) {
    return drawing_cut(drawing, flow->arrays.items[array].name, LONGEST_NAME);
}

uint32_t flow_step_line(const FlowSteps *steps, const FlowStep *step) {
    uint32_t line = 0;
    size_t lead = 0;
    for (size_t i = 0; i < step->count; i++) {
        uint32_t next = flow_step_value(steps, step, i)->line;
        if (!lead) line = next;
        lead = next == line ? lead + 1 : lead - 1;
    }
    return line;
}

void flow_add_heading(Drawing *drawing, const FlowSteps *steps, const char *title) {
    const Dataflow *flow = steps->flow;
    const Trace *trace = flow->trace;
    const char *tick = drawing->is_picture ? "`" : "";
    Text text = {0};
    text_printf(&text, "%s%s%s", tick, trace->title, tick);
    if (flow->block_count < dim3_volume(trace->grid)) {
        text_puts(&text, ", block ");
        dim3_put_index(&text, trace->grid, dim3_index(trace->grid, flow->first_block));
    }
    drawing_caption(drawing, CAPTION_TITLE, STYLE_BOLD, title);
    drawing_caption(drawing, CAPTION_PROSE, STYLE_DIM, text.chars);
    text_free(&text);
}

// For each line of the trace: whether it wrote anything, or if too many did, whether it labels a
// step. NULL if those are too many too.
static const bool *choose_lines(Drawing *drawing, const FlowSteps *steps) {
    const Trace *trace = steps->flow->trace;
    size_t most = drawing->is_picture ? MOST_PICTURE_LINES : MOST_LINES;
    bool *is_label = ARENA_ARRAY(&drawing->arena, bool, trace->lines.count);
    bool *is_used = ARENA_ARRAY(&drawing->arena, bool, trace->lines.count);
    for (const FlowStep *step = steps->items; step < steps->items + steps->count; step++) {
        is_label[flow_step_line(steps, step)] = true;
        for (size_t i = 0; i < step->count; i++)
            is_used[flow_step_value(steps, step, i)->line] = true;
    }
    size_t used = 0;
    size_t labels = 0;
    for (uint32_t line = 1; line < trace->lines.count; line++) {
        used += is_used[line];
        labels += is_label[line];
    }
    if (used <= most) return is_used;
    return labels <= most ? is_label : NULL;
}

static void add_lines(Drawing *drawing, const FlowSteps *steps) {
    const Trace *trace = steps->flow->trace;
    const bool *is_shown = choose_lines(drawing, steps);
    for (uint32_t line = 1; is_shown && line < trace->lines.count; line++) {
        if (!is_shown[line]) continue;
        const char *text =
            drawing_format(drawing, "%2s  %s", trace_line_label(&drawing->arena, trace, line),
                           trace_line_text(&trace->lines.items[line]));
        drawing_caption(drawing, CAPTION_CODE, STYLE_PLAIN,
                        drawing_cut(drawing, text, MIN(drawing->room, 100)));
    }
}

void flow_name_fields(Drawing *drawing, const FlowSteps *steps) {
    const DataflowArray *array = &steps->flow->arrays.items[steps->subject];
    DataflowField fields[DATAFLOW_FIELDS];
    size_t count = dataflow_fields(steps->flow, &(DataflowValue){.array = steps->subject}, fields);
    if (count < 2) return;
    const TypeLeaf *leaves = type_leaves(&drawing->arena, array->type, &count);
    Text text = {0};
    text_printf(&text, "An element of `%s` shows its ", array->name);
    for (size_t i = 0; i < count; i++) text_printf(&text, "%s%s", i ? ", " : "", leaves[i].path);
    text_putc(&text, '.');
    drawing_caption(drawing, CAPTION_PROSE, STYLE_DIM, text.chars);
    text_free(&text);
}

void flow_add_notes(Drawing *drawing, const FlowSteps *steps) {
    add_lines(drawing, steps);
    if (steps->flow->misses_other_blocks)
        drawing_caption(drawing, CAPTION_PROSE, STYLE_DIM,
                        "What other blocks write is drawn as this block first read it.");
    const Error *finding = &steps->flow->trace->findings;
    if (error_is_set(finding))
        drawing_caption(drawing, CAPTION_PROSE, STYLE_WARNING,
                        drawing_format(drawing, "This run had a problem: %s.", finding->message));
    if (steps->flow->is_cut)
        drawing_caption(
            drawing, CAPTION_PROSE, STYLE_WARNING,
            "The block does more than can be followed, so its later steps are missing.");
}
