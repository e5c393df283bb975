"""A test on a machine that stand_in.c plays."""

import os
import shlex
from pathlib import Path

from support.case import BINARY, Case
from support.terminal import PROMPT, Terminal

NVRTC = Path(os.environ["CUDA_NVRTC"]).resolve()
BUILTINS = next(NVRTC.parent.glob("libnvrtc-builtins.so.1*.*"))
MINOR = BUILTINS.name.split(".")[3]

# The stand-in goes by their names, and the simulator's checks by their text.
KERNELS = """
__global__ void add(int *a, int b) { *a += b; }
__global__ void spin() {}
__global__ void crash() {}
"""
SUM = "alloc int x[] = {40}; add<<<1, 1>>>(x, 2); expect x[0] == 42"


class Played(Case):
    def setUp(self):
        super().setUp()
        self.write("kernels.cu", KERNELS)
        self.environment["LD_LIBRARY_PATH"] = os.environ["STAND_IN_FOLDER"]
        self.environment["HOME"] = str(self.folder)
        self.environment["CUREPL_GPU_DRIVER_JIT"] = "1"  # nvJitLink would double the time
        self.environment.pop("CUDA_VISIBLE_DEVICES", None)

    def play(self, **settings):
        """Sets the stand-in's settings: `driver=12020` is its STAND_IN_DRIVER."""
        for name, value in settings.items():
            self.environment[f"STAND_IN_{name.upper()}"] = str(value)

    def run_script(self, script, device="gpu", binary=BINARY):
        return self.sh(shlex.join([str(binary), "--device", device, "kernels.cu", "-e", script]))

    def succeed(self, script, device="gpu"):
        status, out, err = self.run_script(script, device)
        self.assertEqual((status, err), (0, ""), out)
        return out

    def survive(self, script):
        """The message of the error that the script expects. The GPU must work after it."""
        status, out, err = self.run_script(f"{script}\nset timeout off; {SUM}")
        self.assertEqual(status, 0, err)
        return err

    def doctor(self):
        return self.sh(shlex.join([BINARY, "--doctor"]))[:2]

    def shell(self):
        terminal = Terminal(
            [BINARY, "--device", "gpu", "-i", "kernels.cu"], self.folder, self.environment
        )
        self.addCleanup(terminal.__exit__)
        terminal.expect(PROMPT)
        return terminal

    def install(self, folder, major):
        """The build's NVRTC, under the names of that release."""
        libraries = self.folder / folder
        libraries.mkdir(parents=True)
        (libraries / f"libnvrtc.so.{major}").symlink_to(NVRTC)
        (libraries / f"libnvrtc-builtins.so.{major}.{MINOR}").symlink_to(BUILTINS)
