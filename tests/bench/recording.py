# SPDX-License-Identifier: GPL-2.0-or-later
"""What recording costs the program."""
import os
import re
import subprocess
import time
from pathlib import Path

from measure import (MEMC2C, SOURCE, Command, alternate, build, median_seconds, run, section, show, show_beside,
                     slowdown, users)

LOADS = SOURCE / "tests" / "bench" / "loads.c"
RECORD = [MEMC2C, "record", "-q"]


def load_lasting(name: str, seconds: float) -> Command:
    program = build(LOADS)
    return [program, name, int(100 * seconds / run([program, name, 100]).seconds)]


def for_each_user(*options: str) -> dict[str, Command]:
    return {user: [*prefix, *RECORD, "-o", f"{user}.data", *options] for user, prefix in users()}


def show_overhead(label: str, command: Command, recorders: dict[str, Command]) -> None:
    plain, *recorded = alternate([command, *([*recorder, *command] for recorder in recorders.values())])
    show(f"{label}, {median_seconds(plain):.1f} s",
         *(f"{name} {slowdown([each.seconds for each in plain], [each.seconds for each in runs])}"
           for name, runs in zip(recorders, recorded)))


@section
def overhead() -> None:
    """wall time of `memc2c record`, start to exit, against the plain run"""
    for name in ("arithmetic", "counters"):
        show_overhead(name, load_lasting(name, 5), {**for_each_user(), "preload": [*RECORD, "--backend", "preload"]})


@section
def paced() -> None:
    """the same, on a program that the machine's changes of speed do not affect"""
    show_overhead("paced counters", [build(LOADS), "paced", 5000],
                  {**for_each_user(), "preload": [*RECORD, "--backend", "preload"]})


@section
def switching() -> None:
    """the same, on programs that mostly switch or start threads"""
    for name in ("ping-pong", "echo", "spawn"):
        show_overhead(name, load_lasting(name, 2), for_each_user())
    show_overhead("short processes", ["sh", "-c", "for i in $(seq 4000); do /bin/true; done"], for_each_user())


@section
def heap() -> None:
    """the same with --heap, on g++ compiling much of its standard library"""
    Path("large.cpp").write_text("#include <bits/stdc++.h>\nbool f(std::string s) { return std::regex_match(s, std::regex(s)); }\n")
    show_overhead("g++ -O2", ["g++", "-O2", "-c", "large.cpp"], {"heap": [*RECORD, "--heap"]})


@section
def startup() -> None:
    """recording a program that does nothing"""
    show_beside("record true", [*RECORD, "true"], ["perf", "record", "-q", "true"], rounds=5)
    # A second after its last perf event, the kernel unhooks them from the scheduler. Hooking them again takes a grace period.
    cold = [(time.sleep(1.5), run([*RECORD, "true"]))[1] for _ in range(5)]
    show("  when nothing has used perf events lately", f"{1000 * median_seconds(cold):.1f} ms")


@section
def collector() -> None:
    """the collector's peak memory, as a run goes on"""
    program = build(SOURCE / "tests" / "programs" / "verdicts.c")
    for scene in ("brief-threads", "interleaved"):
        with subprocess.Popen([*RECORD, "-g", program, scene], env={**os.environ, "RUN_MS": "21000"}) as recorder:
            peaks = []
            for pause in (2, 18):
                time.sleep(pause)
                peaks.append(int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{recorder.pid}/status").read_text())[0]))
        show(f"{scene}, after 2 and 20 s", *(f"{peak / 1024:.1f} MB" for peak in peaks))


@section
def ptrace() -> None:
    """the overhead of the ptrace backend"""
    show_overhead("counters", load_lasting("counters", 2), {"ptrace": [*RECORD, "--backend", "ptrace"]})
