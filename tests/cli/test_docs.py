# SPDX-License-Identifier: GPL-2.0-or-later
import os
import re
import shutil
import subprocess

from support import BUILT, SOURCE, Case, needs_two_cpus


@needs_two_cpus
class Docs(Case):
    def test_the_tutorial_does_what_it_says(self):
        page = (SOURCE / "man" / "memc2c-tutorial.7").read_text().replace("\\-", "-")
        shutil.copy(SOURCE / "examples" / "job_queue.c", self.folder)
        script = "".join(re.findall(r"(?s)\.EX\n(.*?)\.EE", page))
        done = subprocess.run(["sh", "-ec", script], cwd=self.folder, capture_output=True, text=True,
                              env={**os.environ, "PATH": f"{BUILT}:{os.environ['PATH']}"})
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertRegex(done.stdout, r"(?s)alignas\(64\) on `stored`.*fixed +false sharing.*95% interval")
