"""`bench`, `info` and `sass`. Times belong to the benchmarks: these test all that is around them."""

import csv
import json
import shutil
import unittest

from support.case import COMMAND, Case

ON_GPU = "gpu" in COMMAND
VECTORS = "int n = 4096; alloc float x[n] = {1}, y[n] = {2}\n"


class Measure(Case):
    def output(self, script, options=""):
        status, output, errors = self.sh(f"curepl --strict {options}", script)
        self.assertEqual((status, errors), (0, ""))
        return output

    def rows(self, script):
        return list(csv.DictReader(self.output(script, "--format csv").splitlines()))

    def failure(self, script):
        status, _, errors = self.sh("curepl", script)
        self.assertEqual(status, 1, script)
        return errors

    def test_bench_leaves_buffers_variables_and_undo_as_they_were(self):
        output = self.output("""
            __device__ int calls = 5;
            __global__ void bump(int *x, int *fresh) {
                assert(*x == 2 && calls == 5);
                ++*x, ++calls, *fresh = 1, printf("noise");
            }
            alloc int x[] = {1}, fresh[1]; fill x = 2
            bench bump<<<1, 1>>>(x, fresh)
            set checks off; bench warm bump<<<1, 1>>>(x, fresh); set checks on
            expect x[0] == 2 && calls == 5; print fresh; undo; expect x[0] == 1
        """)
        self.assertIn("fresh = {?}", output)
        self.assertNotIn("noise", output)
        self.assertRegex(output, r"(?s)cold L2.*warm L2" if ON_GPU else "counts, not times")

    def test_nested_loops_make_one_table(self):
        loops = (
            VECTORS
            + """for block in {32, 64} { for stride in {8, 1} {
            bench copy_strided<<<n / stride / block, block>>>(x, y, n, stride) } }"""
        )
        rows = self.rows(loops)
        self.assertEqual(
            [(row["for block"], row["stride"]) for row in rows],
            [(b, s) for b in ("32", "64") for s in "81"],
        )
        self.assertEqual([row["grid"] for row in rows], ["16", "128", "8", "64"])
        if ON_GPU:
            costs = [float(row["seconds"]) for row in rows]
        else:
            costs = [int(row["sectors"]) for row in rows]
            self.assertEqual(costs, [8192, 1024, 8192, 1024])
        self.assertEqual([row["best"] == "1" for row in rows], [c == min(costs) for c in costs])
        text = self.output(loops)
        self.assertEqual(text.count("─\n"), 1)
        self.assertIn("█" * 12, text)
        self.assertIn("█ *\n", text)

    def test_rows_that_differ_only_in_shape_show_it(self):
        text = self.output("for b in {2, 4} { bench hello<<<1, b>>>(), hello<<<7, b>>>() }")
        self.assertRegex(text, r"(?s)^b +grid +block .*\n4 +7 +4 ")

    def test_a_loop_that_fails_still_shows_its_rows(self):
        status, output, errors = self.sh(
            "curepl", VECTORS + "for m in {n, n + 1} { bench saxpy<<<99, 64>>>(m, 2, x, y) }"
        )
        self.assertEqual(status, 1)
        self.assertIn("out-of-bounds read", errors)
        self.assertRegex(output, r"\n4096 ")

    @unittest.skipIf(ON_GPU, "a GPU gives times")
    def test_the_simulator_counts_and_never_times(self):
        script = "alloc float a[32][32] = {0}, b[32][32]\nbench " + ", ".join(
            f"transpose_{rung}<<<1, dim3(32, 8)>>>(a, b, 32, 32)" for rung in ("tiled", "padded")
        )
        counts = [(row["sectors"], row["wavefronts"]) for row in self.rows(script)]
        self.assertEqual(counts, [("256", "1056"), ("256", "64")])
        # One `ret` for each of six warps.
        self.assertEqual(
            self.rows("__global__ void k() {}\nbench k<<<3, 33>>>()")[0]["instructions"], "6"
        )
        self.assertNotRegex(self.output(script, "--format json"), r"second|\d [mu]?s\b")
        self.assertEqual({row["estimated"] for row in self.rows("bench copy 64")}, {"1"})

    @unittest.skipUnless(ON_GPU, "there is no GPU")
    def test_a_gpu_counts_the_work_that_was_done(self):
        saxpy, product = self.rows(
            VECTORS
            + """alloc float z[n]
            bench saxpy<<<16, 256>>>(1000, 2, x, y), matmul_tiled<<<dim3(4, 4), dim3(16, 16)>>>(x, y, z, 64, 64, 64)"""
        )
        self.assertEqual((saxpy["bytes"], saxpy["flops"]), ("12000", "2000"))
        self.assertEqual((product["bytes"], product["flops"]), (str(3 * 4 * 64**2), str(2 * 64**3)))
        times = [float(saxpy[column]) for column in ("seconds_low", "seconds", "seconds_high")]
        self.assertEqual(times, sorted(times))
        self.assertAlmostEqual(float(saxpy["bytes_per_second"]) * times[1], 12000)
        self.assertTrue(0 < float(saxpy["share"]) < 1)

    @unittest.skipUnless(ON_GPU, "there is no GPU")
    def test_a_gpu_times_copies(self):
        rows = self.rows(VECTORS + "bench copy x[0:100]")
        self.assertEqual([row["host_memory"] for row in rows], ["pageable", "pinned"] * 2 + [""])
        self.assertTrue(all(row["bytes"] == "400" and float(row["seconds"]) > 0 for row in rows))

    def test_kernels_may_be_named_as_the_options_are(self):
        rows = self.rows(
            "__global__ void warm() {}\n__global__ void copy() {}\nbench warm<<<1, 1>>>(), copy<<<1, 1>>>()"
        )
        self.assertEqual([row["kernel"] for row in rows], ["warm", "copy"])

    def info(self, script):
        resources, occupancy = json.loads(self.output(script, "--format json").splitlines()[-1])[
            "results"
        ]
        return {name: amount for name, amount, _ in resources["rows"]}, occupancy["rows"]

    def test_info_names_what_limits_occupancy(self):
        resources, rows = self.info("info vec_add sm_86")
        self.assertEqual(rows[0], [32, 16, 16, 1 / 3, "block slots"])
        self.assertEqual(rows[-1], [1024, 1, 32, 2 / 3, "warp slots"])
        self.assertEqual((resources["parameters"], resources["shared memory"]), (28, 0))
        resources, rows = self.info("info transpose_padded block dim3(32, 8) shared 20000 sm_75")
        self.assertEqual(resources["shared memory"], 32 * 33 * 4 + 20000)
        self.assertEqual(rows, [[256, 2, 16, 0.5, "shared memory"]])
        _, rows = self.info("info matmul_tuned sm_90")
        self.assertEqual(
            rows[2:4], [[128, 2, 8, 0.125, "registers"], [256, 0, 0, 0, "__launch_bounds__"]]
        )

    def test_info_of_a_kernel_that_was_compiled_long_before(self):
        script = (
            "__global__ void k(int *x) { *x = 1; }\nalloc int a[9]; fill a[i] = i\nkernels\ninfo k"
        )
        self.assertEqual(self.info(script)[0]["parameters"], 8)

    def test_info_takes_a_launch(self):
        resources, rows = self.info(
            "alloc double a[1]; info reduce_divergent<<<1, 96, 8>>>(a, a, 1)"
        )
        self.assertEqual((resources["shared memory"], rows[0][0]), (8200, 96))
        self.assertEqual(self.info("info chase_constant<<<1, 1>>>")[0]["constant memory"], 4096)
        self.assertEqual(self.info("info chase_local")[0]["local memory"], 4096)

    def test_bad_requests(self):
        for script, cause in (
            ("bench", "`help bench`"),
            ("bench copy 0", "at least 1 byte"),
            ("bench hello<<<1, 1>>>() 5", "found `5`"),
            ("info vec_ad", "vec_add"),
            ("info vec_add sm_42", "sm_86"),
            ("info vec_add block 0", "at least 1"),
            ("info vec_add block 2048", "limit of 1024"),
            ("info vec_add shared -1", "no size"),
            ("info vec_add fast", "`block SIZE`"),
        ):
            self.assertIn(cause, self.failure(script))

    def test_sass_shows_machine_code_or_how_to_get_it(self):
        status, output, errors = self.sh("curepl -e 'sass saxpy sm_86'")
        if status and not shutil.which("nvdisasm"):
            self.assertIn("pip install nvidia-cuda-nvdisasm", errors)
        else:
            self.assertRegex(output, r"(?s)for sm_86\n.*// saxpy:3  if \(i < n\) y.* FFMA .* STG")

    def test_sass_reports_a_disassembler_that_fails(self):
        self.write("bin/nvdisasm", "#!/bin/sh\necho too old; exit 1\n").chmod(0o755)
        self.environment["PATH"] = f"{self.folder}/bin:{self.environment['PATH']}"
        self.assertIn("nvdisasm failed: too old", self.failure("sass saxpy"))


if __name__ == "__main__":
    unittest.main()
