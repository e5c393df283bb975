// The tables of the special function unit, which draws each function as a row of parabolas. They
// were fitted to an H100's results, until no bit differed.
#pragma once

#include <stdint.h>

enum {
    FRACTION_BITS = 23,
    FRACTION_MASK = (1 << FRACTION_BITS) - 1,
    OFFSET_BITS = 17,        // of the place within a segment
    SQUARE_DROPS = 19,       // the squarer leaves out the partial products below this column
    UNIT = 26 + OFFSET_BITS, // a table of units of 2^-26 gives values in units of 2^-UNIT
};

// What the unit adds to every value of a function, to centre its error.
enum { RECIPROCAL_BIAS = 2023 << 4, ROOT_BIAS = -1, EXP2_BIAS = 6114 << 4, LOG2_BIAS = 1674 << 4 };

// base + slope × t + curve × t², for t from 0 to 1. The unit is 2^-26 unless a table says
// otherwise.
typedef struct Segment {
    _Alignas(16) int32_t base; // so that one load takes all three
    int32_t slope, curve;
} Segment;

extern const Segment reciprocal_segments[128];      // over [1, 2)
extern const Segment reciprocal_root_segments[128]; // half over [1, 2), and half over [2, 4)
extern const Segment root_segments[128];            // likewise, in units of 2^-25
extern const Segment exp2_segments[64];             // over [0, 1), in units of 2^-25
extern const Segment log2_segments[64];             // over [1, 2)
extern const Segment sine_segments[64];             // over a quarter turn
// Over [2^-8, 8), with several for each power of two. Below 1/2 the unit halves with each power.
extern const Segment tanh_segments[51];
