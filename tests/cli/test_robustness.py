# SPDX-License-Identifier: GPL-2.0-or-later
import json
import os
import random
import re
import resource
import signal
import struct
import subprocess
import unittest
import zlib

import perf_data
from support import SOURCE, Case, accesses, build, needs, needs_two_cpus, restricted

DATA = SOURCE / "tests" / "data"
WHOLE = (DATA / "version-1.data").read_bytes()
IN_BURST = 32


class Files(Case):
    def read(self, contents, *command, status=0):
        (self.folder / "memc2c.data").write_bytes(contents)
        return self.memc2c(*command or ("report", "--json"), status=status)

    def test_format_version_1_opens_whole(self):
        report = json.loads(self.read(WHOLE).stdout)
        self.assertFinds(report, "false-sharing", "stats.parsed", "stats.stored")
        self.assertEqual(report["summary"]["notes"], [])
        sleeps = json.loads(self.memc2c("sched", "report", "--json", DATA / "version-1-sched.data").stdout)
        self.assertEqual(len(sleeps["threads"]), 6)
        self.assertIn("account.lock", [sleep["object"] for sleep in sleeps["sleeps"]])

    def test_a_cut_recording_says_so(self):
        samples = 0
        for size in [*range(16, len(WHOLE), 97), len(WHOLE) - 1]:
            summary = json.loads(self.read(WHOLE[:size]).stdout)["summary"]
            self.assertIn("partial", summary["notes"][0])
            self.assertGreaterEqual(summary["samples"], samples)
            samples = summary["samples"]
        self.assertEqual(samples, json.loads(self.read(WHOLE).stdout)["summary"]["samples"])

    def test_damage_is_never_missed(self):
        chance = random.Random(1)
        for _ in range(100):
            damaged = bytearray(WHOLE)
            damaged[chance.randrange(16, len(WHOLE))] ^= 1 << chance.randrange(8)
            self.assertRegex(json.loads(self.read(damaged).stdout)["summary"]["notes"][0], "damaged|partial")

    def test_a_newer_version_is_refused_by_name(self):
        self.assertRefused(self.read(WHOLE[:8] + struct.pack("<I", 2) + WHOLE[12:], status=1), "version 2")

    def test_a_small_file_cannot_fill_memory(self):
        """Chunks of 65536 equal rows would take a few dozen bytes each."""
        for table in range(21):
            packed = zlib.compress(b"")
            header = b"\xc2CHK" + struct.pack("<5I", table, 65536, 0, len(packed), zlib.crc32(packed))
            summary = json.loads(self.read(WHOLE[:16] + (header + struct.pack("<I", zlib.crc32(header)) + packed) * 2000).stdout)["summary"]
            self.assertEqual(summary["samples"], 0)
            self.assertIn("damaged", summary["notes"][1])

    @needs("zstd")
    def test_compressed_perf_data_cannot_either(self):
        data = perf_data.PerfData().fight(4)
        frame = subprocess.run(["zstd", "-q", "-c"], input=b"".join(data.records) * 500, capture_output=True).stdout
        data.records = [perf_data.record(81, frame)] * 400
        summary = json.loads(self.read(data.as_pipe()).stdout)["summary"]
        self.assertLess(summary["samples"], 200000)
        self.assertIn("partial", summary["notes"][0])


class Locale(Case):
    @unittest.skipUnless(os.path.exists("/usr/share/i18n/locales/de_DE"), "needs the locales package")
    def test_decimal_commas_change_nothing(self):
        subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", self.folder / "de_DE.UTF-8"], check=True)
        german = {"LOCPATH": str(self.folder), "LC_ALL": "de_DE.UTF-8"}
        self.assertEqual(self.memc2c("record", "--delay", "0.001", "printf", "%.1f", "1", env=german).stdout, "1,0")
        kept, sleeps = DATA / "version-1.data", DATA / "version-1-sched.data"
        for command in (("report", kept, "--time", "0.1,0.4"), ("report", kept, "--json"), ("report", kept, "--html", "-"), ("diff", kept, kept),
                        ("sched", "report", sleeps), ("sched", "report", sleeps, "--timeline"), ("sched", "report", sleeps, "--html", "-")):
            self.assertEqual(self.memc2c(*command, env=german).stdout, self.memc2c(*command).stdout)
        self.assertRegex(self.memc2c("stat", "-x,", "-e", "task-clock", "true", env=german).stderr, r"^\d+\.\d+,msec,")
        self.assertRefused(self.memc2c("record", "--duration", "0,5", "true", env=german, status=125), "such as 1.5s")
        self.assertRefused(self.memc2c("check", "--threshold", "0,5", "true", env=german, status=2), "0.5%")


@needs_two_cpus
class Programs(Case):
    def test_unruly_programs(self):
        for deed in "crash", "exec", "daemon", "forks", "threads":
            status = -signal.SIGSEGV if deed == "crash" else 0
            for prefix in (), restricted("perf"):
                with self.subTest(deed=deed, prefix=prefix):
                    self.assertFinds(self.profile(build("unruly.c"), deed, status=status, prefix=prefix), "false-sharing", "counts[0]", "counts[1]")
                    (self.folder / "memc2c.data").unlink()
                    self.memc2c("sched", "record", build("unruly.c"), deed, status=status, prefix=prefix, env={"RUN_MS": "100"})
                    self.assertIn("unruly-", self.memc2c("sched", "report").stdout)
                    for file in self.folder.iterdir():
                        file.unlink()

    def test_a_library_that_takes_an_unloaded_ones_place(self):
        libraries = [build("verdicts.c", "-shared", "-fPIC", f"-Dtallies={name}") for name in ("apples", "onions")]
        for prefix in (), restricted("perf"):
            with self.subTest(prefix):
                # Without cached stacks in the way, the second is loaded where the first was.
                report = self.profile(build("loader.c"), "pair", *libraries, prefix=prefix, env={"GLIBC_TUNABLES": "glibc.pthread.stack_cache_size=0"})
                self.assertEqual({access["name"] for access in accesses(report)}, {"apples[0]", "apples[1]", "onions[0]", "onions[1]"})
                for finding in report["findings"]:
                    self.assertEqual((finding["verdict"], [fix["action"] for fix in finding["fixes"]]), ("false-sharing", ["pad-element"]))
                (self.folder / "memc2c.data").unlink()

    def test_a_program_that_mostly_switches_is_sampled_in_bursts(self):
        report = self.profile(build("unruly.c"), "switches", prefix=restricted("none"), env={"RUN_MS": "1500"})
        self.assertFinds(report, "false-sharing", "counts[0]", "counts[1]")
        self.assertTrue(any(int(flags) & IN_BURST for flags in re.findall(r"(?m)^samples.*\tflags=(\d+)", self.memc2c("dump").stdout)))

    def test_a_full_disk_harms_nothing(self):
        (self.folder / "memc2c.data").write_bytes(WHOLE)
        done = self.memc2c("record", build(str(SOURCE / "examples" / "job_queue.c")), status=125,
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500)))
        self.assertIn("stored 40000000", done.stdout)
        # The write may fail before or after the run has earned the name.
        kept = {file.read_bytes() == WHOLE: file for file in self.folder.iterdir()}
        self.assertIn(kept[True].name, ("memc2c.data", "memc2c.data.old"))
        self.assertIn("partial", self.report(kept[False])["summary"]["notes"][0])
