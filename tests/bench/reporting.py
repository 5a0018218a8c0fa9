# SPDX-License-Identifier: GPL-2.0-or-later
"""How long reports take."""
import json
import os
from pathlib import Path

from measure import MEMC2C, SOURCE, build, peak_megabytes, run, section, show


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
