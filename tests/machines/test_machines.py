"""Each kind of machine that users have, and that curepl's authors have not."""

import os
import re
import signal
from pathlib import Path

from played import SUM, Played
from support.machine import gpu_worker

CURED = ".local/share/curepl/cuda/nvidia/cuda_nvrtc/lib"  # where the cure's pip puts NVRTC
NEWEST = """
#if __CUDA_ARCH__ == 9900
__global__ void k() { static_assert(__CUDA_ARCH__ == 9900); }
#else
__global__ void k() { static_assert(__CUDA_ARCH__ != 9900); }
#endif
"""


class OlderCuda(Played):
    def setUp(self):
        super().setUp()
        self.install("new/lib", 13)
        self.environment["CUDA_HOME"] = str(self.folder / "new")

    def check_reason_and_cure(self, reason):
        status, report = self.doctor()
        if "ok       NVRTC 12" in report:
            self.skipTest("this machine has an NVRTC 12, which serves")
        self.assertEqual(status, 1)
        self.assertRegex(report, rf"PROBLEM .*{reason}")
        self.assertIn("--target ~/.local/share/curepl/cuda ", report)
        status, out, err = self.run_script(f"{SUM}; device", "auto")
        self.assertEqual(status, 0, err)
        self.assertRegex(err, rf"(?s)kernels run on the simulator.*{reason}.*pip install")

        self.install(CURED, 12)
        status, report = self.doctor()
        self.assertEqual(status, 0, report)
        self.assertIn(CURED, report)
        self.assertIn("a kernel runs on the GPU", report)

    def test_cuda_13_with_a_driver_of_cuda_12(self):
        self.play(driver=12020, ptx=82)
        self.check_reason_and_cure("the driver, for CUDA 12.2, cannot run")

    def test_cuda_13_with_pascal(self):
        # What is installed as CUDA 12 may be 13, which would make PTX that this card refuses.
        self.play(architecture=61)
        self.install("old/lib", 12)
        self.environment["CUDA_PATH"] = str(self.folder / "old")
        self.assertIn("CUDA_HOME is", self.doctor()[1])
        self.assertIn("sm_61", self.doctor()[1])
        del self.environment["CUDA_PATH"]
        status, out, err = self.run_script("alloc int x[1]")
        if status == 0:
            self.skipTest("this machine has an NVRTC 12, which serves")
        self.assertRegex(
            err, r"(?s)NVRTC 13 cannot compile for this card, which is sm_61.*pip install"
        )

    def test_the_nvrtc_that_serves_comes_before_the_first(self):
        self.play(driver=12020)
        self.install("old/lib", 12)
        self.environment["CUDA_PATH"] = str(self.folder / "old")
        del self.environment["CUREPL_GPU_DRIVER_JIT"]
        self.write("major.cu", "#if CUDART_VERSION < 13000\n__global__ void by_12() {}\n#endif\n")
        out = self.succeed(f'compile "major.cu"; {SUM}; device', "auto")
        self.assertRegex(out, "(?s)by_12.*Stand-in")

    def test_ptx_is_relabelled_for_an_earlier_driver(self):
        self.install(CURED, 12)
        self.play(driver=12020, ptx=82)
        self.succeed(f"{SUM}; set checks off; add<<<1, 1>>>(x, 1); expect x[0] == 43")

    def test_a_driver_of_cuda_11(self):
        self.play(driver=11080)
        status, out, err = self.run_script(SUM, "auto")
        self.assertEqual(status, 0, err)
        self.assertRegex(err, r"(?s)simulator.*driver is for CUDA 11.8.*Update the driver")


class NewerCard(Played):
    def test_the_preprocessor_and_the_kernel_see_one_architecture(self):
        self.play(architecture=990)
        self.write("newest.cu", NEWEST)
        self.succeed('compile "newest.cu"; k<<<1, 1>>>()')


class Windows(Played):
    def survive_lost_worker(self, size):
        shell = self.shell()
        self.assertNotIn("error", shell.run(f"set checks off; alloc int big[{size}]"))
        places = [0, size // 2, size - 1]
        for place in places:
            self.assertNotIn("error", shell.run(f"add<<<1, 1>>>(big + {place}, 7)"))
        os.kill(gpu_worker(shell.process.pid), signal.SIGKILL)
        for place in places:
            self.assertRegex(shell.run(f"print big[{place}]"), r"\b7\s*$")
        return shell

    def test_not_ready_means_short_of_memory(self):
        self.play(resident_mib=3000)
        message = self.survive("expect error alloc char big[3L << 30]; alloc char fits[2L << 30]")
        self.assertRegex(message, r"(?s)out of memory: this needs 3 GiB.*refused it all the same")

    def test_no_export_of_4_gib(self):
        self.play(each_export_mib=4096)
        shell = self.survive_lost_worker(6 << 28)
        status = Path(f"/proc/{shell.process.pid}/status").read_text()
        self.assertLess(int(re.search(r"VmHWM:\s*(\d+)", status)[1]), 1 << 20, "it has a host copy")

    def test_exports_that_run_out(self):
        self.play(all_exports_mib=16)
        self.survive_lost_worker(4 << 20)

    def test_no_exports_at_all(self):
        self.play(exports=0)
        self.survive_lost_worker(1000)

    def test_the_time_out_fires_though_streams_take_turns(self):
        self.play(serial_streams=1)
        message = self.survive("set timeout 0.05; expect error spin<<<1, 1>>>()")
        self.assertIn("ran past the time-out", message)


class Others(Played):
    def test_a_driver_with_no_device_files_is_found(self):
        self.assertIn("Stand-in", self.succeed(f"{SUM}; device", "auto"))

    def test_a_driver_with_no_card_is_no_mishap(self):
        if os.path.exists("/dev/nvidiactl") or os.path.exists("/dev/dxg"):
            self.skipTest("this machine has a card")
        self.play(init_error=100)
        self.assertIn("no CUDA-capable device", self.succeed("device", "auto"))
        self.assertEqual(self.doctor()[0], 0)

    def test_the_watchdog_is_named(self):
        self.play(watchdog_ms=30)
        for checks in "on", "off":
            message = self.survive(f"set checks {checks}; expect error spin<<<1, 1>>>()")
            self.assertIn("ended by the display's watchdog", message)

    def test_few_addresses(self):
        self.play(addresses_mib=4096)
        small = "for (int i = 0; i < 300; i++) { int *p; cudaMalloc(&p, 4); }"
        self.succeed(f"alloc char big[1L << 30]; {small}\n{SUM}")
        status, out, err = self.run_script("alloc char big[3L << 30]")
        self.assertIn("reserve only 3.8 GiB", err)
