# SPDX-License-Identifier: GPL-2.0-or-later
import html.parser
import json
import os
import re
import shlex
import shutil
import subprocess

from support import BUILT, COMMANDS, MEMC2C, SOURCE, Case, build, build_repaired_example, needs, needs_two_cpus, wait_until

EXAMPLE = str(SOURCE / "examples" / "job_queue.c")
NAME = "stats.parsed, stats.stored"
KEY = "stats.parsed"
KEPT = SOURCE / "tests" / "data" / "version-1.data"


def tags_of(page):
    tags = set()
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update([tag, *(name for name, _ in attributes)])
    parser.feed(page)
    return tags


@needs_two_cpus
class Check(Case):
    def check(self, *arguments, status):
        done = self.memc2c("check", *arguments, status=None)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def changes(self, *files):
        return [(each["name"], each["change"]) for each in json.loads(self.memc2c("diff", "--json", *files).stdout)["findings"]]

    def test_from_a_failed_check_to_a_verified_fix(self):
        self.check("--sarif", "out.sarif", "-o", "before.data", build(EXAMPLE), status=1)
        result, = json.loads((self.folder / "out.sarif").read_text())["runs"][0]["results"]
        line = result["locations"][0]["physicalLocation"]["region"]["startLine"]
        self.assertRegex(open(EXAMPLE).read().splitlines()[line - 1], r"stats\.\w+\+\+")
        self.assertEqual(result["partialFingerprints"], {"finding/v1": NAME, "finding/v2": KEY})
        self.check(build_repaired_example(), status=0)
        self.assertEqual(self.changes("before.data"), [(NAME, "fixed")])
        self.assertEqual(self.changes("memc2c.data", "before.data"), [(NAME, "new")])
        self.memc2c("check", "true", status=3)
        self.assertEqual(self.changes("before.data"), [(NAME, "unknown")])

    def test_accepted_findings_and_failures(self):
        (self.folder / ".memc2c-accept").write_bytes(f"\ufeff  {NAME}  # known\r\n\r\n# more\r\n".encode())
        self.assertIn("accepted", self.check(build(EXAMPLE), status=0).stdout)
        for command in ("false",), ("./missing",), ("--accept", "missing", "true"), ("--threshold", "x", "true"):
            self.memc2c("check", *command, status=2)

    def test_the_printed_key_is_accepted_and_stale_lines_are_pointed_out(self):
        accepted = self.folder / ".memc2c-accept"
        accepted.write_text("# ours\nstats.prased\n")
        output = self.check(build(EXAMPLE), status=1).stdout
        self.assertIn(f'.memc2c-accept:2: "stats.prased" matches no finding of this run; the nearest key is "{KEY}"', output)
        accepted.write_text(re.search("FAILED: (.*)", output)[1])
        self.assertNotIn("matches no", self.check(build(EXAMPLE, "-O1"), status=0).stdout)

    def test_recordings_of_different_builds_merge(self):
        for level in "-O1", "-O2":
            self.check("-o", "%h.%p.data", build(EXAMPLE, level), status=1)
        merged = self.report(*self.folder.glob(f"{os.uname().nodename}.[0-9]*.data"))
        self.assertEqual([(each["key"], each["name"], each["recordings"]) for each in merged["findings"]], [(KEY, NAME, 2)])

    def test_odd_names_stay_text(self):
        program = shutil.copy(build("odd_names.c"), self.folder / "<b id=x>\033[5m'")
        outputs = [self.check("--sarif", "out.sarif", program, status=1).stdout]
        self.memc2c("sched", "record", "-o", "sleep.data", program)
        for command in (["report"], ["report", "--json"], ["report", "--html", "-"], ["diff", "memc2c.data"], ["dump"], ["report", "memc2c.data", "memc2c.data"],
                        *(["sched", "report", "sleep.data", *form] for form in ([], ["--json"], ["--folded"], ["--timeline"], ["--html", "-"]))):
            outputs.append(self.memc2c(*command).stdout)
            if "--html" in command:
                self.assertFalse(tags_of(outputs[-1]) & {"script", "img", "onerror", "src"})
                self.assertIn("&#60;script&#62;", outputs[-1])
        counts = self.memc2c("stat", "--per-thread", "-x,", "-e", "faults", program).stderr
        self.assertEqual({line.count(",") for line in counts.splitlines()}, {7})
        for output in *outputs, counts, json.dumps(json.loads((self.folder / "out.sarif").read_text()), ensure_ascii=False):
            self.assertNotIn("\033", output)


class Interfaces(Case):
    def test_a_recording_with_findings_that_was_cut_short_says_so(self):
        (self.folder / "cut.data").write_bytes(KEPT.read_bytes()[:-1])
        summary = self.report("cut.data")["summary"]
        self.assertEqual((summary["status"], summary["conclusive"]), ("contended", False))
        self.assertIn("Incomplete: the recording was cut short", self.memc2c("report", "cut.data").stdout)
        self.assertTrue(self.report(KEPT)["summary"]["conclusive"])

    @needs("chromium")
    def test_the_page_in_a_browser(self):
        self.memc2c("report", "--html", "page.html", KEPT)
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        shown = subprocess.run(["chromium", "--headless", *as_root, "--disable-gpu", "--disable-background-networking",
                                "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={self.folder}",
                                "--dump-dom", (self.folder / "page.html").as_uri()], capture_output=True, text=True, timeout=120).stdout
        for part in "<b>A</b>parsed", "alignas(64)", "Transfers seen", "NUMA":
            self.assertIn(part, shown)
        self.assertNotRegex(shown, r"https?:|url\(")

    def test_no_other_output_replaces_a_recording(self):
        shutil.copy(KEPT, self.folder / "memc2c.data")
        self.assertRefused(self.memc2c("report", "--html", "memc2c.data", status=1), "is a recording")
        for option in "-o", "--save":
            self.assertRefused(self.memc2c("stat", option, "memc2c.data", "true", status=125), "is a recording")
        self.assertEqual((self.folder / "memc2c.data").read_bytes(), KEPT.read_bytes())

    def terminal(self, *command):
        """Starts the command on an 80x24 screen, and gives a way to call tmux about it."""
        def tmux(*words):
            return subprocess.run(["tmux", "-S", self.folder / "socket", *words], capture_output=True, text=True, cwd=self.folder).stdout

        tmux("new", "-d", "-x80", "-y24", shlex.join(map(str, command)))
        self.addCleanup(tmux, "kill-server")
        return tmux

    @needs("tmux")
    def test_the_browser(self):
        tmux = self.terminal(MEMC2C, "report", "--tui", KEPT)
        for keys, expected in (([], NAME), (["/", "zzz", "Enter"], "Nothing matches"), (["/", "stored", "Enter"], "A" * 8 + "B" * 8),
                               (["s"], "sort: name"), (["?"], "Keys"), (["q", "Enter"], "q back")):
            tmux("send-keys", *keys)
            wait_until(lambda: expected in tmux("capture-pane", "-p"))
        tmux("resize-window", "-x40", "-y30")
        wait_until(lambda: "32      40" in tmux("capture-pane", "-p") and "24      32" not in tmux("capture-pane", "-p"))
        tmux("send-keys", "q", "q")
        wait_until(lambda: not tmux("list-sessions"))

    @needs("tmux", "zsh")
    def test_zsh_completes(self):
        (self.folder / "yesterday.data").touch()
        (self.folder / ".zshrc").write_text(f"path=({BUILT} $path); fpath=('{SOURCE}/completion' $fpath); autoload compinit; compinit -u; PS1='ready '")
        tmux = self.terminal("env", f"ZDOTDIR={self.folder}", "zsh", "-d")
        wait_until(lambda: "ready" in tmux("capture-pane", "-p"))
        tmux("send-keys", "memc2c sch", "Tab", "rep", "Tab", "--timel", "Tab", "yes", "Tab")
        wait_until(lambda: "memc2c sched report --timeline yesterday.data" in tmux("capture-pane", "-p"))

    def test_every_option_completes(self):
        for command in COMMANDS:
            options = re.findall(r"(?m)^  .{4}(--[a-z-]+)", self.memc2c(*command.split(), "--help").stdout)
            script = f'. "$0"; COMP_WORDS=("$1" {command} --); COMP_CWORD={len(command.split()) + 1}; _memc2c; echo "${{COMPREPLY[@]}}"'
            self.assertEqual(subprocess.check_output(["bash", "-c", script, SOURCE / "completion" / "memc2c", MEMC2C], text=True).split(), options)

    def test_a_closed_pipe_is_quiet(self):
        reading, writing = os.pipe()
        os.close(reading)
        self.assertEqual(subprocess.run([MEMC2C, "dump", KEPT], stdout=writing, stderr=subprocess.PIPE).stderr, b"")
        os.close(writing)
