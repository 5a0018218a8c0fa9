# SPDX-License-Identifier: GPL-2.0-or-later
"""The command around the accounting, which tests/unit/scaling.c covers."""
import json

from support import Case, build, needs_two_cpus, restricted


@needs_two_cpus
class Scale(Case):
    def scale(self, *arguments, **options):
        return json.loads(self.memc2c("scale", "--json", "--cpus", "2", *arguments, **options).stdout)

    def test_a_lock_is_named_with_and_without_perf_events(self):
        for prefix in (), restricted("perf"):
            with self.subTest(prefix=prefix):
                recording = f"{len(prefix)}.data"
                result = self.scale("-o", recording, build("bottlenecks.c"), "lock", prefix=prefix)
                worst = result["losses"][0]
                self.assertEqual(worst["kind"], "lock")
                self.assertLessEqual({"ledger_lock", "audit"}, set(worst["names"]))
                self.assertAlmostEqual(result["useful"] + sum(loss["saving"] for loss in result["losses"]), 1, places=3)
                self.assertEqual(self.report("-i", recording)["scaling"]["losses"], result["losses"])
                self.assertRegex(self.memc2c("sched", "report", recording).stdout, r"ledger_lock .* bottlenecks-\d+")
        self.assertIn("ledger_lock, held by audit", self.memc2c("scale", "-i", recording, "--html", "page.html").stdout)
        self.assertRegex((self.folder / "page.html").read_text(), r"(?s)ledger_lock.*class=curve.*class=lane")

    def test_a_crawl_on_one_cpu_is_cut_off(self):
        result = self.scale(build("bottlenecks.c"), "turns")
        self.assertEqual([run["cut_off"] for run in result["runs"]], [True, False])
        self.assertFalse(result["measured"])
        self.assertIn("cut off", result["notes"][0])

    def test_work_comes_from_the_output_and_cpus_go_into_the_command(self):
        result = self.scale("-r", 2, "--work", "did ([0-9.]+)", "sh", "-c", "echo did 9; echo run 7 did {cpus}.5 of $(nproc); nproc >>seen")
        self.assertEqual([(run["cpus"], run["work"], run["repeats"]) for run in result["runs"]], [(1, 1.5, 2), (2, 2.5, 2)])
        self.assertEqual((self.folder / "seen").read_text().split(), ["2", "1", "2", "1"])

    def test_a_failure_leaves_the_earlier_recording(self):
        self.scale("true")
        kept = (self.folder / "memc2c.data").read_bytes()
        self.assertRefused(self.memc2c("scale", "false", status=1), "failed with status 1")
        self.assertRefused(self.memc2c("scale", "absent-command", status=1), "command not found")
        self.assertRefused(self.memc2c("scale", "--work", "ops", "true", status=1), "--work found no number")
        self.assertEqual({file.name: file.read_bytes() for file in self.folder.iterdir()}, {"memc2c.data": kept})

    def test_a_program_that_cannot_be_sampled_is_shown_a_way_out(self):
        result = self.memc2c("scale", build("bottlenecks.c", "-static"), "lock", prefix=restricted("perf"), status=1)
        self.assertIn("scale --backend ptrace", result.stderr)

    def test_bad_usage(self):
        for arguments, message in ((["--cpus", "0", "true"], "such as 1,2,4,8"), (["--cpus", "9999", "true"], "may be used"),
                                   (["--cpus", "1", "true"], "at least 2"), (["--work", "(", "true"], "regular expression"),
                                   ([], "a command")):
            self.assertRefused(self.memc2c("scale", *arguments, status=2), message)
