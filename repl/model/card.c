#include "model/card.h"

#include <strings.h>

static const CardTable h100 = {
#include "model/cards/h100.inc"
};

static const CardTable h200 = {
#include "model/cards/h200.inc"
};

const KnownCard known_cards[KNOWN_CARDS] = {{"h100", "H100 SXM", &h100}, {"h200", "H200", &h200}};

const KnownCard *card_find(const char *word) {
    for (size_t i = 0; i < KNOWN_CARDS; i++)
        if (!strcasecmp(word, known_cards[i].word)) return &known_cards[i];
    return NULL;
}

bool card_of_device(const DeviceInfo *info, CardTable *card) {
    for (size_t i = 0; i < KNOWN_CARDS; i++) {
        *card = *known_cards[i].card;
        if (!strcmp(card->name, info->name)) return true;
    }
    const double reached = 0.92; // of the bus's rate, by the cards that have been measured
    const CardTable *model = known_cards[0].card;
    *card = *model;
    card->name = info->name;
    card->architecture = info->architecture;
    card->multiprocessors = info->multiprocessors;
    card->l2_bytes = info->cache_bytes / 2.0;
    if (info->clock_khz) card->hertz = info->clock_khz * 1e3;
    double bus = 2e3 * info->memory_clock_khz * info->memory_bus_bits / 8;
    double ratio = bus ? reached * bus / card->hertz / model->dram_read_bytes : 1;
    card->dram_read_bytes *= ratio;
    card->dram_write_bytes *= ratio;
    card->dram_read_visit /= ratio;
    card->dram_write_visit /= ratio;
    return false;
}

double card_copy_seconds(const CardTable *card, CopyKind kind, bool is_pinned, uint64_t bytes) {
    if (kind != COPY_ON_DEVICE)
        return linear_cost(card->copy_seconds[kind][is_pinned], (double)bytes);
    double cycles_a_byte = 1 / card->dram_read_bytes + 1 / card->dram_write_bytes;
    return card->device_copy_seconds + (double)bytes * cycles_a_byte / card->hertz;
}

double card_bytes_per_second(const CardTable *card) {
    return card->dram_read_bytes * card->hertz;
}

double card_flops_per_second(const CardTable *card, Operation operation) {
    double each = 2 * WARP_LANES;
    if (operation == OPERATION_HALF) each *= 2;
    if (operation == OPERATION_TENSOR) each = 2 * 16 * 8 * 16;
    return each / card->operations[operation].interval * card->multiprocessors * card->hertz;
}
