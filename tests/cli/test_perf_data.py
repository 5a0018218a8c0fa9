# SPDX-License-Identifier: GPL-2.0-or-later
import json
import re
import struct
import subprocess
import sys
import unittest

from perf_data import PID, PerfData, record
from support import SHARED, Case, accesses, build, needs, needs_root, needs_two_cpus

CAPTURES = SHARED / "captures"


class Reading(Case):
    def read(self, contents, *arguments):
        (self.folder / "perf.data").write_bytes(contents)
        return self.report("-i", "perf.data", *arguments)

    def test_every_form_gives_the_same_report(self):
        expected = self.read(PerfData().fight().as_file())
        self.assertFinds(expected, "false-sharing")
        self.assertEqual([expected["summary"][key] for key in ("samples", "loads", "stores", "local_hitm")], [200, 100, 100, 100])
        self.assertEqual([(a["offset"], a["local_hitm"], a["store_misses"]) for a in accesses(expected)], [(0, 50, 50), (8, 50, 50)])
        for size in (64, 144, 512):
            for contents in (PerfData(size).fight().as_file(), PerfData(size).fight().as_pipe()):
                self.assertEqual(self.read(contents), expected)
                piped = self.memc2c("report", "--json", "-i", "-", input=contents, text=False)
                self.assertEqual(json.loads(piped.stdout), expected)
        self.memc2c("import")
        self.assertEqual(self.report(), expected)

    def test_a_streamed_file_equals_a_held_one(self):
        data = PerfData().fight(70000)
        held = self.memc2c("report", "--json", "--memory", "-i", "-", input=data.as_pipe(), text=False)
        self.assertEqual(self.read(data.as_file(), "--memory"), json.loads(held.stdout))

    @needs("zstd")
    def test_records_that_straddle_compressed_ones(self):
        data = PerfData().fight()
        stream = subprocess.run(["zstd", "-c"], input=b"".join(data.records), capture_output=True).stdout
        pieces = [stream[at:at + 100] for at in range(0, len(stream), 100)]
        data.records = [record(81, piece) if number % 2 else record(83, struct.pack("<Q", len(piece)) + piece + b"\0" * 4)
                        for number, piece in enumerate(pieces)]
        self.assertEqual(self.read(data.as_file())["summary"]["samples"], 200)

    def test_a_cut_file_reports_what_it_has(self):
        summary = self.read(PerfData().fight().as_file()[:-1000])["summary"]
        self.assertEqual(summary["samples"], 186)
        self.assertIn("partial", summary["notes"][0])

    def test_an_spe_trace(self):
        data = PerfData()
        data.records += [record(70, struct.pack("<QQQ", 4, 12, 1)), record(79, struct.pack("<QQQ", 0, 1000, 0))]
        for cpu in (0, 1):
            data.sideband(14, b"", 5, tid=PID + cpu, cpu=cpu)
            trace = b"".join(b"\xb0" + struct.pack("<Q", 0x1000) + bytes([0x49, turn % 2]) + b"\x62\x0e\x00\xa0\x00\x98\x64\x00\xb2"
                             + struct.pack("<Q", 0x7040 + 8 * cpu) + b"\x71" + struct.pack("<Q", 1000 * turn + 100 + cpu) for turn in range(100))
            data.records.append(record(71, struct.pack("<QQQIIII", len(trace), 0, 0, cpu, 2**32 - 1, cpu, 0)) + trace)
        report = self.read(data.as_file())
        self.assertFinds(report, "false-sharing")
        self.assertEqual([access["threads"] for access in accesses(report)], [[PID], [PID + 1]])

    def test_untimed_samples_find_the_mapping_of_their_time(self):
        data = PerfData().fight(10)
        for time, path in ((20000000, b"/first"), (30000000, b"/second")):
            data.map(0x90000, 0x1000, path, time)
            data.fault(0x90010)
        faults, = self.read(data.as_file())["events"]
        self.assertEqual({(row["name"], row["samples"]) for row in faults["objects"]}, {("(first)", 1), ("(second)", 1)})

    def test_a_file_without_memory_samples_names_its_events(self):
        data = PerfData()
        data.fault(0x1000)
        self.assertIn("no memory samples", self.read(data.as_file())["summary"]["conclusion"])
        self.assertIn("page-faults (1 sample)", self.memc2c("report").stdout)

    def test_the_options_of_perf_c2c(self):
        self.read(PerfData().fight().as_file())
        self.assertIn("100 loads, 100 stores", self.memc2c("report", "--stats").stdout)
        self.assertRegex(self.memc2c("report", "--memory").stdout, r"local HITM +100 +100% +100 ")
        self.assertIn("CPUs 0-1", self.memc2c("report", "--stdio", "-d", "lcl", "-c", "pid,iaddr", "-N", "--show-all").stdout)
        self.assertEqual(self.report("--double-cl")["summary"]["line_size"], 128)
        self.assertRefused(self.memc2c("report", "-d", "all", status=2), "lcl")


@needs_two_cpus
class FurtherEvents(Case):
    def test_page_faults_show_who_first_touched_a_page(self):
        sizes = []
        for event in ("page-faults", "page-faults/time=0/"):
            report = self.profile("-e", event, build("numa.c"), "touch")
            faults, = report["events"]
            self.assertEqual((faults["functions"][0]["name"], faults["objects"][0]["name"]), ("prepare", "table"))
            self.assertGreaterEqual(faults["functions"][0]["samples"], 4096)
            self.assertEqual(report["lines"][0]["first_touch"]["function"], "prepare")
            sizes.append((self.folder / "memc2c.data").stat().st_size)
        self.assertLess(sizes[1], sizes[0] - 2000)

    def test_bad_events(self):
        self.assertRefused(self.memc2c("record", "-e", "page-fault", "true", status=125), "did you mean 'page-faults'")

    @needs_root
    def test_kernel_addresses_get_names(self):
        self.memc2c("record", "-e", "cpu-clock:k", "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=100")
        self.assertRegex(self.report()["events"][0]["functions"][0]["name"], r"^\w+")


@unittest.skipUnless(CAPTURES.exists(), "needs the captures")
class Captures(Case):
    def capture(self, name):
        return self.report("-i", CAPTURES / f"{name}.data")

    def test_totals_and_verdicts(self):
        for name, totals, lines in (
                ("intel-c2c-false-sharing", [21529, 6882, 14647, 10, 0], {"0x56272cf7d0c0", "0x56272cf7d100"}),
                ("intel-mem-false-sharing", [22291, 7831, 14460, 12, 0], {"0x558ae2404100", "0x558ae24040c0"}),
                ("intel-c2c-false-sharing-fixed", [3189, 47, 3142, 1, 0], set()),
                ("intel-ldlat-weight-struct", [14, 14, 0, 0, 0], set()),
                ("amd-ibs-c2c-ring", [27447, 6078, 1078, 3, 0], {"0x624b89b17180"})):
            with self.subTest(name):
                report = self.capture(name)
                self.assertEqual([report["summary"][key] for key in ("samples", "loads", "stores", "local_hitm", "remote_hitm")], totals)
                verdict = "true-sharing" if "amd" in name else "false-sharing"
                self.assertEqual({line["address"]: line["verdict"] for line in report["lines"]}, dict.fromkeys(lines, verdict))

    def test_every_format_is_read_to_its_end(self):
        rows = re.findall(r"^\| `(format-\S+)\.data`(?: \|[^|]*){7}\| ([\d,]+)", (CAPTURES / "SOURCES.md").read_text(), re.M)
        self.assertEqual(len(rows), len(list(CAPTURES.glob("format-*"))))
        for name, count in rows:
            summary = self.capture(name)["summary"]
            self.assertEqual(summary["samples"], int(count.replace(",", "")), name)
            self.assertNotIn("partial", str(summary["notes"]))

    @needs("zstd")
    def test_imports_are_small_and_report_alike(self):
        capture, synthetic = CAPTURES / "intel-c2c-false-sharing.data", self.folder / "synthetic.data"
        subprocess.run([sys.executable, SHARED / "tools" / "synth-perf-data", synthetic, "--samples", "200000"], check=True)
        zstd_size = len(subprocess.run(["zstd", "-3", "-c", capture], capture_output=True).stdout)
        for source, limit in ((capture, zstd_size / 2), (synthetic, 11 * 200000)):
            self.memc2c("import", "-i", source)
            self.assertLessEqual((self.folder / "memc2c.data").stat().st_size, limit)
            self.assertEqual(self.report("--memory"), self.report("--memory", "-i", source))
