"""Each starter fails and each solution passes, and right numbers alone are not enough."""

import unittest

from support.case import ROOT, Case

EXERCISES = sorted(ROOT.glob("scripts/exercises/*"))
assert len(EXERCISES) >= 12
LUCKY = "The numbers came out right"

# Why each starter fails.
FAULTS = {
    3: "out-of-bounds read",
    4: "in[-1]",
    9: "race in shared memory",
    13: "is not coalesced",
    14: "has bank conflicts",
    15: "accesses to global memory",
}

# An exercise, a change to its solution that keeps the numbers right, and what is then said.
FLAWS = [
    (
        2,
        "out[i] = a[i] - b[i];",
        "for (; i >= 0; i--) out[i] = a[i] - b[i];",
        "several threads wrote",
    ),
    (
        2,
        "out[i] = a[i] - b[i];",
        "for (int j = 0; !i && j < gridDim.x * blockDim.x; j++) out[j] = a[j] - b[j];",
        "accesses to global",
    ),
    (3, "if (i < n)", "i = min(i, n - 1);", "several threads wrote out[9]"),
    (9, "__syncthreads", "__syncwarp", "race in shared memory"),
    (11, "    __syncthreads();", "    if (left >= 16) __syncthreads();", "race in shared memory"),
    (15, "b[j][x];\n        __syncthreads();", "b[j][x];", "race in shared memory"),
]

# An exercise, a change that turns its solution into a common wrong answer, and what is then said.
MISTAKES = [
    (1, "* in[threadIdx.x]", "^ 2", "should be"),
    (2, "blockDim.x", "gridDim.x", "should be"),
    (3, "i < n", "i <= n", "out-of-bounds read"),
    (3, "if (i < n) out[i] = 3 * in[i]", "int v = in[i]; if (i < n) out[i] = 3 * v", "in[10]"),
    (4, "i < n - 1", "i < n", "out-of-bounds read"),
    (5, "row < rows && col < cols", "row * cols + col < rows * cols", "out-of-bounds read"),
    (6, "nz - 1 - z", "nz - z", "out-of-bounds read"),
    (7, "float sum = 0", "float sum", "unset variable"),
    (7, "float sum", "int sum", "should be"),
    (7, "B[j * n + col]", "B[j * k + col]", "out-of-bounds read"),
    (8, "gridDim.x * blockDim.x", "blockDim.x", "race in global memory"),
    (9, "% blockDim.x", "% 256", "unwritten shared memory"),
    (10, "atomicAdd(&counts[digits[i]], 1)", "{ counts[digits[i]]++; __syncthreads(); }", "race"),
    (
        11,
        "__syncthreads();\n        if (t < left) part[t] += part[t + left];",
        "if (left == blockDim.x / 2) __syncthreads();\n"
        "if (t < left) { part[t] += part[t + left]; __syncthreads(); }",
        "only part of the block",
    ),
    (11, "part[t] = i < n ? in[i] : 0", "if (i >= n) return; part[t] = in[i]", "unwritten shared"),
    (12, "__shfl_xor_sync", "__shfl_down_sync", "should be"),
    (12, "d < 32", "d < 16", "should be"),
    (13, "i / cols, col = i % cols", "i / rows, col = i % rows", "should be"),
    (14, "tile[32][33]", "tile[33][32]", "has bank conflicts"),
    (15, "float sum = 0;", "float sum = 0; if (row >= m || col >= n) return;", "unwritten shared"),
    (15, "__shared__ float", "__shared__ int", "should be"),
    (15, "start < k;", "start + 8 <= k;", "should be"),
]


class Exercises(Case):
    def ask(self, statements):
        status, output, _ = self.sh("curepl 2>&1", statements)
        return status, output

    def answer(self, number, text):
        self.write(f"exercise-{EXERCISES[number - 1].name}.cu", text)
        return self.ask(f"exercise {number} check")

    def test_each_starter_fails_with_a_drawing(self):
        for number, folder in enumerate(EXERCISES, 1):
            with self.subTest(folder.name):
                status, output = self.ask(f"exercise {number}; exercise {number} check")
                written = self.folder / f"exercise-{folder.name}.cu"
                self.assertEqual(written.read_text(), (folder / "starter.cu").read_text())
                self.assertEqual(status, 1, output)
                self.assertIn(FAULTS.get(number, "should be"), output)
                self.assertRegex(output, "│|────")

    def test_each_solution_passes_several_shapes(self):
        for number, folder in enumerate(EXERCISES, 1):
            with self.subTest(folder.name):
                status, output = self.answer(number, (folder / "solution.cu").read_text())
                self.assertEqual(status, 0, output)
                self.assertGreaterEqual(output.count(" is right for "), 3)
                self.assertIn("Solved.", output)

    def test_right_numbers_are_not_enough(self):
        for number, old, new, complaint in FLAWS:
            with self.subTest(new):
                solution = (EXERCISES[number - 1] / "solution.cu").read_text()
                self.assertIn(old, solution)
                status, output = self.answer(number, solution.replace(old, new))
                self.assertEqual(status, 1, output)
                self.assertIn(complaint, output)
                # A real card may well lose the race.
                self.assertTrue(LUCKY in output or "race" in complaint, output)

    def test_common_wrong_answers_are_rejected(self):
        self.assertEqual({mistake[0] for mistake in MISTAKES}, set(range(1, len(EXERCISES) + 1)))
        for number, old, new, complaint in MISTAKES:
            with self.subTest(new):
                solution = (EXERCISES[number - 1] / "solution.cu").read_text()
                self.assertIn(old, solution)
                status, output = self.answer(number, solution.replace(old, new))
                self.assertEqual(status, 1, output)
                self.assertIn(complaint, output)

    def test_a_typed_answer_is_checked_and_the_session_is_kept(self):
        status, output = self.ask("""
            alloc float out[] = {4}
            #define ME threadIdx.x
            __device__ int times(int a, int b) { return a * b; }
            __global__ void square(const int *in, int *out) { out[ME] = times(in[ME], in[ME]); }
            exercise 1; exercise 1 check
            expect out == {4}; source square
        """)
        self.assertEqual(status, 0, output)
        self.assertRegex(output, r"(?s)as typed at the prompt.*Solved.*times\(in")

    def test_compiling_the_file_sets_a_typed_answer_aside(self):
        self.write("exercise-01-square.cu", (EXERCISES[0] / "solution.cu").read_text())
        status, output = self.ask("""
            __global__ void square(const int *in, int *out) {}
            expect error exercise 1 check
            compile "exercise-01-square.cu"; exercise 1 check
        """)
        self.assertEqual(status, 0, output)

    def test_work_is_never_overwritten_and_edit_reaches_it(self):
        mine = self.write(
            "exercise-01-square.cu", "__global__ void square(const int *in, int *out) { /**/ }\n"
        )
        self.environment["EDITOR"] = str(
            self.write(
                "editor",
                "#!/bin/sh\nfor f; do :; done\n"
                "sed -i 's|/\\*\\*/|int t = threadIdx.x; out[t] = in[t] * in[t];|' \"$f\"\n",
            )
        )
        (self.folder / "editor").chmod(0o755)
        status, output = self.ask("exercise 1; edit square; exercise 1 check")
        self.assertEqual(status, 0, output)
        self.assertIn("kept exercise-01-square.cu", output)
        self.assertIn("in[t] * in[t]", mine.read_text())

    def test_a_teachers_own(self):
        self.write(
            "my task/starter.cu", "// # Set\n// Store 0.1.\n__global__ void put(float *x) {}\n"
        )
        self.write("my task/solution.cu", "__global__ void put(float *x) { *x = 0.1f; }\n")
        self.write(
            "my task/check.curepl",
            "alloc float x[1]; alloc double want[] = {0.1}\ngrade put<<<1, 1>>>(x): x == want\n",
        )
        status, output = self.ask('exercise "my task/"; exercise "my task" check')
        self.assertEqual(status, 1)
        self.assertRegex(output, r"(?s)Store 0\.1\..*x\[0\] should be 0\.1, but it is unwritten")
        self.write("exercise-my task.cu", self.ask('exercise "my task" solution')[1])
        self.assertEqual(self.ask('exercise "my task" check')[0], 0)

    def test_each_has_hints_that_lead_to_its_solution(self):
        for number, folder in enumerate(EXERCISES, 1):
            hints = [" ".join(h.split()) for h in (folder / "hints.txt").read_text().split("\n\n")]
            asked = "; ".join(f"exercise {number} hint {i + 1}" for i in range(1, len(hints)))
            output = " ".join(self.ask(f"exercise {number} hint; {asked}")[1].split())
            self.assertTrue(output.startswith(f"{hints[0]} `exercise {number} hint 2` says more."))
            self.assertTrue(output.endswith(f"{hints[-1]} `exercise {number} solution` shows an answer."))
        self.assertEqual(list(self.folder.glob("*.cu")), [])

    def test_bad_requests(self):
        self.write("exercise-02-global-index.cu", "__global__ void subtract(int *a) { oops; }\n")
        self.write("exercise-03-guard.cu", "__global__ void other() {}\n")
        for statement, cause in (
            ("exercise 99", "there is no exercise 99"),
            ("exercise 1 check", "`exercise 1` writes it"),
            ("exercise 1 chek", "`check` or `solution`"),
            ("exercise 1 hint 9", "this exercise has 2"),
            ('exercise 1 check "none/*.cu"', 'no file matches "none/*.cu"'),
            ("exercise 2 check", "exercise-02-global-index.cu:1:36: error"),
            ("exercise 3 check", "`triple`"),
            ('exercise "absent"', "absent/starter.cu"),
            ("alloc int a[1], b[2]; grade hello<<<1, 1>>>(): a == b", "differ in size"),
            ("alloc int a[1]; grade hello<<<1, 1>>>(): a == a, fast", "`coalesced`"),
        ):
            status, output = self.ask(statement)
            self.assertEqual(status, 1, statement)
            self.assertIn(cause, output)


if __name__ == "__main__":
    unittest.main()
