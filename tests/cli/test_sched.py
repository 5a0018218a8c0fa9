# SPDX-License-Identifier: GPL-2.0-or-later
import contextlib
import json
import re
import subprocess
from pathlib import Path

from support import Case, build, needs, needs_root, needs_two_cpus, restricted, runs_alone, wait_until

SITES = {"napper": ("nap", None), "piper": ("receive", None), "locker": ("withdraw", "account.lock"),
         "heap-locker": ("withdraw", "struct account.lock")}


def a_closer_runs() -> bool:
    for status in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if re.search(rb"\(memc2c-closer\) [^Z]", status.read_bytes()):
                return True
    return False


@runs_alone
class Sched(Case):
    def sleeps(self, *arguments):
        return json.loads(self.memc2c("sched", "report", "--json", *arguments).stdout)

    def record(self, *command, **options):
        for old in self.folder.glob("memc2c.data*"):
            old.unlink()
        return self.memc2c("sched", "record", *command, **options).stdout

    def assertTimes(self, report, printed, delta=0.05):
        threads = {thread["comm"]: thread for thread in report["threads"]}
        for name, measured in map(str.split, printed.splitlines()):
            self.assertAlmostEqual(threads[name]["sleep_ns"] / int(measured), 1, delta=delta, msg=name)
        return threads

    def test_known_sleeps_from_every_source(self):
        for level in "-O0", "-O2":
            for prefix in (), restricted("none"), restricted("perf"):
                with self.subTest(level=level, prefix=prefix):
                    printed = self.record(build("sleeper.c", level), prefix=prefix)
                    report = self.sleeps()
                    # Without perf events, sleeps are polled and not timed switch by switch.
                    delta = 0.15 if prefix == restricted("perf") else 0.05
                    threads = self.assertTimes(report, printed, delta)
                    self.assertAlmostEqual(threads["forever"]["sleep_ns"] / threads["piper"]["sleep_ns"], 1, delta=delta)
                    for name, (function, lock) in SITES.items():
                        top = next(sleep for sleep in report["sleeps"] if threads[name]["tid"] in sleep["threads"])
                        self.assertEqual(top["stack"][top["stack"].index(function) + 1], "sleeper")
                        self.assertEqual(top["object"], lock)
                    if report["source"] in ("sched_stat", "sched_switch"):
                        self.assertIn(threads["sleeper"]["tid"], [waker["tid"] for waker in threads["locker"]["wakers"]])

    @needs_two_cpus
    def test_contention_and_sleep_from_one_run(self):
        script = f"{build('sleeper.c')}; {build('verdicts.c')} pair"
        for prefix in (), restricted("none"), restricted("perf"):
            with self.subTest(prefix=prefix):
                recording = f"{prefix[-1] if prefix else 'plain'}.data"
                self.memc2c("record", "--sched", "-o", recording, "sh", "-c", script, prefix=prefix)
                report = self.report("-i", recording)
                self.assertFinds(report, "false-sharing", "tallies[0]")
                self.assertNotIn("recording of the scheduler", json.dumps(report))
                self.assertIn("account.lock", [sleep["object"] for sleep in self.sleeps(recording)["sleeps"]])
                self.assertToldOnce(recording)

    def assertToldOnce(self, recording):
        rows = [re.sub(r"\t(time|id)=\w+", "", row) for row in self.memc2c("dump", "-i", recording).stdout.splitlines()]
        lockers = [row for row in rows if row.startswith("tasks") and row.endswith("name=locker") and "change=2" in row]
        self.assertEqual(len(lockers), 1, lockers)
        code = [row for row in rows if row.startswith("mappings") and "/sleeper" in row and "flags=1" in row]
        self.assertEqual(len(code), 1, code)

    @needs_root
    def test_the_process_that_closes_the_tracepoints_ends_too(self):
        self.record("true")
        wait_until(lambda: not a_closer_runs())

    def test_more_threads_than_cpus(self):
        for prefix in (), restricted("none"), restricted("perf"):
            self.record(build("sleeper.c"), "crowd", prefix=prefix)
            hogs = [thread for thread in self.sleeps()["threads"] if thread["comm"] == "hog"]
            self.assertEqual(len(hogs), 3)
            for hog in hogs:
                self.assertAlmostEqual(hog["run_ns"] / 2e8, 1, delta=0.05)
                self.assertGreater(hog["wait_ns"], 1.7 * hog["run_ns"])

    @needs("unshare")
    @needs_root
    def test_root_in_a_pid_namespace(self):
        prefix = ("unshare", "--pid", "--fork", "--mount-proc")
        if subprocess.run([*prefix, "true"], capture_output=True).returncode:
            self.skipTest("cannot create a PID namespace")
        printed = self.record(build("sleeper.c"), prefix=prefix)
        self.assertTimes(self.sleeps(), printed)

    def test_a_thread_that_sleeps_throughout(self):
        process = self.start("sleep", 60)
        wait_until(lambda: "(sleep) S" in open(f"/proc/{process.pid}/stat").read())
        self.record("-p", process.pid, "--duration", "300ms")
        report = self.sleeps()
        self.assertAlmostEqual(report["threads"][0]["sleep_ns"] / report["duration_ns"], 1, delta=0.01)

    def test_timeline_and_folded_stacks(self):
        self.record(build("sleeper.c"))
        self.assertGreaterEqual(self.memc2c("sched", "report", "--timeline", "-t", "napper").stdout.count(" sleeps"), 10)
        self.assertRegex(self.memc2c("sched", "report", "--folded").stdout, r"(?m)^locker;.*;withdraw;.*;account.lock \d{6}$")

    def test_the_contention_report_points_here(self):
        self.memc2c("record", build("sleeper.c"))
        self.assertIn("memc2c sched record", self.memc2c("report", "--hot-lines").stdout.replace("\n", " "))
        self.assertRefused(self.memc2c("sched", "report", status=1), "memc2c sched record")

    @needs("perf", "unshare")
    @needs_root
    def test_perf_sched_files(self):
        # perf mounts tracefs, so it gets mounts of its own.
        done = subprocess.run(["unshare", "-m", "perf", "sched", "record", "-o", "perf.data", build("sleeper.c")], cwd=self.folder, capture_output=True, text=True)
        if done.returncode:
            self.skipTest("perf cannot trace the scheduler here")
        self.assertTimes(self.sleeps("-i", "perf.data"), done.stdout)
        self.memc2c("import", "-i", "perf.data", "-o", "imported.data")
        self.assertEqual(self.sleeps("imported.data")["threads"], self.sleeps("perf.data")["threads"])
