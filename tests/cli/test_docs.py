import os
import re
import shutil
import subprocess
from pathlib import Path

import perf_data
from support import BUILT, COMMANDS, SOURCE, Case, build, needs_two_cpus

KEPT = SOURCE / "tests" / "data" / "version-1.data"
# Something that each command prints when it has done its work.
SAYS = {"scale": "useful work", "record": "recorded", "report": r"stats\.(parsed|stored)|false.sharing|NUMA|[Ll]oads|\./app: .* samples", "diff": "false sharing|No ", "stat": r"task-clock|faults|cycles",
        "compare": "before +after", "sched record": "recorded", "sched report": "napper|worker", "import": "wrote", "doctor": "backend"}


def examples_of(page):
    blocks = re.findall(r"(?s)\.EX\n(.*?)\.EE", page.read_text())
    return [block.replace("\\-", "-").replace("\\(aq", "'").replace("\\e", "\\") for block in blocks]


class Docs(Case):
    def shell(self, script):
        done = subprocess.run(["sh", "-ec", script], cwd=self.folder, capture_output=True, text=True,
                              env={**os.environ, "PATH": f"{BUILT}:{self.folder}:{os.environ['PATH']}"})
        self.assertEqual(done.returncode, 0, script + done.stdout + done.stderr)
        return done.stdout + done.stderr

    @needs_two_cpus
    def test_the_tutorial_does_what_it_says(self):
        shutil.copy(SOURCE / "examples" / "job_queue.c", self.folder)
        script = "".join(examples_of(SOURCE / "man" / "memc2c-tutorial.7"))
        printed = self.shell(script.replace("memc2c compare", "memc2c compare -r 3 --warm-up 0"))  # only to save time
        self.assertRegex(printed, r"(?s)false sharing +#+ .*fixing it.*alignas\(64\) on `stored`.*fixed +false sharing.*95% interval")

    def set_the_scene(self):
        """The files and programs that the examples speak of."""
        for file in filter(Path.is_file, self.folder.iterdir()):
            file.unlink()
        for name in "memc2c", "build", "main", "branch", "rank-0", "rank-1":
            shutil.copy(KEPT, self.folder / f"{name}.data")
        (self.folder / "perf.data").write_bytes(perf_data.PerfData().fight().as_pipe())
        scripts = dict.fromkeys(("app", "before", "after", "make"), "exit 0")
        scripts["benchmark"] = f"RUN_MS=400 exec {build('verdicts.c')} blocked"
        scripts["pidof"] = "sleep 0.3 >/dev/null 2>&1 & echo $!"
        scripts["perf"] = "app; cat perf.data"
        for name, script in scripts.items():
            (self.folder / name).write_text(f"#!/bin/sh\n: >{name}.ran\n{script}\n")
            (self.folder / name).chmod(0o755)

    def assertDidItsWork(self, script, printed):
        if script.startswith("memc2c fix"):  # the scene has no source to patch, and so nothing to time
            self.assertIn("no patch for stats.", printed)
            return
        for program in re.findall(r"\./(app|before|after|benchmark)\b", script):
            self.assertTrue((self.folder / f"{program}.ran").exists(), f"{program} did not run")
        for name in re.findall(r"(?:-o|--html|--sarif|--save) ([a-z][\w.]*)(?!\S)", script):
            self.assertNotIn((self.folder / name).read_bytes(), (b"", KEPT.read_bytes()), name)
        last = script.replace("\\\n", "").splitlines()[-1]
        for command, expected in SAYS.items():
            if last.startswith(f"memc2c {command}") and not re.search(r"[|>]|--html|--tui| -o ", last):
                self.assertRegex(printed, expected)

    @needs_two_cpus
    def test_every_example_runs(self):
        scripts = [block for page in sorted((SOURCE / "man").glob("*.1")) for block in examples_of(page) if re.search(r"(?m)^memc2c ", block)]
        scripts += [re.search(r"(?s)Examples:\n(.*?)\n\n", self.memc2c(*command.split(), "--help").stdout)[1] for command in COMMANDS]
        self.assertGreater(len(scripts), 20)
        for script in dict.fromkeys(re.sub(r"(?m)^ +", "", script).strip() for script in scripts):
            with self.subTest(script):
                self.set_the_scene()
                if script.startswith("memc2c sched report"):
                    shutil.copy(KEPT.with_name("version-1-sched.data"), self.folder / "memc2c.data")
                # An inconclusive check, and a kernel without tracepoints for this user, are no fault of the example.
                script = re.sub(r"(?m)^(memc2c check .*[^\\\n])$", r"\1 || [ $? = 3 ]", script)
                printed = self.shell(script.replace("'sched:*'", "'sched:*' 2>&1 | grep -E 'sched:|no event here matches'"))
                self.assertDidItsWork(script, printed)
