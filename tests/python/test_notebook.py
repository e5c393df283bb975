"""Cells in a real Jupyter kernel."""

import json
import os
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

from support.case import BINARY, COMMAND, ROOT, Case
from support.system_python import require
from support.terminal import PATIENCE

require("numpy", "ipykernel", "jupyter_client")

from jupyter_client.manager import start_new_kernel  # noqa: E402


class Notebook(Case):
    def start_kernel(self):
        os.environ.update(
            PATH=f"{Path(BINARY).parent}:{os.environ['PATH']}",
            PYTHONPATH=str(ROOT / "repl/python"),
            PYTHONDONTWRITEBYTECODE="1",
            IPYTHONDIR=str(self.folder),
            JUPYTER_PATH=str(self.folder),
            XDG_CACHE_HOME=str(self.folder),
        )
        arguments = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        self.write("kernels/ours/kernel.json", json.dumps({"argv": arguments, "display_name": ""}))
        self.manager, self.client = start_new_kernel(PATIENCE, "ours", cwd=self.folder)
        self.addCleanup(self.manager.shutdown_kernel, now=True)
        self.addCleanup(self.client.stop_channels)

    def execute(self, code, error=None, interrupt_at=None):
        """What the cell showed, by stream or by MIME type."""
        shown = {}

        def take(message):
            content = message["content"]
            parts = content.get("data", {})
            if message["msg_type"] == "stream":
                parts = {content["name"]: content["text"]}
            for kind, text in parts.items():
                shown[kind] = shown.get(kind, "") + text
            if interrupt_at and interrupt_at in parts.get("stdout", ""):
                time.sleep(0.2)
                self.manager.interrupt_kernel()

        reply = self.client.execute_interactive(
            code, output_hook=take, timeout=PATIENCE, stop_on_error=False
        )
        self.assertEqual(reply["content"].get("ename"), error, (code, shown, reply["content"]))
        return shown

    def test_the_shipped_notebook_and_cells_after_it(self):
        self.start_kernel()
        self.execute(f"%load_ext curepl\n%curepl --device {COMMAND[-1]}")
        cells = json.loads((ROOT / "notebooks/first-lessons.ipynb").read_text())["cells"]
        shown = [self.execute("".join(c["source"])) for c in cells if c["cell_type"] == "code"]
        printed = "".join(cell.get("stdout", "") for cell in shown)
        for line in "7, 7, 7, 7, ?", "0, 7, 14, 21", "[ 0  2  8 18 32]", "1 4 9 16\n":
            self.assertIn(line, printed)
        figures = [cell["image/svg+xml"] for cell in shown if "image/svg+xml" in cell]
        self.assertEqual([ElementTree.fromstring(svg).tag[-3:] for svg in figures], ["svg"] * 2)
        (table,) = (cell["text/html"] for cell in shown if "text/html" in cell)
        self.assertEqual(len(ElementTree.fromstring(table).findall("tbody/tr")), 6)
        (failure,) = (cell["stderr"] for cell in shown if "stderr" in cell)
        self.assertIn("expected error: out-of-bounds", failure)

        table = self.execute('%%curepl\nthreads <<<1, 1>>> sizeof("<b>&$x$")')["text/html"]
        self.assertIn('sizeof("<b>&$x$")', ElementTree.fromstring(table).itertext())
        self.assertIn("nothing", self.execute("%%curepl\nprint nothing", "Error")["stderr"])

        program = """const int N = 2;
            #include <cstdio>
            int total = 40;
            __global__ void k(int *x) { *x += N; }
            int main() {
                int *x;
                cudaMallocManaged(&x, 4);
                *x = total + N - 2;
                k<<<1, 1>>>(x);
                cudaDeviceSynchronize();
                printf("answer %d\\n", *x);
                fprintf(stderr, "aside\\n");
                cudaFree(x);
            }"""
        shown = self.execute(f"%%cuda\n{program}")
        self.assertIn("answer 42\n", shown["stdout"])
        self.assertEqual(shown["stderr"], "aside\n")

        spin = """%%curepl
            __global__ void spin(int *a) {
                for (long start = clock64(); clock64() - start < 1L << 33;) atomicAdd(a, 1);
            }
            echo "starting"
            spin<<<1, 1>>>(a)"""
        shown = self.execute(spin, "KeyboardInterrupt", interrupt_at="starting")
        self.assertIn("interrupted", shown["stderr"])
        self.assertEqual(self.execute("print(s['a[0:3]'])")["stdout"], "[ 0  7 14]\n")
