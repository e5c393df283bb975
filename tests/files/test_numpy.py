"""Files go from NumPy and Pillow through curepl and back, and keep every value."""

import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import unittest
import xml.dom.minidom
from pathlib import Path

from support.system_python import require

require("numpy", "PIL")
import numpy as np  # noqa: E402
from PIL import Image  # noqa: E402

BINARY = Path(sys.argv.pop(1)).resolve()
DTYPES = "b1 i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16".split()
RANDOM = np.random.default_rng(7)


def noise(dtype, shape):
    """Every bit pattern, so NaNs, subnormals and the extremes too."""
    if dtype == "b1":
        return RANDOM.random(shape) < 0.5
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(RANDOM.bytes(size), dtype).reshape(shape)


def curepl(*statements, **options):
    """The object of each statement."""
    command = [BINARY, "--device", "sim", "--format", "json", "-k", "-e", "\n".join(statements)]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode in (0, 1), result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


class Files(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)

    def succeed(self, *statements):
        for statement in curepl(*statements):
            self.assertTrue(statement["ok"], statement)

    def assert_same_bits(self, got, wanted):
        self.assertEqual((got.dtype, got.shape), (wanted.dtype, wanted.shape))
        self.assertEqual(got.tobytes(), wanted.tobytes())

    def pass_through(self, names):
        self.succeed(*(f'load a "{name}"; save a "{name}.out.npy"; free a' for name in names))
        return [np.load(f"{name}.out.npy") for name in names]

    def test_every_dtype_byte_order_layout_and_version(self):
        wanted = {}
        for dtype in DTYPES:
            for order in "<>":
                for layout in "CF":
                    for version, shape in ((1, (5,)), (2, (37, 3)), (3, (2, 3, 4, 5))):
                        name = f"{len(wanted)}.npy"
                        wanted[name] = noise(dtype, shape)
                        stored = wanted[name].astype(order + dtype, order=layout)
                        with open(name, "wb") as file:
                            np.lib.format.write_array(file, stored, (version, 0))
        for got, array in zip(self.pass_through(wanted), wanted.values()):
            if array.dtype.kind == "c":
                array = array[..., None].view(array.real.dtype)
            self.assert_same_bits(got, array)

    def test_arrays_larger_than_a_piece(self):
        wanted = [noise("f4", (700, 501)), noise("u8", (2, (2 << 20) + 3)), noise("i2", (600001,))]
        np.save("0.npy", np.asfortranarray(wanted[0]))
        np.save("1.npy", np.asfortranarray(wanted[1]))
        np.save("2.npy", wanted[2].astype(">i2"))
        for got, array in zip(self.pass_through(["0.npy", "1.npy", "2.npy"]), wanted):
            self.assert_same_bits(got, array)

    def test_long_doubles_and_scalars(self):
        np.save("wide.npy", np.array([1.5, -np.inf], np.longdouble))
        np.save("scalar.npy", np.int32(7))
        wide, scalar = self.pass_through(["wide.npy", "scalar.npy"])
        self.assert_same_bits(wide, np.array([1.5, -np.inf]))
        self.assert_same_bits(scalar, np.array([7], "i4"))

    def test_structs_are_records(self):
        fields = [("id", ">i2"), ("mass", "f8"), ("at", "f4", (2,))]
        records = np.array([(1, 0.1, (2, 3)), (-4, 1e300, (5, 6))], np.dtype(fields, align=True))
        np.save("in.npy", records)
        self.succeed(
            "struct Body { short id; double mass; float2 at; };",
            'alloc Body b[2]; load b "in.npy"; save b "out.npy"',
            'alloc __nv_bfloat16 h[] = {1.5, -256}; save h "h.npy"',
        )
        got = np.load("out.npy")
        self.assertEqual(got.dtype.names, ("id", "mass", "at.x", "at.y"))
        self.assertEqual(got.tolist(), [(1, 0.1, 2, 3), (-4, 1e300, 5, 6)])
        self.assert_same_bits(np.load("h.npy"), np.array([1.5, -256], "f4"))

    def test_floats_survive_text_both_ways(self):
        for dtype in "f2", "f4", "f8":
            array = np.nan_to_num(noise(dtype, (500, 4)), posinf=np.inf, neginf=-np.inf)
            np.save("in.npy", array)
            np.savetxt("numpy.txt", array, header="made by NumPy")
            self.succeed(
                'load a "in.npy"; save a "out.csv"; save a "out.tsv"; save a "out.bin"',
                *(
                    f'fill a = 0; load a "{name}"; save a "{name}.npy"'
                    for name in ("numpy.txt", "out.csv", "out.tsv", "out.bin")
                ),
            )
            for name in "numpy.txt", "out.csv", "out.tsv", "out.bin":
                self.assert_same_bits(np.load(f"{name}.npy"), array)
            self.assert_same_bits(np.loadtxt("out.csv", dtype, delimiter=","), array)
            self.assertEqual(Path("out.bin").read_bytes(), array.tobytes())

    def test_saved_text_gives_a_new_buffer_the_same_values(self):
        arrays = [noise(dtype, 300) for dtype in "i4 i8 u8 f2 f4 f8".split()]
        arrays = [array[np.isfinite(array)] for array in arrays]
        for value in 0.1, 0.001, 1e15, 1e30, 1234567890123456768.0, 1700000000.25, 1 - 2**-53:
            arrays += [np.array([value, 1]), np.array([value, 0.5]), np.array([value, 0.5], "f4")]
        for i, array in enumerate(arrays):
            np.save(f"{i}.npy", array)
        trip = 'load a{0} "{0}.npy"; save a{0} "t.csv"; load b{0} "t.csv"; save b{0} "{0}.npy"'
        self.succeed(*map(trip.format, range(len(arrays))))
        for i, array in enumerate(arrays):
            self.assertEqual(np.load(f"{i}.npy").tolist(), array.tolist())

    def test_fields_may_have_titles(self):
        dtype = [(("It's (x, in m)", "x"), "f4"), ((("(", 7), "y"), "f4", (2,))]
        np.save("in.npy", np.array([(1, (2, 3))], dtype))
        self.succeed('alloc float3 p[1]; load p "in.npy"; save p "out.npy"')
        self.assertEqual(np.load("out.npy").tolist(), [[1, 2, 3]])

    def test_fields_in_another_order_are_refused(self):
        np.save("in.npy", np.array([(1, 2)], [("y", "f4"), ("x", "f4")]))
        self.succeed('alloc float2 p[1]; expect error "the field `y`" load p "in.npy"')

    def test_images_both_ways(self):
        wanted = {f"{n}.png": noise("u1", (9, 13, n)).squeeze() for n in (1, 2, 3, 4)}
        wanted |= {"a.pgm": wanted["1.png"], "a.ppm": wanted["3.png"]}
        wanted["deep.png"] = noise("u2", (9, 13))
        for name, array in wanted.items():
            Image.fromarray(array).save(name)
        self.succeed(*(f'load a "{name}"; save a "out-{name}"; free a' for name in wanted))
        for got, (name, array) in zip(self.pass_through(wanted), wanted.items()):
            self.assert_same_bits(got, array)
            with Image.open(f"out-{name}") as image:
                np.testing.assert_array_equal(np.asarray(image), array)

    def test_a_palette_becomes_colours(self):
        image = Image.fromarray(noise("u1", (9, 13, 3))).quantize(4)
        image.save("palette.png")
        (got,) = self.pass_through(["palette.png"])
        self.assert_same_bits(got, np.asarray(image.convert("RGB")))

    def test_arrays_of_an_archive(self):
        arrays = {"x": noise("f2", (3, 5)), "want": np.asfortranarray(noise("i4", (300, 1000)))}
        np.savez("plain.npz", **arrays)
        np.savez_compressed("packed.npz", **arrays)
        np.savez("one.npz", arrays["x"])
        for archive in "plain.npz", "packed.npz":
            self.succeed(
                f'load a "{archive}" "x"; load want "{archive}"; load only "one.npz"',
                'save a "a.npy"; save want "want.npy"; save only "only.npy"',
            )
            for file, name in ("a", "x"), ("want", "want"), ("only", "x"):
                self.assert_same_bits(np.load(f"{file}.npy"), arrays[name])

        whole = bytearray(Path("plain.npz").read_bytes())
        Path("short.npz").write_bytes(whole[:-100])
        whole[len(whole) // 2] ^= 1
        Path("flipped.npz").write_bytes(whole)
        causes = {
            'load a "plain.npz"': "has several arrays",
            'load a "plain.npz" "y"': 'has no array named "y"',
            'load a "short.npz" "x"': "is cut short",
            'load a "flipped.npz" "want"': "is damaged",
            'load a "a.npy" "x"': "only a .npz archive",
            'alloc int a[1]; save a "plain.npz"': "can only be loaded",
        }
        for statement, cause in causes.items():
            self.assertIn(cause, curepl(statement)[-1]["errors"][0]["message"])

    def test_bad_files_leave_the_buffer_as_it_was(self):
        count = 300000  # several pieces, with the fault in the last
        np.save("fraction.npy", np.append(np.ones(count - 1), 2.5))
        np.save("large.npy", np.append(np.ones(count - 1, "i8"), 1 << 31))
        np.save("strings.npy", np.array(["a"] * count))
        np.save("objects.npy", np.array([None]))
        np.savez("several.npz", np.ones(3))
        os.rename("several.npz", "several.npy")
        whole = Path("large.npy").read_bytes()
        Path("short.npy").write_bytes(whole[:-1])
        Path("twice.npy").write_bytes(whole * 2)
        Image.fromarray(noise("u1", (500, 600))).save("whole.png")
        Path("short.png").write_bytes(Path("whole.png").read_bytes()[:-100])
        causes = {
            "fraction.npy": "has 2.5 for `a[299999]`, which is not a whole number",
            "large.npy": "has 2147483648 for `a[299999]`, which is outside the range of `int`",
            "strings.npy": "holds strings",
            "objects.npy": "holds Python objects",
            "several.npy": "is a zip archive",
            "short.npy": "is cut short",
            "twice.npy": "is too long",
            "short.png": "is not a whole PNG image: it is cut short",
        }
        loads = (f'load a "{name}"' for name in causes)
        results = curepl(f"alloc int a[{count}]", "fill a = 7", *loads, 'save a "after.npy"')
        for result, (name, cause) in zip(results[2:], causes.items()):
            self.assertIn(f'"{name}" {cause}', result["errors"][0]["message"])
        self.assert_same_bits(np.load("after.npy"), np.full(count, 7, "i4"))

    def test_a_full_disk_leaves_the_old_file(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        np.save("in.npy", noise("u1", (200, 200)))
        names = [f"old.{extension}" for extension in "npy csv bin png pgm".split()]
        for name in names:
            Path(name).write_text("old")
        saves = (f'save a "{name}"' for name in names)
        results = curepl('load a "in.npy"', *saves, preexec_fn=limit_files)
        for result, name in zip(results[1:], names):
            self.assertIn(f'cannot write "{name}": File too large', result["errors"][0]["message"])
            self.assertEqual(Path(name).read_text(), "old")
        self.assertEqual(sorted(os.listdir()), sorted(["in.npy", *names]))

    def test_maps_as_pictures(self):
        expression = "threadIdx.x < 40 && '<' != '&' ? threadIdx.x + 700 : 0"
        self.succeed(*(f'map <<<1, 64>>> {expression} to "m.{kind}"' for kind in ("svg", "png")))
        texts = xml.dom.minidom.parse("m.svg").getElementsByTagName("text")
        words = [text.firstChild.data for text in texts]
        self.assertIn(f"<<<1, 64>>> {expression}", words)
        cells = [word for word in words if len(word) == 3 and word.startswith("7")]
        self.assertEqual(cells, [str(n) for n in range(700, 740)])
        with Image.open("m.png") as image:
            counts = sorted(image.getcolors(1 << 24), reverse=True)
        paper, *warps = (color for _, color in counts[:3])
        self.assertEqual(paper, (255, 255, 255))
        self.assertEqual(set(warps), {(0xA9, 0xD6, 0xF5), (0xF0, 0xA2, 0x3C)})


if __name__ == "__main__":
    unittest.main()
