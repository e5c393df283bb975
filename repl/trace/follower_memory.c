// Follows values through memory.
#include <math.h>

#include "trace/follower_state.h"

enum { FIRST_TRACED = DATAFLOW_LANES + 1 }; // the trace's arrays follow in their order

// Some bytes of one of the trace's arrays.
typedef struct Bytes {
    uint32_t array;
    uint64_t offset, size;
} Bytes;

// The element that holds the first of them.
typedef struct Element {
    uint32_t array; // of the flow
    uint64_t index;
    uint64_t offset, size; // of all of it, in the trace's array
} Element;

static bool holds_target(const FollowRequest *request, const TraceArray *array) {
    if (array->space != SPACE_SHARED)
        return !request->shared_name && array->address == request->start;
    return request->shared_name && !strcmp(array->subject.name, request->shared_name);
}

static Element element_at(const Follower *follower, uint32_t number, uint64_t offset) {
    const FollowRequest *request = follower->request;
    const TraceArray *array = &follower->flow->trace->arrays.items[number];
    uint64_t start = request->shared_name ? request->start : 0;
    uint64_t size = request->target.element_size;
    uint64_t index = (offset - start) / size;
    if (holds_target(request, array) && index < shape_count(&request->target.shape))
        return (Element){DATAFLOW_TARGET, index, start + index * size, size};
    size = follower->flow->arrays.items[FIRST_TRACED + number].element_size;
    return (Element){FIRST_TRACED + number, offset / size, offset / size * size, size};
}

static uint32_t *latest_of(Follower *follower, Element element) {
    return number_map_place(&follower->latest, (uint64_t)element.array << 48 | element.index);
}

// `bytes` has all of the element, or is NULL.
static DataflowValue value_at(const Dataflow *flow, Element element, const void *bytes) {
    const Type *type = flow->arrays.items[element.array].type;
    DataflowValue value = {element.array, element.index, .number = {.kind = SCALAR_I32}};
    if (!type || type->kind != TYPE_SCALAR || type->size != element.size) return value;
    value.number.kind = type->scalar;
    value.is_known = bytes != NULL;
    if (bytes) value.number = scalar_load(type->scalar, bytes);
    return value;
}

static void stamp(const FollowedStep *step, DataflowValue *value) {
    const FollowedBlock *block = step->block;
    value->thread =
        block->rank * block->follower->flow->trace->block_warps * WARP_LANES + step->thread;
    value->line = catalog_line(&block->follower->catalog, step->instruction);
    for (const EventCall *call = step->call; call && !value->line; call = call->caller)
        value->line = catalog_line(&block->follower->catalog, call->instruction);
    value->phase = block->phase;
    value->tick = block->warps[step->thread / WARP_LANES].tick;
}

static uint32_t push(Dataflow *flow, DataflowValue value) {
    if (flow->values.count > DATAFLOW_VALUE_LIMIT) flow->is_cut = true;
    if (flow->is_cut) return 0;
    VEC_PUSH(&flow->values, value);
    return flow->values.count - 1;
}

static bool is_same_phase(const Dataflow *flow, const DataflowValue *a, const DataflowValue *b) {
    if (a->is_initial || a->phase != b->phase) return false;
    return trace_block_of(flow->trace, a->thread) == trace_block_of(flow->trace, b->thread);
}

// A value comes a step after those that it uses, and after one of note that it replaces.
// Atomics on an element make one step together.
static uint32_t level_of(const Dataflow *flow, const DataflowValue *value, uint32_t replaced,
                         uint32_t floor) {
    uint32_t level = floor;
    const DataflowValue *old = &flow->values.items[replaced];
    bool is_worth_a_step = old->is_read;
    if (old->thread == value->thread && old->is_known) is_worth_a_step |= old->source_count > 0;
    if (old->is_atomic && value->is_atomic) is_worth_a_step = false;
    if (replaced && is_same_phase(flow, old, value))
        level = MAX(level, old->level + is_worth_a_step);
    for (uint32_t i = 0; i < value->source_count; i++) {
        uint32_t id = dataflow_sources(flow, value)[i];
        const DataflowValue *source = &flow->values.items[id];
        bool joins = id == replaced && source->is_atomic && value->is_atomic;
        if (!joins && is_same_phase(flow, source, value)) level = MAX(level, source->level + 1);
    }
    return level;
}

uint32_t follower_add_value(const FollowedStep *step, DataflowValue value, uint32_t term,
                            uint32_t replaced) {
    Follower *follower = step->block->follower;
    Dataflow *flow = follower->flow;
    FollowedWarp *warp = &step->block->warps[step->thread / WARP_LANES];
    stamp(step, &value);
    terms_find_sources(&follower->terms, term, &value);
    value.level = level_of(flow, &value, replaced, warp->floor);
    warp->ceiling = MAX(warp->ceiling, value.level + 1);
    uint32_t id = push(flow, value);
    if (!term) return id;
    // The compiler keeps one register for a constant, whatever it is used for.
    Term *held = &follower->terms.all.items[term];
    if (held->is_literal && value.array != DATAFLOW_LANES) return id;
    // What has gone from shared memory into a result is still taken from there.
    bool is_in_block =
        held->kept && !dataflow_is_global(flow, flow->values.items[held->kept].array);
    if (!is_in_block || !dataflow_is_global(flow, value.array)) held->kept = id;
    return id;
}

// What an element holds that these blocks have not written.
static DataflowValue value_in_memory(const Follower *follower, uint32_t array, Element element) {
    const TraceArray *traced = &follower->flow->trace->arrays.items[array];
    const FollowRequest *request = follower->request;
    if (traced->space == SPACE_SHARED || element.size > DATAFLOW_STRUCT_BYTES)
        return value_at(follower->flow, element, NULL);
    uint8_t bytes[DATAFLOW_STRUCT_BYTES] = {0};
    uint16_t known = request->read_initial(request->context, traced->address, element.offset,
                                           element.size, bytes);
    bool is_whole = known == (1u << element.size) - 1;
    DataflowValue value = value_at(follower->flow, element, is_whole ? bytes : NULL);
    memcpy(value.bytes, bytes, sizeof bytes);
    value.known_bytes = known;
    return value;
}

static uint32_t read_element(const FollowedStep *step, uint32_t array, Element element) {
    Follower *follower = step->block->follower;
    Dataflow *flow = follower->flow;
    uint32_t *latest = latest_of(follower, element);
    if (!*latest) {
        DataflowValue value = value_in_memory(follower, array, element);
        value.is_initial = true;
        stamp(step, &value);
        *latest = push(flow, value);
    }
    flow->values.items[*latest].is_read = true;
    return *latest;
}

static uint32_t load(const FollowedStep *step, Bytes bytes) {
    Follower *follower = step->block->follower;
    uint32_t term = 0;
    for (uint64_t at = bytes.offset; at < bytes.offset + bytes.size;) {
        Element element = element_at(follower, bytes.array, at);
        uint32_t part = terms_of_value(&follower->terms, read_element(step, bytes.array, element));
        term = terms_join(&follower->terms, term, part);
        at = element.offset + element.size;
    }
    return term;
}

// The bytes of a struct that a store leaves alone stay as they were in `old`.
static void set_bytes(DataflowValue *value, const DataflowValue *old, Element element, Bytes bytes,
                      const uint8_t *data) {
    memcpy(value->bytes, old->bytes, sizeof value->bytes);
    value->known_bytes = old->known_bytes;
    for (uint64_t i = 0; i < MIN(element.size, DATAFLOW_STRUCT_BYTES); i++) {
        uint64_t in_data = element.offset + i - bytes.offset;
        if (in_data >= bytes.size) continue;
        value->known_bytes &= ~(1u << i);
        if (!data) continue;
        value->known_bytes |= 1u << i;
        value->bytes[i] = data[in_data];
    }
}

// A struct that one thread stores field by field comes from what all of those fields came from.
static uint32_t join_earlier_fields(const FollowedStep *step, uint32_t replaced, uint32_t term) {
    Follower *follower = step->block->follower;
    const DataflowValue *old = &follower->flow->values.items[replaced];
    DataflowValue now = {0};
    stamp(step, &now);
    if (!replaced || old->is_read || old->thread != now.thread || old->phase != now.phase)
        return term;
    for (uint32_t i = 0; i < old->source_count; i++) {
        uint32_t source = dataflow_sources(follower->flow, old)[i];
        if (term && follower->terms.all.items[term].value == source) continue;
        term = terms_join(&follower->terms, term, terms_of_value(&follower->terms, source));
    }
    return term;
}

// `data` is NULL if what is stored is not known.
static void store(const FollowedStep *step, Bytes bytes, uint32_t term, const uint8_t *data) {
    Follower *follower = step->block->follower;
    for (uint64_t at = bytes.offset; at < bytes.offset + bytes.size;) {
        Element element = element_at(follower, bytes.array, at);
        bool is_whole = element.offset >= bytes.offset && element.size <= bytes.size;
        const uint8_t *own = data && is_whole ? data + (at - bytes.offset) : NULL;
        uint32_t replaced = *latest_of(follower, element);
        DataflowValue old = follower->flow->values.items[replaced];
        if (!replaced && !is_whole) old = value_in_memory(follower, bytes.array, element);
        DataflowValue value = value_at(follower->flow, element, own);
        set_bytes(&value, &old, element, bytes, data);
        uint32_t whole = is_whole ? term : join_earlier_fields(step, replaced, term);
        uint32_t id = follower_add_value(step, value, whole, replaced);
        *latest_of(follower, element) = id;
        at = element.offset + element.size;
    }
}

static void copy(const FollowedStep *step, Bytes to) {
    Follower *follower = step->block->follower;
    const FollowedThread *thread = &step->block->threads[step->thread];
    for (uint64_t at = 0; at < to.size;) {
        uint64_t size = element_at(follower, to.array, to.offset + at).size;
        uint32_t term = 0;
        if (at < thread->operand)
            term = load(step, (Bytes){thread->copied_array, thread->copied_offset + at, size});
        const DataflowValue *source =
            &follower->flow->values.items[term ? follower->terms.all.items[term].value : 0];
        uint64_t bits = 0;
        if (source->is_known) scalar_store(source->number, &bits);
        bool is_known = size <= sizeof bits && (source->is_known || !term);
        store(step, (Bytes){to.array, to.offset + at, size}, term,
              is_known ? (uint8_t *)&bits : NULL);
        at += size;
    }
}

// No event tells what an atomic leaves, so the commonest ones are worked out here.
static bool apply_atomic(const PtxInstruction *instruction, Scalar old, uint64_t bits,
                         Scalar *result) {
    Scalar operand = scalar_load(old.kind, &bits);
    bool is_less = scalar_to_double(operand) < scalar_to_double(old);
    *result = operand;
    if (ptx_has_modifier(instruction, "exch")) return true;
    if (ptx_has_modifier(instruction, "min") || ptx_has_modifier(instruction, "max")) {
        if (is_less != ptx_has_modifier(instruction, "min")) *result = old;
        return scalar_size(old.kind) <= sizeof(uint32_t) || fabs(scalar_to_double(old)) < 0x1p53;
    }
    if (!ptx_has_modifier(instruction, "add")) return false;
    if (scalar_is_float(old.kind)) {
        *result = scalar_convert((Scalar){SCALAR_F64, .f = old.f + operand.f}, old.kind);
        return true;
    }
    uint64_t sum = old.u + operand.u;
    *result = scalar_load(old.kind, &sum);
    return true;
}

// Here the address is a source too, since a count comes from whatever chose the counter.
static void update(const FollowedStep *step, Bytes bytes) {
    Follower *follower = step->block->follower;
    const PtxInstruction *instruction = step->instruction;
    Element element = element_at(follower, bytes.array, bytes.offset);
    uint32_t old = read_element(step, bytes.array, element);
    const PtxOperand *address = ptx_address(instruction);
    Term term = {{terms_of_value(&follower->terms, old), follower_get(step, address + 1),
                  follower_get(step, address)},
                 .kind = SCALAR_I32};

    DataflowValue before = follower->flow->values.items[old];
    DataflowValue value = value_at(follower->flow, element, NULL);
    value.is_atomic = true;
    bool is_float = ptx_type_class(instruction->types[0]) == 'f';
    if (before.is_known && bytes.size == element.size &&
        is_float == scalar_is_float(before.number.kind))
        value.is_known = apply_atomic(instruction, before.number,
                                      step->block->threads[step->thread].operand, &value.number);
    uint32_t id = follower_add_value(step, value, terms_add(&follower->terms, term), old);
    *latest_of(follower, element) = id;
    if (instruction->opcode == PTX_OP_ATOM)
        follower_set(step, instruction->operands, term.parts[0]);
}

static void access_frame(const FollowedStep *step, const AccessEvent *event, uint64_t offset) {
    const PtxInstruction *instruction = step->instruction;
    if (instruction->opcode != PTX_OP_LD && instruction->opcode != PTX_OP_ST) return;
    for (size_t i = 0; i < instruction->vector; i++) {
        uint32_t at = event->frame.offset + offset + i * (event->size / instruction->vector);
        uint32_t *place = follower_frame_place(step, event->frame.depth, at);
        if (event->op == MEMORY_LOAD)
            follower_set(step, follower_part(instruction->operands, i), *place);
        else
            *place = follower_get(step, follower_part(&instruction->operands[1], i));
    }
}

static void access_parts(const FollowedStep *step, Bytes bytes, const uint8_t *data) {
    const PtxInstruction *instruction = step->instruction;
    uint64_t size = bytes.size / instruction->vector;
    for (size_t i = 0; i < instruction->vector; i++) {
        Bytes part = {bytes.array, bytes.offset + i * size, size};
        if (instruction->opcode == PTX_OP_LD)
            follower_set(step, follower_part(instruction->operands, i), load(step, part));
        else
            store(step, part, follower_get(step, follower_part(&instruction->operands[1], i)),
                  data ? data + i * size : NULL);
    }
}

// A texture, a matrix fragment and the like: all of the result comes from all that was read.
static void access_whole(const FollowedStep *step, Bytes bytes, MemoryOp op) {
    const PtxInstruction *instruction = step->instruction;
    Terms *terms = &step->block->follower->terms;
    const PtxOperand *result = ptx_result(instruction);
    if (op == MEMORY_STORE && instruction->operand_count > 1) {
        const PtxOperand *stored = &instruction->operands[1];
        const void *bits = &step->block->threads[step->thread].operand;
        bool is_known = instruction->opcode == PTX_OP_SUST && stored->count <= 1;
        store(step, bytes, follower_get(step, stored), is_known ? bits : NULL);
    }
    if (op != MEMORY_LOAD || !result) return;
    uint32_t so_far = follower_get(step, follower_part(result, 0));
    follower_set(step, result, terms_join(terms, so_far, load(step, bytes)));
}

static void access_array(const FollowedStep *step, const AccessEvent *event, Bytes bytes) {
    PtxOpcode opcode = step->instruction->opcode;
    FollowedThread *thread = &step->block->threads[step->thread];
    size_t lane = step->thread - event->threads.first_warp * WARP_LANES;
    if (opcode == PTX_OP_LD || opcode == PTX_OP_ST) {
        access_parts(step, bytes, event->values ? event->values + lane * event->size : NULL);
    } else if (opcode == PTX_OP_ATOM || opcode == PTX_OP_RED) {
        update(step, bytes);
    } else if (opcode != PTX_OP_CP) {
        access_whole(step, bytes, event->op);
    } else if (event->op == MEMORY_LOAD) {
        thread->copied_array = bytes.array;
        thread->copied_offset = bytes.offset;
        thread->operand = bytes.size;
    } else if (event->op == MEMORY_STORE) {
        copy(step, bytes);
        thread->operand = 0;
    }
}

// An array's type may be learnt from any access to it.
static uint32_t find_array(Follower *follower, const AccessEvent *event) {
    Dataflow *flow = follower->flow;
    uint32_t site = catalog_site(&follower->catalog, event);
    uint32_t number = flow->trace->sites.items[site].array;
    const TraceArray *array = &flow->trace->arrays.items[number];
    if (FIRST_TRACED + number == flow->arrays.count) {
        // Bytes of dynamic shared memory are mostly used through pointers to something wider.
        uint64_t size = array->subject.element_size;
        if (array->subject.is_dynamic)
            size = MAX(size, ptx_type_size(event->instruction->types[0]));
        const char *name = arena_strdup(&flow->trace->arena, trace_array_name(array));
        VEC_PUSH(&flow->arrays,
                 (DataflowArray){name, array->space, array->subject.shape, .element_size = size});
    }
    DataflowArray *followed = &flow->arrays.items[FIRST_TRACED + number];
    if (followed->element_size == array->subject.element_size) followed->type = array->subject.type;
    return number;
}

void follower_see_access(FollowedBlock *block, const AccessEvent *event) {
    bool is_private = event->region->space == SPACE_LOCAL || event->region->space == SPACE_PARAM;
    if (is_private && !event->frame.function) return;
    uint32_t array = is_private ? 0 : find_array(block->follower, event);
    FollowedStep step = {block, event->instruction, .call = event->call};
    LaneSet lanes = lane_set_of(&event->threads);
    LANE_SET_EACH (lane, &lanes) {
        step.thread = event->threads.first_warp * WARP_LANES + lane;
        uint64_t offset = access_offset(event, block->follower->flow->trace->block, step.thread);
        if (is_private)
            access_frame(&step, event, offset);
        else
            access_array(&step, event, (Bytes){array, offset, event->size});
    }
}
