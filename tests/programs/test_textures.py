"""Textures and surfaces in whole programs, held to what nvcc's builds gave on a GPU."""

import shlex
from pathlib import Path

from support.case import Case

TESTS = Path(__file__).resolve().parents[1]
CONFORMANCE = TESTS / "conformance/textures.cu"
CODES = TESTS / "programs/runtime/texture_codes.cu"

PROGRAM = """
#include <cstdio>

__global__ void twice(cudaTextureObject_t in, cudaSurfaceObject_t out) {
    int x = threadIdx.x, y = threadIdx.y;
    surf2Dwrite(2 * tex2D<float>(in, x, y), out, x * sizeof(float), y);
}

int main(int argc, char **argv) {
    char mistake = argc > 1 ? *argv[1] : 0;
    float values[2][3] = {{1, 2, 3}, {4, 5, 6}};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaArray_t arrays[2];
    cudaTextureObject_t textures[2];
    cudaSurfaceObject_t surfaces[2];
    for (int i = 0; i < 2; i++) {
        cudaMallocArray(&arrays[i], &format, 3, 2, cudaArraySurfaceLoadStore);
        cudaResourceDesc resource = {cudaResourceTypeArray};
        cudaTextureDesc sampling = {};
        resource.res.array.array = arrays[i];
        cudaCreateTextureObject(&textures[i], &resource, &sampling, nullptr);
        cudaCreateSurfaceObject(&surfaces[i], &resource);
    }
    int width = mistake == 'w' ? 4 : 12;
    cudaMemcpy2DToArray(arrays[0], 0, 0, values, 12, width, 2, cudaMemcpyHostToDevice);
    if (mistake == 'd') cudaDestroyTextureObject(textures[0]);
    if (mistake == 'f') cudaFreeArray(arrays[0]);
    for (int i = 0; i < 5; i++)
        twice<<<1, dim3(mistake == 'o' ? 4 : 3, 2)>>>(textures[i % 2], surfaces[1 - i % 2]);
    cudaError_t code =
        cudaMemcpy2DFromArray(values, 12, arrays[1], 0, 0, 12, 2, cudaMemcpyDeviceToHost);
    printf("%s %g\\n", cudaGetErrorName(code), values[1][0]);
    for (int i = 0; i < 2; i++) {
        cudaDestroyTextureObject(textures[i]);
        cudaDestroySurfaceObject(surfaces[i]);
        cudaFreeArray(arrays[i]);
    }
}
"""

# Without checks, a GPU can stop a kernel only by ending its worker.
STOPPED = """
__global__ void up(cudaSurfaceObject_t s) { surf2Dwrite(surf2Dread<float>(s, 4, 0) + 2, s, 4, 0); }
__global__ void stall() { for (long long start = clock64(); clock64() - start < 4000000000;) {} }
alloc float image[1][2] = {{0, 0}}, out[1]
cudaTextureObject_t t = texture(image, linear)
cudaSurfaceObject_t s = surface(image)
set checks off
for pass in 1:3 {
    up<<<1, 1>>>(s)
    fill out[i] = tex2D<float>(t, 1, 0.5f)
    expect out[0] == pass
    set timeout 0.05; expect error stall<<<1, 1>>>(); set timeout off
}
"""


class Textures(Case):
    def curepl(self, *words):
        """A GPU that is shared with other tests is slow over the thousands of launches."""
        return self.sh(f"curepl {shlex.join(map(str, words))}", patience=150)

    def test_every_bit_is_the_hardwares(self):
        recorded = CONFORMANCE.with_suffix(".txt").read_text().splitlines()
        for checks in "on", "off":
            with self.subTest(checks=checks):
                run = self.curepl("-e", f"set checks {checks}", "--strict", "--run", CONFORMANCE)
                self.assertEqual((run[0], run[1].splitlines()), (0, recorded), run[2])

    def test_error_codes_are_nvidias(self):
        _, output, _ = self.curepl("--run", CODES)
        self.assertEqual(output.splitlines(), CODES.with_suffix(".txt").read_text().splitlines())

    def test_a_program_and_its_mistakes(self):
        self.write("twice.cu", PROGRAM)
        for checks in "on", "off":
            run = self.curepl("-e", f"set checks {checks}", "--run", "twice.cu")
            self.assertEqual(run, (0, "cudaSuccess 128\n", ""))

        mistakes = {
            "width": (0, "cudaSuccess 128\n", "read arrays[0][1], which nothing has written"),
            "outside": (0, "cudaErrorIllegalAddress 4\n", "wrote arrays_2 at x = 12"),
            "destroyed": (1, "", "used a texture object that has been destroyed"),
            "freed": (1, "", "used the texture object of arrays, which has been freed"),
        }
        for mistake, (status, output, words) in mistakes.items():
            with self.subTest(mistake):
                run = self.curepl("--run", "twice.cu", "--", mistake)
                self.assertEqual(run[:2], (status, output), run[2])
                self.assertIn(words, run[2])

        # Its last launch outlasts the objects and the arrays that it used.
        statements = "main(); fill arrays_2 = 0; launch; expect arrays_2[1] == {128, 160, 192}"
        status, _, errors = self.curepl("twice.cu", "-e", statements)
        self.assertEqual((status, errors), (0, ""))

    def test_objects_outlast_a_gpus_worker(self):
        self.write("stop.curepl", STOPPED)
        status, _, errors = self.curepl("stop.curepl")
        self.assertEqual(status, 0, errors)

    def test_a_fetch_without_its_type(self):
        _, _, errors = self.curepl("-e", "alloc float a[2][2]; print tex2D(texture(a), 0, 0)")
        self.assertIn("`tex2D<float>`", errors)
