# SPDX-License-Identifier: GPL-2.0-or-later
"""Machines and processes that are set up in mount namespaces of their own."""
import json
import os
import subprocess
import unittest
from pathlib import Path

from support import Case, build, needs_root, needs_two_cpus, wait_until

MAY_MOUNT = subprocess.run("unshare --mount true", shell=True, capture_output=True).returncode == 0
SOFTWARE, DUMMY_EVENT = "1", "event=9"
FIELDS = ("ports[1].direction[1].packets", "ports[1].direction[1].drops")


@needs_root
@needs_two_cpus
@unittest.skipUnless(MAY_MOUNT, "needs mount namespaces")
class Systems(Case):
    def with_pmu(self, name, files):
        """A prefix under which the machine has only this PMU. Software events play its part."""
        for path, text in {"type": SOFTWARE, **files}.items():
            file = self.folder / "pmus" / name / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        return ("unshare", "--mount", "sh", "-ec", 'mount --bind pmus /sys/bus/event_source/devices; exec "$@"', "sh")

    def test_a_pmu_without_addresses_is_found_out(self):
        prefix = self.with_pmu("ibs_op", {})  # its event is then the CPU clock
        doctor = json.loads(self.memc2c("doctor", "--json", prefix=prefix).stdout)
        self.assertEqual(doctor["backend"], "perf")
        self.assertIn("no addresses", doctor["checks"]["ibs"]["detail"])
        self.assertIn("using only the timer", self.memc2c("record", "true", prefix=prefix).stderr)

    def test_the_timer_runs_beside_a_pmu(self):
        prefix = self.with_pmu("cpu", {"format/event": "config:0-7", "format/mark": "config:8",
                                       "events/mem-loads": DUMMY_EVENT, "events/mem-stores": DUMMY_EVENT})
        report = self.profile(build("names.c"), "nested", prefix=prefix)
        self.assertEqual((report["summary"]["backend"], report["summary"]["shares_of"]), ("power", "cpu-time"))
        self.assertFinds(report, "false-sharing", *FIELDS)

    def test_names_of_a_process_in_a_private_root(self):
        (self.folder / "jail").mkdir()
        script = 'mount -t tmpfs none jail; cp "$0" jail/app; exec chroot jail /app nested'
        process = self.start("unshare", "--mount", "sh", "-ec", script, build("names.c", "-static"),
                             env={**os.environ, "RUN_MS": "60000"})
        wait_until(lambda: len(list(Path(f"/proc/{process.pid}/task").iterdir())) > 1)
        self.memc2c("record", "-p", process.pid, "--duration", "0.4")
        process.kill()
        process.wait()
        self.assertFinds(self.report(), "false-sharing", *FIELDS)
