# SPDX-License-Identifier: GPL-2.0-or-later
"""Timing for the benchmarks: commands take turns, so that the machine's drift hits all alike."""
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional, Sequence, Union

SOURCE = Path(__file__).resolve().parents[2]
MEMC2C = str(Path(os.environ.get("MEMC2C", SOURCE / "build" / "memc2c")).resolve())
SHARED = Path(os.environ.get("MEMC2C_SHARED", SOURCE.parent / "shared"))
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "10"))
RULINGS = [0, 1, 3]  # `check` gives its result as its status

Command = Sequence[Union[str, Path, int]]
SECTIONS: dict[str, Callable[[], None]] = {}


def section(function: Callable[[], None]) -> Callable[[], None]:
    SECTIONS[function.__name__] = function
    return function


@dataclass
class Run:
    seconds: float
    output: str


def run(command: Command) -> Run:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        done = subprocess.run(list(map(str, command)), stdout=output, stderr=subprocess.PIPE, stdin=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        if done.returncode not in (RULINGS if "check" in command else [0]):
            raise RuntimeError(f"{command} failed: {done.stderr.decode(errors='replace')[-400:]}")
        output.seek(0)
        return Run(seconds, output.read(1 << 20).decode(errors="replace"))


def peak_megabytes(command: Command) -> float:
    """Through time(1): a child of this interpreter would start out with the interpreter's peak."""
    run(["/usr/bin/time", "-f", "%M", "-o", "peak.txt", *command])
    return int(Path("peak.txt").read_text().split()[-1]) / 1024


def alternate(commands: Sequence[Command], rounds: int = ROUNDS, pause: float = 0) -> list[list[Run]]:
    runs: list[list[Run]] = [[] for _ in commands]
    for turn in range(rounds):
        for index in range(len(commands))[::1 if turn % 2 else -1]:
            time.sleep(pause)
            runs[index].append(run(commands[index]))
    return runs


def median_seconds(runs: Sequence[Run]) -> float:
    return statistics.median(each.seconds for each in runs)


def slowdown(plain: Sequence[float], observed: Sequence[float]) -> str:
    """The mean of the paired ratios, with its 95% confidence interval."""
    changes = [100 * (after / before - 1) for before, after in zip(plain, observed)]
    student = 1.96 + 2.4 / (len(changes) - 1) + 3 / (len(changes) - 1) ** 2
    margin = student * statistics.stdev(changes) / len(changes) ** 0.5
    return f"{statistics.mean(changes):+.1f}% ± {margin:.1f}"


def show(label: str, *figures: str) -> None:
    print(f"  {label:44}", *(f"{figure:24}" for figure in figures), flush=True)


def time_and_weigh(commands: Sequence[Command], rounds: int, pause: float = 0) -> list[tuple[float, str]]:
    """Each command's median time, and that with its peak memory in words."""
    times = [median_seconds(runs) for runs in alternate(commands, rounds, pause)]
    return [(seconds, f"{1000 * seconds:.1f} ms, {peak_megabytes(command):.0f} MB") for seconds, command in zip(times, commands)]


def show_beside(label: str, ours: Command, theirs: Optional[Command] = None, rounds: int = ROUNDS,
                pause: float = 0) -> None:
    times, figures = zip(*time_and_weigh([ours, theirs] if theirs else [ours], rounds, pause))
    show(label, figures[0], *([f"perf {figures[1]}", f"{times[1] / times[0]:.1f}x"] if theirs else []))


def show_sizes(words: str, files: Sequence[str], rounds: int = 3) -> None:
    """One command on each file in turn, which takes the place of FILE."""
    commands = [[MEMC2C, *words.replace("FILE", file).split()] for file in files]
    show(words.replace(" -i FILE", ""), *(figures for _, figures in time_and_weigh(commands, rounds)))


def build(source: Path, *flags: Union[str, Path]) -> Path:
    program = Path.cwd() / source.stem
    run(["gcc", "-O2", "-g", "-pthread", source, *flags, "-o", program])
    return program


def users() -> list[tuple[str, Command]]:
    """Who can run a benchmark here, and the prefix that runs a command as that user."""
    if os.geteuid():
        return [("user", [])]
    Path.cwd().chmod(0o777)
    return [("root", []), ("user", [build(SOURCE / "tests" / "programs" / "restricted.c"), "none"])]
