"""Ctrl-C stops whatever is running, and costs nothing."""

import time

from support.case import Case
from support.machine import family, status_fields, wait_until
from support.terminal import CTRL_C, PAUSED, PROMPT

# It ends by itself in a few seconds on a GPU, which others may be using.
SPIN = """__global__ void spin(volatile int *a) {
    a[0] = 2;
    for (long long start = clock64(); clock64() - start < 10000000000;) a[1] = 3;
}
"""
# It makes the compiler instantiate 2^18 functions.
SLOW_SOURCE = """template <int N> __device__ float f(float x) {
    if constexpr (N < 1 << 17) return f<2 * N>(f<2 * N + 1>(x));
    else return x * N;
}
__global__ void slow(float *a) { *a = f<1>(*a); }
"""


def start_work(shell, entry):
    """Returns once the entry is well under way: it has used the processor, or had time to."""

    def ticks():
        rows = filter(None, map(status_fields, family(shell.process.pid)))
        return sum(int(row[11]) + int(row[12]) for row in rows)

    before, enough = ticks(), time.monotonic() + 2
    shell.type(entry + "\r")
    shell.expect("\n")
    wait_until(lambda: ticks() > before + 20 or time.monotonic() > enough)


class Interrupt(Case):
    def setUp(self):
        super().setUp()
        self.write("spin.cu", SPIN)
        self.write("slow.cu", SLOW_SOURCE)

    def prepared(self):
        return self.prompt("-i", "spin.cu", "-e", "alloc int a[] = {41, 1}")

    def interrupt(self, shell):
        shell.type(CTRL_C)
        screen = shell.expect(PROMPT)
        self.assertRegex(screen, r"\n<prompt>:1:\d+: error: .*interrupted")
        self.assertIn("\n42\n", shell.enter("print a[0] + a[1]"))
        return screen

    def test_a_launch(self):
        shell = self.prepared()
        start_work(shell, "spin<<<1, 1>>>(a); a[0] = 0")
        self.interrupt(shell)

    def test_a_compilation(self):
        shell = self.prepared()
        start_work(shell, 'run "slow.cu"')
        self.interrupt(shell)
        shell.enter("fill a[i] = 5 + i")
        self.assertIn("\n11\n", shell.enter("print sum(a)"))

    def test_a_loop(self):
        shell = self.prepared()
        start_work(shell, "for i in 0:2000000000 { }")
        self.interrupt(shell)

    def test_a_loop_of_commands_that_end_well_whatever_the_key(self):
        shell = self.prepared()
        shell.type("""for i in 0:100000 { shell "trap '' INT; echo on$((i + 1)); sleep 0.02" }\r""")
        shell.expect("on1")
        self.interrupt(shell)

    def test_a_long_print(self):
        shell = self.prompt("--format", "csv", "-i", "-e", "alloc char big[1 << 26]; fill big = 7")
        shell.type("print big\r")
        shell.expect("7\n7\n")
        shell.type(CTRL_C)
        self.assertIn("interrupted", shell.expect(PROMPT))

    def test_a_script_ends_with_130_even_when_it_keeps_going(self):
        shell = self.start("-k", "-e", 'echo "go"; for i in 0:2000000000 { }', "-e", "print 6 * 7")
        shell.expect("go")
        shell.type(CTRL_C)
        self.assertEqual(shell.status(), 130)
        self.assertNotIn("42", shell.raw)

    def test_pause_takes_statements_until_enter_or_ctrl_c(self):
        self.write("here.curepl", "n = 7")
        self.write("away/s.curepl", "int n = 6; pause; print n * 7; pause; print 800 + 88")
        shell = self.start("away/s.curepl")
        for keys in 'run "here.curepl"\r', "print nothing\r", "\r":
            shell.expect(PAUSED)
            shell.type(keys)
        shell.expect(r"49\n.*Enter goes on.*\npaused> ")
        shell.type("print 1 +")
        shell.expect(r"1 \+")
        shell.type(CTRL_C)
        shell.expect(PAUSED)
        shell.type(CTRL_C)
        self.assertEqual(shell.status(), 130)
        self.assertNotIn("888", shell.raw)

    def test_no_helper_outlives_a_killed_shell(self):
        shell = self.prepared()
        start_work(shell, 'run "slow.cu"')
        helpers = family(shell.process.pid)[1:]
        self.assertTrue(helpers)
        shell.process.kill()
        wait_until(lambda: all(status_fields(pid)[:1] in ([], ["Z"]) for pid in helpers))
