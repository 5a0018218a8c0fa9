# SPDX-License-Identifier: GPL-2.0-or-later
"""Well-formed inputs for each target, from which the fuzzer starts."""
import os
import struct
import zlib
from pathlib import Path
from typing import Iterator

SOURCE = Path(__file__).resolve().parents[2]
SOURCE_SEEDS = [
    b"typedef struct T { long a, *b[2]; } U; U *p = malloc(sizeof *p + 8);\n#if 0\n'\n#else\nvoid f(void) { U *q = calloc(2, sizeof(U)); }\n#endif",
    b'template <class X> class T : X { public: T() : a{0}, b{1} {} X<int, 2> a; void (*b)(); }; auto s = R"x(})x";',
    b"static long b[4] = { 0 };\r\n#define B b[0]\r\nlong f(int i) { return b[i]++; }",
    b"#[derive(Debug)] pub struct T<'a> { pub a: &'a u8, b: u8 } static b: u8 = 0;\nimpl T { fn f() -> Self { Self { a, b: r#\"}\"# } } }",
    b"type T struct {\n\ta, b int `x`\n}\nvar b [4]int\nvar t = []T{{1, 2}}\nfunc f() T { b[0]++; return T{a: 1} }",
]


def plain_chunks(recording: bytes) -> Iterator[bytes]:
    at = 16
    while at < len(recording):
        table, rows, size, packed = struct.unpack_from("<4I", recording, at + 4)
        if table < 256 and rows < 1024 and size < 65536:
            yield struct.pack("<BHH", table, rows, size) + zlib.decompressobj().decompress(recording[at + 28:at + 28 + packed])
        at += 28 + packed


def files(contents: dict[str, bytes]) -> bytes:
    """See use_fake_files() in fuzzer.h."""
    return b"".join(b"\f" + name.encode() + b"\n" + text for name, text in contents.items())


def heap(*reads: bytes) -> bytes:
    """A look-up of 0x1010. A slot of the directory is a page number above the array's number."""
    return struct.pack("<2Q", 0x1010, 0x1000) + b"".join(bytes([len(read)]) + read for read in reads)


def slot(array: int) -> bytes:
    return struct.pack("<Q", 1 << 28 | array)


def message(kind: int, pid: int, tid: int, time: int) -> bytes:
    return struct.pack("<8I3Q16sQ256x", 2, kind, 0, pid, tid, 0, 1, 0, time, 1, 2, b"worker", 0x1000)


def elf() -> bytes:
    loader = b"/lib/ld-linux.so\0"
    header = struct.pack("<16s2HI3QI6H", b"\x7fELF\2\1\1", 3, 62, 1, 0, 64, 0, 0, 64, 56, 1, 64, 0, 0)
    return header + struct.pack("<2I6Q", 3, 4, 120, 0, 0, len(loader), len(loader), 1) + loader


def all_seeds() -> dict[str, list[bytes]]:
    """By the name of the target."""
    recordings = [path.read_bytes() for path in sorted((SOURCE / "tests" / "data").glob("*.data"))]
    captures = Path(os.environ.get("MEMC2C_SHARED", SOURCE.parent / "shared")) / "captures"
    kind = struct.pack("<Q", 64 << 48 | 0x400000)
    return {
        "accept": [b'\xef\xbb\xbfFAILED: s.a  # s.a, s.c[]\r\n"struct t<int, 2>.b"\ns.c[], s.d and 3 more\ndata in f()::{lambda()#1} (2)\nother\n'],
        "arm64": [bytes.fromhex("010040f9 21040091 010000f9 41fc5fc8 41fc03c8 c0035fd6")],
        "baseline": [b'{"schema": 1, "measures": [{"name": "elapsed", "unit": "s", "runs": 10, "mean": 0.5, "squares": 1e-3}]}',
                     b'{"measures": [{"name": "elapsed", "unit": "\\u0073", "runs": 1, "mean": 0, "squares": 0}]}'],
        "code": [bytes.fromhex("03 488b07 4883c001 488907 0faef0 f0480fc107 483b16 75e9 c3"),
                 bytes.fromhex("02 f390 8b07 85c0 75f8 8707 f3a4 ebf2"),
                 bytes.fromhex("04 010040f9 3f2003d5 c1ffffb5 0280e1f8 c0035fd6")],
        "events": [b"{cycles:u,r3c}:k,cpu/event=0xcd,umask=1,name=x/pp,sched:sched_switch,faults/period=2/"],
        "file": recordings + [path.read_bytes() for path in sorted(captures.rglob("*")) if path.is_file() and path.stat().st_size < 40000],
        "heap": [heap(b"", b"", slot(0), struct.pack("<IH", 1, 1), kind + struct.pack("<2I", 1, 0)),
                 heap(slot(1), struct.pack("<IH3B", 1, 0xffff, 0xbd, 1, 1), kind),
                 heap(b"", b"", b"", b"", slot(3), struct.pack("<3Q2I", 0x1000, 8192, 0x400000, 1, 0), b"\1")],
        "journal": [b"0123456789abcdef /src/a.c\0" b"00000000000000ff /src/b.h\0"],
        "line_table": [struct.pack("<IH2BI6B", 80, 5, 8, 0, 60, 1, 1, 1, 251, 14, 13) + bytes(12) + b"\1\1\x08\1/src\0\2\1\x08\5\x1e\1a.c\0" + bytes(32)],
        "mailbox": [message(0, 1, 1, 10) + message(0, 1, 2, 20) + message(1, 1, 2, 30) + message(2, 3, 3, 40)],
        "names": [files({"status": b"Name:\tjava\nNSpid:\t70\t7\n", "perf-7.map": b"1000 20 Lcom/example/Cache<java.lang.String>;::get\r\n0x2000 8 stub\n",
                         "kallsyms": b"ffffffff81000000 T _text\nffffffffc0000000 t probe\t[module]\n",
                         "notes": struct.pack("<3I", 4, 4, 3) + b"GNU\0abcd"})],
        "options": [b"-C\n0-3,8\n--duration=1.5ms\n-l64\n-qp\n12, 13\n-r3\n--threshold\n0.5%\n-t\nworker-41\n--time\n500ms,2",
                    b"-output\n--help", b"A='x y' B=$(c) \"./my app\" \\; --secret"],
        "output": [b"0.44,msec,task-clock,443141,100.00,0.694,CPUs utilized\n", b'{"schema": 1, "measures": []}',
                   b"    1.000123          1,234 msec  task-clock\n", b"<!DOCTYPE html><title>memc2c: app</title>",
                   b"before: a\nafter:  b\n", b"\x1f\x8b\x08\x10" + bytes(6) + b"memc2c profile\0"],
        "proc": [files({"stat": b"7 (a) b) S" + b" 1" * 49 + b"\n", "schedstat": b"100 20 3\n", "syscall": b"running\n",
                        "status": b"Name:\ta\nTgid:\t7\nTracerPid:\t0\nVmHWM:\t  12 kB\nSeccomp:\t2\nvoluntary_ctxt_switches:\t3\n",
                        "children": b"8 9 ", "loadavg": b"0.10 0.20 0.30 2/99 7\n",
                        "maps": b"1000-2000 r-xp 00001000 08:01 42    /bin/a (deleted)\n3000-4000 rw-s 00000000 00:00 0\n"})],
        "program": [elf(), b"#! /bin/sh -e\n" + files({"sh": elf()})],
        "recording": [b"".join(plain_chunks(each)) for each in recordings],
        "source": SOURCE_SEEDS,
        "spe": [bytes.fromhex("b0 0010400000000080 4900 521600 980a00 b2 0020000000000000 4308 71 0100000000000000")],
        "sysfs": [files({"online": b"0-3\n", "cpulist": b"0,2\n", "coherency_line_size": b"64\n", "thread_siblings_list": b"0-1\n",
                         "a": b"event=0xcd,umask=?\n", "a.scale": b"1e-3\n", "a.unit": b"MiB\n", "event": b"config:0-7,32-35\n",
                         "umask": b"config1:8-15\n", "cgroup.procs": b"7\n8\n",
                         "format": b"name: sched_switch\nID: 3\n\tfield:pid_t prev_pid;\toffset:24;\n"})],
    }
