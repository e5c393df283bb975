"""The GPU's worker: how it is found, starts, fails and is replaced."""

import os
import shutil
import signal
from pathlib import Path

from played import SUM, Played
from support.case import BINARY
from support.machine import gpu_worker, is_running, wait_until
from support.terminal import CTRL_C, PROMPT

WORKER = Path(BINARY).with_name("curepl-gpu")

QUEUED = """
__global__ void add(int *a, int b, cudaTextureObject_t t) { *a += b + tex1D<int>(t, 0); }

int main() {
    cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    cudaMallocArray(&resource.res.array.array, &format, 1);
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    int sum = 0, *on_device;
    cudaMalloc(&on_device, sizeof sum);
    cudaMemset(on_device, 0, sizeof sum);
    for (int i = 0; i < 2; i++) add<<<1, 1>>>(on_device, 21, texture);
    cudaMemcpy(&sum, on_device, sizeof sum, cudaMemcpyDeviceToHost);
    cudaFreeArray(resource.res.array.array);
    return sum;
}
"""


class Start(Played):
    def check_falls_back(self, reason, binary=BINARY):
        status, out, err = self.run_script(f"{SUM}; device", "auto", binary)
        self.assertEqual(status, 0, err)
        self.assertRegex(err, f"kernels run on the simulator .*{reason}")
        status, out, err = self.run_script(SUM, "gpu", binary)
        self.assertEqual(status, 1)
        self.assertRegex(err, reason)

    def test_readline_and_cudart_are_in_different_programs(self):
        shell, worker = Path(BINARY).read_bytes(), WORKER.read_bytes()
        self.assertEqual((b"libreadline" in shell, b"libreadline" in worker), (True, False))
        self.assertEqual(
            (b"cuGetExportTable" in shell, b"cuGetExportTable" in worker), (False, True)
        )

    def test_an_installed_tree_that_was_moved(self):
        self.assertEqual(self.sh(f'"$CMAKE" --install "{WORKER.parent}" --prefix prefix')[0], 0)
        moved = (self.folder / "prefix").rename(self.folder / "moved here")
        link = self.folder / "link"
        link.symlink_to(moved / "bin/curepl")
        self.assertEqual(self.run_script(SUM, "gpu", link)[::2], (0, ""))

    def test_no_worker(self):
        self.check_falls_back("curepl-gpu, is neither beside", shutil.copy(BINARY, self.folder))

    def test_a_worker_that_dies_at_once(self):
        self.play(dies=1)
        self.check_falls_back("worker process died")

    def test_a_card_with_no_room_for_a_context(self):
        self.play(context_error=2)
        self.check_falls_back("out of memory")


class Queue(Played):
    def test_a_programs_unchecked_launches_and_their_texture(self):
        self.write("queued.cu", QUEUED)
        run = self.sh("curepl --device gpu -e 'set checks off' --run queued.cu")
        self.assertEqual(run, (42, "", ""))


class Recovery(Played):
    def test_every_mishap_keeps_the_buffers(self):
        shell = self.shell()
        self.assertNotIn("error", shell.run(SUM))

        def worker():
            return gpu_worker(shell.process.pid)

        def spin_until(action):
            shell.type("spin<<<1, 1>>>()\r")
            shell.expect(r"spin<<<1, 1>>>  \d+ s")  # the progress line
            action()
            return shell.expect(PROMPT)

        def check(output, message, is_replaced, before):
            self.assertIn(message, output)
            self.assertNotIn(
                "error", shell.run("add<<<1, 1>>>(x, 1); add<<<1, 1>>>(x, -1); expect x[0] == 42")
            )
            self.assertEqual(worker() != before, is_replaced, message)

        for checks in "on", "off":
            shell.run(f"set checks {checks}")
            before = worker()
            check(shell.run("crash<<<1, 1>>>()"), "illegal memory access", True, before)
            before = worker()
            output = shell.run("set timeout 0.02; spin<<<1, 1>>>()")
            shell.run("set timeout off")
            check(output, "time-out", checks == "off", before)
        before = worker()
        check(spin_until(lambda: shell.type(CTRL_C)), "interrupted", True, before)
        before = worker()
        check(
            spin_until(lambda: os.kill(before, signal.SIGKILL)), "worker process died", True, before
        )

        last = worker()
        shell.process.kill()
        wait_until(lambda: not is_running(last))
