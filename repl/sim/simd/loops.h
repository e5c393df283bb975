// The body of each instruction set's file, which first defines SIMD_SET and SIMD_NAME. The loops
// have fixed lengths and no branches, so that the compiler turns them into vector code.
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
    size_t source##_moves = SIZE_MAX;                                                              \
    if ((source)->spread == SPREAD_UNIFORM) {                                                      \
        const T value = *(const T *)&(source)->affine.base;                                        \
        ACROSS (i, WARP_LANES) source##_row[i] = value;                                            \
        source##_lanes = source##_row;                                                             \
        source##_moves = 0;                                                                        \
    }
#define ROW(source, lane) (source##_lanes + ((lane)&source##_moves))
// Declares `lane`, the first of each warp.
#define EACH_WARP(lane, warps)                                                                     \
    for (size_t rest = (warps), lane; rest && (lane = __builtin_ctzll(rest) * WARP_LANES, true);   \
         rest &= rest - 1)

#define FINISH(T, value) _Generic((T)0, f32 : with_gpu_nan((f32)(value)), default : (T)(value))
#define IS_DOUBLE_NAN(T, value) _Generic((T)0, f64 : -(u64)((value) != (value)), default : 0)

#define X(name, spellings, R, A, B, C, rule, result)                                               \
    STEP R name##_of(A a, B b, C c) {                                                              \
        (void)b, (void)c;                                                                          \
        return FINISH(R, result);                                                                  \
    }                                                                                              \
    static bool name##_lanes(void *out, const RegisterValue *first, const RegisterValue *second,   \
                             const RegisterValue *third, unsigned warps) {                         \
        SOURCE(A, first) SOURCE(B, second) SOURCE(C, third) u64 nans = 0;                          \
        EACH_WARP(lane, warps) {                                                                   \
            R *to = (R *)out + lane;                                                               \
            const A *a = ROW(first, lane);                                                         \
            const B *b = ROW(second, lane);                                                        \
            const C *c = ROW(third, lane);                                                         \
            ACROSS (i, WARP_LANES) {                                                               \
                R value = to[i] = name##_of(a[i], b[i], c[i]);                                     \
                nans |= IS_DOUBLE_NAN(R, value);                                                   \
            }                                                                                      \
        }                                                                                          \
        return !nans;                                                                              \
    }                                                                                              \
    static u64 name##_scalar(u64 a, u64 b, u64 c) {                                                \
        R value = name##_of(*(A *)&a, *(B *)&b, *(C *)&c);                                         \
        u64 bits = 0;                                                                              \
        memcpy(&bits, &value, sizeof value);                                                       \
        return bits;                                                                               \
    }
SIMD_OPERATIONS(X)
#undef X

#define X(name, T, condition)                                                                      \
    static inline u32 name##_holds(T a, T b) {                                                     \
        return condition;                                                                          \
    }                                                                                              \
    static void name##_lanes(Mask *out, const RegisterValue *first, const RegisterValue *second,   \
                             unsigned warps) {                                                     \
        SOURCE(T, first) SOURCE(T, second) EACH_WARP(lane, warps) {                                \
            const T *a = ROW(first, lane), *b = ROW(second, lane);                                 \
            u32 bits = 0;                                                                          \
            ACROSS (i, WARP_LANES) bits |= lane_bits[i] & -name##_holds(a[i], b[i]);               \
            out->warps[lane / WARP_LANES] = bits;                                                  \
        }                                                                                          \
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
            if (sy | sz) {                                                                         \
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

// Lanes that are not in the mask count as copies of the first that is.
static void bound(IndexBounds *out, const s32 *indices, const Mask *mask, unsigned warps) {
    enum { HALF = WARP_LANES / 2 };
    const s32 known = indices[mask_first(mask)];
    s32 least[HALF], greatest[HALF], bits[HALF];
    ACROSS (i, HALF) least[i] = greatest[i] = bits[i] = known;
    EACH_WARP(lane, warps) {
        const u32 present = mask->warps[lane / WARP_LANES];
        const s32 *row = indices + lane;
        _Alignas(64) s32 patched[WARP_LANES];
        if (present != UINT32_MAX) {
            ACROSS (i, WARP_LANES) {
                const s32 own = row[i];
                patched[i] = present & lane_bits[i] ? own : known;
            }
            row = patched;
        }
        ACROSS (i, HALF) {
            const s32 a = row[i], b = row[HALF + i], lesser = MIN(a, b), greater = MAX(a, b);
            least[i] = MIN(least[i], lesser);
            greatest[i] = MAX(greatest[i], greater);
            bits[i] |= a | b;
        }
    }
    s32 low = known, high = known, any = 0;
    ACROSS (i, HALF) {
        low = MIN(low, least[i]);
        high = MAX(high, greatest[i]);
        any |= bits[i];
    }
    *out = (IndexBounds){low, high, any};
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
