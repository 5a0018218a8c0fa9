# SPDX-License-Identifier: GPL-2.0-or-later
"""What --heap costs the program, and the programs that it must leave alone."""
import glob
import json
import os
import shutil
import subprocess
import unittest

from support import BUILT, MEMC2C, Case, build, needs, needs_two_cpus

JEMALLOC = [("sh", "-c", f'LD_PRELOAD="$LD_PRELOAD {path}" exec "$@"', "sh") for path in glob.glob("/usr/lib/*/libjemalloc.so.2")]


class Sanitizers(Case):
    def check(self, *flags, compiler="gcc"):
        program = build("leaker.c", *flags, compiler=compiler)
        self.assertEqual(self.memc2c("record", "--heap", program).stdout, "ok\n")
        self.assertIn("sanitizer's allocator", json.dumps(self.report()))

    def test_gcc(self):
        for flags in "address", "thread", "leak", "address -static-libasan":
            with self.subTest(flags):
                self.check(*f"-fsanitize={flags}".split())

    @needs("clang")
    def test_clang(self):
        for sanitizer in "address", "thread":
            with self.subTest(sanitizer):
                self.check(f"-fsanitize={sanitizer}", compiler="clang")

    def test_leaks_are_reported_as_without_us(self):
        for sanitizer in "address", "leak":
            done = self.memc2c("record", "--heap", build("leaker.c", f"-fsanitize={sanitizer}"), "leak", status=None)
            self.assertRegex(done.stderr, r"#1 \S+ in leak ")

    def test_the_users_options_hold(self):
        program = build("leaker.c", "-fsanitize=address")
        self.memc2c("record", "--heap", program, "leak", env={"ASAN_OPTIONS": "exitcode=9"}, status=9)
        self.memc2c("record", "--heap", "sh", "-c", f"ASAN_OPTIONS=exitcode=8 {program} leak", status=8)

    def test_a_failed_dlsym_before_the_first_free(self):
        self.assertEqual(self.memc2c("record", "--heap", build("leaker.c")).stdout, "ok\n")
        self.assertNotIn("sanitizer", json.dumps(self.report()))


class Library(Case):
    def test_it_loads_after_we_are_gone_from_a_path_with_spaces(self):
        for file in MEMC2C, *BUILT.glob("*.so"):
            shutil.copy(file, self.folder)
        path = subprocess.run([self.folder / "memc2c", "record", "--heap", "printenv", "LD_PRELOAD"], cwd=self.folder,
                              capture_output=True, text=True, check=True).stdout.strip()
        self.assertTrue(os.path.samefile(path, self.folder / "memc2c-heap.so"))
        self.assertNotIn(" ", path)
        os.unlink(path)


class CrowdedHeap(Case):
    def test_memory(self):
        for size, count in (16, 4000000), (200, 600000), (4000, 30000), (5000, 25000):
            command = build("crowded_heap.c"), size, count
            plain = int(self.memc2c("record", *command).stdout)
            self.assertLess(int(self.memc2c("record", "--heap", *command).stdout), 1.1 * plain + 4096, size)

    def check_site(self, size, mode, *allocator):
        finding, = self.profile("--heap", *allocator, build("crowded_heap.c"), size, 20000000 // size, mode)["findings"]
        self.assertEqual([(group["function"], group["size"], group["freed_objects"]) for group in finding["allocations"]],
                         [("make_neighbours", size, 2)])

    @needs_two_cpus
    def test_sites(self):
        for size in 16, 24, 200:
            with self.subTest(size):
                self.check_site(size, "fight")

    @needs_two_cpus
    def test_more_kinds_than_a_mark_can_tell_apart(self):
        self.check_site(16, "varied")

    @needs_two_cpus
    @unittest.skipUnless(JEMALLOC, "needs jemalloc")
    def test_jemalloc(self):
        self.check_site(8, "fight", *JEMALLOC[0])
