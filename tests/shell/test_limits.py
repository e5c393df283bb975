"""Runs out of each thing that a session can run out of, and goes on."""

from support.case import Case

DEFINE_SCALE = (
    "__global__ void scale(float *x) { x[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }\n"
)


class Limits(Case):
    def capped(self, megabytes, script):
        """The errors and output of a script whose address space is limited."""
        if self.sh(f"ulimit -v {megabytes * 1024}; curepl -e 'print 1'")[0]:
            self.skipTest("a sanitizer needs more address space than that")
        self.environment["CUREPL_SIM_THREADS"] = "1"
        _, output, errors = self.sh(f"ulimit -v {megabytes * 1024}; curepl -k", script)
        return output, errors

    def test_a_script_that_runs_itself_twice_ends_at_once(self):
        self.write("self.curepl", 'run "self.curepl"\nrun "self.curepl"\n')
        status, output, errors = self.sh("""curepl -k -e 'run "self.curepl"; print 6 * 7'""")
        self.assertEqual((status, output), (1, "42\n"))
        self.assertEqual(errors.count("can nest at most 64 deep"), 1)

    def test_deep_nesting_is_refused(self):
        for text in "(" * 9999 + "1" + ")" * 9999, "- " * 9999 + "1", "1 ? 1 : " * 9999 + "1":
            status, _, errors = self.sh("curepl", f"print {text}\n")
            self.assertEqual(status, 1)
            self.assertIn("can nest at most", errors)

    def test_a_macro_has_the_limit_that_it_has_in_a_kernel(self):
        macros = "".join(f"#define A{n + 1} A{n}+A{n}\n" for n in range(40))
        _, output, errors = self.sh("curepl -k", f"#define A0 1\n{macros}print A40\nprint A3\n")
        self.assertIn("macros grow past the limit", errors)
        self.assertTrue(output.endswith("\n8\n"), output)

    def test_a_huge_declaration_costs_no_buffer(self):
        script = "alloc int a[] = {1}\n__device__ float d[100000][1000000];\nprint a\n"
        _, output, errors = self.sh("curepl -k", script)
        self.assertIn("out of memory: `d` needs", errors)
        self.assertTrue(output.endswith("a = {1}\n"), output)

    def test_a_kernel_that_prints_for_ever_is_stopped(self):
        for loop, complaint in [
            ("for (;;)", "endless loop"),
            ("for (long i = 0; i < 1L << 60; i++)", "printf passed its limit"),
        ]:
            status, output, errors = self.sh(
                "curepl -k --format csv",
                "alloc int v[] = {1}\n"
                f'__global__ void chatter(int *v) {{ *v = 2; {loop} printf("%999d\\n", 7); }}\n'
                "chatter<<<1, 1>>>(v)\nexpect v == 1\n",
            )
            self.assertEqual((status, output), (1, ""))
            self.assertIn(complaint, errors)
            self.assertNotIn("expectation failed", errors)
            self.assertLess(len(errors), 4000)

    def test_with_no_room_for_a_copy_it_says_so(self):
        output, errors = self.capped(
            1500,
            "alloc float a[120000000]\nfill a[0:1024] = 1\n"
            + DEFINE_SCALE
            + "scale<<<1, 1>>>(a)\nundo\nscale<<<1, 2>>>(a + 119999999)\n"
            "alloc float b[120000000]\nprint a[0]\n",
        )
        self.assertIn("there is no room for a copy of `a`", errors)
        self.assertIn("cannot undo scale<<<1, 1>>>: there was no room for a copy", errors)
        self.assertIn("a may be partly written", errors)
        self.assertIn("out of memory", errors)
        self.assertTrue(output.endswith("\n2\n"), output)

    def test_buffers_leave_the_shell_room_to_go_on(self):
        sizes = [1 << bits for bits in range(30, 8, -1) for _ in range(2)]
        output, errors = self.capped(
            1500,
            "alloc float a[] = {1}\n"
            + "".join(f"alloc char b{n}[{size}]\n" for n, size in enumerate(sizes))
            + DEFINE_SCALE
            + "scale<<<1, 1>>>(a)\nprint len(a)\n",
        )
        self.assertIn("out of memory", errors)
        self.assertTrue(output.endswith("\n1\n"), output)

    def test_large_variables_do_not_end_the_shell(self):
        declarations = "".join(f"Large large{n}\n" for n in range(30))
        script = "struct Large { char bytes[60 << 20]; };\n" + declarations + "print 6 * 7\n"
        output, errors = self.capped(1000, script)
        self.assertIn("out of host memory", errors)
        self.assertTrue(output.endswith("\n42\n"), output[-200:])

    def test_with_no_room_to_follow_races_it_says_so(self):
        output, errors = self.capped(
            1500,
            "alloc char a[300000000]\n"
            "__global__ void mark(volatile char *a) { a[threadIdx.x & 2] = 1; }\n"
            "mark<<<1, 4>>>(a)\nprint a[0:3]\n",
        )
        self.assertEqual(errors, "")
        self.assertIn("for races in global memory: the launch is too large", output)
        self.assertIn("{1, ?, 1}", output)

    def test_a_save_that_cannot_finish_leaves_the_old_file(self):
        self.write("a.bin", "old")
        script = 'alloc int a[100000]; fill a = 1; save a "a.bin"'
        status, _, errors = self.sh(f"ulimit -f 64; curepl -e '{script}'")
        self.assertEqual(status, 1)
        self.assertIn("a.bin", errors)
        self.assertEqual([path.name for path in self.folder.glob("*a.bin*")], ["a.bin"])
        self.assertEqual((self.folder / "a.bin").read_text(), "old")
