# SPDX-License-Identifier: GPL-2.0-or-later
"""Replays the real recordings in tests/corpus against their right answers. See tests/corpus/record."""
import json

from support import SOURCE, Case, accesses

ANSWERS = {answers.with_name(f"{name}.data"): answer
           for answers in sorted((SOURCE / "tests" / "corpus").glob("*/answers.json"))
           for name, answer in json.loads(answers.read_text())["recordings"].items()}


class Corpus(Case):
    def assertVerdicts(self, recording, answer):
        report = self.report(recording)
        summary = report["summary"]
        self.assertEqual(summary["status"], answer["status"], summary["conclusion"])
        self.assertEqual(summary["conclusive"], answer.get("conclusive", answer["status"] != "inconclusive"))
        findings = [finding for finding in report["findings"] if not finding["name"].startswith(tuple(answer.get("unjudged", ())))]
        self.assertCountEqual([finding["verdict"] for finding in findings], [right["verdict"] for right in answer["findings"]])
        for right in answer["findings"]:
            shares = [finding["share"] for finding in findings if finding["verdict"] == right["verdict"]]
            self.assertGreater(max(shares), right.get("least_share", 0))
            self.assertLessEqual(max(shares), right.get("most_share", 1))
            lines = [line for line in report["lines"] if line["verdict"] == right["verdict"]]
            self.assertLessEqual(set(right["fields"]), {access["name"] for access in accesses({"lines": lines})})

    def assertSleeps(self, recording, answer):
        report = json.loads(self.memc2c("sched", "report", "--json", recording).stdout)
        tids = {thread["comm"]: thread["tid"] for thread in report["threads"]}
        for name, (function, lock) in answer["sleeps"].items():
            longest = next(sleep for sleep in report["sleeps"] if tids[name] in sleep["threads"])
            self.assertIn(function, longest["stack"])
            self.assertEqual(longest["object"], lock)

    def test_every_recording_has_an_answer(self):
        self.assertTrue(ANSWERS)
        self.assertCountEqual((SOURCE / "tests" / "corpus").glob("*/*.data"), ANSWERS)

    def test_the_answers(self):
        for recording, answer in ANSWERS.items():
            with self.subTest(f"{recording.parent.name}/{recording.name}"):
                if "sleeps" in answer:
                    self.assertSleeps(recording, answer)
                elif "known_wrong" in answer:
                    with self.assertRaises(AssertionError, msg="this is right now, so remove its known_wrong"):
                        self.assertVerdicts(recording, answer)
                else:
                    self.assertVerdicts(recording, answer)
