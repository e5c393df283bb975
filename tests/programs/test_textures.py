"""Textures and surfaces in whole programs, held to what nvcc's builds gave on a GPU."""

import shlex
from pathlib import Path

from support.case import Case

TESTS = Path(__file__).resolve().parents[1]
CONFORMANCE = TESTS / "conformance/textures.cu"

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


class Textures(Case):
    def curepl(self, *words):
        return self.sh(f"curepl {shlex.join(map(str, words))}")

    def test_every_bit_is_the_hardwares(self):
        recorded = CONFORMANCE.with_suffix(".txt").read_text().splitlines()
        for checks in "on", "off":
            with self.subTest(checks=checks):
                run = self.curepl("-e", f"set checks {checks}", "--strict", "--run", CONFORMANCE)
                self.assertEqual((run[0], run[1].splitlines()), (0, recorded), run[2])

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
