# SPDX-License-Identifier: GPL-2.0-or-later
"""Perf events as an ordinary user has them, even when the tests run as root."""
import os

from support import Case, build, needs, needs_two_cpus, restricted, wait_until


@needs_two_cpus
@needs("prlimit")
class OrdinaryUser(Case):
    def profile_with_perf(self, *arguments, prefix=()):
        if self.profile("true", prefix=restricted("none"))["summary"]["backend"] == "preload":
            self.skipTest("an ordinary user has no perf events here")
        return self.profile(*arguments, prefix=[*restricted("none"), *prefix], env={"RUN_MS": "600"})

    def test_a_large_pool_is_sampled_on_its_running_threads(self):
        pool = self.start(*restricted("none"), "env", "RUN_MS=20000", build("verdicts.c"), "pool")
        wait_until(lambda: len(os.listdir(f"/proc/{pool.pid}/task")) > 600)
        report = self.profile_with_perf("-p", pool.pid, "--duration", 0.6, prefix=["prlimit", "--nofile=1024"])
        self.assertFinds(report, "false-sharing", "tallies[0]", "tallies[1]")

    def test_further_events_of_a_large_pool_are_sampled_in_bursts(self) -> None:
        pool = self.start(*restricted("none"), "env", "RUN_MS=20000", build("verdicts.c"), "pool")
        wait_until(lambda: len(os.listdir(f"/proc/{pool.pid}/task")) > 600)
        report = self.profile_with_perf("-e", "task-clock", "-p", pool.pid, "--duration", 0.6, prefix=["prlimit", "--nofile=1024"])
        self.assertFinds(report, "false-sharing", "tallies[0]", "tallies[1]")
        self.assertIn("only in bursts", str(report["summary"]["notes"]))
        self.assertGreater(report["events"][0]["samples"], 0)

    def test_probes_work_with_little_locked_memory(self):
        report = self.profile_with_perf("-g", build("verdicts.c"), "pair", prefix=["prlimit", "--memlock=65536"])
        self.assertGreater(report["summary"]["probes"], 0)
