"""The pages that `report` and `export` write, as a browser shows them."""

import sys
import tempfile
import unittest
from pathlib import Path

from browser import CHROMIUM, Browser
from support.case import Case
from support.machine import SKIPPED

TRANSPOSE = """
__global__ void flip(const int *in, int *out) { // </script><img src=x onerror="document.title='run'">
    int x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    int value = in[y * 16 + x];
    out[x * 16 + y] = value;
}
alloc int in[16][16], out[16][16]
fill in[r][c] = 100 * r + c
trace flip<<<dim3(2, 2), dim3(8, 8)>>>(in, out)
"""
HOSTILE = "</script></text></pre><b>\"'&amp; <img src=x onerror=alert(1)>"
IN_STRING = HOSTILE.replace('"', '\\"')
LESSON = f"""
// # Sums {HOSTILE}
// Of `a<b>` and {HOSTILE}:
// - one {HOSTILE}
//   1. inner
// - two
set echo on
__global__ void pairs(int *x) {{
    __shared__ int s[256];
    int t = threadIdx.x;
    s[t] = x[t]; // {HOSTILE}
    for (int stride = 1; stride < blockDim.x; stride *= 2) {{
        __syncthreads();
        if (2 * stride * t < blockDim.x) s[2 * stride * t] += s[2 * stride * t + stride]; // {HOSTILE}
    }}
    if (t == 0) x[0] = s[0], printf("%s\\n", "{IN_STRING}");
}}
alloc int x[256] = {{1, 2, 3}} // beside
prnt x
ask "How many {IN_STRING}?" 3, "See {IN_STRING}"
pause
trace pairs<<<1, 256>>>(x)
// ## The tree
flow s
map <<<2, 4>>> to "<b>", 1, ".svg"
"""
# Nothing but what curepl's own pages are made of.
STRAY = "[...document.querySelectorAll('b, img, body script:not(body > script), text *')].map((e) => e.outerHTML)"
SLIDE = "document.querySelector('#slide svg').ariaLabel"
LIT = "[...document.querySelectorAll('.lit .number')].map((e) => +e.textContent)"


class Report(Case):
    @classmethod
    def setUpClass(cls):
        profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        cls.addClassCleanup(profile.cleanup)
        cls.browser = Browser(Path(profile.name))
        cls.addClassCleanup(cls.browser.close)

    def visit(self, script, command="report", scheme="light"):
        self.write("page.curepl", f'{script}\n{command} "page.html"\n')
        _, _, errors = self.sh("curepl -k --color always page.curepl")
        self.assertEqual(errors.count("error: "), script.count("prnt") + script.count("expect error"), errors)
        self.browser.open(self.folder / "page.html", scheme)
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])

    def texts(self, selector):
        return self.browser.evaluate(f"[...document.querySelectorAll({selector!r})].map((e) => e.textContent)")

    def open(self, script, scheme="light"):
        """At the explorer, which comes after the figures."""
        self.visit(script, scheme=scheme)
        self.browser.press(*["ArrowDown"] * len(self.texts("nav button")))
        self.assertIn("Point at a thread", self.details())

    def details(self):
        return self.browser.evaluate("details.textContent")

    def test_pointing_lights_up_the_other_panels(self):
        self.open(TRANSPOSE)
        resting = self.browser.evaluate("document.querySelector('#memory canvas').toDataURL()")
        self.browser.point("#threads canvas", 0.99, 0.95)
        self.assertIn("thread (7, 7) of block (1, 1)", self.details())
        self.assertIn("read in[15][15] on line 3; wrote out[15][15] on line 4.", self.details())
        self.assertEqual(self.browser.evaluate(LIT), [3, 4])
        self.assertNotEqual(self.browser.evaluate("document.querySelector('#memory canvas').toDataURL()"), resting)

        self.browser.point("#memory canvas:last-child", 2.5 / 16, 9.5 / 16)
        self.assertIn("out[9][2], which holds 209", self.details())
        self.assertIn("thread (1, 2) of block (1, 0) wrote out[9][2] on line 4.", self.details())
        self.assertEqual(self.browser.evaluate(LIT), [4])
        self.browser.point("h1", 0, 0)

    def test_the_keyboard_reaches_everything(self):
        self.open(TRANSPOSE)
        self.browser.evaluate("play.focus()")
        self.browser.press("Tab", "Home", "ArrowRight")
        self.assertEqual(self.browser.evaluate("clock.textContent"), "1 of 16 requests")
        self.assertEqual(self.browser.evaluate(LIT), [3])
        self.browser.press("Tab", "ArrowDown", "ArrowRight")
        self.assertIn("thread (1, 1) of block (0, 0) (warp 0, lane 9):\nread in[1][1] on line 3.", self.details())
        self.browser.press("Tab", "Tab", "Tab", "Tab")
        self.assertIn("Line 3:", self.details())
        self.browser.press("Escape")
        self.assertIn("Request 1:", self.details())

    def test_text_stays_text_and_nothing_is_fetched(self):
        self.open(TRANSPOSE, "dark")
        self.assertEqual(self.browser.evaluate("document.title"), "flip<<<dim3(2, 2), dim3(8, 8)>>>")
        source = self.browser.evaluate("source.textContent")
        self.assertIn("// </script><img src=x", source)
        self.assertIn("global store of out: uncoalesced, 64 sectors in 8 requests", source)
        self.assertEqual(len(self.browser.seen("Network.requestWillBeSent")), 1)
        self.assertEqual(self.browser.evaluate("getComputedStyle(document.body).colorScheme"), "dark")

    def test_a_fault_stands_by_its_line(self):
        self.open("alloc float a[30] = {0}\nexpect error trace vec_add<<<1, 32>>>(a, a, a, 32)")
        notes = self.browser.evaluate("[...document.querySelectorAll('.line + .note ~ .warning')].map((e) => e.textContent)")
        self.assertIn("out-of-bounds read", notes[0])
        self.assertIn("Mistakeout-of-bounds read", self.texts("nav button")[0])

    def test_it_opens_on_what_matters_and_the_arrow_keys_step(self):
        self.visit(LESSON)
        self.assertEqual(self.browser.evaluate(SLIDE), "Shared load of `s`: 8-way conflict")
        self.assertIn(HOSTILE, " ".join(self.texts("#slide text")))
        self.assertEqual(self.browser.evaluate(STRAY), [])
        self.browser.press("ArrowRight")
        self.assertEqual(self.browser.evaluate(SLIDE), "How `s` changes, step by step")
        self.assertNotIn("stride 1", self.texts("#slide g:not(.later) text"))
        self.browser.press("ArrowRight", "ArrowRight")
        self.assertEqual(self.texts("#place"), ["2 of 6, step 2 of 8"])
        self.assertIn("stride 1", self.texts("#slide g:not(.later) text"))
        self.assertIn("stride 2", self.texts("#slide .later text"))
        self.browser.press("ArrowLeft")
        self.assertIn("stride 1", self.texts("#slide .later text"))
        self.browser.evaluate("run.click(); new Promise((done) => new MutationObserver(done).observe(place, {childList: true}))")
        self.assertEqual(self.texts("#place, #run"), ["Pause", "2 of 6, step 2 of 8"])
        self.browser.press("ArrowUp")
        self.assertEqual(self.texts("#place, #run"), ["Play", "1 of 6"])

    def test_a_handout_has_the_lesson_and_its_text_stays_text(self):
        self.visit(LESSON, "export")
        self.assertEqual(self.browser.evaluate(STRAY), [])
        self.assertEqual(len(self.browser.seen("Network.requestWillBeSent")), 1)
        self.assertEqual(self.browser.evaluate("document.title"), f"Sums {HOSTILE}")
        tags = self.browser.evaluate("[...document.querySelectorAll('main > *')].map((e) => e.className || e.localName)")
        self.assertEqual(
            " ".join(tags),
            "h1 p ul code output code output question details code output h2 code figure code figure output",
        )
        self.assertEqual(self.texts("p"), [f"Of a<b> and {HOSTILE}:", f"How many {HOSTILE}?", f"The answer is 3. See {HOSTILE}"])
        self.assertEqual(self.texts("p code, ul ol li"), ["a<b>", "inner"])
        self.assertEqual(self.texts(".code")[1], "alloc int x[256] = {1, 2, 3} // beside")
        self.assertIn(f"{HOSTILE}\npairs<<<1, 256>>> ran 256 threads", self.texts(".output")[2])
        self.assertEqual(self.texts(".output")[3], 'drew "<b>1.svg"')
        self.assertIn(HOSTILE, " ".join(self.texts("figure text")))

        # The lengths that figures are laid out by are those of the real font.
        measure = "(e) => { const set = e.textLength.baseVal.value; e.removeAttribute('textLength'); return set / e.getComputedTextLength(); }"
        for ratio in self.browser.evaluate(f"[...document.querySelectorAll('text')].map({measure})"):
            self.assertAlmostEqual(ratio, 1, delta=0.06)

    def test_a_grid_keeps_its_shape_and_fits_its_pane(self):
        for grid, block in [((88, 50), "dim3(4, 4)"), ((600, 120), "1"), ((6, 3), "dim3(8, 8)")]:
            self.open(f"__global__ void k(int *x) {{ atomicAdd(x, 1); }}\nalloc int x[2][900] = {{0}}\nset checks off\ntrace k<<<dim3{grid}, {block}>>>(x)")
            for canvas in self.browser.evaluate("[...document.querySelectorAll('section canvas')].map((e) => e.offsetWidth - e.parentElement.clientWidth)"):
                self.assertLessEqual(canvas, 1)
            shape = self.browser.evaluate("threads.lastChild.width / threads.lastChild.height")
            self.assertAlmostEqual(shape / (grid[0] / grid[1]), 1, delta=0.3 if grid[0] < 10 else 0.02)

    def test_4096_threads_of_many_passes_stay_under_2_mb(self):
        self.open(
            "alloc float A[64][512], B[512][64], C[64][64]\nfill A = 1; fill B = 1\n"
            "trace matmul<<<dim3(4, 4), dim3(16, 16)>>>(A, B, C, 64, 64, 512)"
        )
        self.assertEqual(self.browser.evaluate("clock.textContent"), "131,200 of 131,200 requests")
        self.assertLess((self.folder / "page.html").stat().st_size, 2_000_000)


if __name__ == "__main__":
    if not CHROMIUM:
        print("Chromium is not installed")
        sys.exit(SKIPPED)
    unittest.main()
