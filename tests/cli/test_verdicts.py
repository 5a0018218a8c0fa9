# SPDX-License-Identifier: GPL-2.0-or-later
from support import Case, accesses, build, needs_two_cpus

CONTENDED = {
    "busy-neighbour": ("false-sharing", "gauge.requests", "gauge.generation"),
    "crowd": ("false-sharing",),
    "brief-threads": ("false-sharing", "finished[0]", "finished[1]"),
    "interleaved": ("false-sharing",),
    "striped-locks": ("false-sharing",),
    "spin-guarded": ("true-sharing", "quota.taken"),
    "mutex-guarded": ("true-sharing", "journal.lock"),
    "read-write-lock": ("true-sharing", "table_lock"),
    "two-shared-counters": ("true-sharing", "totals.calls", "totals.bytes"),
    "shared-histogram": ("true-sharing",),
    "read-outside-lock": ("mixed", "journal.lock", "journal.verbosity"),
}


@needs_two_cpus
class Verdicts(Case):
    def test_contended_scenes(self):
        for scene, expected in CONTENDED.items():
            with self.subTest(scene):
                self.assertUsually(lambda: self.assertFinds(self.profile(build("verdicts.c"), scene), *expected))

    def test_harmless_scenes(self):
        for scene in ("slow-neighbour", "bursty-neighbour", "blocked", "neighbouring-lines"):
            with self.subTest(scene):
                self.assertUsually(lambda: self.assertClean(self.profile(build("verdicts.c"), scene)))

    def test_threads_that_take_long_turns_are_not_accused(self):
        """A short run may be inconclusive. tests/corpus has one that is clean."""
        self.assertUsually(lambda: self.assertEqual(self.profile(build("verdicts.c"), "shifts")["findings"], []))

    def test_work_between_barriers_is_judged_rightly_or_left_open(self):
        """Probes seldom catch threads that work in step. tests/corpus has a run in which samples prove it."""
        def check(scene, expected):
            report = self.profile(build("verdicts.c"), scene)
            beside_the_barrier = [(each["verdict"], each["name"]) for each in report["findings"] if not each["name"].startswith("arrived")]
            if beside_the_barrier or report["summary"]["conclusive"]:
                self.assertEqual(beside_the_barrier, expected, scene)

        self.assertUsually(lambda: check("in-step", [("false-sharing", "partial_sums[]")]))
        self.assertUsually(lambda: check("brief-turns", []))

    def test_serial_scenes_are_inconclusive(self):
        for scene, reason in (("alone", "only one thread"), ("one-cpu", "hardly ran")):
            self.memc2c("record", build("verdicts.c"), scene)
            self.assertIn(reason, self.report()["summary"]["conclusion"])

    def test_every_kind_of_executable(self):
        for flags in (["-O0"], ["-no-pie"], ["-static"], ["-s"], ["-static", "-s"]):
            with self.subTest(flags):
                report = self.profile(build("verdicts.c", *flags), "busy-neighbour")
                self.assertFinds(report, "false-sharing")
                self.assertEqual({access["offset"] for access in accesses(report)}, {0, 8})

    def test_a_mutex_is_one_object_even_without_names(self):
        report = self.profile(build("verdicts.c", "-static", "-s"), "mutex-guarded")
        self.assertFinds(report, "true-sharing")

    def test_code_loaded_with_dlopen(self):
        library = build("verdicts.c", "-shared", "-fPIC")
        self.assertFinds(self.profile(build("loader.c"), "pair", library), "false-sharing", "tallies[1]")

    def test_through_a_shell_and_make(self):
        (self.folder / "Makefile").write_text(f"all:\n\t@true; {build('verdicts.c')} pair\n")
        report = self.profile("sh", "-c", "true; make -s", env={"MAKEFLAGS": ""})
        self.assertFinds(report, "false-sharing", "tallies[0]")

    def test_processes_contend_only_in_shared_memory(self):
        self.assertFinds(self.profile(build("names.c"), "shared-memory"), "false-sharing",
                         "struct mailbox.sent", "struct mailbox.received")
        self.assertClean(self.profile(build("names.c"), "private-memory"))

    def test_pairs_of_lines(self):
        self.profile("--line-size", 128, build("verdicts.c"), "neighbouring-lines")
        self.assertFinds(self.report("--line-size", 128), "false-sharing", "pair[1].value")
        self.assertClean(self.report())

    def test_when_and_time_filter(self):
        finding, = self.profile(build("verdicts.c"), "late", env={"RUN_MS": "900"})["findings"]
        self.assertGreater(finding["first_ns"], 0.5e9)
        self.assertEqual(max(finding["timeline"][:20]), 0)
        self.assertEqual(self.report("--time", "0,450ms")["findings"], [])
        self.assertGreater(self.report("--time", "0.7,")["findings"][0]["share"], finding["share"])

    def test_who_and_other_filters(self):
        report = self.profile(build("verdicts.c"), "two-bugs")
        self.assertEqual({finding["name"] for finding in report["findings"]}, {"sequence", "retries[]"})
        first, second = report["findings"][0]["pairs"][0]["threads"]
        self.assertNotEqual(first, second)
        self.assertFinds(self.report("--object", "retries"), "false-sharing")
        for arguments, count in ((["-t", first], 2), (["-t", "verdicts"], 2), (["-t", "other"], 0),
                                 (["-p", report["lines"][0]["pid"]], 2), (["-p", 1], 0)):
            self.assertEqual(len(self.report(*arguments)["findings"]), count, arguments)
