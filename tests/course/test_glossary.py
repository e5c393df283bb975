"""`help` explains CUDA's words, and each example runs."""

import re
import textwrap
import unittest

from support.case import ROOT, Case

ENTRIES = [
    re.split(r",\s+", head)
    for path in sorted(ROOT.glob("scripts/glossary/*.txt"))
    for head in re.findall(r"(?ms)^# (.*?): ", path.read_text())
]


class Glossary(Case):
    def pages(self, names):
        script = "".join(f'echo "==="\nhelp "{name}"\n' for name in names)
        status, output, errors = self.sh("curepl", script)
        self.assertEqual((status, errors), (0, ""))
        return output.split("===\n")[1:]

    def test_every_name_leads_to_its_entry(self):
        self.assertGreaterEqual(len(ENTRIES), 80)
        names = [(name, entry[0]) for entry in ENTRIES for name in entry]
        listing = self.pages(["cuda"])[0]
        for (name, first), page in zip(names, self.pages(name for name, _ in names)):
            self.assertRegex(page, f"(?m)^{re.escape(first)}: ", name)
            self.assertRegex(listing, f" {re.escape(first)}[,\n]")
            self.assertLessEqual(max(map(len, page.splitlines())), 80, page)
            self.assertLessEqual(page[page.index(f"{first}: ") :].count("\n"), 23, page)

    def test_every_example_runs(self):
        pages = self.pages(entry[0] for entry in ENTRIES)
        examples = [textwrap.dedent(page.rsplit("Example:\n", 1)[1]) for page in pages]
        # In parts, each of which a slow machine can finish in time.
        for first in range(0, len(examples), 16):
            part = examples[first : first + 16]
            self.write("examples.curepl", "reset\n".join(part))
            status, _, errors = self.sh("curepl examples.curepl")
            self.assertEqual(status, 0, errors)
            races = sum("*total += 1" in example for example in part)
            self.assertEqual(errors.count("warning:"), races, errors)

    def test_words_as_people_type_them(self):
        for typed, first in (
            ("threadIdx.x", "threadIdx"),
            ("__syncthreads()", "__syncthreads"),
            ("Shared Memory", "__shared__"),
            ("bank conflicts", "bank conflict"),
            ("shuffles", "__shfl_sync"),
            ("streams", "stream"),
            ("block", "block"),
        ):
            self.assertTrue(self.sh(f"curepl -e 'help {typed}'")[1].startswith(f"{first}: "), typed)
        for typed, meant in ("cudaMemcopy", "cudaMemcpy"), ("_syncthread", "__syncthreads"):
            self.assertIn(f"Did you mean `{meant}`?", self.sh(f"curepl -e 'help {typed}'")[2])

    def test_tab_completes_them(self):
        self.assertIn("occupancy: how full", self.prompt().enter("help occu\t"))


if __name__ == "__main__":
    unittest.main()
