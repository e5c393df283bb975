"""What only Blackwell's PTX has, held to the single instructions that the PTX manual defines it by.

Those are held to a real card by tests/conformance.
"""

from support.case import Case

SOURCE = r"""
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__device__ void put(int *&out, float got, float wanted) {
    *out++ = __float_as_int(got) ^ __float_as_int(wanted);
}

#define PAIR(got, scalar, ...) \
    put(out, got.x, scalar(a, b, ##__VA_ARGS__)), put(out, got.y, scalar(b, c, ##__VA_ARGS__))
#define PAIRS(R) \
    PAIR(__fadd2_##R(ab, bc), __fadd_##R), PAIR(__fmul2_##R(ab, bc), __fmul_##R), \
    PAIR(__ffma2_##R(ab, bc, make_float2(a, a)), __fmaf_##R, a)
#define ASM(wanted, text, ...) asm(text : "=f"(got) : __VA_ARGS__); put(out, got, wanted)

__global__ void compare(const unsigned *in, int *out) {
    in += 3 * threadIdx.x;
    out += 32 * threadIdx.x;
    float a = __uint_as_float(in[0]), b = __uint_as_float(in[1]), c = __uint_as_float(in[2]), got;
    float2 ab = {a, b}, bc = {b, c};
    PAIRS(rn), PAIRS(rz), PAIRS(ru), PAIRS(rd);
    ASM(fmaxf(fmaxf(a, b), c), "max.f32 %0, %1, %2, %3;", "f"(a), "f"(b), "f"(c));
    ASM(fminf(fminf(fabsf(a), fabsf(b)), fabsf(c)), "min.abs.f32 %0, %1, %2, %3;",
        "f"(a), "f"(b), "f"(c));
    unsigned short h = in[0], g = in[1] >> 16;
    float half_h = __ushort_as_half(h), half_g = __ushort_as_half(g);
    float brain_g = __ushort_as_bfloat16(g);
    ASM(__fadd_rn(half_h, c), "add.f32.f16 %0, %1, %2;", "h"(h), "f"(c));
    ASM(__fsub_rz(brain_g, c), "sub.rz.f32.bf16 %0, %1, %2;", "h"(g), "f"(c));
    ASM(__fmaf_ru(half_h, half_g, c), "fma.rp.f32.f16 %0, %1, %2, %3;", "h"(h), "h"(g), "f"(c));
    while ((size_t)out % 128) *out++ = 0;
}

struct alignas(32) Eight { float x[8]; };
__global__ void wide(Eight *a) { a[threadIdx.x + 2] = a[threadIdx.x]; }
"""
SCRIPT = """
alloc unsigned in[3 * 1024]; alloc int out[1024][32]
fill in[i] = i * 2654435761u; fill in[i] = i < 1500 ? in[i] & 0x81FFFFFF | 0x3E000000 : in[i]
compare<<<1, 1024>>>(in, out); expect out == 0
alloc float f[32]; fill f[i] = i; wide<<<1, 2>>>((Eight *)f); expect f[i] == i % 16
"""


class Blackwell(Case):
    def test_each_form_equals_its_parts(self):
        self.write("forms.cu", SOURCE)
        self.write("script.curepl", SCRIPT)
        self.environment["CUREPL_SIM_ARCHITECTURE"] = "100"
        self.write("ask.cu", "#if __CUDA_ARCH__ < 1000\n#error too old\n#endif\n")
        if "too old" in self.sh("curepl ask.cu")[2]:
            self.skipTest("this NVRTC does not know Blackwell")
        status, out, err = self.sh("curepl forms.cu script.curepl")
        self.assertEqual(status, 0, out + err)
