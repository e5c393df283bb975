"""The geometry of every figure in gallery.curepl, and the truth of what `flow` says."""

import csv
import io
import itertools
import re
import shutil
import unittest
import xml.etree.ElementTree as ET
from pathlib import Path
from typing import NamedTuple

from support.case import Case

HERE = Path(__file__).parent
GALLERY = (HERE / "gallery.curepl").read_text()
SVG = "{http://www.w3.org/2000/svg}"


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    text: str = ""

    def meets(self, other):
        return (
            self.left < other.right
            and other.left < self.right
            and self.top < other.bottom
            and other.top < self.bottom
        )

    def holds(self, other):
        return (
            self.left <= other.left
            and other.right <= self.right
            and self.top <= other.top
            and other.bottom <= self.bottom
        )


def numbers(element, *names):
    return [float(element.get(name)) for name in names]


def text_boxes(root):
    """From the top of a capital to a little below the baseline."""
    for text in root.iter(SVG + "text"):
        x, y, length, size = numbers(text, "x", "y", "textLength", "font-size")
        yield Box(x, y - 0.76 * size, x + length - 0.1, y + 0.1 * size, text.text)


def filled_boxes(root):
    for rect in root.iter(SVG + "rect"):
        if rect.get("x") and rect.get("fill") not in ("none", "#ffffff"):
            x, y, width, height = numbers(rect, "x", "y", "width", "height")
            yield Box(x, y, x + width, y + height)


def lightness(colour):
    """CIE L*, which is what grey print keeps."""
    channels = [int(colour[i : i + 2], 16) / 255 for i in (1, 3, 5)]
    red, green, blue = [
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels
    ]
    return 116 * (0.2126 * red + 0.7152 * green + 0.0722 * blue) ** (1 / 3) - 16


class Figures(Case):
    def run_script(self, script, options=""):
        shutil.copy(HERE / "kernels.cu", self.folder)
        status, output, errors = self.sh(f"curepl {options}", "set checks off\n" + script)
        self.assertEqual(status, 0, errors)
        return output

    def check_picture(self, root):
        page = Box(0, 0, *numbers(root, "width", "height"))
        texts = sorted(text_boxes(root))
        for i, text in enumerate(texts):
            self.assertTrue(page.holds(text), text)
            for other in itertools.takewhile(
                lambda other, end=text.right: other.left < end, texts[i + 1 :]
            ):
                self.assertFalse(text.meets(other), (text, other))
        for box in filled_boxes(root):
            self.assertTrue(page.holds(box), box)
            for text in texts:
                self.assertTrue(box.holds(text) or not box.meets(text), (box, text))

        # Shrunk to fit a slide of 1920 by 1080, its usual type is still over 15 pixels.
        sizes = sorted(float(text.get("font-size")) for text in root.iter(SVG + "text"))
        self.assertGreater(sizes[len(sizes) // 2] * min(1920 / page.right, 1080 / page.bottom), 15)

    def test_no_text_overlaps_or_leaves_its_box_or_the_page(self):
        self.run_script('#define KIND ".svg"\n' + GALLERY)
        pictures = sorted(self.folder.glob("*.svg"))
        self.assertEqual(len(pictures), GALLERY.count(", KIND"))
        for picture in pictures:
            with self.subTest(picture.name):
                self.check_picture(ET.parse(picture).getroot())

    def test_the_same_figures_fit_a_terminal(self):
        output = self.run_script(re.sub(r'access to .*| to "\w+", KIND', "", GALLERY))
        wide = [line for line in output.splitlines() if len(line) > 80]
        self.assertEqual(
            [
                line
                for line in wide
                if not re.match(r"\S* ?(defined|allocated|filled|wrote) |\S+<<<", line)
            ],
            [],
        )

    def test_a_flow_adds_up(self):
        """In a kernel that only adds, each value is the sum of its stated sources."""
        data = [(7 * i * i + 3) % 101 for i in range(128)]
        for launch, array in [
            ("by_halves<<<1, 128, 512>>>(in, out)", "s"),
            ("by_pairs<<<1, 64, 256>>>(in, out)", "s"),
            ("warp_tail<<<1, 16>>>(in, out)", "s"),
            ("by_shuffles<<<1, 32>>>(in, out)", "out"),
            ("hillis_steele<<<1, 64, 512>>>(in, out, 64)", "temp"),
            ("blelloch<<<1, 32, 256>>>(in, 64)", "s"),
        ]:
            script = f'compile "kernels.cu"\nalloc int in[] = {{{str(data)[1:-1]}}}, out[128]\n'
            table = self.run_script(
                f"{script}trace {launch}\nfill in = 0\nflow {array}", "--format csv"
            )
            held = {f"in[{i}]": value for i, value in enumerate(data)}
            steps = itertools.groupby(csv.DictReader(io.StringIO(table)), lambda row: row["step"])
            for count, (_, rows) in enumerate(steps, 1):
                written = {}
                for row in rows:
                    sources = row["from"].split()
                    written[row["element"]] = int(row["value"])
                    # A lane that shuffles past the end of its warp gets its own value, twice over.
                    sums = [sum(held[source] for source in sources) * times for times in (1, 2)]
                    self.assertIn(
                        int(row["value"]), sums if array == "out" else sums[:1], (launch, row)
                    )
                held |= written
                self.assertLess(count, 16)
            self.assertGreater(count, 5, launch)

    def test_only_a_stencil_has_a_halo_even_in_a_block_at_the_edge(self):
        self.run_script("""alloc float A[17][17] = {0}, B[17][17] = {0}, C[17][17]
            trace stencil_tiled<<<dim3(2, 2), dim3(16, 16)>>>(A, C, 17, 17)
            flow tile in (1, 0) to "stencil.svg"
            trace matmul_tiled<<<dim3(2, 2), dim3(16, 16)>>>(A, B, C, 17, 17, 17)
            flow C in (1, 0) to "column.svg"; flow C in (0, 1) to "row.svg"
            """)
        for name in "stencil", "column", "row":
            has_halo = ">halo<" in (self.folder / f"{name}.svg").read_text()
            self.assertEqual(has_halo, name == "stencil", name)

    def fills_of(self, name):
        cells = [rect for rect in ET.parse(self.folder / name).iter(SVG + "rect") if rect.get("x")]
        return [rect.get("fill") for rect in cells if rect.get("fill") not in ("none", "#ffffff")]

    def test_blocks_that_touch_differ_in_colour_and_a_few_do_in_grey(self):
        self.run_script(
            "alloc float in[32][32] = {0}, out[32][32]\n"
            "trace transpose_naive<<<dim3(1, 4), dim3(32, 8)>>>(in, out, 32, 32)\n"
            'show out by writer to "few.svg"\n'
            "__global__ void scatter(int *x) { x[blockIdx.x % 4 * 8 + blockIdx.x / 4] = 1; }\n"
            'alloc int x[4][8]\ntrace scatter<<<32, 1>>>(x)\nshow x by writer to "many.svg"'
        )
        greys = sorted(map(lightness, set(self.fills_of("few.svg"))))
        self.assertEqual(len(greys), 4)
        self.assertGreater(min(b - a for a, b in itertools.pairwise(greys)), 6)
        fills = self.fills_of("many.svg")
        self.assertEqual(len(fills), 32)
        for i, distance in itertools.product(range(32), (1, 8)):
            self.assertNotIn(fills[i], fills[i + distance : i + distance + 1])

    def test_a_scaled_picture_states_the_true_size(self):
        for shape, caption in [
            ("[800][1400]", "800 x 1400 elements, from the top left, drawn 2:1."),
            (
                "[3][200][100]",
                "3 slices, one under another, of 200 x 100 elements, from the top left.",
            ),
            ("[10000]", "10000 elements, folded into rows of 128."),
        ]:
            self.run_script(f'alloc char e{shape} = {{0}}\nshow e to "e.svg"')
            self.assertIn(
                caption, " ".join(box.text for box in text_boxes(ET.parse(self.folder / "e.svg")))
            )


if __name__ == "__main__":
    unittest.main()
