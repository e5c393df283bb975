// The part of loops.h that moves lanes to and from host memory.
#pragma once

#include "sim/simd/steps.h"

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-signed-char-misuse)

// Runs the statement with `at`, `lane` and `count` set for each row of threads. Whole rows of the
// usual widths have their own loop, in which the compiler knows the count.
#define EACH_ROW(rows, address, ...)                                                               \
    const u64 row_step = (address)->strides[1], plane_step = (address)->strides[2];                \
    const size_t end = (rows)->end, width = (rows)->width, height = (rows)->height;                \
    u64 x = (rows)->index.x, y = (rows)->index.y;                                                  \
    u64 plane = (address)->base + (rows)->index.z * plane_step;                                    \
    for (size_t lane = (rows)->first; lane < end; x = 0) {                                         \
        uintptr_t at = plane + y * row_step + x * step;                                            \
        WHOLE_ROWS(16, __VA_ARGS__)                                                                \
        else WHOLE_ROWS(32, __VA_ARGS__) else WHOLE_ROWS(8, __VA_ARGS__) else {                    \
            const size_t count = MIN(width - x, end - lane);                                       \
            __VA_ARGS__;                                                                           \
            lane += count;                                                                         \
            y++;                                                                                   \
        }                                                                                          \
        if (y == height) y = 0, plane += plane_step;                                               \
    }

#define WHOLE_ROWS(count_, ...)                                                                    \
    if (width == count_ && !x && lane + count_ <= end) {                                           \
        const size_t count = count_, stop = MIN(height, y + (end - lane) / count);                 \
        for (; y < stop; y++, lane += count, at += row_step) {                                     \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    }

// Most rows are a few vectors long, too short for the compiler's general loop to pay. A piece is
// read before any of it is written, which spares the compiler from proving that they are apart.
#define COPY_PIECE(To, to, value_of_i, length)                                                     \
    {                                                                                              \
        To piece[length];                                                                          \
        for (size_t j = 0, i = done; j < length; j++, i++) piece[j] = value_of_i;                  \
        for (size_t j = 0; j < length; j++) (to)[done + j] = piece[j];                             \
        done += length;                                                                            \
    }

#define COPY_ROW(To, to, value_of_i, size)                                                         \
    size_t done = 0;                                                                               \
    while (done + 16 <= count) {                                                                   \
        for (size_t line = 0; line != (16 * (size) + 63) / 64 * 64; line += 64)                    \
            __builtin_prefetch((const void *)(at + done * (size) + line + ahead));                 \
        COPY_PIECE(To, to, value_of_i, 16)                                                         \
    }                                                                                              \
    if (count & 8) COPY_PIECE(To, to, value_of_i, 8)                                               \
    if (count & 4) COPY_PIECE(To, to, value_of_i, 4)                                               \
    if (count & 2) COPY_PIECE(To, to, value_of_i, 2)                                               \
    if (count & 1) COPY_PIECE(To, to, value_of_i, 1)

#define UNROLLED _Pragma("GCC unroll 4")

// Runs the statement for each lane `i` of the mask, in order.
#define EACH_LISTED(mask, statement)                                                               \
    EACH_BIT (warp, mask_warps(mask)) {                                                            \
        const size_t first = (size_t)warp * WARP_LANES;                                            \
        if ((mask)->warps[warp] == UINT32_MAX) {                                                   \
            UNROLLED for (size_t i = first; i < first + WARP_LANES; i++) statement;                \
            continue;                                                                              \
        }                                                                                          \
        EACH_BIT (bit, (mask)->warps[warp]) {                                                      \
            const size_t i = first + bit;                                                          \
            statement;                                                                             \
        }                                                                                          \
    }

#define X(name, M, T)                                                                              \
    static void load_##name##_line(void *lanes, size_t first, size_t end, uintptr_t at, u64 step,  \
                                   u64 ahead) {                                                    \
        T *to = (T *)lanes + first;                                                                \
        const size_t count = end - first;                                                          \
        if (step == sizeof(M)) {                                                                   \
            COPY_ROW(T, to, ((const M *)at)[i], sizeof(M))                                         \
        } else {                                                                                   \
            UNROLLED for (size_t i = 0; i < count; i++) to[i] = *(const M *)(at + i * step);       \
        }                                                                                          \
    }                                                                                              \
    static void load_##name##_rows(void *lanes, const Rows *rows, const Affine *address,           \
                                   u64 ahead) {                                                    \
        T *to = lanes;                                                                             \
        const u64 step = address->strides[0];                                                      \
        if (step == sizeof(M)) {                                                                   \
            EACH_ROW(rows, address, COPY_ROW(T, to + lane, ((const M *)at)[i], sizeof(M)))         \
        } else if (step == 0) {                                                                    \
            EACH_ROW(rows, address, T value = *(const M *)at; COPY_ROW(T, to + lane, value, 0))    \
        } else {                                                                                   \
            EACH_ROW(rows, address, load_##name##_line(to, lane, lane + count, at, step, ahead))   \
        }                                                                                          \
    }                                                                                              \
    static void load_##name##_indexed(void *lanes, uintptr_t base, const s32 *indices, u64 scale,  \
                                      const Mask *mask) {                                          \
        EACH_LISTED(mask, ((T *)lanes)[i] = *(const M *)(base + scale * indices[i]))               \
    }                                                                                              \
    static void load_##name##_list(void *lanes, uintptr_t base, const u64 *offsets,                \
                                   const Mask *mask) {                                             \
        EACH_LISTED(mask, ((T *)lanes)[i] = *(const M *)(base + offsets[i]))                       \
    }
SIMD_LOADS(X)
#undef X

// Of lanes that store to one address, the last wins.
#define X(name, M, T)                                                                              \
    static void store_##name##_line(void *lanes, size_t first, size_t end, uintptr_t at, u64 step, \
                                    u64 ahead) {                                                   \
        const T *from = (const T *)lanes + first;                                                  \
        const size_t count = end - first;                                                          \
        if (step == sizeof(M)) {                                                                   \
            COPY_ROW(M, (M *)at, from[i], sizeof(M))                                               \
        } else {                                                                                   \
            UNROLLED for (size_t i = 0; i < count; i++) * (M *)(at + i * step) = from[i];          \
        }                                                                                          \
    }                                                                                              \
    static void store_##name##_rows(void *lanes, const Rows *rows, const Affine *address,          \
                                    u64 ahead) {                                                   \
        const T *from = lanes;                                                                     \
        const u64 step = address->strides[0];                                                      \
        if (step == sizeof(M)) {                                                                   \
            EACH_ROW(rows, address, COPY_ROW(M, (M *)at, from[lane + i], sizeof(M)))               \
        } else {                                                                                   \
            EACH_ROW(rows, address,                                                                \
                     store_##name##_line(lanes, lane, lane + count, at, step, ahead))              \
        }                                                                                          \
    }                                                                                              \
    static void store_##name##_indexed(void *lanes, uintptr_t base, const s32 *indices, u64 scale, \
                                       const Mask *mask) {                                         \
        EACH_LISTED(mask, *(M *)(base + scale * indices[i]) = ((const T *)lanes)[i])               \
    }                                                                                              \
    static void store_##name##_list(void *lanes, uintptr_t base, const u64 *offsets,               \
                                    const Mask *mask) {                                            \
        EACH_LISTED(mask, *(M *)(base + offsets[i]) = ((const T *)lanes)[i])                       \
    }
SIMD_STORES(X)
#undef X

#define X(name, M, T, COUNT)                                                                       \
    static void load_##name(Lanes *const *elements, size_t first, size_t end, uintptr_t at) {      \
        T *to[COUNT];                                                                              \
        for (size_t j = 0; j < COUNT; j++) to[j] = (T *)elements[j] + first;                       \
        ACROSS (i, end - first)                                                                    \
            for (size_t j = 0; j < COUNT; j++) to[j][i] = ((const M *)at)[i * COUNT + j];          \
    }                                                                                              \
    static void store_##name(Lanes *const *elements, size_t first, size_t end, uintptr_t at) {     \
        const T *from[COUNT];                                                                      \
        for (size_t j = 0; j < COUNT; j++) from[j] = (const T *)elements[j] + first;               \
        ACROSS (i, end - first)                                                                    \
            for (size_t j = 0; j < COUNT; j++) ((M *)at)[i * COUNT + j] = from[j][i];              \
    }
SIMD_VECTORS(X)
#undef X

// NOLINTEND(bugprone-macro-parentheses,bugprone-signed-char-misuse)
