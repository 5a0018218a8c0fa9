# SPDX-License-Identifier: GPL-2.0-or-later
"""Source is shown only from the file that the recorded program was built from."""
import hashlib
import os
import struct
import zlib

from support import PROGRAMS, SOURCE, Case, build, needs, needs_two_cpus

LINE = "INCREMENT(flow[(long)n])"
PROGRAM = f"""#include "{PROGRAMS}/team.h"
#include "flow.h"
static void *work(void *n) {{ while (RUNNING) {LINE}; return n; }}
int main(void) {{ run_team(2, work); }}
"""
CODE_NAMES, SOURCE_FILES = 12, 21


def chunk(table, rows, plain):
    packed = zlib.compress(plain)
    header = b"\xc2CHK" + struct.pack("<5I", table, rows, len(plain), len(packed), zlib.crc32(packed))
    return header + struct.pack("<I", zlib.crc32(header)) + packed


def rewrite_paths(recording, old, new):
    """The recording, with another path in place of a source file's."""
    result, at = recording[:16], 16
    while at < len(recording):
        table, rows, _, size = struct.unpack_from("<4I", recording, at + 4)
        whole = recording[at:at + 28 + size]
        at += len(whole)
        if table in (CODE_NAMES, SOURCE_FILES):
            whole = chunk(table, rows, zlib.decompress(whole[28:]).replace(os.fsencode(old), os.fsencode(new)))
        result += whole
    return result


@needs_two_cpus
class SourceFiles(Case):
    def setUp(self):
        super().setUp()
        self.source = self.folder / "flow.c"
        self.source.write_text(PROGRAM)
        (self.folder / "flow.h").write_text("long flow[2] __attribute__((aligned(256)));\n")

    def page(self):
        return self.memc2c("report", "--html", "-").stdout

    def assertLeftOut(self, reason):
        page = self.page()
        self.assertNotIn("<pre>", page)
        self.assertIn(f"is not shown, because {reason}", page)

    def test_checksums_are_those_of_code_and_declarations(self):
        # These lengths put the padding on either side of a block's end.
        for path, length in ((self.source, 64 * 20 + 55), (self.folder / "flow.h", 64 * 2 + 56)):
            path.write_bytes(path.read_bytes().ljust(length, b"\n"))
        self.profile(build(self.source))
        rows = self.memc2c("dump").stdout
        for name in ("flow.c", "flow.h"):
            self.assertIn(hashlib.sha256((self.folder / name).read_bytes()).hexdigest(), rows)

    def test_a_file_replaced_after_recording(self):
        self.profile(build(self.source))
        self.assertIn(LINE, self.page())
        self.source.write_text("\n" + PROGRAM)
        self.assertLeftOut("it has changed since the recording")
        self.source.unlink()
        (self.folder / "secret.c").write_text("secret\n" * 9)
        self.source.symlink_to("secret.c")
        self.assertLeftOut("it has changed since the recording")
        self.source.unlink()
        os.mkfifo(self.source)
        self.assertLeftOut("it cannot be read here")
        self.source.unlink()
        self.source.write_text(PROGRAM)
        self.assertIn(LINE, self.page())

    def test_a_file_edited_between_build_and_recording(self):
        program = build(self.source)
        self.source.write_text("\n" + PROGRAM)
        os.utime(self.source, (os.stat(program).st_mtime + 1,) * 2)
        self.profile(program)
        self.assertLeftOut("it was modified after the program was built")

    @needs("clang")
    def test_the_compilers_checksum_overrules_times(self):
        program = build(self.source, "-gdwarf-5", compiler="clang")
        os.utime(self.source, (os.stat(program).st_mtime + 1,) * 2)
        self.profile(program)
        self.assertIn(LINE, self.page())
        self.source.write_text("\n" + PROGRAM)
        os.utime(self.source, (1, 1))
        self.profile(program)
        self.assertLeftOut("it was modified after the program was built")

    def test_a_recording_that_names_other_files(self):
        self.profile(build(self.source))
        recording = (self.folder / "memc2c.data").read_bytes()
        (self.folder / "other.c").write_text("secret\n" * 9)
        (self.folder / "passwd").write_text(PROGRAM)
        (self.folder / "link.c").symlink_to("passwd")
        for name, reason in (("other.c", "it has changed"), ("passwd", "it cannot be read"), ("link.c", "it cannot be read")):
            with self.subTest(name):
                (self.folder / "memc2c.data").write_bytes(rewrite_paths(recording, self.source, self.folder / name))
                self.assertLeftOut(reason)

    def test_a_recording_without_checksums(self):
        (self.folder / "memc2c.data").write_bytes((SOURCE / "tests" / "data" / "version-1.data").read_bytes())
        self.assertLeftOut("the recording has no checksum")
