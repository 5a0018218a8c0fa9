# SPDX-License-Identifier: GPL-2.0-or-later
"""Watching a program for long: top, its metrics, and rotated recordings."""
import json
import os
import shlex
import socket
import subprocess
import urllib.parse
import urllib.request

from support import MEMC2C, SOURCE, Case, build, needs, needs_two_cpus, wait_until

FOREVER = {**os.environ, "RUN_MS": "60000"}
EXAMPLES = SOURCE / "examples"


def verdicts(look):
    return [finding["verdict"] for finding in look["findings"] if "crowded" in finding["key"]]


class Watching(Case):
    def start_top(self, *arguments, **options):
        top = self.start(MEMC2C, "top", *arguments, stdout=subprocess.PIPE, text=True, env=FOREVER, **options)
        self.addCleanup(lambda: (top.terminate(), top.wait()))  # which ends its command too
        return top

    def next_looks(self, top, count):
        return [json.loads(top.stdout.readline()) for _ in range(count)]


class Usage(Watching):
    def test_the_commands_output_and_status_are_kept_apart_from_ours(self):
        done = self.memc2c("top", "sh", "-c", "echo hello; exit 3", status=3)
        self.assertEqual(json.loads(done.stdout)["findings"], [])
        self.assertIn("hello", done.stderr)

    def test_the_count_ends_a_command_but_no_other_process(self):
        done = self.memc2c("top", "-n2", "--interval=100ms", "sleep", "300")
        self.assertEqual(len(done.stdout.splitlines()), 2)
        sleeper = self.start("sleep", "300")
        self.memc2c("top", "-n1", "--interval=100ms", "-p", sleeper.pid)
        self.assertIsNone(sleeper.poll())

    def test_a_reader_may_leave(self):
        top = self.start_top("--interval=100ms", "sleep", "300")
        self.next_looks(top, 1)
        top.stdout.close()
        self.assertEqual(top.wait(20), 0)

    def test_mistakes(self):
        (self.folder / "mine.prom").write_text("my_metric 1\n")
        for arguments, message in [(["top"], "name a command"),
                                   (["top", "--cgroup", "no/such/group"], "there is no cgroup"),
                                   (["top", "--cgroup", ".", "true"], "only one of"),
                                   (["top", "--interval", "0", "true"], "from 100ms"),
                                   (["top", "--prometheus", "mine.prom", "true"], "will not overwrite"),
                                   (["record", "--keep", "2", "true"], "needs --rotate"),
                                   (["record", "--rotate", "1m", "-o", "-", "true"], "writes files"),
                                   (["record", "--rotate", "1m", "--sched", "true"], "leave out --rotate")]:
            self.assertRefused(self.memc2c(*arguments, status=125), message)
        self.assertEqual((self.folder / "mine.prom").read_text(), "my_metric 1\n")


@needs_two_cpus
class Live(Watching):
    def setUp(self):
        super().setUp()
        self.program = build("moody.c")
        self.bug = self.folder / "bug"

    def test_a_bug_comes_and_goes_within_two_intervals(self):
        top = self.start_top("--interval=500ms", self.program, "bug")
        self.assertEqual(self.next_looks(top, 1)[0]["findings"], [])
        self.bug.touch()
        look = self.next_looks(top, 2)[1]
        self.assertEqual(verdicts(look), ["false-sharing"])
        self.assertEqual(look["findings"][0]["trend"][-1], look["findings"][0]["share"])
        self.assertEqual(look["findings"][0]["trend"][-3], 0)
        self.bug.unlink()
        self.assertEqual(self.next_looks(top, 2)[1]["findings"], [])

    def test_a_service_is_followed_across_a_restart(self):
        self.bug.touch()
        (self.folder / "cgroup.procs").touch()
        members = self.folder / "service" / "workers" / "cgroup.procs"
        top = self.start_top("--interval=400ms", "--cgroup", self.folder / "service", stderr=subprocess.DEVNULL)
        self.assertEqual(self.next_looks(top, 1)[0]["findings"], [])
        members.parent.mkdir(parents=True)
        (self.folder / "service" / "cgroup.procs").touch()
        for _ in range(2):
            service = self.start(self.program, "bug", env=FOREVER)
            members.write_text(f"{service.pid}\n")
            look = self.next_looks(top, 4)[3]
            self.assertEqual(verdicts(look), ["false-sharing"])
            self.assertEqual({thread["pid"] for thread in look["threads"]}, {service.pid})
            service.kill()

    @needs("tmux")
    def test_the_screen(self):
        def tmux(*arguments):
            return subprocess.run(["tmux", "-S", self.folder / "tmux", "-f", "/dev/null", *arguments], text=True,
                                  capture_output=True, cwd=self.folder).stdout

        def shows(text):
            return text in tmux("capture-pane", "-p")

        program = self.start(self.program, "bug", env=FOREVER)
        command = f"{shlex.quote(MEMC2C)} top --interval 400ms -p {program.pid}; echo status $?; sleep 60"
        tmux("new-session", "-d", "-x", "100", "-y", "40", command)
        self.addCleanup(tmux, "kill-server")
        wait_until(lambda: shows("samples"))
        self.assertFalse(shows("crowded"))
        self.bug.touch()
        wait_until(lambda: shows("crowded.left"))
        self.bug.unlink()
        wait_until(lambda: not shows("crowded"))
        self.bug.touch()
        wait_until(lambda: shows("crowded.left"))
        for size in ("3", "2"), ("120", "30"):
            tmux("resize-window", "-x", size[0], "-y", size[1])
        wait_until(lambda: "q quit" in tmux("capture-pane", "-p").splitlines()[29])
        wait_until(lambda: shows("useful work"))
        tmux("send-keys", "Enter")
        wait_until(lambda: shows("q back"))
        tmux("send-keys", "G")
        wait_until(lambda: shows("INCREMENT("))
        tmux("send-keys", "q", "p")
        wait_until(lambda: shows("Paused."))
        tmux("send-keys", "p")
        program.kill()
        wait_until(lambda: shows("The program has ended."))
        tmux("send-keys", "w")
        wait_until(lambda: shows("Saved memc2c.data."))
        tmux("send-keys", "q")
        wait_until(lambda: shows("status 0"))
        saved, = self.folder.glob("memc2c.data.*")
        self.assertEqual(verdicts(self.report(saved)), ["false-sharing"])

    def test_rotated_files_stand_alone_and_only_they_are_deleted(self):
        self.bug.touch()
        program = self.folder / "moody"
        program.write_bytes(open(self.program, "rb").read())
        program.chmod(0o755)
        foreign = self.folder / "run.20200101T000000Z"
        foreign.write_text("not from this run")
        recorder = self.start(MEMC2C, "record", "-q", "-g", "-o", "run", "--rotate", "1s", "--keep", "2", program, "bug",
                              env={**os.environ, "RUN_MS": "3800"})

        def files():
            return sorted(set(self.folder.glob("run.*Z*")) - set(self.folder.glob("run.*Z*.*")) - {foreign})

        wait_until(lambda: len(files()) == 2)
        replaced, second = files()
        replaced.write_text("the user's now")
        self.assertEqual(recorder.wait(20), 0)
        program.unlink()
        self.assertEqual((foreign.read_text(), replaced.read_text()), ("not from this run", "the user's now"))
        self.assertNotIn(second, files())
        self.assertEqual(len(files()), 3)
        for file in files()[1:]:
            report = self.report(file)
            self.assertEqual(verdicts(report), ["false-sharing"])
            self.assertEqual({thread["comm"] for thread in report["threads"]}, {"moody"})


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


@needs_two_cpus
@needs("prometheus", "prometheus-node-exporter", "promtool")
class Prometheus(Watching):
    def start_servers(self):
        """The example's rules, with seconds for its minutes."""
        exporter, self.server = free_address(), free_address()
        rules = (EXAMPLES / "memc2c-alerts.yml").read_text().replace("[5m]", "[2s]").replace("for: 10m", "for: 0s")
        (self.folder / "rules.yml").write_text(rules)
        (self.folder / "prometheus.yml").write_text(json.dumps({
            "global": {"scrape_interval": "500ms", "evaluation_interval": "250ms"},
            "rule_files": ["rules.yml"],
            "scrape_configs": [{"job_name": "node", "static_configs": [{"targets": [exporter]}]}]}))
        self.start("prometheus-node-exporter", f"--web.listen-address={exporter}", "--collector.disable-defaults",
                   "--collector.textfile", f"--collector.textfile.directory={self.folder}", stderr=subprocess.DEVNULL)
        self.start("prometheus", f"--web.listen-address={self.server}", "--config.file=prometheus.yml",
                   "--storage.tsdb.path=store", stderr=subprocess.DEVNULL)

    def query(self, expression):
        """The labels of each series, or None if the server is not up yet."""
        url = f"http://{self.server}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
                return [series["metric"] for series in json.load(answer)["data"]["result"]]
        except OSError:
            return None

    def watch(self, program):
        return self.start_top("-q", "--interval=500ms", "--prometheus", "jobs.prom",
                              "sh", "-c", 'while "$0" >/dev/null; do :; done', program)

    def test_the_alert_fires_and_clears(self):
        example, cured = EXAMPLES / "job_queue.c", self.folder / "job_queue.c"
        cured.write_text(example.read_text().replace("atomic_long stored;", "alignas(64) atomic_long stored;"))
        broken, fixed = build(example), build(cured)
        subprocess.run(["promtool", "check", "rules", EXAMPLES / "memc2c-alerts.yml"], check=True, capture_output=True)
        self.start_servers()
        top = self.watch(broken)
        firing = 'ALERTS{alertname="CacheLineContention", alertstate="firing"}'
        wait_until(lambda: self.query(firing))
        lost = self.query("memc2c_lost_cpu_seconds_total > 0")
        self.assertIn(("stats.parsed", "false-sharing"), [(labels["finding"], labels["verdict"]) for labels in lost])
        subprocess.run(["promtool", "check", "metrics"], input=(self.folder / "jobs.prom").read_bytes(), check=True)
        top.terminate()
        top.wait()
        self.watch(fixed)
        wait_until(lambda: self.query("memc2c_lost_cpu_seconds_total > 0") == [] and self.query(firing) == [] and
                   self.query("memc2c_observed_cpu_seconds_total > 0"))
