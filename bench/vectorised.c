// What the kernels of simulator.cu compute, arranged so that a C compiler vectorises it. This is
// about the most that the cores have to give. Each function does the elements, or the rows of a
// square, from `first` up to `end`. Sizes are multiples of 1,024, or of 64 for a square.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LOOP(name, In, Out)                                                                        \
    __attribute__((visibility("default"))) void vectorised_##name(                                 \
        const In *, const float *, Out *, ptrdiff_t, ptrdiff_t, ptrdiff_t);                        \
    void vectorised_##name(const In *restrict a __attribute__((unused)),                           \
                           const float *restrict b __attribute__((unused)), Out *restrict c,       \
                           ptrdiff_t n __attribute__((unused)), ptrdiff_t first, ptrdiff_t end)
// NOLINTEND(bugprone-macro-parentheses)

enum { STRIP = 64 };

LOOP(add, float, float) {
    for (ptrdiff_t i = first; i < end; i++) c[i] = a[i] + b[i];
}

LOOP(saxpy32, float, float) {
    for (ptrdiff_t i = first; i < end; i++) c[i] = 2 * a[i] + b[i];
}

LOOP(naive, float, float) {
    for (ptrdiff_t col = 0; col < n; col += STRIP) {
        for (ptrdiff_t row = first; row < end; row++) {
            float sums[STRIP] = {0};
            for (ptrdiff_t k = 0; k < n; k++)
                for (int i = 0; i < STRIP; i++) sums[i] += a[row * n + k] * b[k * n + col + i];
            for (int i = 0; i < STRIP; i++) c[row * n + col + i] = sums[i];
        }
    }
}

LOOP(tiled, float, float) {
    vectorised_naive(a, b, c, n, first, end);
}

LOOP(reduction, float, float) {
    for (ptrdiff_t start = first; start < end; start += 256) {
        float sum = 0;
        for (int i = 0; i < 256; i++) sum += a[start + i];
        c[start / 256] = sum;
    }
}

LOOP(dot1024, float, float) {
    for (ptrdiff_t start = first; start < end; start += 1024) {
        float sum = 0;
        for (int i = 0; i < 1024; i++) sum += a[start + i] * b[start + i];
        c[start / 1024] = sum;
    }
}

// A running sum is quicker here than any vector form.
LOOP(scan, float, float) {
    for (ptrdiff_t start = first; start < end; start += 256) {
        float sum = 0;
        for (int i = 0; i < 256; i++) c[start + i] = sum += a[start + i];
    }
}

static float column_sum(const float *const rows[3], ptrdiff_t col) {
    return rows[0][col] + rows[1][col] + rows[2][col];
}

LOOP(stencil, float, float) {
    for (ptrdiff_t row = first; row < end; row++) {
        const float *middle = a + row * n;
        const float *rows[] = {row ? middle - n : middle, middle,
                               row < n - 1 ? middle + n : middle};
        float *out = c + row * n;
        for (ptrdiff_t i = 1; i < n - 1; i++)
            out[i] = (column_sum(rows, i - 1) + column_sum(rows, i) + column_sum(rows, i + 1)) / 9;
        out[0] = (2 * column_sum(rows, 0) + column_sum(rows, 1)) / 9;
        out[n - 1] = (column_sum(rows, n - 2) + 2 * column_sum(rows, n - 1)) / 9;
    }
}

LOOP(nbody, float, float) {
    for (ptrdiff_t i = first; i < end; i++) {
        float ax = 0, ay = 0, az = 0;
        for (ptrdiff_t j = 0; j < n; j++) {
            float dx = a[j] - a[i], dy = a[n + j] - a[n + i], dz = a[2 * n + j] - a[2 * n + i];
            float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01F);
            float pull = b[j] * inverse * inverse * inverse;
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        c[i] = ax;
        c[n + i] = ay;
        c[2 * n + i] = az;
    }
}

LOOP(waves, float, float) {
    for (ptrdiff_t i = first; i < end; i++) c[i] = sinf(10 * a[i]) * expf(-b[i]);
}

LOOP(histogram, uint8_t, uint32_t) {
    uint32_t bins[256] = {0};
    for (ptrdiff_t i = first; i < end; i++) bins[a[i]]++;
    for (int i = 0; i < 256; i++) __atomic_fetch_add(&c[i], bins[i], __ATOMIC_RELAXED);
}

LOOP(gather, int32_t, float) {
    for (ptrdiff_t i = first; i < end; i++) c[i] = b[a[i]];
}

static void escape(const float *re, float im, int32_t *restrict steps) {
    float x[STRIP] = {0}, y[STRIP] = {0};
    for (int i = 0; i < STRIP; i++) steps[i] = 0;
    for (int step = 0, any = 1; step < 256 && any; step++) {
        any = 0;
        for (int i = 0; i < STRIP; i++) {
            int goes_on = (steps[i] == step) & (x[i] * x[i] + y[i] * y[i] <= 4);
            float next = x[i] * x[i] - y[i] * y[i] + re[i];
            y[i] = 2 * x[i] * y[i] + im;
            x[i] = next;
            steps[i] += goes_on;
            any |= goes_on;
        }
    }
}

LOOP(mandelbrot, float, int32_t) {
    for (ptrdiff_t row = first; row < end; row++) {
        for (ptrdiff_t col = 0; col < n; col += STRIP) {
            float re[STRIP];
            for (int i = 0; i < STRIP; i++) re[i] = -2 + 3.0F * (float)(col + i) / (float)n;
            escape(re, -1.5F + 3.0F * (float)row / (float)n, c + row * n + col);
        }
    }
}
