"""A folder of answers gives one table, and no file can spoil more than its own row."""

import csv
import io
import json
import os
import unittest

from support.case import COMMAND, ROOT, Case

RIGHT = (ROOT / "scripts/exercises/03-guard/solution.cu").read_text()
WRONG = RIGHT.replace("3 *", "2 *")
HOST_CODE = """#include <cstdio>
struct Early { Early() { fopen("ran", "w"); } } early;
int main() { fopen("ran", "w"); }
"""
# It ends by itself after some seconds, since a test's GPU may be shared.
SLOW = RIGHT.replace("int i =", "for (long long t = clock64(); clock64() - t < 1e10;) {}\nint i =")

# A file's contents, and the reason why it fails.
FILES = {
    "right.cu": (RIGHT, None),
    "with host code.cu": (RIGHT + HOST_CODE, None),
    "utf-16.cu": (("// é\n" + RIGHT).replace("\n", "\r\n").encode("utf-16"), None),
    "own names.cu": ("#define block 7\n#define shape 1\n__device__ int want;\n" + RIGHT, None),
    "wrong.cu": (WRONG, "10 of the 10 elements of `out` are wrong, in triple<<<3, 4>>>"),
    "macros.cu": (WRONG + "#define want out\n#define dim3 quit; dim3\n", "are wrong"),
    "unguarded.cu": (RIGHT.replace("if (i < n)", ""), "out-of-bounds read"),
    "crashes.cu": (RIGHT.replace("out[i] =", "*(int *)8 ="), "triple<<<3, 4>>>"),
    "slow.cu": (SLOW, "ran past the time-out"),
    "typo.cu": (RIGHT.replace("blockDim", "blockdim"), "does not compile: line 2: "),
    "empty.cu": ("", "no kernel named `triple`"),
    "binary.cu": (bytes(range(256)) * 4, "is not a text file"),
}
if "gpu" in COMMAND:  # where each file takes seconds
    FILES = {name: FILES[name] for name in ("crashes.cu", "slow.cu", "with host code.cu")}


class Submissions(Case):
    def test_each_file_has_its_row_and_the_session_is_untouched(self):
        (self.folder / "class/folder.cu").mkdir(parents=True)
        os.mkfifo(self.folder / "class/pipe.cu")
        for name, (text, _) in FILES.items():
            (self.folder / "class" / name).write_bytes(
                text.encode() if isinstance(text, str) else text
            )
        status, output, errors = self.sh(
            "curepl --format json",
            f"""alloc int out[] = {{4}}; set timeout {1 if "gpu" in COMMAND else 0.5}
            exercise 3 check "class/*.cu"
            expect out == {{4}}; int triple = 3; expect triple == 3
            """,
        )
        self.assertEqual(status, 0, errors)
        (table,) = json.loads(output.splitlines()[2])["results"]
        self.assertEqual(table["columns"], ["file", "result", "reason", "details"])
        reasons = {name: reason for name, (_, reason) in FILES.items()}
        reasons |= {"folder.cu": "it is a folder", "pipe.cu": "no ordinary file"}
        self.assertEqual([row[0] for row in table["rows"]], sorted(f"class/{n}" for n in reasons))
        for path, result, reason, _ in table["rows"]:
            wanted = reasons[path.removeprefix("class/")]
            self.assertEqual(result, "failed" if wanted else "passed", (path, reason))
            self.assertIn(wanted or "", reason or "", path)
        self.assertFalse((self.folder / "ran").exists())

    def test_a_folder_stands_for_its_cuda_files(self):
        self.write("week [3]/one.cu", RIGHT)
        self.write("week [3]/notes.txt", "")
        self.write("empty/notes.txt", "")
        _, output, errors = self.sh(
            "curepl -k", 'exercise 3 check "week [3]/"; exercise 3 check "empty"'
        )
        self.assertRegex(output, r"week \[3\]/one.cu +passed\n1 of 1 passed")
        self.assertIn('"empty" has no .cu file', errors)

    def test_names_stay_text_and_a_built_in_kernel_is_no_answer(self):
        self.write("week [3]/task/starter.cu", "__global__ void vec_add() {}\n")
        self.write(
            "week [3]/task/check.curepl", "alloc float a[1] = {0}; vec_add<<<1, 1>>>(a, a, a, 1)"
        )
        self.write('week [3]/=1+1,"x"\n$(ls).cu', "")
        self.write("week [3]/grade.curepl", 'exercise "task" check "*.cu"')
        output = self.sh("curepl --format csv week*/grade.curepl")[1]
        row = [
            'week [3]/=1+1,"x"\n$(ls).cu',
            "failed",
            "the file has no kernel named `vec_add`",
            "",
        ]
        self.assertEqual(list(csv.reader(io.StringIO(output)))[1:], [row])
        self.assertIn("\n\"'=1+1,", self.sh("cd week*; curepl --format csv grade.curepl")[1])


if __name__ == "__main__":
    unittest.main()
