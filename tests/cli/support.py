# SPDX-License-Identifier: GPL-2.0-or-later
"""What the end-to-end tests share. runner.py says which of them run side by side."""
import atexit
import fcntl
import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PROGRAMS = SOURCE / "tests" / "programs"
MEMC2C = str(Path(os.environ.get("MEMC2C", SOURCE / "build" / "memc2c")).resolve())
# Outside data that the project may not ship. Tests that need it are skipped without it.
SHARED = Path(os.environ.get("MEMC2C_SHARED", SOURCE.parent / "shared"))
BUILT = Path(tempfile.mkdtemp(prefix="memc2c-built-"))
BUILT.chmod(0o755)
atexit.register(shutil.rmtree, BUILT)
# A copy, because the ordinary user of some tests may not be able to reach the build folder.
BUILD_FOLDER = Path(MEMC2C).parent
for library in BUILD_FOLDER.glob("memc2c-*.so"):
    shutil.copy(library, BUILT)
MEMC2C = shutil.copy(MEMC2C, BUILT)

COMMANDS = re.findall(r"(?m)^  ([a-z]+(?: [a-z]+)?)  +[A-Z]", subprocess.check_output([MEMC2C, "--help"], text=True))

needs_root = unittest.skipIf(os.geteuid() != 0, "needs root")


def runs_alone(test):
    """For a test, or a class of them, that a busy machine would upset."""
    test.runs_alone = True
    return test


def needs_two_cpus(test):
    """Contention needs them idle, too."""
    return runs_alone(unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "needs two CPUs")(test))


def needs(*tools):
    missing = [tool for tool in tools if not shutil.which(tool)]
    return unittest.skipIf(missing, f"needs {' and '.join(missing)}")


def compile_program(source, flags, compiler, program):
    if source.suffix == ".rs":
        command = ["rustc", "--edition=2021", "-g", *flags, source, "-o", program]
    elif source.suffix == ".go":
        command = ["env", f"GOCACHE={BUILT / 'go'}", "go", "build", "-o", program, source]
    else:
        default = "g++" if source.suffix == ".cpp" else "gcc"
        command = [compiler or default, "-O2", "-g", "-pthread", source, *flags, "-o", program]
    subprocess.run(command, check=True)


def build(source, *flags, compiler=None):
    """Gives the program's path. Tests that run side by side still compile it only once."""
    source = PROGRAMS / source
    folder = BUILT / hashlib.sha256(repr((source, flags, compiler)).encode()).hexdigest()[:12]
    folder.mkdir(exist_ok=True)
    folder.chmod(0o755)
    program = folder / source.stem
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            compile_program(source, flags, compiler, program)
    return str(program)


def build_repaired_example():
    """The example with the change that `memc2c fix` makes."""
    source = Path(tempfile.mkdtemp(dir=BUILT)) / "job_queue.c"
    source.write_text((SOURCE / "examples" / source.name).read_text().replace("atomic_long stored", "alignas(64) atomic_long stored"))
    return build(source)


def restricted(denied):
    """A prefix that runs a command as an ordinary user, with "perf", "both" or "none" denied."""
    return (build("restricted.c"), denied)


def state_of(task):
    return (task / "stat").read_text().rpartition(")")[2].split()[0]


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("waited in vain")
        time.sleep(0.005)


def accesses(report):
    return [access for line in report["lines"] for access in line["accesses"]]


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="memc2c test ü "))
        self.folder.chmod(0o777)
        self.addCleanup(shutil.rmtree, self.folder)

    def memc2c(self, *arguments, status=0, prefix=(), env=None, **options):
        options = {"text": True, "timeout": 120, "cwd": self.folder, **options}
        done = subprocess.run([*prefix, MEMC2C, *map(str, arguments)], capture_output=True,
                              env={**os.environ, **(env or {})}, **options)
        if status is not None:
            self.assertEqual(done.returncode, status, done.stderr)
        return done

    def start(self, *command, **options):
        process = subprocess.Popen(list(map(str, command)), cwd=self.folder, **options)
        self.addCleanup(lambda: (process.kill(), process.__exit__(None, None, None)))
        return process

    def report(self, *arguments):
        return json.loads(self.memc2c("report", "--json", *arguments).stdout)

    def profile(self, *arguments, env=None, **options):
        """Records and reports, once. A scene lasts just over the 0.3 s that a report asks for."""
        self.memc2c("record", *arguments, env={"RUN_MS": "320", **(env or {})}, **options)
        return self.report()

    def assertRate(self, outcomes, expected, at_least):
        """For a result that is statistical. Every run counts, however the earlier ones went."""
        self.assertGreaterEqual(outcomes.count(expected), at_least, outcomes)
        for outcome in outcomes:
            if outcome != expected:
                print(f"within its rate, but missed once: {self.id()}: {str(outcome)[:400]!r}", flush=True)

    def assertUsually(self, check):
        """For a verdict that rests on few probes. It makes three runs, of which two must be right."""
        def outcome():
            try:
                check()
            except AssertionError as failure:
                return str(failure)
            return "right"

        self.assertRate([outcome() for _ in range(3)], "right", at_least=2)

    def assertSampled(self, column):
        """Some sample of the latest recording has this column, as `dump` prints it."""
        self.assertTrue(re.search(rf"(?m)^samples\t.*\t{column}", self.memc2c("dump").stdout), f"no sample has {column}")

    def assertFinds(self, report, verdict, *names):
        self.assertEqual([finding["verdict"] for finding in report["findings"]], [verdict],
                         report["summary"]["conclusion"] or report["findings"])
        self.assertLessEqual(set(names), {access["name"] for access in accesses(report)})

    def assertCommonVerdicts(self, **options):
        """What every backend must get right, in the child of a shell."""
        for source, scene, *expected in (
                ("verdicts.c", "busy-neighbour", "false-sharing", "gauge.requests", "gauge.generation"),
                ("verdicts.c", "mutex-guarded", "true-sharing", "journal.lock"),
                ("verdicts.c", "interleaved", "false-sharing"),
                ("names.c", "shared-memory", "false-sharing", "struct mailbox.sent"),
                ("names.c", "heap-locks", "false-sharing", "struct shard.readers")):
            with self.subTest(scene):
                command = ("sh", "-c", f"true; {build(source)} {scene}; true")
                self.assertUsually(lambda: self.assertFinds(self.profile(*command, **options), *expected))
        self.assertUsually(lambda: self.assertClean(self.profile(build("verdicts.c"), "idle-neighbour", **options)))

    def assertClean(self, report):
        self.assertEqual(report["summary"]["status"], "clean",
                         report["summary"]["conclusion"] or report["findings"])

    def assertRefused(self, done, *parts):
        self.assertEqual(len(done.stderr.splitlines()), 1, done.stderr)
        for part in parts:
            self.assertIn(part, done.stderr)
