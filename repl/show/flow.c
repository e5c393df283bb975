#include "show/flow.h"

#include "show/flow_tiles.h"
#include "show/flow_tree.h"
#include "show/trace_text.h"

static void draw(const void *subject, Drawing *drawing) {
    FlowPanels panels = flow_panels_make(&drawing->arena, subject);
    if (panels.all.count)
        flow_tiles_draw(drawing, &panels);
    else
        flow_tree_draw(drawing, subject);
    flow_panels_free(&panels);
}

Figure flow_figure(const FlowSteps *steps) {
    return (Figure){draw, steps};
}

typedef struct FlowTable {
    const FlowSteps *steps;
    size_t step;
    uint64_t first_row; // of that step
    Text element, fields, sources;
} FlowTable;

// A struct's is text, such as "{1.5, ?}".
static Cell value_cell(FlowTable *table, const DataflowValue *value) {
    if (value->is_known) return cell_number(value->number);
    DataflowField fields[DATAFLOW_FIELDS];
    size_t count = dataflow_fields(table->steps->flow, value, fields);
    if (!count || (count == 1 && !fields->is_known)) return cell_text(NULL);
    text_truncate(&table->fields, 0);
    for (size_t i = 0; i < count; i++) {
        text_puts(&table->fields, i ? ", " : "{");
        if (fields[i].is_known)
            scalar_put(&table->fields, fields[i].number);
        else
            text_putc(&table->fields, '?');
    }
    text_putc(&table->fields, '}');
    return cell_text(table->fields.chars);
}

static bool read_row(void *context, uint64_t row, Cell *cells, Error *error) {
    (void)error;
    FlowTable *table = context;
    const FlowSteps *steps = table->steps;
    const Dataflow *flow = steps->flow;
    while (row - table->first_row >= steps->items[table->step].count)
        table->first_row += steps->items[table->step++].count;
    const DataflowValue *value =
        flow_step_value(steps, &steps->items[table->step], row - table->first_row);
    text_truncate(&table->element, 0);
    dataflow_put_place(&table->element, flow, value);
    text_truncate(&table->sources, 0);
    for (uint32_t i = 0; i < value->source_count; i++) {
        if (i) text_putc(&table->sources, ' ');
        dataflow_put_place(&table->sources, flow,
                           &flow->values.items[dataflow_sources(flow, value)[i]]);
    }
    ContextLine line = flow->trace->lines.items[value->line].source;
    *cells++ = cell_count(table->step);
    *cells++ = cell_count(value->phase);
    *cells++ = cell_text(table->element.chars);
    *cells++ = value_cell(table, value);
    *cells++ = cell_text(text_string(&table->sources));
    *cells++ = cell_text(line.name);
    *cells++ = cell_count(line.line);
    show_thread_cells(cells, flow->trace, value->thread);
    return true;
}

static bool tabulate(Screen screen, const FlowSteps *steps) {
    enum { OWN_COLUMNS = 7 };
    Column columns[OWN_COLUMNS + VIEW_THREAD_COLUMNS] = {
        {.name = "step"}, {.name = "barriers"}, {.name = "element"}, {.name = "value"},
        {.name = "from"}, {.name = "file"},     {.name = "line"}};
    view_thread_columns(columns + OWN_COLUMNS, steps->flow->trace->grid, steps->flow->trace->block);
    FlowTable rows = {.steps = steps};
    ViewTable table = {.name = "flow",
                       .columns = columns,
                       .column_count = COUNT_OF(columns),
                       .read_row = read_row,
                       .context = &rows};
    for (size_t i = 0; i < steps->count; i++) table.row_count += steps->items[i].count;
    bool ok = view_table(screen.view, &table, screen.error);
    text_free(&rows.element);
    text_free(&rows.fields);
    text_free(&rows.sources);
    return ok;
}

bool show_flow(Screen screen, const FlowSteps *steps, const char *path) {
    if (!path && !screen_is_text(screen)) return tabulate(screen, steps);
    return show_figure(screen, flow_figure(steps), path);
}
