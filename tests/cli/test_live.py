# SPDX-License-Identifier: GPL-2.0-or-later
import os
import resource
import shutil
import signal
import socket
import subprocess
import threading
from pathlib import Path

from support import MEMC2C, Case, build, needs, needs_root, needs_two_cpus, restricted, wait_until

BACKENDS = ("perf", "ptrace")


@needs_two_cpus
class Attaching(Case):
    def running(self, *command, threads=3):
        process = self.start(*command, env={**os.environ, "RUN_MS": "30000"})
        wait_until(lambda: len(os.listdir(f"/proc/{process.pid}/task")) >= threads)
        return process

    def assertUntouched(self, process):
        self.assertIsNone(process.poll())
        for status in Path(f"/proc/{process.pid}/task").glob("*/status"):
            self.assertIn("TracerPid:\t0\n", status.read_text())

    def test_a_running_process(self):
        process = self.running(build("verdicts.c"), "busy-neighbour")
        for backend in BACKENDS:
            with self.subTest(backend):
                report = self.profile("--backend", backend, "-p", process.pid, "--duration", "400ms")
                self.assertFinds(report, "false-sharing", "gauge.requests", "gauge.generation")
                self.assertUntouched(process)

    def test_threads_that_start_later(self):
        process = self.running(build("verdicts.c"), "brief-threads")
        for backend in BACKENDS:
            with self.subTest(backend):
                self.assertFinds(self.profile("--backend", backend, "-p", process.pid, "--duration", 0.6), "false-sharing")

    def test_recording_ends_with_an_interrupt_the_command_or_the_process(self):
        process = self.running(build("verdicts.c"), "pair")
        for backend in BACKENDS:
            recorder = self.start(MEMC2C, "record", "--backend", backend, "-p", process.pid, stderr=subprocess.PIPE)
            self.assertIn(b"Ctrl-C", recorder.stderr.readline())
            recorder.send_signal(signal.SIGINT)
            self.assertEqual(recorder.wait(30), 0)
            self.assertFinds(self.profile("--backend", backend, "-p", process.pid, "sleep", 0.4), "false-sharing")
        self.memc2c("record", "-p", f"{self.start('sleep', 0.3).pid}, {self.start('sleep', 0.2).pid}")
        self.assertEqual(self.report()["summary"]["notes"], [])

    def test_delay_and_duration_of_a_command(self):
        for backend in BACKENDS:
            done = self.memc2c("record", "--backend", backend, "--delay", 0.2, "--duration", 0.3, "sh", "-c",
                               f"RUN_MS=900 {build('verdicts.c')} pair; echo done; exit 3", status=3)
            finding, = self.report()["findings"]
            self.assertEqual(done.stdout, "done\n")
            self.assertGreaterEqual(finding["first_ns"], 0.2e9)
            self.assertLess(finding["last_ns"], 0.8e9)

    def test_bad_targets(self):
        self.assertRefused(self.memc2c("record", "-p", 4194303, status=125), "no process 4194303")
        self.assertRefused(self.memc2c("record", "-C", 16000, "true", status=125), "CPU 16000")
        self.assertRefused(self.memc2c("record", "-p", "redis", status=125), "ids such as")

    @needs_root
    def test_what_an_ordinary_user_may_not_observe(self):
        process = self.start("sleep", 30)
        self.assertRefused(self.memc2c("record", "-p", process.pid, prefix=restricted("none"), status=125), "root")
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 0:
            self.assertRefused(self.memc2c("record", "-a", "true", prefix=restricted("none"), status=125), "perf_event_paranoid=0")

    @needs_root
    @needs("unshare")
    def test_another_mount_and_pid_namespace(self):
        decoy = shutil.copy(build("names.c"), self.folder / "app")
        inside = f"mount --bind {build('verdicts.c')} '{decoy}' && exec '{decoy}' pair"
        outer = self.running("unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-c", inside, threads=1)
        children = Path(f"/proc/{outer.pid}/task/{outer.pid}/children")
        wait_until(lambda: outer.poll() is not None or children.read_text())
        if outer.poll() is not None:
            self.skipTest("namespaces are not allowed here")
        for backend in BACKENDS:
            report = self.profile("--backend", backend, "-p", children.read_text(), "--delay", 0.1, "--duration", 0.4)
            self.assertFinds(report, "false-sharing", "tallies[0]")

    def test_a_thousand_threads_within_tight_limits(self):
        def tighten():
            resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
            resource.setrlimit(resource.RLIMIT_MEMLOCK, (65536, 65536))
        report = self.profile(build("sensitive.c"), "idle-crowd", prefix=restricted("none"), preexec_fn=tighten, env={"RUN_MS": "1000"})
        self.assertFinds(report, "false-sharing", "counters[0]", "counters[1]")
        process = self.running(build("sensitive.c"), "idle-crowd", threads=1001)
        attach = ("-p", process.pid, "--duration", 1)
        self.assertFinds(self.profile(*attach, preexec_fn=tighten), "false-sharing")
        self.assertFinds(self.profile("--backend", "ptrace", *attach, preexec_fn=tighten), "false-sharing")

    @needs("memcached")
    def test_a_server_answers_every_request(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        server = self.start("memcached", "-l", "127.0.0.1", "-p", port, "-t", 4, "-u", "nobody")
        wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
        answered, wrong, stop = [0, 0], [], threading.Event()

        def load(client):
            with socket.create_connection(("127.0.0.1", port), timeout=20) as connection, connection.makefile("rb") as replies:
                connection.sendall(b"set n%d 0 0 1\r\n0\r\n" % client)
                replies.readline()
                while not stop.is_set() and answered[client] < 50_000_000:
                    connection.sendall(b"incr n%d 1\r\n" % client * 200)
                    for _ in range(200):
                        answered[client] += 1
                        if replies.readline() != b"%d\r\n" % answered[client]:
                            wrong.append(client)
                            return

        def progress():
            before = list(answered)
            wait_until(lambda: all(now > then + 1000 for now, then in zip(answered, before)))

        clients = [threading.Thread(target=load, args=(client,)) for client in range(2)]
        self.addCleanup(lambda: (stop.set(), [client.join() for client in clients]))
        for client in clients:
            client.start()
        progress()
        for backend in BACKENDS:
            self.memc2c("record", "--backend", backend, "-p", server.pid, "--duration", 1)
            self.assertGreater(self.report()["summary"]["samples"], 0)
            progress()
            self.assertUntouched(server)
        self.assertEqual(wrong, [])
