# SPDX-License-Identifier: GPL-2.0-or-later
"""`report --show-all` lists every line with a HITM, be it a finding or not."""
import re
import subprocess

from perf_data import HITM, PID, STORE_MISS, PerfData
from support import SHARED, Case, needs

LONE_LINES = [0x90000 + 0x1000 * number for number in range(40)]


def hitms(line):
    return line["local_hitm"] + line["remote_hitm"]


class ShowAll(Case):
    def setUp(self):
        super().setUp()
        data = PerfData().fight()
        for number, line in enumerate(LONE_LINES):
            data.sample(PID + number % 2, 200_000_000 + number, line + 24, HITM, ip=0x2000 + 16 * number)
        data.sample(PID, 210_000_000, 0x500000, STORE_MISS)
        (self.folder / "perf.data").write_bytes(data.as_file())

    def other_lines(self, *options):
        return [int(line["address"], 16) for line in self.report("--show-all", *options)["other_lines"]]

    def test_single_hitms_are_listed_and_are_no_findings(self):
        self.assertNotIn("other_lines", self.report())
        report = self.report("--show-all")
        self.assertEqual([finding["lines"] for finding in report["findings"]], [["0x7040"]])
        self.assertEqual(self.other_lines(), LONE_LINES)
        access, = report["other_lines"][0]["accesses"]
        self.assertEqual((access["offset"], hitms(access), access["local_hitm_latency"]), (24, 1, 100))
        for form in (), ("--html", "-"):
            shown = self.memc2c("report", "--show-all", *form).stdout
            self.assertEqual(shown.count("1 load, 0 stores; 1 local HITM at 100 cycles"), len(LONE_LINES))

    def test_filters_apply_to_them(self):
        self.assertEqual(self.other_lines("-t", PID + 1), LONE_LINES[1::2])
        self.assertEqual(self.other_lines("--time", "0,0.1"), [])

    @needs("perf")
    def test_perf_sees_the_same_hitms_in_real_captures(self):
        captures = sorted((SHARED / "captures").glob("intel-*false-sharing.data"))
        if not captures:
            self.skipTest("needs the captures")
        for capture in captures:
            table = subprocess.check_output(["perf", "c2c", "report", "-f", "--stdio", "--no-source", "-i", capture], text=True, stderr=subprocess.DEVNULL)
            theirs = re.findall(r"(?m)^ +\d+ +(0x[0-9a-f]+) +\S+ +\d+ +[\d.]+% +(\d+) ", table)
            report = self.report("--show-all", capture)
            ours = [(line["address"], str(hitms(line))) for line in report["lines"] + report["other_lines"] if hitms(line)]
            self.assertTrue(ours)
            self.assertCountEqual(ours, theirs)
