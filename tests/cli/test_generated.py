# SPDX-License-Identifier: GPL-2.0-or-later
import os
import re
import subprocess
import sys

from support import MEMC2C, SOURCE, Case, needs, needs_two_cpus


@needs_two_cpus
@needs("clang")
class Generated(Case):
    def test_nearly_all_get_the_right_verdict(self):
        output = subprocess.check_output([sys.executable, SOURCE / "tests/generated/score", "1000", "12"],
                                         env={**os.environ, "MEMC2C": MEMC2C}, text=True)
        self.assertGreaterEqual(int(re.search(r"(\d+) of 12 right", output)[1]), 10, output)
