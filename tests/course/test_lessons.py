"""Every lesson runs, and its output bears out what its prose says."""

import re
import unittest

from support.case import COMMAND, ROOT, Case
from support.terminal import ESCAPES, PROGRESS_BAR

LESSONS = sorted(ROOT.glob("scripts/lessons/*.curepl"))

# What the prose claims and no `expect` of the lesson's own can test, in the order shown.
CLAIMS = {
    1: [r"a = \{\?, \?, \?, \?, \?\}", "`c` was freed"],
    2: ["I am thread 3", r"void\s+return\s+type", "is a host function", "is a host variable"],
    3: [r" 3 +3 +3 +3 +·", r"103, \?, \?"],
    4: [r"16, \?, \?\}", "1 1 0 0", r"read in\[10\]"],
    5: [r"load +A\[1\]\[1\]", r"store +C\[1\]\[2\]", "2048 threads is over the limit"],
    6: [r"\n +4 +48 +20 ", r"\n +4 +30 +32 ", "2 of 2 warps split", r"\n +3 +\d+ +32 +0 +0 "],
    7: [r"load +in +128 +512 ", r"load +in +128 +4096 "],
    8: [r"chase_shared .* us .*\n.* us .*\n.* ms ", "Memory latency bounds", "spill stores +0 B", "registers +64 ", "spill stores +[1-9]"],
    9: [r"pinned +~?\d\d\.\d us", r"(took|about) \d\.\d+ us", r"pinned +~?[\d.]+ us"],
    10: [r"over\s+the\s+limit\s+of\s+1024", "thread 2 runs", "out-of-bounds write", "assertion failed"],
    11: ["race in shared memory", "divergent __syncthreads", "race in global memory between"],
    12: [
        "race in global memory",
        r"\nx +6 +8 +10 +12 ",
        r"(.* atomic +total\[0\].*\n){4}tree",
    ],
    13: [": 4 sectors", ": 32 sectors", "16384 +270336 ", "16384 +40960 ", r"naive +~?\d{3} us.*\nmatmul +~?\d\d\.\d us"],
    14: [r"store +out .* uncoalesced", "32-way conflict", ": 32 wavefronts", ": 1 wavefront", r"<32> .* shared memory .*\n.*<33> .*\*"],
    15: [
        r"global +load .* 2048 ",
        r"(.*load +A\[0\]\[0\].*\n){2}tiled",
        "load +A +64 ",
        "load +B +64 ", r"1 phase 1 +2 phase 2 +\* D",
        r"matmul .* L1 cache .*\n.*tiled .* shared memory .*\n.*registers .*\*",
    ],
    16: ["halve<int>", "halve<double>", "raise<3, double>", "cudaMalloc", "cudaMemcpy", "cudaFree"],
    17: ["is in device memory", r"h = \{1, 2, 3, 4, 5, 6\}", r"h\[5\] is 12", "cudaFree +1"],
    18: [r"(.* load +in\[5\].*\n){3}smooth", r"tile\[-1\]", r"\ntile +1 +5 +9 +2 +6 +5 ", "1 +1 +1 +2 +2 +1 +1 +2 +2 +1 +1 +1"],
    19: ["race in global memory", r"\nx +3 +4 +5 +5 ", r"\nx +3 +4 +8 +9 +11 "],
    20: ["Only 8 of the", "32 sectors where 4", "at 0.2[57] FLOP a byte", "8 .* the launch itself"],
}
COLUMNS, ROWS = 80, 24


def longest_wrong_answers(script):
    """For each question, the answer that gets the longest explanation."""
    for question in re.findall(r'(?m)^ask .*\n((?:    .*\n)+)', script):
        corrections = re.findall(r'(?:(\S+): )?"(.*)"', question)
        yield max(corrections, key=lambda correction: len(correction[1]))


class Lessons(Case):
    def play(self, arguments):
        status, output, _ = self.sh(f"curepl --strict {arguments} 2>&1")
        self.assertEqual(status, 0, output)
        return output

    def take(self, terminal, number, script):
        """The lesson's screens, each up to the prompt that it waits at."""
        answers, screens = longest_wrong_answers(script), []
        keys, explanation = f"lesson {number}", ""
        while True:
            start = len(terminal.raw)
            terminal.type(keys + "\r")
            terminal.expect(r"\n(?:paused|answer)> |\nLesson \d+ has [\s\S]*\ncurepl> ")
            shown = ESCAPES.sub("", PROGRESS_BAR.sub("", terminal.raw[start:]))
            screens.append(shown.split("\n", 1)[1])
            self.assertIn(explanation, " ".join(screens[-1].split()))
            if screens[-1].endswith("curepl> "):
                self.assertRegex(screens[-1], r"has ended, .* back\.( Next .*)?\n")
                return screens
            keys, explanation = "", ""
            if screens[-1].endswith("answer> "):
                keys, explanation = next(answers)
                keys = keys or "-1"

    def test_each_asks_fits_the_screen_and_shows_what_it_says(self):
        terminal = self.prompt("--strict")
        self.assertEqual(len(CLAIMS), len(LESSONS))
        listing = self.play("-e lessons")
        for number, path in enumerate(LESSONS, 1):
            with self.subTest(path.name):
                script = path.read_text()
                screens = self.take(terminal, number, script)
                output = "\n".join(screens)
                for screen in screens:
                    lines = screen.split("\n")
                    self.assertLessEqual(len(lines), ROWS, screen)
                    self.assertLessEqual(max(map(len, lines)), COLUMNS, screen)
                title = re.search("// # (.*)", script)[1]
                self.assertIn(f"{number}  {title}\n", listing)
                self.assertTrue(output.startswith(f"\n{title}\n"))
                self.assertIn("\nNot quite: the answer is ", output)
                self.assertIn("\ncurepl> expect ", output)
                self.assertNotIn("warning:", output)
                self.assertRegex(output, r"[\s\S]*?".join(CLAIMS[number]))
                if number == 8 and "gpu" in COMMAND:
                    shared, _, near, far, farthest = map(
                        int, re.findall(r"(?m)^[a-z, ]+: (\d+)$", output)
                    )
                    self.assertTrue(0 < 2 * max(shared, near) < far < farthest, output)

    def test_they_are_plain_scripts_and_so_are_the_examples(self):
        for path in LESSONS[0], *ROOT.glob("scripts/examples/*.curepl"):
            self.assertIn("\ncurepl> expect ", self.play(f"'{path}'"))

    def test_a_lesson_and_the_session_around_it_leave_each_other_alone(self):
        self.write(
            "mine.curepl",
            """
            alloc int a[] = {7}; int c = 5
            __global__ void vec_add(int *x) { *x = 9; }
            lesson 1
            expect a[0] == 7 && c == 5
            vec_add<<<1, 1>>>(a); print a
        """,
        )
        self.assertTrue(self.play("mine.curepl").endswith("a = {9}\n"))

    def test_a_teachers_own(self):
        self.write(
            "own/first.curepl",
            "set echo on\n// # Mine\n// Two\n// lines.\n//   as is\n"
            "print 1; print 2 // both\nfor i in 0:1 { print 3 }\npause\n// The end.\n",
        )
        self.assertEqual(
            self.play("""-e 'lesson "own/first.curepl"; print 4'"""),
            "\nMine\n\nTwo lines.\n\n  as is\n\ncurepl> print 1; print 2 // both\n1\n2\n"
            "curepl> for i in 0:1 { print 3 }\n3\n\nThe end.\n\n4\n",
        )

    def test_bad_requests(self):
        for statement, cause in (
            ("lesson 0", f"numbered 1 to {len(LESSONS)}"),
            ("lesson 99", "there is no lesson 99"),
            ("lesson 1 2", "found `2`"),
            ('lesson "absent"', "No such file"),
        ):
            status, _, errors = self.sh(f"curepl -e '{statement}'")
            self.assertEqual(status, 1)
            self.assertIn(cause, errors)


if __name__ == "__main__":
    unittest.main()
