"""Which CUDA `./dev` takes or fetches. nvidia-smi, pip and the build itself are stand-ins."""

import os
import shutil

from support.case import ROOT, Case

FILES = """include/cuda_runtime.h include/crt/host_config.h include/nvrtc.h
           lib/libcudart_static.a""".split()
SMI = 'case "$*" in *compute_cap*) echo "$CARD" ;; *) echo "| CUDA Version: $DRIVER |" ;; esac'
PYTHON = """
case "$*" in *"pip install"*) ;; *"pip --version") exit ;; *) exit 1 ;; esac
echo "$*" >>pip.log
[ -d wheels ] || exit 1
while [ "$1" != --target ]; do shift; done
mkdir -p "$2" && cp -r wheels "$2/nvidia"
"""
PROJECT = """
cmake_minimum_required(VERSION 3.18)
project(choice NONE)
include(repl/cuda.cmake)
file(WRITE ${CMAKE_BINARY_DIR}/compile_commands.json "")
file(WRITE ${CMAKE_BINARY_DIR}/curepl "#!/bin/sh\\necho ${CUDA_ROOT}")
"""
CMAKE = 'if [ "$1" = --build ]; then chmod +x build/curepl; else exec "$CMAKE" "$@"; fi'


class Dev(Case):
    def setUp(self):
        super().setUp()
        shutil.copy(ROOT / "dev", self.folder)
        # The machine's own installations are out of the search.
        search = (ROOT / "repl/cuda.cmake").read_text()
        self.write("repl/cuda.cmake", search.replace(" /usr", " /none").replace(" /opt", " /none"))
        self.write("CMakeLists.txt", PROJECT)
        tools = {"nvidia-smi": SMI, "python3": PYTHON, "cmake": CMAKE}
        # No package is missing, and none can be installed.
        tools |= {"cc": "", "g++": "", "iconv": "", "apt-get": "", "sudo": ""}
        for name, text in tools.items():
            self.write(f"bin/{name}", f"#!/bin/sh\n{text}\n").chmod(0o755)
        path = f"{self.folder}/bin:{os.environ['PATH']}"
        self.environment = {"PATH": path, "HOME": str(self.folder), "CMAKE": os.environ["CMAKE"]}

    def make_toolkit(self, folder, major):
        for name in *FILES, f"lib/libnvrtc.so.{major}":
            self.write(f"{folder}/{name}", "")
        self.write(f"{folder}/include/cuda.h", f"#define CUDA_VERSION {major}000\n")

    def dev_run(self, driver, card, home=""):
        """The installation that it builds with, and what it says."""
        status, out, err = self.sh(
            f"DRIVER={driver} CARD={card} CUDA_HOME={home and '$PWD/' + home} ./dev run"
        )
        self.assertEqual(status, 0, err)
        return os.path.relpath(out.strip(), self.folder), err

    def fetched(self):
        log = self.folder / "pip.log"
        return log.read_text() if log.exists() else ""

    def test_any_driver_of_cuda_12_gets_12_9_once(self):
        self.make_toolkit("wheels", 12)
        for _ in range(2):
            self.assertEqual(self.dev_run("12.2", "7.5")[0], ".cuda/nvidia")
        self.assertEqual(self.fetched().count("nvidia-cuda-runtime-cu12==12.9.*"), 1)

    def test_toolkit_13_gives_way_where_it_cannot_serve(self):
        self.make_toolkit("wheels", 12)
        self.make_toolkit("new", 13)
        self.assertEqual((self.dev_run("13.0", "7.5", "new")[0], self.fetched()), ("new", ""))
        for driver, card in ("12.8", "8.9"), ("13.0", "6.1"), ("13.0", "7.0"):
            self.assertEqual(self.dev_run(driver, card, "new")[0], ".cuda/nvidia")
            self.assertEqual(self.dev_run("13.0", "12.0", "new")[0], "new")

    def test_with_no_network_it_still_builds(self):
        self.make_toolkit("new", 13)
        root, said = self.dev_run("12.2", "7.5", "new")
        self.assertEqual(root, "new")
        self.assertIn("CUDA 12 could not be fetched", said)

    def test_a_new_cuda_home_beats_the_cache_which_keeps_it(self):
        for name in "one", "two":
            self.make_toolkit(name, 13)
            self.assertEqual(self.dev_run("13.0", "9.0", name)[0], name)
        self.assertEqual(self.dev_run("13.0", "9.0")[0], "two")
        self.assertIn("/one\n", self.sh('CUDA_HOME=$PWD/one "$CMAKE" build')[1])
