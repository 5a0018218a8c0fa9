# SPDX-License-Identifier: GPL-2.0-or-later
"""How long reports take."""
import json
import os
from pathlib import Path

from measure import MEMC2C, SHARED, SOURCE, build, peak_megabytes, run, section, show, show_beside


def write_filler(copies: int) -> list[Path]:
    """Objects with a megabyte of debug information each, and no symbols that could clash."""
    members = "".join(f"long m{i};" for i in range(40))
    Path("filler.c").write_text("".join(f"static struct s{i} {{ {members} }} v{i} __attribute__((used));\n" for i in range(1800)))
    run(["gcc", "-g", "-c", "filler.c"])
    return [Path("filler.o")] * copies


@section
def naming() -> None:
    """the pass that stores names, for a variable in the last unit of a very large binary"""
    Path("data.c").write_text("struct { long in, out; } flow __attribute__((aligned(256)));")
    Path("giant.c").write_text(f"""#include "{SOURCE}/tests/programs/team.h"
        extern long flow[];
        static void *work(void *n) {{ while (RUNNING) INCREMENT(flow[(long)n]); return n; }}
        int main(void) {{ run_team(2, work); }}""")
    program = build(Path("giant.c"), *write_filler(220), "data.c")
    recorded = run([MEMC2C, "record", program])
    report = json.loads(run([MEMC2C, "report", "--json"]).output)
    assert report["findings"][0]["name"] == "flow.in, flow.out"
    show(f"{os.path.getsize(program) >> 20} MB binary",
         f"{1000 * recorded.seconds - report['summary']['duration_ns'] / 1e6:.0f} ms, {peak_megabytes([MEMC2C, 'record', program]):.0f} MB")


@section
def outputs() -> None:
    """every form of output, on a small recording"""
    run([MEMC2C, "record", build(SOURCE / "examples" / "job_queue.c")])
    for words in ("report", "report --json", "report --html -", "report --memory --numa", "report memc2c.data memc2c.data", "diff memc2c.data", "dump", "doctor"):
        show_beside(words, [MEMC2C, *words.split()])


@section
def perf_data() -> None:
    """synthetic PEBS samples, beside perf c2c report"""
    synthesize = SHARED / "tools" / "synth-perf-data"
    if not synthesize.exists():
        return show("skipped: needs MEMC2C_SHARED")
    for samples in (10_000, 1_000_000, 10_000_000):
        run([synthesize, "--samples", samples, "perf.data"])
        os.sync()  # or writing it back would take one of the CPUs
        # perf takes 2.4 GB for each million samples.
        theirs = ["perf", "c2c", "report", "--stdio"] if samples <= 1_000_000 else None
        show_beside(f"report, {samples:,} samples", [MEMC2C, "report", "perf.data"], theirs, rounds=5)
        for words in ("import", "report", "report --json", "report --html -", "report --memory --numa"):
            show_beside(f"  {words}" + " (imported)" * (words != "import"), [MEMC2C, *words.split()], rounds=3)


@section
def tables() -> None:
    """ten million lookups, in our hash table and in uthash"""
    if not Path("/usr/include/uthash.h").exists():
        return show("skipped: needs uthash-dev")
    core = [SOURCE / "src" / "util" / name for name in ("base.c", "hashmap.c", "vec.c")]
    for name in ("OURS", "UTHASH"):
        program = build(SOURCE / "tests" / "bench" / "tables.c", "-D_GNU_SOURCE", f"-D{name}", f"-I{SOURCE}/src", *core)
        for keys in (1000, 1_000_000):
            show_beside(f"{name.lower()}, {keys:,} keys", [program, keys], rounds=2)
