# SPDX-License-Identifier: GPL-2.0-or-later
"""`stat`, `list` and `sched`, beside perf. Tracing the scheduler needs root."""
import os

from measure import (MEMC2C, SOURCE, Command, alternate, build, median_seconds, run, section, show, show_beside,
                     show_sizes, slowdown)

# perf mounts tracefs, so it gets mounts of its own.
PERF = ["unshare", "-m", "perf"]
# The kernel takes this long to unhook tracepoints, and whoever wants them next has to wait.
UNHOOKING = 0.3


@section
def counting() -> None:
    """whole commands"""
    for words in ("stat true", "stat -r 20 true", "list"):
        show_beside(words, [MEMC2C, *words.split()], [*(PERF if words == "list" else ["perf"]), *words.split()], rounds=50)
    show_beside("stat -r 200 true", [MEMC2C, "stat", "-r", 200, "true"], ["perf", "stat", "-r", 200, "true"], rounds=3)
    show_beside("true 20 times, from a shell", ["sh", "-c", "/bin/true; " * 20], rounds=50)
    show_beside("compare true true, 22 runs", [MEMC2C, "compare", "true", "true"])


@section
def sched_record() -> None:
    """`sched record` from start to exit, on a program that does nothing and on a TCP server with its client"""
    record = [MEMC2C, "sched", "record"]
    show_beside("sched record true", [*record, "true"], rounds=5, pause=UNHOOKING)
    show_beside("  when nothing has used perf events lately", [*record, "true"],
                [*PERF, "sched", "record", "-o", "perf.data", "true"], rounds=2, pause=1.5)
    load: Command = [build(SOURCE / "tests" / "bench" / "loads.c"), "echo", 700]
    runs = alternate([load, [*record, *load]], rounds=5, pause=UNHOOKING)
    plain, recorded = ([each.seconds for each in column] for column in runs)
    show(f"loopback server, {median_seconds(runs[0]):.1f} s", slowdown(plain, recorded))


@section
def sched() -> None:
    """two threads that hand one CPU to each other; the slowdown is by the program's own clock"""
    program = build(SOURCE / "tests" / "programs" / "sleeper.c")
    for label, trips, ours, theirs in (("with stacks", 20_000, [], ["--call-graph", "dwarf"]), ("no stacks", 200_000, ["--no-stacks"], [])):
        load: Command = [program, "echo", trips]
        runs = alternate([load, [MEMC2C, "sched", "record", *ours, *load], [*PERF, "sched", "record", "-o", "perf.data", *theirs, *load]], rounds=3)
        plain, recorded, traced = ([float(each.output) for each in column] for column in runs)
        show(f"{label}, {2 * trips:,} switches", slowdown(plain, recorded), f"perf {slowdown(plain, traced)}")
        show("  file", *(f"{os.path.getsize(name) / 1e6:.2f} MB" for name in ("memc2c.data", "perf.data")))
    show_beside("sched report", [MEMC2C, "sched", "report"], ["perf", "sched", "timehist", "-s"])
    show_beside("sched report --timeline", [MEMC2C, "sched", "report", "--timeline"], ["perf", "sched", "timehist"], rounds=3)
    show_beside("sched report perf.data", [MEMC2C, "sched", "report", "perf.data"], ["perf", "sched", "timehist", "-s"])
    run([MEMC2C, "sched", "record", "-o", "long.data", program, "echo", 2_000_000])
    show("", "400,000 switches", "4,000,000")
    for form in ("", "--json", "--folded", "--pprof -", "--html -", "--timeline", "--trace -"):
        show_sizes(f"sched report -i FILE {form}".strip(), ["memc2c.data", "long.data"], rounds=1)
