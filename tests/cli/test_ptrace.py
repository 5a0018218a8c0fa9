# SPDX-License-Identifier: GPL-2.0-or-later
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import test_record
from support import MEMC2C, Case, build, needs, needs_root, needs_two_cpus, restricted, state_of, wait_until


class ProgramUnderPtrace(test_record.Program):
    options = ("--backend", "ptrace")


@needs_two_cpus
class WithoutPerfEvents(Case):
    def memc2c(self, command, *arguments, **options):
        chosen = ("--backend", "ptrace") if command == "record" and "--backend" not in arguments else ()
        return super().memc2c(command, *chosen, *arguments, **options)

    def test_when_it_is_denied_too(self):
        done = self.memc2c("record", "touch", "ran", prefix=restricted("both"), status=125,
                           env={"ASAN_OPTIONS": "detect_leaks=0"})  # in a sanitized build, that needs ptrace
        self.assertRefused(done, "--cap-add SYS_PTRACE")
        self.assertEqual(os.listdir(self.folder), [])

    def test_verdicts(self):
        self.assertCommonVerdicts(prefix=restricted("perf"))

    def test_the_program_notices_nothing(self):
        stopped, hit_a_watchpoint = "ip=0x", r"origin=2\b"
        for scene, proof in ("event-loop", stopped), ("long-writes", stopped), ("signals", hit_a_watchpoint):
            with self.subTest(scene):
                self.memc2c("record", build("sensitive.c"), scene, prefix=restricted("perf"), env={"RUN_MS": "700"})
                self.assertSampled(proof)

    @needs_root
    def test_a_setuid_child_keeps_its_power(self):
        os.chmod(shutil.copy("/usr/bin/id", self.folder), 0o4755)
        child = {"CHILD": 'test "$(./id -u)" = 0'}
        if subprocess.run([*restricted("perf"), "sh", "-c", child["CHILD"]], cwd=self.folder).returncode:
            self.skipTest("this folder ignores setuid")
        self.memc2c("record", build("sensitive.c"), "children", prefix=restricted("perf"), env=child)

    def test_leak_sanitizer_is_left_alone(self):
        for flags in (["-fsanitize=leak"], ["-fsanitize=address", "-static-libasan"]):
            self.memc2c("record", build("verdicts.c", *flags), "pair", prefix=restricted("perf"))
            summary = self.report()["summary"]
            self.assertEqual(summary["status"], "inconclusive")
            self.assertIn("LeakSanitizer", summary["notes"][0])

    @needs("gdb")
    def test_a_debugger_keeps_its_program(self):
        for backend in ("perf", "ptrace"):
            done = self.memc2c("record", "--backend", backend, "gdb", "-nx", "-batch", "-ex", "run", "--args", build("verdicts.c"), "pair")
            self.assertIn("exited normally", done.stdout)

    def launch(self, milliseconds):
        script = f"RUN_MS={milliseconds} {build('verdicts.c')} pair & echo $!; wait $!; echo status $?"
        recorder = self.start(MEMC2C, "record", "-q", "--backend", "ptrace", "sh", "-c", script,
                              stdout=subprocess.PIPE, text=True, start_new_session=True)
        return recorder, int(recorder.stdout.readline())

    def test_the_program_survives_our_death_at_any_moment(self):
        for delay in range(8, 48, 2):  # probes follow each other closely at first
            recorder, _ = self.launch(100)
            time.sleep(delay / 1000)
            recorder.kill()
            self.assertEqual(recorder.stdout.read(), "status 0\n", delay)

    def test_job_control(self):
        recorder, pid = self.launch(1000)
        for _ in range(10):
            time.sleep(0.007)
            os.kill(pid, signal.SIGSTOP)
            wait_until(lambda: {state_of(task) for task in Path(f"/proc/{pid}/task").iterdir()} == {"T"})
            os.kill(pid, signal.SIGCONT)
        self.assertEqual(recorder.stdout.read(), "status 0\n")
        self.assertEqual(recorder.wait(), 0)
