"""A class on a terminal: going back and forward, edits, failures, Ctrl-C and questions."""

import unittest

from support.case import COMMAND, Case
from support.terminal import CTRL_C, CTRL_D, PROMPT, UP

WAITING = r"(?m)^(?:paused|answer)> "
WEEK = """set echo on
// # Week 3
// ## Setting up
alloc int a[] = {1, 2}; int n = 10
#define GAIN 2
shell "echo one >> log"
pause
// ## Changing things
a[0] = 5; n = 20; set strict on
#define GAIN 3
alloc int later[1]
shell "echo two >> log"
pause
// ## Tiling
a[1] = 6
echo "third", "step"
pause
// ## The end
echo "fourth", "step"
pause
"""
STATE = 'echo "state", a[0], a[1], n, GAIN'


class Steering(Case):
    def begin(self, script=WEEK, entry='lesson "week.curepl"'):
        self.write("week.curepl", script)
        self.terminal = self.prompt()
        return self.say(entry)

    def say(self, keys="", until=WAITING):
        """Types a line, and gives what is shown before the next stop."""
        self.terminal.type(keys + "\r")
        self.terminal.expect("\n")
        return self.terminal.expect(until)

    def edit(self, old, new):
        script = (self.folder / "week.curepl").read_text()
        self.assertIn(old, script)
        self.write("week.curepl", script.replace(old, new))

    def log(self):
        return (self.folder / "log").read_text().split()

    def test_back_restores_everything_and_repeats_nothing(self):
        self.begin()
        self.say("n = 11")
        self.say()
        self.say()
        self.assertIn("state 5 6 20 3", self.say(STATE))
        self.assertRegex(self.say("back"), r"(?s)^back to step 2\n\nChanging things.*-- 2/4 ")
        self.assertIn("state 5 2 20 3", self.say(STATE))
        self.assertIn("Week 3", self.say("back 9"))
        self.assertIn("state 1 2 10 2", self.say(STATE))
        self.assertRegex(self.say("set strict"), "strict +off")
        self.assertIn("no variable or buffer named `later`", self.say("print later"))
        self.assertEqual(self.log(), ["one", "two"])

    def test_what_was_typed_at_an_earlier_pause_stays(self):
        self.begin()
        self.say('int mine = 7; shell "echo typed >> log"; save a "a.csv"')
        (self.folder / "a.csv").unlink()
        self.say()
        self.say("mine = 8")
        self.say("back 0")
        self.assertIn("mine 7", self.say('echo "mine", mine'))
        self.assertEqual(self.log(), ["one", "typed", "two"])
        self.assertFalse((self.folder / "a.csv").exists())

    def test_a_file_that_was_loaded_and_then_saved_over(self):
        self.write("x.csv", "1\n")
        self.begin(
            'load x "x.csv"; x[0] += 1; save x "x.csv"; expect error shell "false"\npause\npause'
        )
        self.say()
        self.say("back")
        self.assertIn("x = {2}", self.say("print x"))
        self.assertEqual((self.folder / "x.csv").read_text(), "2\n")

    def test_a_plain_script_goes_back_to_the_session_that_ran_it(self):
        self.begin(
            "n += 1\npause\nn *= 10\npause\n", 'int n = 4; alloc int b[] = {9}; run "week.curepl"'
        )
        self.say()
        self.say("back")
        self.assertIn("has 5 9", self.say('echo "has", n, b[0]'))

    def test_it_refuses_where_the_users_data_would_be_lost(self):
        self.write("x.csv", "1\n")
        self.begin("pause\n", 'load x "x.csv"; shell "rm x.csv"; run "week.curepl"')
        self.assertIn("cannot go back", self.say("back"))
        self.assertIn("x = {1}", self.say("print x"))

    def test_from_inside_a_loop_and_the_debugger(self):
        self.begin("int n = 0\npause\nwhile (true) { n++; pause }\n")
        self.say()
        self.say("skip")
        self.assertIn("n is 3", self.say('echo "n is", n'))
        self.say("back")
        self.assertIn("n is 0", self.say('echo "n is", n'))
        self.begin("alloc float a[1] = {0}\npause\ndebug vec_add<<<1, 1>>>(a, a, a, 1)\npause\n")
        self.say()
        self.say("back")
        self.assertIn("a[0] = 3", self.say("a[0] = 3"))

    def test_random_numbers_and_the_kernels_heap_start_again(self):
        self.begin("""__global__ void take(int *got) { *got = malloc(5 << 20) != nullptr; }
            alloc int got[1]; take<<<1, 1>>>(got); int r = rand(); pause""")
        first = self.say('echo "has", got[0], r')
        self.say("back")
        again = self.say('echo "has", got[0], r')
        self.assertIn("has 1 ", first)
        self.assertEqual(again.split()[2], first.split()[2])
        if "sim" in COMMAND:
            self.assertIn("has 1 ", again)

    def test_skip_goto_and_outline(self):
        self.begin()
        self.assertRegex(self.say("skip"), r"^skipping a step\n\nTiling\n")
        self.assertIn("state 5 6 20 3", self.say(STATE))
        self.assertRegex(self.say("outline"), r"4 +Tiling +3 +<- you are here\n +5 +The end +4\n")
        self.assertRegex(self.say("skip"), r"^skipping a step\n-- 4/4 ")
        self.assertRegex(self.say('goto "setting"'), r"^\nSetting up\n")
        self.assertRegex(self.say("goto 5"), r"^\nThe end\n")
        self.assertEqual(self.log(), ["one", "two"])
        self.assertIn('Did you mean "Tiling"?', self.say('goto "Tilling"'))
        self.assertIn("3 headings have", self.say('goto "ing"'))
        self.assertIn("no heading 6", self.say("goto 6"))

    def test_from_a_heading(self):
        self.write("week.curepl", WEEK + STATE)
        status, output, _ = self.sh("""curepl -e 'lesson "week.curepl" from "Tiling"'""")
        self.assertEqual(status, 0)
        self.assertRegex(output, r"(?s)^\nTiling\n.*state 5 6 20 3\n$")
        self.assertIn("4. Tiling", self.sh("""curepl -e 'lesson "week.curepl" from "x"'""")[2])

    def test_up_recalls_the_statement_just_shown(self):
        self.begin("set echo on\nprint 40 + 1\npause\n")
        self.assertIn("52\n", self.say(UP + "2"))
        self.assertNotIn("40 + 1\n", (self.folder / "state/curepl/history").read_text())

    def test_an_edit_keeps_the_place(self):
        self.begin()
        self.say()
        self.edit("// # Week 3\n", "// # Week 3\nint added = 1\npause\n// More words.\n")
        self.edit('"third"', '"mended"')
        self.assertRegex(self.say(), r"(?s)^\S+ has changed.*\nTiling\n.*mended step\n-- 4/5 ")
        self.say("back 0")
        self.assertIn("has 1", self.say('echo "has", added'))
        self.assertEqual(self.log(), ["one", "two"])

    def test_a_typo_is_mended_in_the_file_or_at_the_prompt(self):
        self.environment["EDITOR"] = "sed -i 's/n = 20;/& int m = 6;/'"
        self.begin(WEEK.replace("a[1] = 6", "a[1] = m").replace('echo "fourth"', 'ehco "fourth"'))
        self.say()
        self.assertRegex(self.say(), r"(?s)a\[1\] = m.*error.*Mend it")
        self.say("edit")
        self.assertIn("third step", self.say())
        self.assertIn("state 5 6 20 3", self.say(STATE))
        self.assertIn("Did you mean `echo`?", self.say())
        self.assertIn("fourth step", self.say(UP + "\x01" + "\x04" * 4 + "echo"))
        self.assertIn("-- 4/4 ", self.say())
        self.assertEqual(self.log(), ["one", "two"])

    def test_ctrl_c_loses_nothing(self):
        self.begin('set echo on\nint n = 6\npause\necho "busy"; while (true) n = 7\npause')
        self.terminal.type(CTRL_C)
        self.assertIn("Nothing is lost", self.terminal.expect(WAITING))
        self.assertIn("n is 6", self.say('echo "n is", n'))
        self.say(until=r"\nbusy\n")
        self.terminal.type(CTRL_C)
        self.assertIn("`skip` goes on without it", self.terminal.expect(WAITING))
        self.assertIn("-- 2/2 ", self.say("skip"))
        self.terminal.type(CTRL_D)
        self.terminal.expect(PROMPT)

    def test_questions(self):
        script = """set echo on
            ask "How many?" 2 * 3, 5: "You added.", "Multiply."
            ask "Which?" "row"
            ask "Is it?" 1 < 2
            pause"""
        self.begin(script)
        self.assertIn("is a number", self.say("six"))
        self.assertRegex(self.say("print 70 + 7"), r"^77\nanswer> ")
        self.assertIn("Not quite: the answer is 6. You added.\n", self.say("5"))
        self.assertIn("How many?", self.say("back"))
        self.assertIn("Right.", self.say("(1 + 2) * 2"))
        self.assertIn("How many?", self.say("back"))
        self.assertIn("The answer is 6. Multiply.\n", self.say())
        self.assertIn("Right.", self.say(" Row. "))
        self.assertIn("Right.", self.say("y"))
        self.assertIn("Which?\nThe answer is row.\n\nIs it?\nanswer> ", self.say("back"))
        self.assertIn("How many?\nThe answer is 6. Multiply.\n", self.sh("curepl week.curepl")[1])
        self.assertEqual(self.sh("curepl", 'ask "How many?" 6\nprint 7\n'), (0, "7\n", ""))

    def test_main_runs_again_only_when_the_user_agrees(self):
        self.write(
            "p.cu",
            '#include <stdio.h>\nint main() { fputs("ran\\n", fopen("log", "a")); }\n',
        )
        self.begin('set echo on\ncompile "p.cu"\nmain()\npause\necho "second"\npause\npause\n')
        self.say()
        for answer, runs in ("", 1), ("no", 1), ("yes", 2):
            self.assertIn("main() must run again", self.say("back 0"))
            self.assertIn("\nsecond\n", self.say(answer))
            self.assertEqual((self.folder / "log").read_text(), "ran\n" * runs)

    def test_no_word_is_reserved(self):
        script = "int back = 1, skip = 2, ask = 3; alloc int outline[] = {4}\n"
        script += "back\nskip++\nask + skip\noutline"
        self.assertRegex(self.sh("curepl", script)[1], r"\n1\nskip = 3\n6\noutline = \{4\}\n$")
        self.assertIn("no script is waiting", self.sh("curepl -e back")[2])


if __name__ == "__main__":
    unittest.main()
