# SPDX-License-Identifier: GPL-2.0-or-later
"""`memc2c fix` on real recordings. tests/unit/patches.c has the many forms of source."""
import json
import os
import shutil
import signal
import subprocess

from support import MEMC2C, PROGRAMS, SOURCE, Case, compile_program, needs, needs_two_cpus, wait_until

KEPT = SOURCE / "tests" / "data" / "version-1.data"
EXAMPLE = SOURCE / "examples" / "job_queue.c"
PATCHED = "grep -q 'alignas(64) atomic_long stored' 'my src/job queue.c'"


def build_of(patched, original="sleep 0.1"):
    """A build whose program is a script, so that its speed is known."""
    return f"if {PATCHED}; then echo '{patched}'; else echo '{original}'; fi >app; chmod +x app"


@needs_two_cpus
class Fix(Case):
    def record(self, name, text, *flags):
        self.source = self.folder / "my src" / name
        self.source.parent.mkdir()
        self.source.write_bytes(text)
        self.source.chmod(0o640)
        self.original = text
        self.build_and_record(*flags)

    def build_and_record(self, *flags):
        compile_program(self.source, flags, None, self.folder / "program")
        return self.profile("./program")

    def record_example(self):
        self.record("job queue.c", b"\xef\xbb\xbf" + EXAMPLE.read_bytes().rstrip().replace(b"\n", b"\r\n"))

    def assertUntouched(self):
        self.assertEqual(self.source.read_bytes(), self.original)
        self.assertEqual(self.source.stat().st_mode & 0o777, 0o640)
        self.assertEqual(list(self.source.parent.iterdir()), [self.source])
        self.assertFalse((self.folder / "memc2c-try.files").exists())

    def text_after(self, sarif_fix):
        lines = self.original.decode("utf-8-sig").splitlines(keepends=True)
        text = "".join(lines)
        change, = sarif_fix["artifactChanges"]
        self.assertEqual(change["artifactLocation"]["uri"], "my%20src/job%20queue.c")
        for each in reversed(change["replacements"]):
            region = each["deletedRegion"]
            start, end = (len("".join(lines[:region[f"{side}Line"] - 1])) + region[f"{side}Column"] - 1 for side in ("start", "end"))
            text = text[:start] + each["insertedContent"]["text"] + text[end:]
        return text.encode("utf-8-sig")

    @needs("patch")
    def test_the_diff_sarif_and_apply_make_one_change(self):
        self.record_example()
        diff = self.memc2c("fix", text=False).stdout
        self.memc2c("check", "-i", "memc2c.data", "--sarif", "out.sarif", status=1)
        result, = json.loads((self.folder / "out.sarif").read_text())["runs"][0]["results"]
        self.assertUntouched()
        self.memc2c("fix", "--apply")
        patched = self.source.read_bytes()
        self.assertIn(b" */\r\n\talignas(64) atomic_long stored;\r\n", patched)
        self.assertEqual(self.source.stat().st_mode & 0o777, 0o640)
        self.assertEqual(self.text_after(result["fixes"][0]), patched)
        again = self.memc2c("fix", "--apply")
        self.assertEqual(again.stdout, "")
        self.assertRegex(again.stderr, r"has changed since the recording.*\n.*by hand: alignas")
        subprocess.run(["patch", "-sRp1"], input=diff, cwd=self.folder, check=True)
        self.assertEqual(self.source.read_bytes(), self.original)

    def trial(self, build, *options, status=0):
        done = self.memc2c("fix", "--try", "-r3", *options, "--build", build, "./app", status=status)
        self.assertUntouched()
        return done

    def test_a_trial_keeps_only_what_pays(self):
        self.record_example()
        written = self.source.stat().st_mtime_ns
        done = self.trial(build_of("sleep 0.01"))
        self.assertIn("+\talignas(64) atomic_long stored;", done.stdout)
        self.assertRegex(done.stderr, r"with this patch, .* s, -\d+% \(95% interval")
        self.assertEqual((self.folder / "app").read_text(), "sleep 0.1\n")
        self.assertEqual(self.source.stat().st_mtime_ns, written)
        self.assertEqual(self.trial(build_of("sleep 0.05", "true"), "--apply").stdout, "")
        self.assertIn("the program failed with status 3", self.trial(build_of("exit 3", "true"), status=1).stderr)
        self.assertIn("did not change the program", self.trial("true", status=1).stderr)
        self.assertRegex(self.trial(f"echo oh no; ! {PATCHED}", status=1).stderr, r"oh no\n.*the build failed")
        self.assertIn("without any patch, the build failed", self.trial("false", status=1).stderr)

    def stop_during_build(self, how):
        (self.folder / "building").unlink(missing_ok=True)
        trial = self.start(MEMC2C, "fix", "--try", "--build", f"! {PATCHED} || {{ : >building; exec sleep 60; }}", "true",
                           start_new_session=True, stderr=subprocess.DEVNULL)
        wait_until((self.folder / "building").exists)
        self.assertRefused(self.memc2c("fix", "--restore", status=1), "is running")
        os.killpg(trial.pid, how)
        trial.wait()

    def test_the_sources_outlive_a_stopped_trial(self):
        self.record_example()
        self.stop_during_build(signal.SIGINT)
        self.assertUntouched()
        self.stop_during_build(signal.SIGKILL)
        self.assertRefused(self.memc2c("fix", status=1), "--restore")
        patched = self.source.read_bytes()
        self.source.write_bytes(patched + b"// new work\n")
        self.assertRefused(self.memc2c("fix", "--restore", status=1), "was edited")
        self.assertTrue(self.source.read_bytes().endswith(b"// new work\n"))
        self.source.write_bytes(patched)
        self.memc2c("fix", "--restore")
        self.assertUntouched()

    @needs("rustc")
    def test_rust_is_cured(self):
        self.record("ledger.rs", (PROGRAMS / "ledger.rs").read_bytes(), "-O")
        self.assertIn("#[repr(align(64))]", self.memc2c("fix", "--apply").stdout)
        self.assertClean(self.build_and_record("-O", "-Dwarnings"))

    @needs("go")
    def test_go_is_cured(self):
        self.record("tally.go", (PROGRAMS / "tally.go").read_bytes())
        self.assertIn("]byte", self.memc2c("fix", "--apply").stdout)
        self.assertClean(self.build_and_record())

    @needs("rustc")
    def test_a_rust_vector_is_cured(self):
        self.record("counts.rs", (PROGRAMS / "counts.rs").read_bytes(), "-O")
        self.assertIn("Vec<Padded<AtomicU64>>", self.memc2c("fix", "--apply").stdout)
        self.assertClean(self.build_and_record("-O", "-Dwarnings"))

    @needs("go")
    def test_a_go_slice_is_cured(self):
        self.record("slots.go", (PROGRAMS / "slots.go").read_bytes())
        self.assertIn("make([]paddedSlots, 8)", self.memc2c("fix", "--apply").stdout)
        self.assertClean(self.build_and_record())


class KeptRecording(Case):
    def test_check_judges_a_file(self):
        shutil.copy(KEPT, self.folder / "kept.data")
        self.assertIn("FAILED", self.memc2c("check", "-i", "kept.data", status=1).stdout)
        self.assertRefused(self.memc2c("check", "-i", "kept.data", "true", status=2), "not both")
        self.assertRefused(self.memc2c("check", "-i", "kept.data", "--heap", status=2), "--heap is for recording")
        self.memc2c("check", "-i", "kept.data", "--sarif", "kept.data", status=2)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["kept.data"])

    def test_lines_for_editors(self):
        lines = self.memc2c("report", "--format=gcc", KEPT).stdout.splitlines()
        self.assertRegex(lines[0], r"^\S+\.c:\d+: warning: false sharing, .* \[false-sharing\]$")
        self.assertRegex(lines[-1], r"^\S+\.c:\d+: note: fix: alignas")

    def test_no_source_gives_advice_and_no_patch(self):
        done = self.memc2c("fix", "-i", KEPT)
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, r"no checksum of .*\n.*by hand: alignas")
