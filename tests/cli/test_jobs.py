# SPDX-License-Identifier: GPL-2.0-or-later
"""Job control under a real shell, and the death of memc2c's own processes."""
import os
import pty
import re
import select
import signal
import subprocess
from pathlib import Path

from support import MEMC2C, Case, build, needs, state_of, wait_until

GUARDED = "record --backend ptrace"
RECORDERS = ("record", GUARDED)


def state(pid):
    try:
        return state_of(Path(f"/proc/{pid}"))
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


@needs("bash", "setsid")
class Shell(Case):
    def setUp(self):
        super().setUp()
        self.terminal, theirs = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        self.shell = self.start("setsid", "--ctty", "bash", "--norc", "--noediting", "-i", "-b",
                                stdin=theirs, stdout=theirs, stderr=theirs,
                                env={**os.environ, "LC_ALL": "C", "HISTFILE": "", "PS1": "$ "})
        os.close(theirs)
        self.unread = ""

    def type(self, text):
        os.write(self.terminal, text.encode())

    def expect(self, pattern):
        while not (match := re.search(pattern, self.unread)):
            self.assertTrue(select.select([self.terminal], [], [], 10)[0], f"no {pattern} in {self.unread}")
            self.unread += os.read(self.terminal, 4096).decode(errors="replace")
        self.unread = self.unread[match.end():]
        return match

    def launch(self, command, mode=""):
        (self.folder / "go").unlink(missing_ok=True)
        self.type(f"{MEMC2C} {command} {build('stopper.c')} {mode}\n")
        self.program = int(self.expect(r"pid=(\d+);")[1])
        self.job, = children(self.shell.pid)

    def status(self):
        self.type("echo status=$?\n")
        return int(self.expect(r"status=(\d+)")[1])

    def wait_for_both_to_run(self):
        wait_until(lambda: "T" not in (state(self.program), state(self.job)))

    def finish(self, resume="fg\n"):
        self.type(resume)
        self.wait_for_both_to_run()
        wait_until(lambda: os.tcgetpgrp(self.terminal) == self.job)
        (self.folder / "go").touch()
        return self.status()

    def test_a_program_that_stops_itself(self):
        for command in *RECORDERS, "sched record", "stat":
            for stop in signal.SIGTSTP, signal.SIGSTOP, signal.SIGTTIN, signal.SIGTTOU:
                self.launch(command, int(stop))
                self.expect("Stopped")
                self.assertEqual(self.status(), 128 + stop, command)
                self.assertEqual(self.finish(), 7, command)

    def test_check(self):
        self.launch("check", int(signal.SIGTSTP))
        self.expect("Stopped")
        self.type("fg\n")
        (self.folder / "go").touch()
        self.expect("failed with status 7")

    def test_compare(self):
        self.type(f"{MEMC2C} compare '{build('stopper.c')} {int(signal.SIGTSTP)}' true\n")
        self.expect("Stopped")
        self.type("fg\n")
        (self.folder / "go").touch()
        self.expect("failed with status 7")

    def test_ctrl_z_then_bg(self):
        for command in RECORDERS:
            self.launch(command)
            for resume in "fg\n", "bg\n":
                self.type("\x1a")
                self.expect("Stopped")
                self.assertEqual(state(self.program), "T")
                self.type(resume)
                self.wait_for_both_to_run()
            self.assertEqual(self.finish(), 7)

    def test_a_program_that_ignores_ctrl_z(self):
        for command in RECORDERS:
            self.launch(command, "deaf")
            self.type("\x1a")
            self.expect(r"\^Z")
            self.assertEqual(self.finish(resume=""), 7)

    def test_reading_in_the_background(self):
        for command in RECORDERS:
            self.launch(command, "read &")
            self.expect("Stopped")
            self.type("fg\nx\n")
            self.expect("read x")
            self.assertEqual(self.finish(resume=""), 7)

    def test_a_program_in_a_group_of_its_own(self):
        for command in RECORDERS:
            self.launch(command, "own-group")
            self.expect("Stopped")
            self.assertEqual(self.finish(), 7)

    def test_signals_by_process_id(self):
        for command in RECORDERS:
            self.launch(command)
            for stopped, stop, continued in ((self.program, signal.SIGSTOP, self.program),
                                             (self.job, signal.SIGTSTP, self.job),
                                             (-self.job, signal.SIGSTOP, self.job)):
                os.kill(stopped, stop)
                wait_until(lambda: state(self.job) == state(self.program) == "T")
                os.kill(continued, signal.SIGCONT)
                self.wait_for_both_to_run()
            self.assertEqual(self.finish(), 7)

    def test_a_stopped_program_is_killed(self):
        for command in RECORDERS:
            self.launch(command, int(signal.SIGTSTP))
            self.expect("Stopped")
            os.kill(self.program, signal.SIGKILL)
            self.expect("Killed")


class WithoutShell(Case):
    def launch(self, command, *prefix):
        (self.folder / "go").unlink(missing_ok=True)
        script = f"{build('stopper.c')}; echo finished; exit 7"
        process = self.start(*prefix, MEMC2C, *command.split(), "sh", "-c", script, text=True,
                             stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.addCleanup((self.folder / "go").touch)
        self.assertIn("pid=", process.stdout.readline())
        return process

    def assertFinishes(self, process, status):
        (self.folder / "go").touch()
        self.assertEqual((process.stdout.read(), process.wait(20)), ("finished\n", status))

    def test_a_job_that_nobody_could_resume_does_not_stop(self):
        (self.folder / "go").touch()
        for command in RECORDERS:
            self.memc2c(*command.split(), build("stopper.c"), int(signal.SIGTSTP), status=7,
                        start_new_session=True, timeout=20)

    def test_the_witness_or_the_supervisor_is_killed(self):
        for victim in 0, 1:
            process = self.launch(GUARDED)
            pid = children(process.pid)[victim]
            os.kill(pid, signal.SIGKILL)
            wait_until(lambda: not Path(f"/proc/{pid}").exists())
            self.assertFinishes(process, 7)

    def test_memc2c_is_killed(self):
        for command in RECORDERS:
            process = self.launch(command)
            process.kill()
            process.wait()
            self.assertFinishes(process, -signal.SIGKILL)

    def test_without_close_range(self):
        process = self.launch(GUARDED, build("old_kernel.c"))
        guardian = children(process.pid)[1]
        wait_until(lambda: not Path(f"/proc/{guardian}/fd/1").exists())
        self.assertFinishes(process, 7)
