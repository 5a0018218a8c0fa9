# SPDX-License-Identifier: GPL-2.0-or-later
"""What watching costs a busy server. It and an unwatched twin take turns under the same load."""
import contextlib
import os
import re
import socket
import subprocess
import time
from pathlib import Path
from typing import Iterator

from measure import MEMC2C, ROUNDS, SOURCE, Command, build, run, section, show, slowdown, users

SOAK_MINUTES = float(os.environ.get("BENCH_SOAK_MINUTES", "0.5"))


@contextlib.contextmanager
def running(command: Command) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def memcached(prefix: Command) -> Iterator[tuple[int, int]]:
    """Gives the server's process id and its port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with running([*prefix, "memcached", "-l", "127.0.0.1", "-p", port, "-t", 2, "-u", "nobody"]) as server:
        while socket.socket().connect_ex(("127.0.0.1", port)):
            time.sleep(0.01)
        # Left to itself, the scheduler makes twins differ by more than watching costs.
        workers = [int(name.parent.name) for name in Path(f"/proc/{server.pid}/task").glob("*/comm") if "worker" in name.read_text()]
        for cpu, worker in enumerate(sorted(workers)):
            os.sched_setaffinity(worker, {cpu})
        yield server.pid, port


def compare_twins(client: Path, ports: list[int], seconds: float) -> list[float]:
    """Gives the time for each request of each server."""
    counts = run(["env", f"RUN_MS={int(1000 * seconds)}", client, *ports]).output
    return [1 / int(count) for count in counts.split()]


def cpu_seconds(pid: int) -> float:
    return sum(int(each.read_text().split()[0]) for each in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def resident_megabytes(pid: int, field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


@section
def server() -> None:
    """time per request of memcached under `record -p`, and the recorder's own share of all CPUs"""
    client = build(SOURCE / "tests" / "bench" / "cache_client.c")
    for user, prefix in users():
        times, own_shares = [], []
        for _ in range(ROUNDS):
            with memcached(prefix) as (_, plain), memcached(prefix) as (pid, watched), \
                    running([*prefix, MEMC2C, "record", "-q", "-o", f"{user}.data", "-p", pid]) as recorder:
                start = time.monotonic()
                times.append(compare_twins(client, [plain, watched], 4))
                own_shares.append(cpu_seconds(recorder.pid) / (time.monotonic() - start) / len(os.sched_getaffinity(0)))
        show(f"4 s, {user}", slowdown(*zip(*times)), f"own share {100 * sum(own_shares) / ROUNDS:.2f}%")


@section
def soak() -> None:
    """the same under `top` for BENCH_SOAK_MINUTES, while a watched shell starts short processes"""
    client = build(SOURCE / "tests" / "bench" / "cache_client.c")
    with memcached([]) as (_, plain), memcached([]) as (pid, watched), \
            running(["sh", "-c", "while sleep 0.02; do :; done"]) as shell, \
            running([MEMC2C, "top", "-q", "-p", f"{pid},{shell.pid}"]) as top:
        start, times, sizes = time.monotonic(), [], []
        for _ in range(5):
            times += [compare_twins(client, [plain, watched], 60 * SOAK_MINUTES / 20) for _ in range(4)]
            sizes.append(resident_megabytes(top.pid, "VmRSS"))
        elapsed = time.monotonic() - start
        show(f"{elapsed / 60:.1f} minutes", slowdown(*zip(*times)),
             f"own share {100 * cpu_seconds(top.pid) / elapsed / len(os.sched_getaffinity(0)):.2f}%")
        show("resident after each fifth", ", ".join(f"{size:.1f}" for size in sizes) + " MB",
             f"peak {resident_megabytes(top.pid, 'VmHWM'):.1f} MB")
