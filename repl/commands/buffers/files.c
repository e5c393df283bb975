// `load` and `save`.
#include <inttypes.h>

#include "commands/buffers/new_buffer.h"
#include "commands/execute.h"
#include "eval/scope.h"
#include "formats/formats.h"

typedef struct Load {
    Invocation *call;
    const char *name;
    bool is_apart;
    bool may_replace; // the buffer that `region` has at first
    Region region;    // if it is apart, this has no buffer until the file has given its shape
    Change change;
} Load;

static Transfer make_transfer(Invocation *call, const char *verb) {
    Transfer transfer = {.name = command_span_text(call, call->stmt->target->span),
                         .path = command_file_path(call),
                         .member = call->stmt->file.member,
                         .stream = call->interpreter->client_stream};
    transfer.progress =
        view_progress(call->view, arena_printf(call->arena, "%s %s", verb, transfer.path));
    return transfer;
}

static bool parse_transfer(Parser *parser, Stmt *stmt) {
    const Token *first = parser->at;
    if (first->kind == TOKEN_STRING) {
        error_at(parser->error, first->span, "the buffer's name comes before the file's");
        error_note(parser->error, "The form is `%s a %.*s`.", stmt->command->name,
                   SPAN_ARGS(first->span));
        return false;
    }
    stmt->target =
        stmt->kind == STMT_LOAD ? new_buffer_parse_target(parser) : grammar_buffer(parser);
    if (!stmt->target) return false;
    if (stmt->kind == STMT_SAVE) return grammar_file_in_parts(parser, &stmt->file);
    if (!grammar_file(parser, &stmt->file)) return false;
    if (parser->at->kind == TOKEN_STRING) stmt->file.member = parser->at++->text;
    return true;
}

static void confirm(Invocation *call, const char *kind, const Transfer *transfer,
                    const Region *region, const char *sentence) {
    const char *remarks = text_string(&transfer->remarks);
    uint64_t count = region_count(region);
    view_confirm(call->view, kind,
                 FIELDS({"name", cell_text(transfer->name)}, {"path", cell_text(transfer->path)},
                        {"type", cell_text(region->type->name)},
                        {"shape", cell_shape(&region->shape)},
                        {"remarks", cell_text(*remarks ? remarks + strlen("; ") : NULL)}),
                 "%s \"%s\" (%" PRIu64 " element%s%s)", sentence, transfer->path, count,
                 text_plural(count), remarks);
}

static bool has_form(const Region *region, const Type *type, const Shape *shape) {
    if (region->type != type || region->shape.rank != shape->rank) return false;
    return !memcmp(region->shape.extents, shape->extents, shape->rank * sizeof *shape->extents);
}

// The values go to a buffer of their own if there is none yet, or if they are for the host, where
// nothing keeps the old ones.
static bool start(void *context, const Type *type, const Shape *shape, Error *error) {
    Load *load = context;
    if (load->may_replace && !has_form(&load->region, type, shape)) {
        load->is_apart = load->call->stmt->makes_buffer = true;
        load->region = (Region){0};
    }
    if (load->is_apart) {
        Buffer *buffer = buffer_create(load->call->runtime, load->name, type, shape, error);
        if (!buffer) return false;
        load->region = region_of(buffer);
    }
    return change_keep(&load->change, load->region.buffer, error);
}

static bool write_piece(void *context, uint64_t first, uint64_t count, const void *bytes,
                        Error *error) {
    return region_write(&((Load *)context)->region, first, count, bytes, NULL, error);
}

static bool read_file(Load *load, const Region *target, Transfer *transfer) {
    Invocation *call = load->call;
    ArraySink sink = {target->type, target->shape, start, write_piece, load, load->may_replace};
    if (formats_load(transfer, &sink, call->error)) return true;
    if (load->is_apart) {
        change_let_stand(&load->change);
        if (load->region.buffer) buffer_discard(call->runtime, load->region.buffer);
    } else if (!change_is_empty(&load->change)) {
        command_roll_back(call, &load->change);
    }
    return false;
}

static bool load_on_host(Load *load, const Region *target, Transfer *transfer) {
    load->is_apart = true;
    if (!read_file(load, target, transfer)) return false;
    change_let_stand(&load->change);
    Invocation *call = load->call;
    bool ok = scope_keep(call->session, target, NULL, call->error);
    if (ok) ok = region_copy(target, &load->region, call->error);
    if (ok) names_note_host_step(call->session, target->buffer->name);
    buffer_discard(call->runtime, load->region.buffer);
    return ok;
}

static bool load_on_device(Load *load, Region *target, Transfer *transfer) {
    Invocation *call = load->call;
    load->is_apart = call->stmt->makes_buffer;
    load->region = *target;
    if (!read_file(load, target, transfer)) return false;
    *target = load->region;
    undo_commit(&load->change, arena_printf(call->arena, "the load of %s", transfer->name));
    if (!call->stmt->makes_buffer) return true;
    new_buffer_note(call, call->stmt->target, target->buffer);
    new_buffer_add(call, target->buffer);
    return true;
}

// As in Python, a client's array gives its type and shape to a name.
static bool rebinds_name(Invocation *call) {
    const Expr *target = call->stmt->target;
    if (!call->interpreter->client_stream.file || target->kind != EXPR_NAME) return false;
    return !new_buffer_is_in_place(call->session, target->text);
}

static bool run_load(Invocation *call) {
    Stmt *stmt = call->stmt;
    Region target = {0};
    bool is_rebound = rebinds_name(call);
    stmt->makes_buffer = is_rebound ? !names_buffer(call->session, stmt->target->text)
                                    : new_buffer_is_named_by(call, stmt->target);
    if (!stmt->makes_buffer && !eval_region(call->evaluator, stmt->target, &target)) return false;

    Load load = {.call = call,
                 .name = expr_base(stmt->target)->text,
                 .may_replace = is_rebound && !stmt->makes_buffer,
                 .change = {.runtime = call->runtime, .policy = KEEP_ALWAYS}};
    Transfer transfer = make_transfer(call, "loading");
    Interpreter *interpreter = call->interpreter;
    LoadedFiles *loaded = &interpreter->loaded_files;
    if (interpreter->is_repeating)
        transfer.copy = loaded_files_repeat(loaded, transfer.path, call->arena);
    bool ok;
    if (target.buffer && buffer_is_on_host(target.buffer))
        ok = load_on_host(&load, &target, &transfer);
    else
        ok = load_on_device(&load, &target, &transfer);
    if (ok && !transfer.copy && interpreter->options.pause)
        loaded_files_add(loaded, transfer.path, interpreter->playback != NULL);
    if (ok)
        confirm(call, "load", &transfer, &target,
                arena_printf(call->arena, "loaded %s from", transfer.name));
    transfer_free(&transfer);
    return ok;
}

const Command command_load = {
    .name = "load",
    .group = GROUP_BUFFERS,
    .summary = "read a buffer from a file",
    .usage = "load BUFFER \"FILE\"\nload BUFFER \"FILE.npz\" [\"ARRAY\"]",
    .help = "The name ends in .npy, .csv, .tsv, .txt, .bin, .png, .pgm or .ppm. A new buffer\n"
            "takes the file's shape and type; from text that is float, unless a number would\n"
            "lose a digit. A file must fit an existing buffer or slice, in shape and in\n"
            "every value, or nothing is loaded. Raw .bin needs the buffer to exist.\n"
            "From a .npz archive it takes ARRAY, or the one named BUFFER, or the only one.",
    .example = "alloc int M[2][3] = {1, 2, 3, 4, 5, 6}\nsave M \"m.csv\"\nload copy_of_M "
               "\"m.csv\"\nprint copy_of_M",
    .completes = COMPLETE_VALUES,
    .reads_file = true,
    .kind = STMT_LOAD,
    .parse = parse_transfer,
    .run = run_load,
};

static bool read_value(void *context, uint64_t first, uint64_t count, void *bytes, uint8_t *written,
                       Error *error) {
    (void)first, (void)error;
    const Value *value = context;
    memcpy(bytes, value->bytes, count * value->type->size);
    memset(written, 1, count * value->type->size);
    return true;
}

static bool send_variable(Invocation *call) {
    Value value;
    if (!eval_value(call->evaluator, call->stmt->target, &value)) return false;
    if (!value_load(call->evaluator, &value)) return false;
    Transfer transfer = make_transfer(call, "saving");
    Array array = {value.type, .read = read_value, .context = &value};
    bool ok = formats_save(&transfer, &array, call->error);
    transfer_free(&transfer);
    return ok;
}

static bool is_variable_for_client(Invocation *call) {
    const Expr *target = call->stmt->target;
    if (!call->interpreter->client_stream.file || target->kind != EXPR_NAME) return false;
    const HostVariable *variable = names_variable(call->session, target->text);
    return variable && variable->type->kind != TYPE_POINTER &&
           !names_buffer(call->session, target->text);
}

static bool run_save(Invocation *call) {
    if (is_variable_for_client(call)) return send_variable(call);
    Region region;
    if (!eval_region(call->evaluator, call->stmt->target, &region)) return false;
    Transfer transfer = make_transfer(call, "saving");
    if (execute_leaves_undone(call)) return true;
    Array array = region_array(&region);
    bool ok = view_flush(call->view, call->error) && formats_save(&transfer, &array, call->error);
    if (ok)
        confirm(call, "save", &transfer, &region,
                arena_printf(call->arena, "saved %s to", transfer.name));
    if (ok && transfer.unwritten)
        error_set(error_append(session_warnings(call->session)),
                  "nothing had written %" PRIu64 " element%s of `%s`, which the file has as 0",
                  transfer.unwritten, text_plural(transfer.unwritten), transfer.name);
    transfer_free(&transfer);
    return ok;
}

const Command command_save = {
    .name = "save",
    .group = GROUP_BUFFERS,
    .summary = "write a buffer to a file",
    .usage = "save BUFFER \"FILE\"\nsave BUFFER \"START\", PART, ...",
    .help = "The name ends in .npy, .csv, .tsv, .txt, .bin, .png, .pgm or .ppm. Numbers load\n"
            "again exactly. An image is [height][width] or [height][width][channels], with\n"
            "values from 0 to 255. A save that fails leaves any old file as it was.\n"
            "A name in parts is joined with no spaces: `\"step\", k, \".npy\"`.",
    .example = "alloc unsigned char ramp[64][256]\nfill ramp[y][x] = x\nsave ramp \"ramp.png\"",
    .completes = COMPLETE_VALUES,
    .kind = STMT_SAVE,
    .parse = parse_transfer,
    .run = run_save,
};
