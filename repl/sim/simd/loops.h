// The body of each instruction set's file, which first defines SIMD_SET and SIMD_NAME. The loops
// have fixed lengths and no branches, so that the compiler turns them into vector code.
#if defined(__AVX2__)
#include <immintrin.h>
#endif

#include "sim/simd/special_steps.h"
#include "sim/simd/transfer_loops.h"

// NOLINTBEGIN(bugprone-macro-parentheses,misc-redundant-expression,bugprone-signed-char-misuse)

#define BITS4(n) 1U << (n), 2U << (n), 4U << (n), 8U << (n)
static const u32 lane_bits[WARP_LANES] = {BITS4(0),  BITS4(4),  BITS4(8),  BITS4(12),
                                          BITS4(16), BITS4(20), BITS4(24), BITS4(28)};

// Declares where a source's lanes are. All warps of a uniform one share a row.
#define SOURCE(T, source)                                                                          \
    _Alignas(64) T source##_row[WARP_LANES];                                                       \
    const T *source##_lanes = (const T *)(source)->lanes;                                          \
    size_t source##_step = 1;                                                                      \
    if ((source)->spread == SPREAD_UNIFORM) {                                                      \
        const T value = *(const T *)&(source)->affine.base;                                        \
        ACROSS (i, WARP_LANES) source##_row[i] = value;                                            \
        source##_lanes = source##_row;                                                             \
        source##_step = 0;                                                                         \
    }
#define ROW(source, lane) (source##_lanes + (lane)*source##_step)

// Takes the lowest run of adjacent warps out of `*warps`, and gives its lanes.
STEP bool take_run(size_t *warps, size_t *first, size_t *end) {
    if (!*warps) return false;
    *first = (size_t)__builtin_ctzll(*warps) * WARP_LANES;
    *warps += *warps & -*warps;
    *end = (size_t)__builtin_ctzll(*warps) * WARP_LANES;
    *warps &= *warps - 1;
    return true;
}

// These two declare `lane`, the first of each warp.
#define EACH_WARP(lane, warps)                                                                     \
    for (size_t rest = (warps), lane, end; take_run(&rest, &lane, &end);)                          \
        for (; lane != end; lane += WARP_LANES)
#define EVERY_WARP(lane)                                                                           \
    _Pragma("GCC unroll 8") for (size_t lane = 0; lane < GANG_LANES; lane += WARP_LANES)

enum { ALL_WARPS = (1 << GANG_WARPS) - 1 };

// These are worth the room for a whole gang's code with no loop.
static inline bool is_common(OperationId id) {
    switch (id) {
    case OPERATION_move32:
    case OPERATION_add32:
    case OPERATION_mad32:
    case OPERATION_and32:
    case OPERATION_xor32:
    case OPERATION_add_f32:
    case OPERATION_mul_f32:
    case OPERATION_fma_f32: return true;
    default: return id >= OPERATION_loose_add && id <= OPERATION_loose_fma;
    }
}

#define COMPUTE_WARP(name, R, A, B, C)                                                             \
    {                                                                                              \
        R *to = (R *)out + lane;                                                                   \
        const A *a = ROW(first, lane);                                                             \
        const B *b = ROW(second, lane);                                                            \
        const C *c = ROW(third, lane);                                                             \
        Fetched fetched;                                                                           \
        if (OPERATION_##name >= OPERATION_exp2 && OPERATION_##name <= OPERATION_cosine) {          \
            ACROSS (i, WARP_LANES)                                                                 \
                name##_of((LookUp){LOOK_NOTING, &fetched, i}, a[i], b[i], c[i]);                   \
            fetch_segments(&fetched);                                                              \
        }                                                                                          \
        ACROSS (i, WARP_LANES) {                                                                   \
            R value = to[i] = name##_of((LookUp){LOOK_FETCHED, &fetched, i}, a[i], b[i], c[i]);    \
            nans |= IS_DOUBLE_NAN(R, value);                                                       \
        }                                                                                          \
    }

#define FINISH(T, value) _Generic((T)0, f32 : with_gpu_nan((f32)(value)), default : (T)(value))
#define IS_DOUBLE_NAN(T, value) _Generic((T)0, f64 : -(u64)((value) != (value)), default : 0)

#define X(name, spellings, R, A, B, C, rule, result)                                               \
    STEP R name##_of(LookUp look, A a, B b, C c) {                                                 \
        (void)look, (void)b, (void)c;                                                              \
        return FINISH(R, result);                                                                  \
    }                                                                                              \
    static bool name##_lanes(void *out, const RegisterValue *first, const RegisterValue *second,   \
                             const RegisterValue *third, unsigned warps) {                         \
        SOURCE(A, first) SOURCE(B, second) SOURCE(C, third) u64 nans = 0;                          \
        if (is_common(OPERATION_##name) && warps == ALL_WARPS) {                                   \
            EVERY_WARP(lane) COMPUTE_WARP(name, R, A, B, C)                                        \
        } else {                                                                                   \
            EACH_WARP(lane, warps) COMPUTE_WARP(name, R, A, B, C)                                  \
        }                                                                                          \
        return !nans;                                                                              \
    }                                                                                              \
    static u64 name##_scalar(u64 a, u64 b, u64 c) {                                                \
        R value = name##_of((LookUp){LOOK_DIRECTLY, NULL, 0}, *(A *)&a, *(B *)&b, *(C *)&c);       \
        u64 bits = 0;                                                                              \
        memcpy(&bits, &value, sizeof value);                                                       \
        return bits;                                                                               \
    }
SIMD_OPERATIONS(X)
#undef X

// A mask is built in a vector and stored whole, so that reading it does not stall.
typedef __attribute__((vector_size(sizeof(Mask)), aligned(_Alignof(Mask)))) u32 WarpWords;
#define ONLY(i)                                                                                    \
    { -(i == 0), -(i == 1), -(i == 2), -(i == 3), -(i == 4), -(i == 5), -(i == 6), -(i == 7) }
static const WarpWords only_warp[] = {ONLY(0), ONLY(1), ONLY(2), ONLY(3),
                                      ONLY(4), ONLY(5), ONLY(6), ONLY(7)};

// A bit for each of a warp's words, which are all ones or zero. No compiler finds this instruction.
STEP u32 pack_truths(const u32 *truths) {
    u32 bits = 0;
#if defined(__AVX512DQ__)
    for (int i = 0; i < WARP_LANES; i += 16)
        bits |= (u32)_mm512_movepi32_mask(_mm512_load_si512(truths + i)) << i;
#elif defined(__AVX2__)
    const __m256i *words = (const __m256i *)truths,
                  order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(words[0], words[1]),
                                       _mm256_packs_epi32(words[2], words[3]));
    bits = _mm256_movemask_epi8(_mm256_permutevar8x32_epi32(bytes, order));
#else
    ACROSS (i, WARP_LANES) bits |= lane_bits[i] & truths[i];
#endif
    return bits;
}

#define X(name, T, condition)                                                                      \
    static inline u32 name##_holds(T a, T b) {                                                     \
        return condition;                                                                          \
    }                                                                                              \
    static void name##_lanes(Mask *out, const RegisterValue *first, const RegisterValue *second,   \
                             unsigned warps) {                                                     \
        SOURCE(T, first) SOURCE(T, second) WarpWords words = {0};                                  \
        EACH_WARP(lane, warps) {                                                                   \
            const T *a = ROW(first, lane), *b = ROW(second, lane);                                 \
            _Alignas(64) u32 truths[WARP_LANES];                                                   \
            ACROSS (i, WARP_LANES) truths[i] = -name##_holds(a[i], b[i]);                          \
            words |= only_warp[lane / WARP_LANES] & pack_truths(truths);                           \
        }                                                                                          \
        *(WarpWords *)out = words;                                                                 \
    }                                                                                              \
    static bool name##_scalar(u64 a, u64 b) {                                                      \
        return name##_holds(*(T *)&a, *(T *)&b);                                                   \
    }
SIMD_COMPARISONS(X)
#undef X

#define WIDTH_LOOPS(T)                                                                             \
    static void broadcast_##T(void *row, u64 value) {                                              \
        ACROSS (i, WARP_LANES) ((T *)row)[i] = value;                                              \
    }                                                                                              \
    static void expand_##T(void *out, const Affine *affine, const u32 *const *indices,             \
                           unsigned warps) {                                                       \
        const T base = affine->base, sx = affine->strides[0], sy = affine->strides[1],             \
                sz = affine->strides[2];                                                           \
        const u32 *x = indices[0], *y = indices[1], *z = indices[2];                               \
        EACH_WARP(at, warps) {                                                                     \
            T *to = (T *)out + at;                                                                 \
            if (sizeof(T) > sizeof(u32) && (sx | sy | sz) >> 20 == 0) {                            \
                ACROSS (i, WARP_LANES)                                                             \
                    to[i] =                                                                        \
                        base + ((u32)sx * x[at + i] + (u32)sy * y[at + i] + (u32)sz * z[at + i]);  \
            } else if (sy | sz) {                                                                  \
                ACROSS (i, WARP_LANES)                                                             \
                    to[i] = base + sx * x[at + i] + sy * y[at + i] + sz * z[at + i];               \
            } else if (sx) {                                                                       \
                ACROSS (i, WARP_LANES) to[i] = base + sx * x[at + i];                              \
            } else {                                                                               \
                ACROSS (i, WARP_LANES) to[i] = base;                                               \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
    static void select_##T(void *out, const RegisterValue *first, const RegisterValue *second,     \
                           const Mask *mask, unsigned warps) {                                     \
        SOURCE(T, first) SOURCE(T, second) EACH_WARP(lane, warps) {                                \
            const T *a = ROW(first, lane), *b = ROW(second, lane);                                 \
            const u32 bits = mask->warps[lane / WARP_LANES];                                       \
            ACROSS (i, WARP_LANES) {                                                               \
                const T chosen = a[i], other = b[i];                                               \
                ((T *)out + lane)[i] = bits & lane_bits[i] ? chosen : other;                       \
            }                                                                                      \
        }                                                                                          \
    }
WIDTH_LOOPS(u32)
WIDTH_LOOPS(u64)

static void bound(IndexBounds *out, const s32 *indices, size_t count) {
    s32 least = INT32_MAX, greatest = INT32_MIN, bits = 0;
    ACROSS (i, count) {
        least = MIN(least, indices[i]);
        greatest = MAX(greatest, indices[i]);
        bits |= indices[i];
    }
    *out = (IndexBounds){least, greatest, bits};
}

static void shuffle(u32 *out, const u32 *in, const u32 *sources, const Mask *present,
                    unsigned warps) {
    EACH_WARP(lane, warps) {
        const u32 there = present->warps[lane / WARP_LANES], *row = in + lane;
        ACROSS (i, WARP_LANES) out[lane + i] = row[(s32)sources[i]] & -(there >> sources[i] & 1);
    }
}

static void locate(u64 *offsets, Mask *fits, const u64 *addresses, u64 start, u64 limit,
                   u64 misaligned, unsigned warps) {
    EACH_BIT (warp, warps) {
        u64 *restrict to = offsets + (size_t)warp * WARP_LANES;
        const u64 *from = addresses + (size_t)warp * WARP_LANES;
        // A limit is below 2^63, so an offset past it sets the top bit of one of these.
        u64 past = 0, all = 0;
        ACROSS (i, WARP_LANES) {
            to[i] = from[i] - start;
            past |= limit - to[i];
            all |= to[i];
        }
        u32 bits = UINT32_MAX;
        if ((past | all) >> 63 || all & misaligned)
            ACROSS (i, WARP_LANES)
                bits ^= lane_bits[i] & -(u32)((to[i] > limit) | ((to[i] & misaligned) != 0));
        fits->warps[warp] = bits;
    }
}

#define COMPUTES(name, ...) {name##_lanes, name##_scalar},
#define LOADS(name, ...)                                                                           \
    {load_##name##_line, load_##name##_rows, load_##name##_indexed, load_##name##_list},
#define STORES(name, ...)                                                                          \
    {store_##name##_line, store_##name##_rows, store_##name##_indexed, store_##name##_list},
#define VECTOR_LOADS(name, ...) load_##name,
#define VECTOR_STORES(name, ...) store_##name,

const Simd SIMD_SET = {
    .name = SIMD_NAME,
    .operations = {SIMD_OPERATIONS(COMPUTES)},
    .comparisons = {SIMD_COMPARISONS(COMPUTES)},
    .loads = {SIMD_LOADS(LOADS)},
    .stores = {SIMD_STORES(STORES)},
    .vector_loads = {SIMD_VECTORS(VECTOR_LOADS)},
    .vector_stores = {SIMD_VECTORS(VECTOR_STORES)},
    .widths = {{broadcast_u32, expand_u32, select_u32}, {broadcast_u64, expand_u64, select_u64}},
    .bound = bound,
    .shuffle = shuffle,
    .locate = locate,
};

// NOLINTEND(bugprone-macro-parentheses,misc-redundant-expression,bugprone-signed-char-misuse)
