# SPDX-License-Identifier: GPL-2.0-or-later
"""`stat`, `list` and `sched`, beside perf. Tracing the scheduler needs root."""
import os

from measure import MEMC2C, SOURCE, Command, alternate, build, run, section, show, show_beside, slowdown

# perf mounts tracefs, so it gets mounts of its own.
PERF = ["unshare", "-m", "perf"]


@section
def counting() -> None:
    """whole commands"""
    for words in ("stat true", "stat -r 20 true", "list"):
        show_beside(words, [MEMC2C, *words.split()], [*(PERF if words == "list" else ["perf"]), *words.split()], rounds=50)


@section
def sched() -> None:
    """two threads that hand one CPU to each other; the slowdown is by the program's own clock"""
    program = build(SOURCE / "tests" / "programs" / "sleeper.c")
    for label, trips, ours, theirs in (("with stacks", 20_000, [], ["--call-graph", "dwarf"]), ("no stacks", 200_000, ["--no-stacks"], [])):
        load: Command = [program, "echo", trips]
        runs = alternate([load, [MEMC2C, "sched", "record", *ours, *load], [*PERF, "sched", "record", "-o", "perf.data", *theirs, *load]], rounds=5)
        plain, recorded, traced = ([float(each.output) for each in column] for column in runs)
        show(f"{label}, {2 * trips:,} switches", slowdown(plain, recorded), f"perf {slowdown(plain, traced)}")
        show("  file", *(f"{os.path.getsize(name) / 1e6:.2f} MB" for name in ("memc2c.data", "perf.data")))
    show_beside("sched report", [MEMC2C, "sched", "report"], ["perf", "sched", "timehist", "-s"])
    show_beside("sched report --timeline", [MEMC2C, "sched", "report", "--timeline"], ["perf", "sched", "timehist"], rounds=3)
    show_beside("sched report perf.data", [MEMC2C, "sched", "report", "perf.data"], ["perf", "sched", "timehist", "-s"])
    run([MEMC2C, "sched", "record", program, "echo", 2_000_000])
    for form in ([], ["--json"], ["--folded"], ["--html", "-"], ["--timeline"]):
        show_beside(" ".join(["ten times as many", *form]), [MEMC2C, "sched", "report", *form], rounds=2)
