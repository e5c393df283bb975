// Loops over the lanes of a gang. They are written once, in loops.h, and compiled for each
// instruction set.
#pragma once

#include "sim/simd/mask.h"
#include "sim/simd/operations.h"

typedef uint32_t u32, no;
typedef int32_t s32;
typedef uint64_t u64;
typedef int64_t s64;
typedef float f32;
typedef double f64;

typedef union Lanes {
    _Alignas(64) uint32_t narrow[GANG_LANES];
    uint64_t wide[GANG_LANES];
} Lanes;

// base + strides · threadIdx, wrapping.
typedef struct Affine {
    uint64_t base, strides[3];
} Affine;

// How a register differs from lane to lane. These are bits, so that several can be tested at once.
typedef enum LaneSpread { SPREAD_UNIFORM = 0, SPREAD_AFFINE = 1, SPREAD_LANES = 2 } LaneSpread;

// A register of a whole gang. Most integers are uniform or affine in threadIdx, and need no lanes.
// Bits above the register's width may be anything.
typedef struct RegisterValue {
    union {
        Affine affine; // unless it is in lanes; if it is uniform, the strides are 0
        Mask mask;     // a predicate, whatever the rest says
    };
    Lanes *lanes; // its own, or NULL. It keeps them while it has no use for them.
    LaneSpread spread;
} RegisterValue;

// Adjacent lanes, as rows of threads.
typedef struct Rows {
    unsigned first, end; // lanes
    Dim3 index;          // of the first
    unsigned width, height;
} Rows;

// What is known of some lanes' indices, which are signed.
typedef struct IndexBounds {
    int32_t least, greatest;
    uint32_t bits; // that any of them has
} IndexBounds;

typedef enum OperationId {
#define X(name, ...) OPERATION_##name,
    SIMD_OPERATIONS(X) OPERATION_COUNT
#undef X
} OperationId;

typedef enum ComparisonId {
#define X(name, ...) COMPARISON_##name,
    SIMD_COMPARISONS(X) COMPARISON_COUNT
#undef X
} ComparisonId;

typedef enum LoadId {
#define X(name, ...) LOAD_##name,
    SIMD_LOADS(X) LOAD_COUNT
#undef X
} LoadId;

typedef enum StoreId {
#define X(name, ...) STORE_##name,
    SIMD_STORES(X) STORE_COUNT
#undef X
} StoreId;

typedef enum VectorId {
#define X(name, ...) VECTOR_##name,
    SIMD_VECTORS(X) VECTOR_COUNT
#undef X
} VectorId;

// Wherever `warps` is given, it has a bit for each warp to work on, and all its lanes are computed.
// A source is uniform or in lanes, never affine. `out` may be a source's lanes of the same width.

// False if the results are doubles, and one is NaN.
typedef bool LaneLoop(void *out, const RegisterValue *a, const RegisterValue *b,
                      const RegisterValue *c, unsigned warps);

typedef struct SimdOperation {
    LaneLoop *lanes;
    uint64_t (*scalar)(uint64_t a, uint64_t b, uint64_t c);
} SimdOperation;

// Other warps get no lanes.
typedef struct SimdComparison {
    void (*lanes)(Mask *out, const RegisterValue *a, const RegisterValue *b, unsigned warps);
    bool (*scalar)(uint64_t a, uint64_t b);
} SimdComparison;

// Between lanes and host memory.
typedef struct SimdTransfer {
    // Lane `first` goes to `at`, and each next one `step` bytes on.
    void (*line)(void *lanes, size_t first, size_t end, uintptr_t at, uint64_t step);
    // The memory that lies `ahead` bytes further on is prefetched.
    void (*rows)(void *lanes, const Rows *rows, const Affine *address, uint64_t ahead);
    // To base + scale * indices[lane], and to base + offsets[lane].
    void (*indexed)(void *lanes, uintptr_t base, const int32_t *indices, uint64_t scale,
                    const Mask *mask);
    void (*list)(void *lanes, uintptr_t base, const uint64_t *offsets, const Mask *mask);
} SimdTransfer;

// Between the lanes of each element and vectors that lie side by side, from `at` on.
typedef void VectorLoop(Lanes *const *elements, size_t first, size_t end, uintptr_t at);

typedef struct SimdWidth {
    void (*broadcast)(void *row, uint64_t value); // one warp
    void (*expand)(void *out, const Affine *affine, const uint32_t *const *indices, unsigned warps);
    // `a` in the lanes of `mask`, and `b` in the others.
    void (*select)(void *out, const RegisterValue *a, const RegisterValue *b, const Mask *mask,
                   unsigned warps);
} SimdWidth;

typedef struct Simd {
    const char *name;
    SimdOperation operations[OPERATION_COUNT];
    SimdComparison comparisons[COMPARISON_COUNT];
    SimdTransfer loads[LOAD_COUNT], stores[STORE_COUNT];
    VectorLoop *vector_loads[VECTOR_COUNT], *vector_stores[VECTOR_COUNT];
    SimdWidth widths[2]; // 32 and 64 bits
    void (*bound)(IndexBounds *out, const int32_t *indices, size_t count);
    // In each warp, lane i takes lane `sources[i]`, or 0 if that is not in `present`.
    void (*shuffle)(uint32_t *out, const uint32_t *in, const uint32_t *sources, const Mask *present,
                    unsigned warps);
    // offsets = addresses - start. `fits` takes those that are at most `limit` and have none of the
    // bits in `misaligned`.
    void (*locate)(uint64_t *offsets, Mask *fits, const uint64_t *addresses, uint64_t start,
                   uint64_t limit, uint64_t misaligned, unsigned warps);
} Simd;

// The set of that name, or the best with NULL. NULL if the host does not have it.
const Simd *simd_choose(const char *name);
