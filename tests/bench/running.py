# SPDX-License-Identifier: GPL-2.0-or-later
"""The commands that run a program and then answer."""
import shutil
import subprocess
import time
from pathlib import Path

from measure import MEMC2C, SOURCE, Command, build, run, section, show


def seconds_to_first_line(command: Command) -> float:
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout and process.stdout.readline()
        return time.perf_counter() - start


@section
def answers() -> None:
    """the wait for an answer, less the time for which the program is set to run: 0.3 s, and 3 s"""
    program = build(SOURCE / "tests" / "programs" / "verdicts.c")
    for words, runs in (("check", 1), ("scale", 2), ("scale --html page.html --cpus 1,2", 2)):
        waits = [run(["env", f"RUN_MS={length}", MEMC2C, *words.split(), program, "two-bugs"]).seconds - runs * length / 1000
                 for length in (300, 3000)]
        show(words, *(f"{1000 * wait:.0f} ms" for wait in waits))
    first = seconds_to_first_line(["env", "RUN_MS=2500", MEMC2C, "top", "--json", "-n", 1, program, "two-bugs"])
    show("top, from its start to its first answer", f"{1000 * first:.0f} ms")


@section
def fixing() -> None:
    """patching the example, and trying the patch: that builds and runs it several times"""
    source = Path(shutil.copy(SOURCE / "examples" / "job_queue.c", "job_queue.c"))
    program = build(source)
    show("one run", f"{1000 * run([program]).seconds:.0f} ms")
    run([MEMC2C, "record", program])
    show("fix", f"{1000 * run([MEMC2C, 'fix']).seconds:.1f} ms")
    trial: Command = [MEMC2C, "fix", "--try", "--build", f"gcc -O2 -g -pthread {source} -o {program}", program]
    show("fix --try", f"{run(trial).seconds:.1f} s")
