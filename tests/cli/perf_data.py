# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes small perf.data files."""
import struct

IP, TID, TIME, ADDR, CPU, WEIGHT, DATA_SRC, IDENTIFIER = 1, 2, 4, 8, 0x80, 0x4000, 0x8000, 0x10000
HITM, STORE_MISS = 0x10668800842, 0x5080184
PID = 500


def record(kind, body=b"", misc=2):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def padded(text):
    return text + b"\0" * (8 - len(text) % 8)


class PerfData:
    """Event 0 is a memory event; event 1 is a page fault without a timestamp."""

    def __init__(self, attr_size=128):
        layouts = ((4, 0x1CD, IP | TID | TIME | ADDR | CPU | WEIGHT | DATA_SRC), (1, 2, IP | TID | ADDR))
        self.attrs = [struct.pack("<IIQQQQQ", kind, attr_size, config, 1, layout | IDENTIFIER, 0, 1 << 18).ljust(attr_size, b"\0")
                      for kind, config, layout in layouts]
        self.records = []

    def sideband(self, kind, body, time, tid=PID, cpu=0, misc=2):
        self.records.append(record(kind, body + struct.pack("<IIQQQ", PID, tid, time, cpu, 1), misc))

    def name(self, tid, name):
        self.sideband(3, struct.pack("<II", PID, tid) + padded(name), 1)

    def map(self, start, size, path, time=1):
        self.sideband(10, struct.pack("<IIQQQ24xII", PID, PID, start, size, 0, 5, 2) + padded(path), time)

    def sample(self, tid, time, address, source, ip=0x1000):
        self.records.append(record(9, struct.pack("<QQIIQQQQQ", 1, ip, PID, tid, time, address, tid % 2, 100, source)))

    def fault(self, address):
        self.records.append(record(9, struct.pack("<QQIIQ", 2, 0x1000, PID, PID, address)))

    def fight(self, count=200):
        for turn in range(count):
            self.sample(PID + turn % 2, 1000 + turn * 1000000, 0x7040 + 8 * (turn % 2), HITM if turn % 4 < 2 else STORE_MISS)
        return self

    def as_pipe(self):
        attrs = [record(64, attr + struct.pack("<Q", number + 1)) for number, attr in enumerate(self.attrs)]
        return b"PERFILE2" + struct.pack("<Q", 16) + b"".join(attrs + self.records)

    def as_file(self):
        attrs = b"".join(attr + struct.pack("<QQ", 104 + 8 * number, 8) for number, attr in enumerate(self.attrs))
        data = b"".join(self.records)
        return (b"PERFILE2" + struct.pack("<8Q32x2Q", 104, len(attrs) // 2, 120, len(attrs), 120 + len(attrs), len(data), 0, 0, 1, 2)
                + attrs + data)
