# SPDX-License-Identifier: GPL-2.0-or-later
import os
import pty
import resource
import signal
import subprocess
import sys

from support import MEMC2C, Case, build, needs_two_cpus, wait_until

COUNT_SIGNALS = """
import signal, sys, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print("ready", flush=True)
count = 0
while signal.sigtimedwait([signal.SIGINT], 0.5 if count else 20):
    count += 1
sys.exit(count)
"""


class Program(Case):
    """The program behaves as it does without us."""
    options = ()
    added_variables = ()
    taken_signals = 0  # as a mask

    def record(self, *arguments, **options):
        return self.memc2c("record", "-q", *self.options, *arguments, **options)

    def test_streams_and_status(self):
        done = self.record("sh", "-c", "cat; echo err >&2; exit 7", input="hello", status=7)
        self.assertEqual((done.stdout, done.stderr), ("hello", "err\n"))

    def test_death_by_signal(self):
        self.record("sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV)
        self.assertIn("by signal 11", self.memc2c("report").stdout)

    def test_options_end_at_the_command(self):
        self.assertEqual(self.record("echo", "-o", "x").stdout, "-o x\n")
        self.assertEqual(self.record("--", "echo", "--", "-q").stdout, "-- -q\n")

    def test_process_state_is_untouched(self):
        def prepare():
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
            resource.setrlimit(resource.RLIMIT_NOFILE, (200, 4000))
        for command in (["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"], ["ls", "/proc/self/fd"],
                        ["cat", "/proc/self/limits", "/proc/self/personality"], ["env"]):
            plain = subprocess.run(command, capture_output=True, text=True, preexec_fn=prepare, env=dict(os.environ))
            self.assertEqual(self.state_in(self.record(*command, preexec_fn=prepare)), self.state_in(plain))

    def state_in(self, done):
        """The lines of the output, less what the backend is documented to add or take."""
        lines = [line for line in done.stdout.splitlines() if line.partition("=")[0] not in self.added_variables]
        return [int(line.split()[1], 16) & ~self.taken_signals if line.startswith("SigIgn:") else line for line in lines]

    def test_an_interrupt_arrives_once_and_the_recording_is_complete(self):
        for send in (os.kill, os.killpg):
            process = self.start(MEMC2C, "record", "-q", *self.options, sys.executable, "-c", COUNT_SIGNALS,
                                 stdout=subprocess.PIPE, start_new_session=True)
            process.stdout.readline()
            send(process.pid, signal.SIGINT)
            self.assertEqual(process.wait(30), 1)
            self.assertEqual(self.report()["summary"]["notes"], [])

    def test_ctrl_c_at_a_terminal(self):
        pid, terminal = pty.fork()
        if pid == 0:
            os.chdir(self.folder)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execv(MEMC2C, [MEMC2C, "record", *self.options, "sh", "-c", "echo ready; exec sleep 60"])
        os.read(terminal, 100)
        os.write(terminal, b"\x03")
        self.assertEqual(os.WTERMSIG(os.waitpid(pid, 0)[1]), signal.SIGINT)
        os.close(terminal)
        self.assertEqual(self.report()["summary"]["notes"], [])

    def test_commands_that_cannot_run(self):
        (self.folder / "data").write_text("")
        self.assertRefused(self.record("no-such-command", status=127), "no-such-command: command not found")
        self.assertRefused(self.record("./data", status=126), "Permission denied")
        self.assertEqual(os.listdir(self.folder), ["data"])


class Files(Case):
    def test_the_previous_recording_is_kept(self):
        data = self.folder / "memc2c.data"
        self.memc2c("record", "true")
        first = data.read_bytes()
        self.memc2c("record", "no-such-command", status=127)
        self.assertEqual(data.read_bytes(), first)
        self.memc2c("record", "true")
        self.assertEqual((self.folder / "memc2c.data.old").read_bytes(), first)
        self.assertEqual(data.stat().st_mode & 0o777, 0o600)

    def test_a_bad_place_is_refused_before_the_program_starts(self):
        for output in ("missing/file", ".", "/dev/full"):
            self.assertRefused(self.memc2c("record", "-o", output, "touch", "ran", status=125), output)
        self.assertEqual(os.listdir(self.folder), [])

    def test_bad_usage(self):
        self.assertRefused(self.memc2c("record", status=125), "name a command")
        self.assertRefused(self.memc2c("record", "--haep", "true", status=125), "did you mean --heap?")
        self.assertRefused(self.memc2c("reprot", status=2), "did you mean 'report'?")
        self.assertRefused(self.memc2c("report", "--time", "1,5,2", status=2), "two times")
        self.assertRefused(self.memc2c("report", "--line-size", "100", status=2), "128")

    def test_files_that_are_not_recordings(self):
        (self.folder / "empty").write_text("")
        (self.folder / "text").write_text("some notes of mine, long enough\n")
        for name, cause in (("missing", "does not exist"), ("empty", "is empty"), ("text", "is not a"), (".", "Is a directory")):
            self.assertRefused(self.memc2c("report", "-i", name, status=1), name, cause)

    def test_a_killed_recorder_leaves_what_it_had(self):
        process = self.start(MEMC2C, "record", build("verdicts.c"), "alone", env={"RUN_MS": "2000"})
        wait_until(lambda: "\nsamples" in self.memc2c("dump", status=None).stdout)
        process.kill()
        process.wait()
        summary = self.report()["summary"]
        self.assertGreater(summary["samples"], 0)
        self.assertIn("partial", summary["notes"][0])
        pid = self.report()["threads"][0]["pid"]
        wait_until(lambda: not os.path.exists(f"/proc/{pid}/maps") or not open(f"/proc/{pid}/maps").read())


@needs_two_cpus
class Text(Case):
    def on_terminal(self, **env):
        ours, theirs = pty.openpty()
        self.start(MEMC2C, "report", stdout=theirs, env={"TERM": "xterm", **env}).wait()
        text = os.read(ours, 1 << 16).decode()
        os.close(ours)
        os.close(theirs)
        return text

    def test_width_and_colour(self):
        self.profile("--heap", "-g", build("meters.cpp", "-O0"))
        text = self.memc2c("report", "--show-all").stdout
        for part in ("Command ", "#1  false sharing", "node 0", "AAAAAAAA....BBBB", "meters.cpp:", "Fix:"):
            self.assertIn(part, text)
        self.assertLessEqual(max(map(len, text.splitlines())), 100)
        self.assertNotIn("Command ", self.memc2c("report", "--hot-lines").stdout)
        self.assertNotIn("\033", text)
        self.assertIn("\033[", self.on_terminal())
        self.assertNotIn("\033", self.on_terminal(NO_COLOR="1"))
