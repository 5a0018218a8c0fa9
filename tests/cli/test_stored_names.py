# SPDX-License-Identifier: GPL-2.0-or-later
"""A recording must give its names when the program's files are gone."""
import os
import shutil
import socket
import subprocess
from pathlib import Path

from perf_data import HITM, PID, STORE_MISS, PerfData
from support import MEMC2C, Case, accesses, build, needs, needs_two_cpus, wait_until

SLEEPER = """#include <pthread.h>
#include <unistd.h>
pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static void *wait_at_gate(void *unused) { pthread_mutex_lock(&gate); pthread_mutex_unlock(&gate); return unused; }
int main(int count, char **words) {
    for (int rounds = count > 1 ? 1000 : 4; rounds--;) {
        pthread_t thread;
        pthread_mutex_lock(&gate);
        pthread_create(&thread, 0, wait_at_gate, 0);
        usleep(60000);
        pthread_mutex_unlock(&gate);
        pthread_join(thread, 0);
    }
}"""


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


class Stored(Case):
    def copy(self, source, *flags):
        return shutil.copy(build(source, *flags), self.folder)

    def start_recorder(self, *arguments, env=None, **options):
        recorder = self.start(MEMC2C, *arguments, env={**os.environ, "RUN_MS": "60000", **(env or {})},
                              start_new_session=True, **options)
        self.addCleanup(subprocess.run, ["sh", "-c", f"kill -9 -{recorder.pid} 2>/dev/null"])
        return recorder

    def wait_for_row(self, text):
        wait_until(lambda: text in self.memc2c("dump", status=None).stdout)

    def kill(self, recorder):
        os.killpg(recorder.pid, 9)
        recorder.wait()


@needs_two_cpus
class Record(Stored):
    def test_a_killed_recording_has_names(self):
        for scene, row, name in (("nested", "packets", "ports[1].direction[1].packets"),
                                 ("heap", "messages", "struct session.messages"),
                                 ("heap-locks", "writers", "struct shard.writers")):
            with self.subTest(scene):
                program = self.copy("names.c")
                recorder = self.start_recorder("record", "-q", program, scene)
                self.wait_for_row(row)
                self.kill(recorder)
                os.remove(program)
                report = self.report()
                os.remove(self.folder / "memc2c.data")
                self.assertIn("partial", str(report["summary"]["notes"]))
                self.assertIn(name, {access["name"] for access in accesses(report)})
                self.assertIn("names.c", {Path(access["file"] or "").name for access in accesses(report)})

    def test_every_view_is_the_same_without_the_program(self):
        views = ([], ["--line-size", 128], ["--memory"], ["--show-all"])
        for scene in ("nested", "bits-and-union", "heap-array", "heap-locks", "thread-local"):
            with self.subTest(scene):
                program = self.copy("names.c")
                self.memc2c("record", "--heap", "-g", program, scene)
                before = [self.report(*view) for view in views]
                os.remove(program)
                self.assertEqual([self.report(*view) for view in views], before)

    def test_a_pipe_gets_names(self):
        program = self.copy("names.c")
        (self.folder / "memc2c.data").write_bytes(self.memc2c("record", "-o", "-", program, "nested", text=False).stdout)
        os.remove(program)
        self.assertFinds(self.report(), "false-sharing", "ports[1].direction[1].packets")

    def test_an_overwritten_program_is_reported(self):
        self.copy("names.c")
        done = self.memc2c("record", "-q", "sh", "-c", "./names nested; echo >names")
        self.assertRefused(done, "could not store all the names in", "/names")

    def test_the_death_of_the_worker_is_reported_and_costs_no_names(self):
        program = self.copy("names.c")
        recorder = self.start_recorder("record", "-q", program, "nested", env={"RUN_MS": "1500"},
                                       stderr=subprocess.PIPE, text=True)

        def workers():
            return [pid for pid in children_of(recorder.pid) if Path(f"/proc/{pid}/comm").read_text() == "memc2c-names\n"]
        wait_until(workers)
        os.kill(workers()[0], 9)
        self.assertIn("died during the run", recorder.communicate()[1])
        os.remove(program)
        self.assertFinds(self.report(), "false-sharing", "ports[1].direction[1].packets")

    @needs("debuginfod-find")
    def test_debuginfod_is_not_asked_during_the_run(self):
        program = self.copy("names.c", "-g0")
        with socket.create_server(("127.0.0.1", 0)) as server:
            server.setblocking(False)
            recorder = self.start_recorder("record", "-q", program, "nested", env={
                "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}",
                "DEBUGINFOD_CACHE_PATH": str(self.folder / "cache")})
            self.wait_for_row("ports")
            self.kill(recorder)
            self.assertRaises(BlockingIOError, server.accept)


class Sched(Stored):
    def setUp(self):
        super().setUp()
        (self.folder / "sleeper.c").write_text(SLEEPER)
        self.program = self.copy(self.folder / "sleeper.c")

    def check_without_the_program(self):
        os.remove(self.program)
        self.assertRegex(self.memc2c("sched", "report", "--folded").stdout, "wait_at_gate")
        self.assertIn('"gate"', self.memc2c("sched", "report", "--json").stdout)

    def test_a_killed_recording_has_names(self):
        recorder = self.start_recorder("sched", "record", "-q", self.program, "long")
        self.wait_for_row("wait_at_gate")
        self.kill(recorder)
        self.check_without_the_program()

    def test_a_pipe_gets_names(self):
        done = self.memc2c("sched", "record", "-o", "-", self.program, text=False)
        (self.folder / "memc2c.data").write_bytes(done.stdout)
        self.check_without_the_program()


class Import(Stored):
    def capture(self, cold_samples=0):
        """Two threads fight over `flow`, after samples that are all over the memory."""
        (self.folder / "flow.c").write_text("""struct { long in, out; } flow __attribute__((aligned(256)));
            int main(void) { flow.in++; }""")
        program = self.copy(self.folder / "flow.c", "-no-pie")
        listing = subprocess.check_output(["nm", program], text=True).splitlines()
        symbols = {words[2]: int(words[0], 16) for words in map(str.split, listing) if len(words) == 3}
        data = PerfData()
        data.map(0x400000, 0x2000, os.fsencode(program))
        for turn in range(cold_samples):
            data.sample(PID, 2, 0x10000000 + 4096 * turn, STORE_MISS, symbols["main"])
        for turn in range(200 + cold_samples // 10):
            data.sample(PID + turn % 2, 1000 + turn * 1000000, symbols["flow"] + 8 * (turn % 2),
                        HITM if turn % 4 < 2 else STORE_MISS, symbols["main"])
        # As perf writes it: the exit is read before the samples are placed.
        data.sideband(4, PID.to_bytes(4, "little") * 4 + (10**12).to_bytes(8, "little"), 10**12)
        (self.folder / "perf.data").write_bytes(data.as_file())
        return program

    def test_names_are_stored(self):
        for cold_samples in (0, 50000):
            with self.subTest(cold_samples):
                program = self.capture(cold_samples)
                expected = self.report("-i", "perf.data", "--memory")
                self.assertFinds(expected, "false-sharing", "flow.in", "flow.out")
                self.memc2c("import")
                self.memc2c("import", "-i", "-", "-o", "piped.data", input=(self.folder / "perf.data").read_bytes(), text=False)
                os.remove(program)
                self.assertEqual(self.report("--memory"), expected)
                self.assertEqual(self.report("--memory", "-i", "piped.data"), expected)

    def test_a_missing_program_is_reported(self):
        os.remove(self.capture())
        self.assertRegex(self.memc2c("import").stderr, "could not store all the names in .*/flow")

    def test_source_is_shown_from_perf_data_and_its_import(self):
        self.capture()
        self.memc2c("import")
        for name in ("perf.data", "memc2c.data"):
            self.assertIn("flow.in++", self.memc2c("report", "--html", "-", "-i", name).stdout)
