"""Exports a session, and holds the script and the program to the values that it printed."""

import json
import re
import subprocess
from pathlib import Path

from support.machine import find_nvcc

NVCC = find_nvcc()
NUMBER = r"(?<![\w.])-?(?:\d[\d.]*(?:e[-+]\d+)?|nan|inf|true|false)\b"


def run(folder, *command, may_fail=False):
    """Its standard output."""
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert may_fail or result.returncode == 0, result.stdout[-2000:] + result.stderr[-3000:]
    return result.stdout


def numbers_in_text(text):
    text = re.sub(r"(?m)^(.*? = (?=\{)|.*:$)", "", text)  # the names of buffers
    truths = {"true": "1", "false": "0"}
    return [float(truths.get(word, word)) for word in re.findall(NUMBER, text)]


def numbers_in_value(value):
    """None stands for an element that nothing wrote."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [number for item in value for number in numbers_in_value(item)]
    return [None if value is None else float(value)]


def numbers_in_records(output):
    numbers = []
    for record in map(json.loads, output.splitlines()):
        numbers += numbers_in_text(record["output"]) if record["ok"] else []
        for result in record["results"]:
            if result["kind"] == "echo":
                numbers += numbers_in_text(result["text"])
            elif result["kind"] in ("value", "buffer"):
                numbers += numbers_in_value(result.get("values", result.get("value")))
    return numbers


def assert_same(got, wanted, what):
    for at, (a, b) in enumerate(zip(got, wanted)):
        assert b is None or repr(a) == repr(b), (
            f"{what}, number {at}: {got[at:][:8]} for {wanted[at:][:8]}"
        )
    assert len(got) == len(wanted), f"{what} prints {len(got)} numbers for {len(wanted)}"


class Exported:
    """A session, whose `arguments` are scripts and options, as `main.curepl` and `main.cu`."""

    def __init__(self, binary, folder, arguments, device="sim"):
        self.folder = Path(folder)
        self.curepl = [binary, "--device", device]
        exports = ["-e", 'export "main.curepl"; export "main.cu"']
        output = run(folder, *self.curepl, "--format", "json", *arguments, *exports, may_fail=True)
        records = [json.loads(line) for line in output.splitlines()]
        for record in records[-2:]:
            assert record["command"] == "export" and record["ok"], record
            assert not record["warnings"], record
        self.failures = sum(not record["ok"] for record in records)
        self.numbers = numbers_in_records(output)
        self.program = (self.folder / "main.cu").read_text()

    def replay(self):
        output = run(self.folder, *self.curepl, "--format", "json", "main.curepl")
        assert_same(numbers_in_records(output), self.numbers, "the script")

    def run_on_curepl(self):
        output = run(self.folder, *self.curepl, "--run", "main.cu")
        assert_same(numbers_in_text(output), self.numbers, "the program")

    def compile_with_nvcc(self):
        run(self.folder, NVCC, "-c", "-arch=compute_80", "main.cu")

    def run_with_nvcc(self):
        command = re.search(r"nvcc (.*)", self.program)
        assert command
        run(self.folder, NVCC, *command[1].split())
        assert_same(numbers_in_text(run(self.folder, "./main")), self.numbers, "the program")
