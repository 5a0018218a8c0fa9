# SPDX-License-Identifier: GPL-2.0-or-later
"""The cure suits the habit, and the code in it compiles as given."""
import re

from support import PROGRAMS, Case, build, needs, needs_two_cpus


def wrapper_in(fix):
    return re.search(r"wrap each .* in `(.*?)`", fix["text"])[1]


@needs_two_cpus
class Advice(Case):
    def top_finding(self, *command):
        return self.profile(*command)["findings"][0]

    def edited(self, name, *changes):
        text = (PROGRAMS / name).read_text().replace('"team.h"', f'"{PROGRAMS}/team.h"')
        for old, new in changes:
            self.assertIn(old, text)
            text = text.replace(old, new)
        (self.folder / name).write_text(text)
        return self.folder / name

    def test_slices_of_a_buffer_are_aligned_and_not_their_elements(self):
        self.assertEqual(self.top_finding(build("habits.c"), "slices")["fixes"][0]["action"], "align-buffer")

    def test_the_tail_of_an_array_calls_for_aligning_its_struct(self):
        self.assertIn("the first member of struct worker", self.top_finding(build("habits.c"), "tails")["fixes"][0]["text"])

    def test_flags_are_tested_first_or_else_wrapped(self):
        fixes = {fix["action"]: fix for fix in self.top_finding(build("habits.c"), "flags")["fixes"]}
        self.assertEqual(set(fixes), {"store-if-changed", "pad-element"})
        build(self.edited("habits.c", ("enum {", wrapper_in(fixes["pad-element"]) + "enum {"),
                          ("char flags[2]", "struct padded flags[2]"), ("number] = 1", "number].value = 1")))

    def test_a_shared_ptr_is_traced_to_its_copy(self):
        finding = self.top_finding(build("catalog.cpp"), "quotes")
        self.assertIn("shared_ptr count", finding["name"])
        self.assertRegex(finding["fixes"][0]["text"], r"copied \(in Catalog::quote, catalog.cpp:\d+\)")
        self.assertNotIn("_Sp_counted", finding["subject"] + str(finding["fixes"]))

    def test_a_reader_lock(self):
        finding = self.top_finding(build("catalog.cpp"), "readers")
        self.assertEqual((finding["name"], finding["fixes"][0]["idiom"]), ("Catalog.guard", "read-lock"))

    def test_the_cxx_wrapper(self):
        wrapper = wrapper_in(self.top_finding(build("catalog.cpp"), "views")["fixes"][0])
        fixed = self.edited("catalog.cpp", ("struct Prices", wrapper + "struct Prices"),
                            ("std::atomic<long>", "Padded<std::atomic<long>>"), ("]++", "].value++"))
        self.assertClean(self.profile(build(fixed), "views"))

    @needs("rustc")
    def test_the_rust_wrapper(self):
        wrapper = wrapper_in(self.top_finding(build("counts.rs", "-O"))["fixes"][0])
        build(self.edited("counts.rs", ("fn main", wrapper + "fn main"), ("<AtomicU64>", "<Padded<AtomicU64>>"),
                          ("AtomicU64::new(0)", "Padded(AtomicU64::new(0))"), ("].fetch", "].0.fetch")), "-O")

    @needs("go")
    def test_the_go_wrapper_for_a_slice_in_a_closure(self):
        finding = self.top_finding(build("slots.go"))
        self.assertEqual(finding["name"], "slots[]")
        build(self.edited("slots.go", ("//go:noinline", wrapper_in(finding["fixes"][0]) + "\n//go:noinline"),
                          ("[]atomic.Int64", "[]padded[atomic.Int64]"), ("].Add", "].value.Add")))

    @needs("gfortran")
    def test_fortran(self):
        finding = self.top_finding(build("bins.f90", "-fopenmp", f"-J{self.folder}", compiler="gfortran"))
        self.assertEqual(finding["name"], "bins[]")
        self.assertIn("make the thread's number the last index", finding["fixes"][0]["text"])
