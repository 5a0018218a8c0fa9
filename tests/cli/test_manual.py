# SPDX-License-Identifier: GPL-2.0-or-later
import re
import shutil
import subprocess
import sys

from support import COMMANDS, MEMC2C, SOURCE, Case, needs

PAGES = sorted((SOURCE / "man").glob("*.[1-8]"))


def update_options(manual, *arguments):
    return subprocess.run([sys.executable, manual / "update-options", *arguments, MEMC2C], capture_output=True, text=True)


class Manual(Case):
    def test_the_lists_are_up_to_date(self):
        done = update_options(SOURCE / "man", "--check")
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_a_stale_page_is_caught_and_mended(self):
        copy = shutil.copytree(SOURCE / "man", self.folder / "man", copy_function=shutil.copyfile)
        copy.chmod(0o755)
        page = copy / "memc2c-record.1"
        right = page.read_text()
        page.write_text(right.replace("Record call chains", "Record call cha ins"))
        self.assertIn("out of date: memc2c-record.1;", update_options(copy, "--check").stderr)
        update_options(copy)
        self.assertEqual(page.read_text(), right)

    def test_every_page_is_installed(self):
        listed = re.findall(r"man/(\S+\.[1-8])\b", (SOURCE / "Makefile.am").read_text())
        self.assertCountEqual(listed, [page.name for page in PAGES])

    @needs("man")
    def test_the_pages_are_well_formed(self):
        for page in PAGES:
            done = subprocess.run(["env", "MANWIDTH=80", "man", "--warnings", "-l", page], capture_output=True, text=True)
            self.assertEqual((done.returncode, done.stderr), (0, ""), page.name)

    def test_help_stands_alone_and_keeps_words_whole(self):
        with open(MEMC2C, errors="replace") as program:
            strings = program.read()
        for command in COMMANDS:
            block = re.search(r"(?s)Options:\n(.*?)\n\n", self.memc2c(*command.split(), "--help").stdout)[1]
            self.assertLessEqual(max(map(len, block.splitlines())), 100)
            for line in re.sub(r"\n {8,}", " ", block).splitlines():
                text = line.strip().partition("  ")[2].strip()
                self.assertTrue(text in strings, f"the program has no such text: {text}")
                self.assertNotRegex(text, r"likewise|^the same")
