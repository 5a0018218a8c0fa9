# SPDX-License-Identifier: GPL-2.0-or-later
"""The default backend where perf events are denied."""
import json
import os
import random
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import test_record
from support import MEMC2C, Case, build, needs, needs_root, needs_two_cpus, restricted, state_of, wait_until

DENIED = {"prefix": restricted("perf")}
BUG = ("false-sharing", "tally.first", "tally.second")


class ProgramWithTheLibrary(test_record.Program):
    options = ("--backend", "preload")
    added_variables = ("LD_PRELOAD", "MEMC2C_CHANNEL", "ASAN_OPTIONS")
    # The library ticks with glibc's private signal 33, which make's children inherit as ignored.
    taken_signals = 1 << 32


class Choice(Case):
    def test_the_fallback_is_automatic_and_announced(self):
        done = self.memc2c("record", "true", **DENIED)
        self.assertIn("using the preload backend: perf events are denied by a seccomp filter", done.stderr.splitlines()[0])
        self.assertEqual(self.report()["summary"]["backend"], "preload")

    def test_doctor_names_the_backend_and_the_way_to_a_better_one(self):
        for denied in ("perf", "both"):
            findings = json.loads(self.memc2c("doctor", "--json", prefix=restricted(denied), env={"ASAN_OPTIONS": "detect_leaks=0"}).stdout)
            self.assertEqual((findings["backend"], findings["checks"]["perf_events"]["available"]), ("preload", False))
            self.assertIn("--cap-add PERFMON", findings["unlock"])
        self.memc2c("record", "true")
        self.assertIn(f"will use the {self.report()['summary']['backend']} backend", self.memc2c("doctor").stdout)

    def test_a_backend_that_was_asked_for_has_no_fallback(self):
        self.assertRefused(self.memc2c("record", "--backend", "perf", "true", **DENIED, status=125), "seccomp")

    def test_what_cannot_load_the_library_is_not_run_and_the_printed_command_works(self):
        static = build("delicate.c", "-static")
        script = self.folder / "script"
        script.write_text(f"#!{static} plain\n")
        script.chmod(0o755)
        for command in ([static, "plain"], ["./script"]):
            done = self.memc2c("record", "-o", "my run.data", *command, **DENIED, status=125)
            self.assertIn("nothing was run", done.stderr)
            self.assertIn("it is linked statically", done.stderr)
            self.assertEqual(os.listdir(self.folder), ["script"])
        suggested = shlex.split(done.stderr.splitlines()[-1])
        self.assertEqual(suggested[:4], [MEMC2C, "record", "--backend", "ptrace"])
        self.memc2c(*suggested[1:], **DENIED)
        self.assertEqual(self.report("my run.data")["summary"]["backend"], "ptrace")

    def test_a_running_process_is_left_alone(self):
        process = self.start(*restricted("none"), "sleep", 30)
        done = self.memc2c("record", "-p", process.pid, **DENIED, status=125)
        self.assertIn("already running", done.stderr)
        self.assertIn(f"record --backend ptrace -p {process.pid}", done.stderr)


@needs_two_cpus
class Findings(Case):
    def test_verdicts(self):
        self.assertCommonVerdicts(**DENIED)

    def test_threads_are_probed_whatever_they_do_with_signals_and_stacks(self):
        for scene in ("blocked-signals", "reset", "full-stack", "backtrace", "c11"):
            with self.subTest(scene):
                report = self.profile(build("delicate.c", "-Wl,-z,now"), scene, **DENIED)
                self.assertFinds(report, *BUG)
                self.assertGreater(report["summary"]["probes"], 0)

    def test_a_filter_may_be_installed_while_other_threads_start(self):
        for _ in range(20):
            self.memc2c("record", build("delicate.c"), "own-filter", prefix=restricted("perf"), env={"RUN_MS": "30", "ASAN_OPTIONS": "detect_leaks=0"})

    def test_samples_alone_find_it_where_ptrace_is_denied_too(self):
        report = self.profile(build("delicate.c"), "plain", prefix=restricted("both"), env={"ASAN_OPTIONS": "detect_leaks=0"})
        self.assertFinds(report, *BUG)
        self.assertEqual(report["summary"]["probes"], 0)

    def test_call_chains_and_heap_sites(self):
        report = self.profile("-g", "--heap", build("names.c"), "heap-locks", **DENIED)
        self.assertTrue(report["findings"][0]["allocations"])
        self.assertTrue(all(access["stack"] for access in report["lines"][0]["accesses"]))

    def test_a_child_that_was_not_observed_is_named(self):
        for command, reason in ((f"{build('delicate.c', '-static')} plain", "linked statically"),
                                (f"env -i {build('delicate.c')} plain", "LD_PRELOAD"),
                                (f"{build('delicate.c')} own-filter", "seccomp")):
            with self.subTest(reason):
                self.memc2c("record", "sh", "-c", f"{build('verdicts.c')} idle-neighbour; RUN_MS=300 {command}; true", **DENIED)
                summary = self.report()["summary"]
                self.assertEqual(summary["status"], "inconclusive")
                self.assertRegex(" ".join(summary["notes"]), rf"\(delicate\) was not profiled: .*{reason}")

    def test_many_brief_children_that_were_not_observed_are_not_overlooked(self):
        brief = f"RUN_MS=10 {build('delicate.c', '-static')} plain"
        self.memc2c("record", "sh", "-c", f"{build('verdicts.c')} idle-neighbour; for i in $(seq 60); do {brief}; done", **DENIED)
        self.assertEqual(self.report()["summary"]["status"], "inconclusive")


@needs_two_cpus
class Harm(Case):
    def test_the_program_notices_nothing(self):
        for source, scenes in (("sensitive.c", "event-loop long-writes signals"),
                               ("delicate.c", "gathered-writes frequent-calls ring-waits many-children changing-ids")):
            for scene in scenes.split():
                with self.subTest(scene):
                    self.memc2c("record", build(source), scene, **DENIED, env={"RUN_MS": "700"})
                    self.assertEqual(self.report()["summary"]["backend"], "preload")

    def test_sanitized_programs_are_sampled(self):
        for flags in (["-fsanitize=leak"], ["-fsanitize=address"], ["-fsanitize=address", "-static-libasan"]):
            with self.subTest(flags):
                self.assertFinds(self.profile(build("delicate.c", *flags), "plain", **DENIED), *BUG)

    @needs_root
    def test_a_setuid_child_keeps_its_power_and_prints_nothing(self):
        os.chmod(shutil.copy("/usr/bin/id", self.folder), 0o4755)
        child = {"CHILD": 'test "$(./id -u)" = 0'}
        if subprocess.run([*restricted("perf"), "sh", "-c", child["CHILD"]], cwd=self.folder).returncode:
            self.skipTest("this folder ignores setuid")
        self.assertEqual(self.memc2c("record", "-q", build("sensitive.c"), "children", **DENIED, env=child).stderr, "")

    @needs("gdb")
    def test_a_debugger_keeps_its_program(self):
        done = self.memc2c("record", "--backend", "preload", "gdb", "-nx", "-batch", "-ex", "run", "--args", build("delicate.c"), "plain")
        self.assertIn("exited normally", done.stdout)
        self.assertIn("a debugger has it", " ".join(self.report()["summary"]["notes"]))

    def launch(self, scene, milliseconds):
        script = f"RUN_MS={milliseconds} {build('delicate.c')} {scene} & echo $!; wait $!; echo status $?"
        recorder = self.start(MEMC2C, "record", "-q", "--backend", "preload", "sh", "-c", script,
                              stdout=subprocess.PIPE, text=True, start_new_session=True)
        return recorder, int(recorder.stdout.readline())

    def test_the_program_survives_our_death_in_a_probe(self):
        def is_traced(pid):
            return any("TracerPid:\t0\n" not in status.read_text() for status in Path(f"/proc/{pid}/task").glob("*/status"))

        chance, in_probe = random.Random(1), 0
        for scene in ("plain", "blocked-signals", "frequent-calls") * 8:
            recorder, pid = self.launch(scene, 150)
            deadline = time.monotonic() + 0.1
            while time.monotonic() < deadline and not is_traced(pid):
                time.sleep(chance.uniform(0, 0.0004))
            in_probe += time.monotonic() < deadline
            recorder.kill()
            self.assertEqual(recorder.communicate(timeout=20)[0], "status 0\n", scene)
        self.assertGreaterEqual(in_probe, 6)

    def test_job_control(self):
        recorder, pid = self.launch("plain", 1000)
        for _ in range(10):
            time.sleep(0.007)
            os.kill(pid, signal.SIGSTOP)
            wait_until(lambda: {state_of(task) for task in Path(f"/proc/{pid}/task").iterdir()} == {"T"})
            os.kill(pid, signal.SIGCONT)
        self.assertEqual(recorder.stdout.read(), "status 0\n")
        self.assertEqual(recorder.wait(), 0)
