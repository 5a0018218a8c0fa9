# SPDX-License-Identifier: GPL-2.0-or-later
import shutil
import subprocess
import sys

from support import SOURCE, Case


class Layers(Case):
    def check(self, root):
        return subprocess.run([sys.executable, SOURCE / "tests/layers", root], capture_output=True, text=True)

    def test_includes_go_one_way(self):
        done = self.check(SOURCE / "src")
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_a_backward_include_is_caught(self):
        copy = shutil.copytree(SOURCE / "src", self.folder / "src", copy_function=shutil.copyfile)
        for file, included in (("util/vec.c", "format/rows.h"), ("record/session.c", "analyze/analyze.h"),
                               ("format/rows.h", "../os/procfs.h")):
            with (copy / file).open("a") as source:
                source.write(f'#include "{included}"\n')
            done = self.check(copy)
            self.assertEqual(done.returncode, 1)
            self.assertIn(f"{file}: {file.split('/')[0]} may not include {included.removeprefix('../')}", done.stderr)
