// What a log comes to: which granules it uses and how, and whether its threads may race.
//
// A first pass only sets bits, a row of threads at a time where it can. Threads are told apart in a
// second pass, and only in the words in which accesses that may conflict have met.
#pragma once

#include "analysis/check.h"
#include "analysis/screening/owners.h"

enum { WORD_GRANULES = 32, WORD_GRANULE_BITS = 5 };

// Neighbouring granules, with a bit for each.
typedef struct SummaryWord {
    int64_t number; // from the log's origin
    uint32_t by_class[CLASS_COUNT];
    uint32_t needed; // read before the log writes them; in shared memory alone

    // The rest is for the summariser.
    uint32_t revisited; // perhaps by another thread
    uint32_t owners;    // one more than their place; 0 until it is contested
    uint32_t slot;
    uint32_t first_piece;
} SummaryWord;

typedef struct LogSummary {
    const SummaryWord *words;
    size_t count;
} LogSummary;

typedef struct WordOwners {
    GranuleOwners granules[WORD_GRANULES];
} WordOwners;

// Start with the first three members.
typedef struct Summariser {
    const Inspection *inspection;
    unsigned granule_bits; // a store to part of a granule is doubted
    bool is_shared;

    SummaryWord *words; // with room for a quarter as many as there are slots
    size_t word_count;
    uint32_t *slots; // a hash table of one more than each word's place
    unsigned slot_bits;
    VEC(WordOwners) owners;
    OwnerClock clock;
    uint32_t pieces;  // of the log so far
    AccessLog behind; // the latest piece, which awaits its second pass
    bool has_doubts;
} Summariser;

// Takes a log that has grown long, and leaves it empty for the rest.
void summariser_add_piece(Summariser *summariser, AccessLog *piece);
// Takes the rest. False if there may be a race. The summary lasts until the next call.
bool summariser_finish(Summariser *summariser, const AccessLog *log, LogSummary *summary);
void summariser_free(Summariser *summariser);
