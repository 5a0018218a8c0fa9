# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs every option that --help lists. A new option needs a case here."""
import os
import re
import shutil

from support import COMMANDS, SOURCE, Case

DATA = SOURCE / "tests" / "data"
SLEEPER = object()  # stands for the id of a process of ours


def cases(flags="", **values):
    return {**dict.fromkeys(flags.split()), **{name.replace("_", "-"): value for name, value in values.items()}}


SCOPE = cases("all-cpus arguments", pid=SLEEPER, cpu="0", duration="1", delay="1us", output="out")
SESSION = SCOPE | cases("quiet")
COLLECTOR = cases("heap call-graph all-user all-kernel", line_size="128", backend="generic", event="page-faults", ldlat="50")
COUNTING = cases("detailed arguments json-output json", event="page-faults", output="out", repeat="2")

# For each command: what follows the option, and each option's value (None for a flag).
CASES = {
    "scale": (["echo", "7"], cases("json arguments", cpus="2", repeat="2", work="7", output="out", input="memc2c.data", html="out", backend="preload")),
    "record": (["true"], SESSION | COLLECTOR | cases("sched", rotate="1m", keep="2")),
    "top": (["true"], cases("all-cpus json quiet arguments heap call-graph", pid=SLEEPER, cgroup=".", interval="1", count="1",
                            prometheus="out", backend="generic")),
    "check": (["true"], SESSION | COLLECTOR | cases(threshold="5%", accept="/dev/null", sarif="out", input="memc2c.data")),
    "fix": ([], cases("apply try restore", input="memc2c.data", build="true", repeat="2", line_size="128", object="stats")),
    "report": ([], cases("hot-lines memory numa stats json tui folded show-all explain double-cl node-info arguments stdio no-source full-symbols force",
                         input="memc2c.data", format="gcc", html="out", pprof="out", line_size="128", time="0,1", thread="1", pid="1", object="stats",
                         display="tot", coalesce="tid", vmlinux="/dev/null")),
    "diff": (["memc2c.data"], cases("json")),
    "stat": (["true"], SCOPE | COUNTING | cases("append no-inherit per-thread no-aggr per-cpu per-core per-socket per-node",
                                                field_separator=",", delay_ms="0", tid=SLEEPER, interval_print="100",
                                                save="out", baseline="baseline")),
    "compare": (["true", "true"], COUNTING | cases(warm_up="0")),
    "list": ([], cases("all json")),
    "sched record": (["true"], SESSION | cases("no-stacks", source="proc")),
    "sched report": ([], cases("timeline folded json show-all arguments", input="memc2c.data", html="out", pprof="out", trace="out", thread="1", pid="1")),
    "import": ([], cases("arguments", input="perf.data", output="out")),
    "doctor": ([], cases("json")),
    "dump": ([], cases(input="memc2c.data")),
}
# Options that need other operands than their command's usual ones.
TRIAL = ["--try", "--build", "true", "true"]
OPERANDS = {("top", "pid"): ["--count=1", "--interval=100ms"], ("top", "all-cpus"): ["--count=1", "--interval=100ms"],
            ("record", "keep"): ["--rotate=1m", "true"], ("top", "cgroup"): ["--count=1", "--interval=100ms", "--quiet"],
            ("check", "input"): [], ("fix", "try"): TRIAL, ("fix", "build"): TRIAL, ("fix", "repeat"): TRIAL}
# These need a privilege, a PMU or a terminal. Without it they must fail with a message.
MAY_BE_REFUSED = {"all-cpus", "cpu", "all-user", "all-kernel", "ldlat", "tui", "no-aggr", "per-cpu", "per-core", "per-socket", "per-node"}
USAGE_STATUS = {"record": 125, "top": 125, "sched record": 125, "stat": 125}


class Options(Case):
    def each_option(self):
        """Yields the command, and the option's letter, name and argument as --help shows them."""
        self.assertCountEqual(COMMANDS, CASES)
        for command in COMMANDS:
            text = self.memc2c(*command.split(), "--help").stdout
            options = re.findall(r"(?m)^  (?:-(\w),|   ) --([a-z-]+)(?: (\S+))?", text)
            self.assertEqual(options[-1], ("h", "help", ""))
            for letter, name, argument in options:
                yield command, letter, name, argument

    def run_case(self, command, name, spelling, sleeper):
        operands, values = CASES[command]
        operands = OPERANDS.get((command, name), operands)
        self.assertIn(name, values, "the option has no case")
        value = [] if values[name] is None else [sleeper if values[name] is SLEEPER else values[name]]
        if (command, name) == ("scale", "input"):
            operands = []
        (self.folder / "out").unlink(missing_ok=True)
        shutil.copy(DATA / ("version-1-sched.data" if command == "sched report" else "version-1.data"), self.folder / "memc2c.data")
        done = self.memc2c(*command.split(), spelling, *value, *operands, status=None, input="")
        if (name in MAY_BE_REFUSED or (command == "scale" and len(os.sched_getaffinity(0)) < 2)) and done.returncode in (1, 2, 125):
            self.assertRefused(done, "memc2c: ")
            self.assertNotIn("unknown option", done.stderr)
            return
        self.assertIn(done.returncode, (1 if name == "input" else 0, 3) if command == "check" else (0,), done.stderr)
        self.assertNotIn("Usage:", done.stdout)
        if value == ["out"]:
            self.assertGreater((self.folder / "out").stat().st_size, 0)

    def test_every_option_runs(self):
        sleeper = self.start("sleep", "300").pid
        shutil.copy(DATA / "version-1.data", self.folder / "perf.data")
        (self.folder / "cgroup.procs").touch()
        self.memc2c("stat", "-r2", "--save", "baseline", "true")
        for command, letter, name, _ in self.each_option():
            for spelling in [f"--{name}"] + [f"-{letter}"] * bool(letter):
                with self.subTest(f"{command} {spelling}"):
                    if name == "help":
                        self.assertIn(f"Usage: memc2c {command}", self.memc2c(*command.split(), spelling).stdout)
                    else:
                        self.run_case(command, name, spelling, sleeper)

    def test_a_missing_dash_is_pointed_out(self):
        for command, _, name, _ in self.each_option():
            done = self.memc2c(*command.split(), f"-{name}", "true", status=USAGE_STATUS.get(command, 2))
            self.assertRefused(done, f"did you mean --{name}?")
        self.assertRefused(self.memc2c("check", "-haep", "true", status=2), "did you mean --heap?")
        self.assertRefused(self.memc2c("report", "file", "-time=1,2", status=2), "did you mean --time?")

    def test_short_options_still_join(self):
        self.assertIn(",cs", self.memc2c("stat", "-ddx,", "-ecs", "true", "-heap").stderr)

    def test_an_option_is_not_taken_for_a_file(self):
        for command, _, name, argument in self.each_option():
            if argument == "FILE":
                done = self.memc2c(*command.split(), f"--{name}", "--heap", "true", status=USAGE_STATUS.get(command, 2))
                self.assertRefused(done, f"--{name} needs a file")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_quiet_check_says_nothing(self):
        done = self.memc2c("check", "-q", "true", status=3)
        self.assertEqual(done.stdout + done.stderr, "")
