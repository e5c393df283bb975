"""What `export` writes does what the session did.

The scripts of sessions/ run one after another as a single session, so it is built only once.
"""

import ast
import os
import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from exported import NVCC, Exported, assert_same, numbers_in_records, run

BINARY = Path(sys.argv.pop(1)).resolve()
HERE = Path(__file__).resolve().parent
NAMES = "tutorial textures names buffers structs loops host mistakes files"
SCRIPTS = [f"{name}.curepl" for name in NAMES.split()]
SAVED = """small.csv soft.pgm row.bin corner.tsv soft.npy sky.png bodies.csv bodies.npy brain.npy
deep.png deep.pgm grey.ppm""".split()
HAS_GPU = os.path.exists("/dev/nvidiactl") or os.path.exists("/dev/dxg")


def curepl(*arguments):
    return run(".", BINARY, "--device", "sim", *arguments)


def contents(name):
    """A PNG may be compressed, a .npy header padded and a number spelled in many ways."""
    if name.endswith((".png", ".csv")):
        return curepl("--format", "csv", "-e", f'load a "{name}"; print a')
    data = Path(name).read_bytes()
    if not name.endswith(".npy"):
        return data
    first = 10 if data[6] == 1 else 12
    start = first + int.from_bytes(data[8:first], "little")
    return ast.literal_eval(data[first:start].decode()), data[start:]


def export(*statements):
    return Exported(BINARY, ".", ["-k", "-e", "\n".join(statements)])


def script_lines():
    return Path("main.curepl").read_text().splitlines()[1:]


def main_of(program):
    """Without its checks, comments and empty lines."""
    lines = program[program.index("int main() {") :].splitlines()[1:-2]
    return [line[4:] for line in lines if not re.match(r" *(CUDA_CHECK|//|$)", line)]


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        shutil.copytree(HERE / "sessions", folder.name, dirs_exist_ok=True)
        os.chdir(folder.name)

    def check_program(self, run_program, device="sim"):
        session = Exported(BINARY, ".", SCRIPTS, device)
        self.assertGreater(len(session.numbers), 500)
        saved = [contents(name) for name in SAVED]
        for name in SAVED:
            os.remove(name)
        run_program(session)
        self.assertEqual([contents(name) for name in SAVED], saved)


class Scripts(Case):
    def test_a_script_replays_from_another_folder(self):
        os.mkdir("notes")
        scripts = ["--format", "csv", "structs.curepl", "mistakes.curepl", "files.curepl"]
        original = curepl(*scripts, "-e", 'export "notes/all.curepl"')
        self.assertIn('compile "../data/blur.cu"', Path("notes/all.curepl").read_text())
        self.assertEqual(curepl("--format", "csv", "notes/all.curepl"), original)

    def test_only_what_had_an_effect_is_kept(self):
        Path("inner.curepl").write_text("a[0] = 5\n")
        statements = [
            "alloc int a[] = {1, 2}",
            "print nothing",
            "int x = 1, y = 1 / 0",
            "print x",
            "__global__ void one(int *v) { v[threadIdx.x] = 1; }",
            "debug one<<<1, 1>>>(a); print v; quit",
            'run "inner.curepl"',
            "for i in 0:9 { a[i] += 1 }",
            "for i in 5:9 { a[i] += 1 }",
            "{ a[1]++; print nothing }",
            "one<<<1, 8>>>(a)",
            "trace one<<<1, 8>>>(a)",
            "who a[0]",
            "print a",
        ]
        options = ["-k", "-D", "RADIUS=2", "data/blur.cu", "-e", "\n".join(statements)]
        session = Exported(BINARY, ".", options)
        self.assertEqual(
            script_lines(),
            [
                'compile "data/blur.cu" -D "RADIUS=2"',
                "alloc int a[] = {1, 2}",
                "__global__ void one(int *v) { v[threadIdx.x] = 1; }",
                "a[0] = 5",
                "expect error for i in 0:9 { a[i] += 1 }",
                'expect error "there is no variable or buffer named `nothing`" '
                "{ a[1]++; print nothing }",
                "expect error trace one<<<1, 8>>>(a)",
                "who a[0]",
                "print a",
            ],
        )
        self.assertEqual(session.numbers[-2:], [6, 4])
        curepl("main.curepl", "-e", "expect a == {6, 4}")

    def test_a_script_of_the_first_release_replays(self):
        """It was exported by 0.1.0, and the numbers are those that 0.1.0 printed."""
        shutil.copy(HERE / "release" / "exported.curepl", ".")
        wanted = [float(word) for word in (HERE / "release" / "numbers.txt").read_text().split()]
        got = numbers_in_records(curepl("--format", "json", "exported.curepl"))
        assert_same(got, wanted, "the script")


class Programs(Case):
    def refusal(self, *statements):
        text = "\n".join([*statements, 'expect error export "main.cu"'])
        output = curepl("--format", "json", "-e", text).splitlines()[-1]
        self.assertFalse(Path("main.cu").exists())
        return output

    def test_the_program_prints_and_saves_the_same(self):
        self.check_program(Exported.run_on_curepl)

    def test_loops_and_conditions_stay_as_they_were_typed(self):
        session = export(
            "int n = 5, odd = 0",
            "for i in 0:n { if (i % 2) odd += i; else continue; odd++ }",
            "for (int i = 0; i < 1000; i++) for (int j = 0; j < i; j++) if (j == 900) odd--",
            "while (n) n--",
            "if (n) echo 1",
        )
        self.assertEqual(
            "\n".join(main_of(session.program)),
            """\
int n = 5;
int odd = 0;
for (int i = 0; i < n; i++) {
    if (i % 2) {
        odd += i;
    } else {
        continue;
    }
    odd++;
}
for (int i = 0; i < 1000; i++) {
    for (int j = 0; j < i; j++) {
        if (j == 900) {
            odd--;
        }
    }
}
while (n) {
    n--;
}
if (n) {
}""",
        )
        self.assertIn("// Never reached: echo 1\n", session.program)

    def test_passes_that_differ_get_loops_of_their_own(self):
        session = export(
            "template <int B> __global__ void mark(int *v) { *v += B; }",
            "alloc int v[] = {0}",
            "for B in {1, 1, 20} { for i in 0:100 { mark<B><<<1, 1>>>(v) } }",
        )
        self.assertEqual(
            [line.strip() for line in main_of(session.program) if "for" in line or "<<<" in line],
            [
                "for (int B : {1, 1}) {",
                "for (int i = 0; i < 100; i++) {",
                "mark<1><<<1, 1>>>(d_v);",
                "for (int B : {20}) {",
                "for (int i = 0; i < 100; i++) {",
                "mark<20><<<1, 1>>>(d_v);",
            ],
        )

    def test_fast_math_is_for_the_whole_program(self):
        start = [
            "__global__ void wave(float *x) { x[0] = sinf(x[0]); }",
            "__global__ void count(int *n) { ++*n; }",
            "alloc float y[] = {10000}; alloc int n[] = {0}",
            "set fastmath on; wave<<<1, 1>>>(y); set fastmath off",
        ]
        self.assertIn("`wave<<<1, 1>>>(y)` ran with it", self.refusal(*start, "wave<<<1, 2>>>(y)"))
        self.assertIn("--use_fast_math", export(*start, "count<<<1, 1>>>(n)").program)

    def test_a_program_is_refused_if_its_data_has_changed(self):
        saves = 'alloc int a[9000] = {1}; save a "a.npy"; load b "a.npy"; save a[0] "a.npy"'
        self.assertIn("which has changed since it was loaded", self.refusal(saves))

    def test_a_program_is_refused_if_a_command_with_no_code_assigned(self):
        self.assertIn("`set timeout (n = 9)` assigns", self.refusal("int n", "set timeout (n = 9)"))

    def test_a_program_is_refused_if_undo_restored_the_heap(self):
        refusal = self.refusal(
            "__global__ void make(int **p) { *p = new int(1); }",
            "__global__ void add(int **p) { ++**p; }",
            "alloc int *p[1]; make<<<1, 1>>>(p); add<<<1, 1>>>(p); undo",
        )
        self.assertIn("`undo` restores memory that only kernels can reach", refusal)

    def test_a_program_is_refused_if_undo_restored_memory_with_no_pointer(self):
        refusal = self.refusal("int *d; { int *d; cudaMalloc(&d, 4); fill d = 1 }; undo")
        self.assertIn("whose pointer has changed or gone", refusal)

    def test_only_its_own_file_is_replaced(self):
        own = "__global__ void k(int *a) { *a = 1; }\nint main() { /* my own work */ }\n"
        Path("mine.cu").write_text(own)
        curepl("-e", 'expect error export "mine.cu"; export "main.cu"; int n; export "main.cu"')
        curepl("mine.cu", "-e", 'expect error export "mine.cu"')
        self.assertEqual(Path("mine.cu").read_text(), own)


class Building(Case):
    missing = None if NVCC else "nvcc is not installed"

    def test_nvcc_accepts_the_program(self):
        Exported(BINARY, ".", SCRIPTS).compile_with_nvcc()


class Running(Case):
    missing = Building.missing or (None if HAS_GPU else "there is no GPU")

    def test_the_program_prints_and_saves_the_same(self):
        self.check_program(Exported.run_with_nvcc, "gpu")


if __name__ == "__main__":
    if missing := getattr(globals()[sys.argv[1]], "missing", None):
        print(missing)
        sys.exit(77)
    unittest.main()
