#include "trace/terms.h"

enum { SOURCE_LIMIT = 1 << 24 };

uint32_t terms_add(Terms *terms, Term term) {
    if (!terms->all.count) VEC_PUSH(&terms->all, (Term){0});
    if (terms->all.count == TERM_LIMIT) {
        terms->flow->is_cut = true;
        return 0;
    }
    VEC_PUSH(&terms->all, term);
    return terms->all.count - 1;
}

uint32_t terms_of_value(Terms *terms, uint32_t value) {
    if (!value) return 0;
    ScalarKind kind = terms->flow->values.items[value].number.kind;
    return terms_add(terms, (Term){.value = value, .kind = kind});
}

uint32_t terms_join(Terms *terms, uint32_t term, uint32_t other) {
    if (!term || !other) return term ? term : other;
    return terms_add(terms, (Term){{term, other}, .kind = terms->all.items[term].kind});
}

// A thread that keeps a running sum in a register need not load what it stored. The stored value
// still stands for the sum, in a later step, for the next value of the same element, and for a
// result that is taken from shared memory.
static uint32_t value_of(const Dataflow *flow, const Term *term, const DataflowValue *user) {
    if (!term->kept) return term->value;
    const DataflowValue *kept = &flow->values.items[term->kept];
    if (kept->phase != user->phase || kept->tick != user->tick) return term->kept;
    if (kept->array == user->array && kept->element == user->element) return term->kept;
    if (dataflow_is_global(flow, user->array) && !dataflow_is_global(flow, kept->array))
        return term->kept;
    return term->value;
}

static void add_source(Dataflow *flow, DataflowValue *value, uint32_t source) {
    if (flow->values.items[source].visit == flow->visits) return;
    flow->values.items[source].visit = flow->visits;
    VEC_PUSH(&flow->sources, source);
    value->source_count++;
}

void terms_find_sources(Terms *terms, uint32_t term, DataflowValue *value) {
    Dataflow *flow = terms->flow;
    value->first_source = flow->sources.count;
    if (!term) return;
    value->is_copy = value_of(flow, &terms->all.items[term], value) != 0;
    flow->visits++;
    terms->visits++;
    ValueList pending = {0};
    VEC_PUSH(&pending, term);
    while (pending.count) {
        Term *next = &terms->all.items[pending.items[--pending.count]];
        if (next->visit == terms->visits) continue;
        next->visit = terms->visits;
        uint32_t source = value_of(flow, next, value);
        if (source) add_source(flow, value, source);
        for (size_t i = TERM_PARTS; !source && i-- > 0;)
            if (next->parts[i]) VEC_PUSH(&pending, next->parts[i]);
    }
    VEC_FREE(&pending);
    if (flow->sources.count > SOURCE_LIMIT) flow->is_cut = true;
}

static struct NumberSlot *find_slot(const NumberMap *map, uint64_t key) {
    size_t at = (key * 0x9e3779b97f4a7c15u) >> 32;
    for (;; at++) {
        struct NumberSlot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->key || slot->key == key) return slot;
    }
}

static void grow(NumberMap *map) {
    NumberMap larger = {.count = map->count, .capacity = MAX(2 * map->capacity, 256)};
    larger.slots = mem_alloc(larger.capacity * sizeof *larger.slots);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].key) *find_slot(&larger, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = larger;
}

uint32_t *number_map_place(NumberMap *map, uint64_t key) {
    if (2 * map->count >= map->capacity) grow(map);
    struct NumberSlot *slot = find_slot(map, key + 1);
    if (!slot->key) map->count++;
    slot->key = key + 1;
    return &slot->number;
}
