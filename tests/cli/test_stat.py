# SPDX-License-Identifier: GPL-2.0-or-later
import collections
import json
import os
import signal
import subprocess

from support import MEMC2C, Case, build, needs, needs_root, restricted

FAULTS, SLEEPS = 8000, 400  # of the two threads together


def counted():
    return build("sleeper.c"), "counted", FAULTS // 2


def rows(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def totals(lines):
    sums = collections.Counter()
    for row in lines:
        sums[row["event"].removesuffix(":u")] += float(row["counter-value"])
    return sums


class Stat(Case):
    def stat(self, *arguments, **options):
        return rows(self.memc2c("stat", "-j", *arguments, **options).stderr)

    def assertKnownCounts(self, lines, start_up_faults=0):
        sums = totals(lines)
        self.assertTrue(FAULTS <= sums["faults"] < FAULTS + start_up_faults + 400, sums)
        self.assertTrue(SLEEPS - 2 <= sums["cs"] < SLEEPS + 150, sums)

    def test_every_breakdown_adds_up_with_and_without_privilege(self):
        for prefix in (), restricted("none"):
            for breakdown in (), ("--per-thread",), ("-A",), ("--per-core",), ("--per-socket",), ("--per-node",):
                for interval in (), ("-I", 50):
                    with self.subTest(prefix=prefix, breakdown=breakdown, interval=interval):
                        self.assertKnownCounts(self.stat("-e", "faults,cs", *breakdown, *interval, *counted(), prefix=prefix))

    def test_without_perf_events(self):
        # The kernel's accounts start at the fork, and a sanitized memc2c has many faults before the exec.
        start_up = totals(self.stat("-e", "faults", "true", prefix=restricted("perf")))["faults"]
        for extra in (), ("-I", 50), ("--per-thread",):
            self.assertKnownCounts(self.stat("-e", "faults,cs", *extra, *counted(), prefix=restricted("perf")), start_up)
        self.assertIn("MiB peak memory", self.memc2c("stat", "true", prefix=restricted("perf")).stderr)

    def test_threads_that_exited_keep_their_own_counts(self):
        for command in counted(), ("sh", "-c", "%s %s %d; true" % counted()):
            lines = self.stat("--per-thread", "-e", "task-clock,faults,cs", *command)
            faults = [float(row["counter-value"]) for row in lines if row["thread"].startswith("counted-") and row["event"].startswith("faults")]
            self.assertEqual([round(count, -2) for count in faults], [FAULTS / 2] * 2)

    @needs_root
    def test_threads_that_take_turns_on_a_cpu_are_not_scaled_up(self):
        # The time stamp counter and instructions could be multiplexed, but alone they are not.
        lines = self.stat("--per-thread", "-e", "faults,msr/tsc/,instructions", "sh", "-c", 'for i in 1 2 3 4 5 6; do "$@" & done; wait', "sh", *counted())
        shares = [row["pcnt-running"] for row in lines if row["thread"].startswith("counted-") and row["counter-value"] != "<not supported>"]
        self.assertGreaterEqual(len(shares), 12)
        self.assertEqual(set(shares), {100})

    @needs("perf")
    @needs_root
    def test_counts_and_fields_agree_with_perf(self):
        def both(*arguments):
            words = ["stat", "-e", "faults", *map(str, arguments)]
            return [subprocess.run([tool, *words], capture_output=True, text=True).stderr for tool in (MEMC2C, "perf")]

        ours, theirs = (int(text.split(",")[0]) for text in both("-x,", *counted()))
        self.assertAlmostEqual(ours, theirs, delta=20)
        for options in (), ("-r", 2), ("-a", "-A"), ("-a", "--per-core", "-I", 100), ("-a", "--per-node"):
            ours, theirs = (text.splitlines()[0].split(",") for text in both("-x,", *options, "true"))
            self.assertEqual((len(ours), ours.index("faults")), (len(theirs), theirs.index("faults")))
            ours, theirs = (list(rows(text)[0]) for text in both("-j", *options, "true"))
            self.assertEqual(ours, theirs)

    def test_an_interrupt_prints_the_partial_interval(self):
        sleeper = self.start("sleep", 60)
        stat = self.start(MEMC2C, "stat", "-j", "-e", "task-clock", "-I", 200, "-p", sleeper.pid, stderr=subprocess.PIPE, text=True)
        first = json.loads(stat.stderr.readline())
        stat.send_signal(signal.SIGINT)
        self.assertGreater(rows(stat.stderr.read())[-1]["interval"], first["interval"])
        self.assertEqual(stat.wait(), 0)

    def test_status_output_and_missing_events(self):
        done = self.memc2c("stat", "-x,", "-o", "counts", "-e", "nowhere/event=1/,faults", "sh", "-c", "echo out; exit 7", status=7)
        self.assertEqual((done.stdout, done.stderr), ("out\n", ""))
        self.assertRegex((self.folder / "counts").read_text(), r"^<not supported>,.*\n[1-9]\d*,,faults")
        self.assertRefused(self.memc2c("stat", "-e", "page-fualts", "true", status=125), "page-faults")

    def test_list_searches_the_models_events(self):
        self.assertIn("page-faults", self.memc2c("list", "fault").stdout)
        if os.uname().machine == "x86_64":
            model = {"LIBPFM_FORCE_PMU": "skl"}
            self.assertIn("MEM_LOAD_L3_HIT_RETIRED", self.memc2c("list", "xsnp_hitm", env=model).stdout)
            self.assertEqual(len(self.stat("-e", "MEM_LOAD_L3_HIT_RETIRED:XSNP_HITM", "true", env=model)), 1)

    def test_compare(self):
        program = build("sleeper.c")
        done = self.memc2c("compare", "-j", "-r", 5, "-e", "faults,major-faults", f"{program} counted 200", f"{program} counted 600")
        changes = {row["event"].removesuffix(":u"): row for row in rows(done.stdout)}
        self.assertTrue(changes["faults"]["different"])
        self.assertAlmostEqual(changes["faults"]["after"] - changes["faults"]["before"], 800, delta=20)
        self.assertFalse(changes["major-faults"]["different"])
        self.assertRefused(self.memc2c("compare", "true", "false", status=1), "false failed with status 1")

    def test_a_baseline_survives_an_editor(self):
        self.memc2c("stat", "-r", 3, "--save", "base", "true")
        saved = self.folder / "base"
        saved.write_bytes(b"\xef\xbb\xbf\r\n" + saved.read_bytes().replace(b"\n", b" \r\n"))
        self.assertRegex(self.memc2c("stat", "-r", 3, "--baseline", "base", build("sleeper.c"), "counted", 200).stderr, r"page-faults.* \+\d+\.\d%")
        saved.write_text("{}")
        self.assertRefused(self.memc2c("stat", "--baseline", "base", "true", status=125), "--save")
