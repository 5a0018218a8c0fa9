# SPDX-License-Identifier: GPL-2.0-or-later
"""How long reports take."""
import json
import os
from pathlib import Path

from measure import MEMC2C, SHARED, SOURCE, build, peak_megabytes, run, section, show, show_beside, show_sizes

REPORTS = [f"report -i FILE {form}".strip() for form in (
    "", "--json", "--format gcc", "--html -", "--pprof -", "--folded", "--stats", "--show-all --explain", "--memory --numa")]
OTHER_READERS = ["diff FILE FILE", "check -i FILE --sarif found.sarif"]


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
    """every command that reads a recording, on a run of 1 s and on one of 10 s"""
    program = build(SOURCE / "tests" / "programs" / "verdicts.c")
    files = ["1s.data", "10s.data"]
    for file, milliseconds in zip(files, (1000, 10_000)):
        run(["env", f"RUN_MS={milliseconds}", MEMC2C, "record", "--sched", "-g", "-o", file, program, "two-bugs"])
    for words in (*REPORTS, *OTHER_READERS, "report FILE FILE", "fix -i FILE", "scale -i FILE", "scale -i FILE --json",
                  "scale -i FILE --html page.html", "dump -i FILE"):
        show_sizes(words, files)
    show_beside("doctor", [MEMC2C, "doctor"], rounds=3)


@section
def perf_data() -> None:
    """synthetic PEBS samples in the C library's code, beside perf"""
    synthesize = SHARED / "tools" / "synth-perf-data"
    if not synthesize.exists():
        return show("skipped: needs MEMC2C_SHARED")
    sizes = [10_000, 1_000_000, 10_000_000]
    files = [f"{samples}.data" for samples in sizes]
    for samples, file in zip(sizes, files):
        run([synthesize, "--samples", samples, file])
    os.sync()  # or writing them back would take one of the CPUs
    for samples, file, rounds in zip(sizes, files, (10, 2, 2)):
        # perf takes 2.4 GB for each million samples.
        theirs = ["perf", "c2c", "report", "--stdio", "-i", file] if samples <= 1_000_000 else None
        show_beside(f"report, {samples:,} samples", [MEMC2C, "report", file], theirs, rounds)
    for samples, file in zip(sizes[:2], files):
        show_beside(f"dump, {samples:,} samples", [MEMC2C, "dump", "-i", file],
                    ["perf", "script", "-F", "tid,cpu,time,ip,addr,weight,data_src", "-i", file], rounds=1)
    show("", *(f"{samples:,}" for samples in sizes))
    for words in (*REPORTS[1:], *OTHER_READERS, "import -i FILE -o FILE.imported", "report FILE.imported"):
        show_sizes(words, files, rounds=1)


@section
def tables() -> None:
    """ten million lookups, in our hash table and in uthash"""
    if not Path("/usr/include/uthash.h").exists():
        return show("skipped: needs uthash-dev")
    core = [SOURCE / "src" / "util" / name for name in ("base.c", "hashmap.c", "vec.c")]
    for name in ("OURS", "UTHASH"):
        program = build(SOURCE / "tests" / "bench" / "tables.c", "-std=gnu23", "-D_GNU_SOURCE", f"-D{name}", f"-I{SOURCE}/src", *core)
        for keys in (1000, 1_000_000):
            show_beside(f"{name.lower()}, {keys:,} keys", [program, keys], rounds=2)
