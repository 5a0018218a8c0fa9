# SPDX-License-Identifier: GPL-2.0-or-later
"""What we write harms none of the user's files, and tells none of their secrets."""
import fcntl
import json
import os
import resource
import shutil
import signal
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import perf_data
from support import MEMC2C, SOURCE, Case, build, wait_until

KEPT = SOURCE / "tests" / "data" / "version-1.data"
KEPT_SCHED = KEPT.with_name("version-1-sched.data")
SECRET = "--password=hunter2"
FEATURE_CMDLINE, RECORD_FEATURE = 11, 80

# Each way to write a file named "out", by the kind of file.
WRITERS = {
    "recording": [("record", "-o", "out", "touch", "ran"), ("check", "-o", "out", "touch", "ran"),
                  ("sched", "record", "-o", "out", "touch", "ran"), ("import", "-o", "out", KEPT)],
    "page": [("report", "--html", "out", KEPT), ("sched", "report", "--html", "out", KEPT_SCHED)],
    "profile": [("report", "--pprof", "out", KEPT), ("sched", "report", "--pprof", "out", KEPT_SCHED)],
    "trace": [("sched", "report", "--trace", "out", KEPT_SCHED)],
    "sarif": [("check", "-o", "/dev/null", "--sarif", "out", "touch", "ran")],
    "baseline": [("stat", "-r2", "--save", "out", "touch", "ran")],
    "counts": [("stat", "-o", "out", *form, "touch", "ran")
               for form in ((), ("-j",), ("-x,",), ("-x", "\\t", "-r2"), ("-x;", "-e", "cycles"), ("-I", "100"), ("-I", "100", "--per-thread"))]
              + [("compare", "-r2", "-o", "out", *form, "touch ran", "true") for form in ((), ("-j",))],
}
EVERY_WRITER = [command for commands in WRITERS.values() for command in commands]


def with_command(recording, command):
    """Adds a fact that overrides the command, in a chunk before the last."""
    plain = b"\x08command\0\x08" + command.encode() + b"\0"
    packed = zlib.compress(plain)
    header = b"\xc2CHK" + struct.pack("<5I", 0, 1, len(plain), len(packed), zlib.crc32(packed))
    end = recording.rindex(b"\xc2CHK")
    return recording[:end] + header + struct.pack("<I", zlib.crc32(header)) + packed + recording[end:]


class Outputs(Case):
    def contents(self):
        return {file.name: file.read_bytes() for file in self.folder.iterdir()}

    def clear(self):
        for file in self.folder.iterdir():
            file.unlink()

    def succeeds(self, *command):
        done = self.memc2c(*command, status=None)
        self.assertIn(done.returncode, (0, 3) if command[0] == "check" else (0,), (command, done.stderr))
        return done

    def refuses(self, *command):
        before = self.contents()
        done = self.memc2c(*command, status=None)
        self.assertIn(done.returncode, (1, 2, 125), command)
        self.assertRefused(done, "name ")
        self.assertEqual(self.contents(), before, command)

    def command_of(self, name):
        return self.report(name)["summary"]["command"]


class Guards(Outputs):
    def test_other_files_are_never_replaced(self):
        others = [Path(shutil.which("true")).read_bytes(), b"int main(void) {}\n", b"<!DOCTYPE html>\n<title>mine</title>",
                  b'{"schema": 1}', zlib.compress(b"mine", wbits=31), b"pears,3,12.50,each\n", perf_data.PerfData().fight().as_pipe()]
        for index, other in enumerate(others):
            self.clear()
            (self.folder / ("real" if index % 2 else "out")).write_bytes(other)
            if index % 2:
                (self.folder / "out").symlink_to("real")
            for command in EVERY_WRITER:
                self.refuses(*command)

    def test_only_an_output_of_the_same_kind_is_replaced(self):
        for kind, commands in WRITERS.items():
            for command in commands:
                self.clear()
                (self.folder / "out").touch()
                for _ in range(3):
                    self.succeeds(*command)
                self.assertGreater((self.folder / "out").stat().st_size, 0)
                self.assertLessEqual(set(self.contents()), {"out", "out.old", "ran"})
            (self.folder / "ran").unlink(missing_ok=True)
            for other in WRITERS.keys() - {kind}:
                self.refuses(*WRITERS[other][0])

    def test_a_comparison_with_a_baseline_is_replaced_too(self):
        self.succeeds("stat", "-r2", "--save", "base", "true")
        for _ in range(2):
            self.succeeds("stat", "-r2", "--baseline", "base", "-o", "out", "true")

    def test_another_file_named_old_is_spared(self):
        for kind in "recording", "baseline":
            self.clear()
            self.succeeds(*WRITERS[kind][0])
            (self.folder / "ran").unlink()
            (self.folder / "out.old").write_text("notes")
            for command in WRITERS[kind]:
                self.refuses(*command)

    def test_the_input_and_the_other_output_are_spared(self):
        for name in "out", "out.old":
            shutil.copy(KEPT, self.folder / name)
            self.refuses("import", "-o", "out", name)
        self.clear()
        self.assertRefused(self.memc2c("check", "-o", "x", "--sarif", "./x", "true", status=2), "a file each")
        self.assertRefused(self.memc2c("stat", "-o", "x", "--save", "./x", "true", status=125), "a file each")

    def test_links_and_devices_stay(self):
        for command in EVERY_WRITER:
            for target in "/dev/null", "new":
                self.clear()
                (self.folder / "out").symlink_to(target)
                self.succeeds(*command)
                self.assertTrue((self.folder / "out").is_symlink() and (self.folder / target).exists())

    def test_counts_are_appended_to_logs_but_not_to_programs(self):
        out = self.folder / "out"
        out.write_text("my log\n")
        for _ in range(2):
            self.succeeds("stat", "--append", "-o", "out", "true")
        self.assertRegex(out.read_text(), "(?s)^my log\n.*Counts for.*Counts for")
        for other in shutil.which("true"), KEPT:
            shutil.copy(other, out)
            self.refuses("stat", "--append", "-o", "out", "true")

    def test_a_document_is_written_whole_or_not_at_all(self):
        for command in *WRITERS["page"], WRITERS["counts"][0], *WRITERS["baseline"]:
            self.clear()
            self.succeeds(*command)
            before = self.contents()
            done = self.memc2c(*command, status=None, restore_signals=False,
                               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
            self.assertNotEqual(done.returncode, 0)
            self.assertIn("cannot write out", done.stderr)
            self.assertEqual(self.contents(), before)


class Runs(Outputs):
    def test_failed_runs_push_nothing_out(self):
        self.succeeds("record", "true")
        self.succeeds("record", "echo")
        self.succeeds("stat", "-o", "counts", "true")
        before = self.contents()
        for recorder in ("record",), ("check",), ("sched", "record"):
            for command in ("no-such-command",), ("false",), ("sh", "-c", "kill -SEGV $$"):
                self.assertNotEqual(self.memc2c(*recorder, *command, status=None).returncode, 0)
        self.memc2c("stat", "-o", "counts", "no-such-command", status=127)
        done = self.memc2c("record", "sh", "-c", "sleep 1; exit 1", status=1)
        self.assertIn("-i memc2c.data.failed", done.stderr)
        self.assertEqual(self.command_of("memc2c.data.failed"), "sh")
        self.assertEqual({name: self.contents()[name] for name in before}, before)
        self.assertRegex(self.memc2c("diff").stdout, "(?s)Old: +true.*New: +echo")

    def test_a_program_that_works_and_then_fails_is_recorded_as_usual(self):
        self.succeeds("record", "true")
        self.memc2c("record", "sh", "-c", f"{build('verdicts.c')} pair; exit 1", status=1, env={"RUN_MS": "600"})
        self.assertEqual((self.command_of("memc2c.data"), self.command_of("memc2c.data.old")), ("sh", "true"))

    def test_runs_at_once_lose_no_recording(self):
        runs = [self.start(MEMC2C, "record", "--arguments", "sh", "-c", f"echo {n}; cat", text=True,
                           stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) for n in range(4)]
        for run in runs:
            run.stdout.readline()
        for run in runs:
            run.stdin.close()
        self.assertEqual([run.wait(30) for run in runs], [0] * 4)
        self.assertEqual(sorted(map(self.command_of, self.contents())), [f"sh -c 'echo {n}; cat'" for n in range(4)])

    def test_a_recording_that_the_program_removes_is_saved_again(self):
        for _ in range(2):
            self.succeeds("record", "sh", "-c", "sleep 0.1; rm memc2c.data*")
            self.assertEqual(list(self.contents()), ["memc2c.data"])
            self.assertNotRegex(self.memc2c("dump").stdout, "partial|damaged")

    def test_so_are_counts(self):
        self.succeeds("stat", "-I", "10", "-o", "out", "sh", "-c", "until rm out; do sleep 0.01; done")
        self.assertIn(b"task-clock", self.contents()["out"])

    def test_a_file_that_the_program_puts_in_its_place_stays(self):
        done = self.succeeds("record", "-o", "out", "sh", "-c", "sleep 0.1; echo mine >new; mv new out")
        self.assertEqual(self.contents()["out"], b"mine\n")
        self.assertEqual(self.command_of(done.stderr.split()[-1]), "sh")

    def test_an_overwritten_recording_is_not_called_recorded(self):
        done = self.memc2c("record", "-o", "out", "sh", "-c", "sleep 0.1; echo mine >out", status=125)
        self.assertIn("overwritten", done.stderr)
        self.assertNotIn("recorded", done.stderr)


class Streams(Outputs):
    def test_a_dash_is_standard_output(self):
        for recorder in ("record",), ("sched", "record"):
            done = self.memc2c(*recorder, "-q", "-o", "-", "echo", "hello", text=False)
            self.assertEqual(done.stderr, b"hello\n")
            rows = self.memc2c("dump", "-", input=done.stdout, text=False).stdout
            self.assertNotRegex(rows, b"partial|damaged")
        self.assertEqual(json.loads(self.succeeds("check", "-o", "/dev/null", "--sarif", "-", "echo", "hello").stdout)["version"], "2.1.0")
        self.assertIn("measures", json.loads(self.succeeds("stat", "-r2", "--save", "-", "echo", "hello").stdout))
        self.assertIn("Counts for", self.succeeds("stat", "-o", "-", "true").stdout)
        self.assertEqual(self.memc2c("import", "-o", "-", KEPT, text=False).stdout[:8], KEPT.read_bytes()[:8])
        self.assertEqual(self.contents(), {})

    def test_a_log_behind_standard_output_is_added_to(self):
        for command in EVERY_WRITER:
            (self.folder / "log").write_text("earlier\n")
            with open(self.folder / "log", "a") as log:
                self.start(MEMC2C, *("/dev/stdout" if word == "out" else word for word in command), stdout=log, stderr=subprocess.DEVNULL).wait(30)
            self.assertRegex(self.contents()["log"], b"(?s)^earlier\n.")
            self.assertLessEqual(set(self.contents()), {"log", "ran"})

    def test_waiting_for_a_reader_ends_on_a_signal(self):
        os.mkfifo(self.folder / "out")
        for commands in WRITERS.values():
            process = self.start(MEMC2C, *commands[0])
            wait_until(lambda: Path(f"/proc/{process.pid}/stat").read_text().split()[2] == "S")
            process.terminate()
            self.assertEqual(process.wait(20), -signal.SIGTERM)

    def test_a_blocked_write_ends_on_a_signal(self):
        for command in ("record", "-q"), ("stat", "-I", "10"), ("stat",):
            reader, writer = os.pipe()
            self.addCleanup(lambda fds=(reader, writer): [os.close(fd) for fd in fds])
            process = self.start(MEMC2C, *command, "-o", "-", "sh", "-c", "echo >&2; exec sleep 60", stdout=writer, stderr=subprocess.PIPE)
            process.stderr.readline()
            with open(f"/proc/self/fd/{writer}", "wb", buffering=0) as filler:
                fcntl.fcntl(filler, fcntl.F_SETFL, os.O_NONBLOCK)
                while filler.write(b"x"):
                    pass
            process.terminate()
            self.assertNotEqual(process.wait(20), 0)

    def test_a_failed_write_ends_the_observing_and_not_the_program(self):
        for command in ("record", "-q"), ("stat", "-I", "10"):
            process = self.start(MEMC2C, *command, "-o", "out", "cat", text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                 stderr=subprocess.PIPE, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
            self.assertIn("cannot write out", process.stderr.readline())
            descriptors = Path(f"/proc/{process.pid}/fd")
            wait_until(lambda: "perf_event" not in subprocess.run(["ls", "-l", descriptors], capture_output=True, text=True).stdout)
            self.assertEqual(process.communicate("alive", timeout=20)[0], "alive")
            self.assertEqual(process.returncode, 125)
            self.clear()


class Secrets(Outputs):
    def assertTellsOnlyIfAsked(self, command, secret="hunter2", then=None):
        """`command` has an Ellipsis where the option goes."""
        for option in (), ("--arguments",):
            at = command.index(...)
            done = self.memc2c(*command[:at], *option, *command[at + 1:], status=None)
            told = done.stdout + done.stderr + (self.memc2c(*then).stdout if then else "")
            self.assertEqual(secret in told, bool(option), (command, option, told[-300:]))

    def test_recordings(self):
        for recorder in ("record",), ("check",), ("sched", "record"):
            self.assertTellsOnlyIfAsked((*recorder, ..., "true", SECRET), then=("dump",))
        self.assertTellsOnlyIfAsked(("record", ..., "true", SECRET), then=("report", "--html", "-"))

    def test_running_processes(self):
        for title in sys.executable, f"server {SECRET}":
            process = self.start(title, "-c", "print(flush=True); input()", SECRET, executable=sys.executable,
                                 stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            process.stdout.readline()
            self.assertTellsOnlyIfAsked(("record", ..., "-p", process.pid, "--duration", "10ms"), then=("dump",))

    def test_counts(self):
        self.assertTellsOnlyIfAsked(("stat", ..., "true", SECRET))
        self.assertTellsOnlyIfAsked(("stat", ..., "-r2", "false", SECRET))
        self.assertTellsOnlyIfAsked(("compare", ..., "-r2", f"true {SECRET}", "KEY='a hunter2' true"))
        self.assertTellsOnlyIfAsked(("compare", ..., "-r2", f"false {SECRET}", "true"))

    def test_files_that_hold_arguments_unasked(self):
        words = [perf_data.padded(word.encode()) for word in ("perf", "record", "./app", SECRET)]
        command_line = struct.pack("<QI", FEATURE_CMDLINE, len(words)) + b"".join(struct.pack("<I", len(word)) + word for word in words)
        data = perf_data.PerfData().fight()
        data.records.insert(0, perf_data.record(RECORD_FEATURE, command_line + bytes(4)))
        (self.folder / "perf.data").write_bytes(data.as_pipe())
        for form in (), ("--json",), ("--html", "-"):
            self.assertTellsOnlyIfAsked(("report", ..., *form, "perf.data"))
        self.assertTellsOnlyIfAsked(("import", ...), then=("dump",))

    def test_recordings_of_the_first_release(self):
        for kept, report in (KEPT, ("report",)), (KEPT_SCHED, ("sched", "report")):
            (self.folder / "old.data").write_bytes(with_command(kept.read_bytes(), f"./app {SECRET}"))
            for form in (), ("--json",), ("--html", "-"):
                self.assertTellsOnlyIfAsked((*report, ..., *form, "old.data"))
