# SPDX-License-Identifier: GPL-2.0-or-later
"""What we write for other tools agrees with our own reports."""
import json
import re
import resource
import subprocess
import textwrap
from collections import Counter

from perf_data import PerfData
from support import SOURCE, Case, needs

CORPUS = SOURCE / "tests" / "corpus" / "1"
SLEEPER = CORPUS / "sched-sleeper.data"
WORKFLOW = SOURCE / "examples" / "github-workflow.yml"


def cpu_time(rows):
    """Of the timer's samples in a dump, and of the kernel in proportion."""
    samples = [dict(cell.split("=", 1) for cell in row.split("\t")[1:]) for row in rows.splitlines() if row.startswith("samples\t")]
    sampled = sum(int(sample.get("period", "0")) for sample in samples if "probe" not in sample)
    user, system = (int(re.search(rf"name={kind}_time(?:\tnumber=)?(\d*)", rows)[1] or 0) for kind in ("user", "system"))
    return sampled * (1 + system / max(user, sampled))


class Profiles(Case):
    def pprof(self, *options):
        """The total, and the own weight of each row of `-top -lines`."""
        done = subprocess.run(["go", "tool", "pprof", "-top", "-lines", "-unit=ns", "-nodefraction=0", *options, "profile"],
                              cwd=self.folder, capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        rows = re.findall(r"(?m)^ *(\d+)[a-z]* +\S+% +\S+% +\S+ +\S+% +(.*)$", done.stdout)
        return sum(int(weight) for weight, _ in rows), {name: int(weight) for weight, name in rows}

    def folded(self, *command):
        lines = self.memc2c(*command, "--folded").stdout.splitlines()
        return {stack: int(weight) for stack, _, weight in (line.rpartition(" ") for line in lines)}

    @needs("go")
    def test_contention_adds_up_to_the_findings(self):
        for scene in "two-bugs", "interleaved", "mutex-guarded":
            recording = CORPUS / f"perf-{scene}.data"
            findings = self.report(recording)["findings"]
            whole = cpu_time(self.memc2c("dump", recording).stdout)
            self.memc2c("report", "--pprof", "profile", recording)
            total, rows = self.pprof()
            self.assertAlmostEqual(total / whole, sum(finding["share"] for finding in findings), 3)
            self.assertTrue(any(re.search(r"verdicts\.c:\d+$", name) for name in rows), rows)
            self.assertGreater(rows[findings[0]["key"]], 0)
            verdict = findings[0]["verdict"]
            self.assertAlmostEqual(self.pprof(f"-tagfocus=verdict={verdict}")[0] / whole,
                                   sum(finding["share"] for finding in findings if finding["verdict"] == verdict), 3)
            folded = self.folded("report", recording)
            self.assertAlmostEqual(sum(folded.values()), total / 1000, delta=len(folded))

    @needs("go")
    def test_sleep_adds_up_for_each_thread(self):
        report = json.loads(self.memc2c("sched", "report", "--json", SLEEPER).stdout)
        self.memc2c("sched", "report", "--pprof", "profile", SLEEPER)
        total, rows = self.pprof()
        self.assertAlmostEqual(total, sum(sleep["ns"] for sleep in report["sleeps"]), delta=100)
        named = next(sleep for sleep in report["sleeps"] if sleep["object"])
        self.assertGreaterEqual(rows[named["object"]], named["ns"] - 100)
        thread = max(report["threads"], key=lambda thread: thread["sleep_ns"])
        self.assertAlmostEqual(self.pprof(f"-tagfocus=tid=^{thread['tid']}$")[0], thread["sleep_ns"] + thread["blocked_ns"], delta=100)

    @needs("go")
    def test_a_clean_run_gives_an_empty_profile(self):
        self.memc2c("report", "--pprof", "profile", CORPUS / "perf-private-memory.data")
        self.assertEqual(self.pprof(), (0, {}))

    def test_hardware_samples_give_cycles_by_thread(self):
        data = PerfData()
        data.name(500, b"one;two")
        data.name(501, b"three")
        (self.folder / "perf.data").write_bytes(data.fight().as_file())
        folded = self.folded("report")
        self.assertEqual([stack.split(";")[0] for stack in folded], ["one:two", "three"])
        self.assertAlmostEqual(sum(folded.values()) / (200 * 100), self.report()["findings"][0]["share"], 3)

    def test_doubt_is_told(self):
        self.assertIn("may be missing", self.memc2c("report", "--folded", CORPUS / "perf-one-cpu.data").stderr)

    def test_forms_do_not_mix(self):
        for other in "--json", "--folded", "--memory":
            self.assertRefused(self.memc2c("report", "--pprof", "profile", other, status=2), "no other form")


class Trace(Case):
    def test_slices_follow_one_another_and_add_up(self):
        report = json.loads(self.memc2c("sched", "report", "--json", SLEEPER).stdout)
        events = json.loads(self.memc2c("sched", "report", "--trace", "-", SLEEPER).stdout)["traceEvents"]
        names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
        self.assertEqual(names, {thread["tid"]: thread["comm"] for thread in report["threads"]})
        ends, lived = Counter(), Counter()
        for event in (event for event in events if event["ph"] == "X"):
            start, length = round(event["ts"] * 1000), round(event["dur"] * 1000)
            self.assertGreaterEqual(start, ends[event["tid"]])
            ends[event["tid"]] = start + length
            lived[event["tid"]] += length
        self.assertLessEqual({"running", "asleep"}, {event["name"] for event in events})
        for thread in report["threads"]:
            self.assertAlmostEqual(lived[thread["tid"]], thread["lifetime_ns"], delta=report["duration_ns"] / 50)

    def test_a_failed_write_leaves_the_earlier_trace(self):
        command = ("sched", "report", "--trace", "trace.json", SLEEPER)
        self.memc2c(*command)
        earlier = (self.folder / "trace.json").read_text()
        self.assertEqual(earlier, self.memc2c("sched", "report", "--trace", "-", SLEEPER).stdout)
        done = self.memc2c(*command, status=1, restore_signals=False,
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
        self.assertRefused(done, "cannot write trace.json")
        self.assertEqual({file.name: file.read_text() for file in self.folder.iterdir()}, {"trace.json": earlier})

    def test_a_recording_without_switches_is_refused(self):
        self.memc2c("sched", "record", "--source", "proc", "true")
        self.assertRefused(self.memc2c("sched", "report", "--trace", "trace.json", status=1), "no switches")
        self.assertFalse((self.folder / "trace.json").exists())


class Workflow(Case):
    def test_its_check_step_fails_only_on_findings_and_errors(self):
        step = textwrap.dedent(re.search(r"(?s)name: Check\n +run: \|\n(.*?)\n\n", WORKFLOW.read_text())[1])
        for check, expected in (0, 0), (1, 1), (2, 2), (3, 0):
            stand_in = f'memc2c() {{ echo "$1"; [ "$1" = report ] || return {check}; }}\n'
            done = subprocess.run(["bash", "-ec", stand_in + step], capture_output=True, text=True)
            self.assertEqual(done.returncode, expected)
            self.assertEqual("report" in done.stdout, check != 2)
