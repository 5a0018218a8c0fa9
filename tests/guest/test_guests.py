# SPDX-License-Identifier: GPL-2.0-or-later
"""QEMU has no caches, so shares of time mean nothing; and its atomics trigger no watchpoints."""
import json
import unittest

from guest import boot

TWO_NODES = [word for node in (0, 1) for word in (
    "-object", f"memory-backend-ram,id=m{node},size=512M", "-numa", f"node,nodeid={node},cpus={node},memdev=m{node}")]
RUNS = 3
PROFILE = f"RUNS={RUNS}" + """
export RUN_MS=3000
profile() {
	tag=$1; shift
	step "$tag-record" "$@"
	step "$tag" memc2c report --json --show-all
	rm -f memc2c.data*
}
repeat() {
	series=$1; shift
	for run in $(seq $RUNS); do
		RUN_MS=1500 profile "$series-$run" "$@"
	done
}
"""
KILL_IN_PROBE = """
RUN_MS=2000 memc2c record -q --backend preload parent delicate plain >printed &
until read pid <printed; do :; done 2>/dev/null
until grep -q status printed || grep -qs "TracerPid:.[1-9]" /proc/$pid/task/*/status; do :; done
grep -q status printed || echo killed
kill -9 $!
until grep status printed; do sleep 0.1; done
rm printed
"""


class Guest(unittest.TestCase):
    def output(self, step, status=0):
        self.assertEqual(self.steps[step][0], status, self.steps[step][1])
        return self.steps[step][1]

    def assertMostlyFinds(self, series, backend, arch, name):
        """QEMU interrupts only between blocks of code, so a run's samples may all miss the access."""
        found = 0
        for run in range(1, RUNS + 1):
            self.output(f"{series}-{run}-record")
            report = json.loads(self.output(f"{series}-{run}"))
            self.assertEqual((report["summary"]["backend"], report["summary"]["arch"]), (backend, arch))
            if report["findings"]:
                self.assertEqual([(each["verdict"], each["name"]) for each in report["findings"]], [("false-sharing", name)])
                self.assertEqual(len({access["offset"] for access in report["lines"][0]["accesses"]}), 2)
                found += 1
        self.assertGreaterEqual(found, RUNS - 1, f"{series}: runs of {RUNS} that found it")


class Arm64Verdicts(Guest):
    @classmethod
    def setUpClass(cls):
        cls.steps = boot("arm64", PROFILE + """
            repeat perf memc2c record names heap-array
            repeat preload restricted none memc2c record names heap-array
            repeat ptrace restricted none memc2c record --backend ptrace names heap-array
        """, ["names.c"])

    def test_false_sharing_is_found_every_way(self):
        for backend in ("perf", "preload", "ptrace"):
            with self.subTest(backend):
                self.assertMostlyFinds(backend, backend, "aarch64", "struct scores.points[]")


class Arm64Harm(Guest):
    @classmethod
    def setUpClass(cls):
        cls.steps = boot("arm64", PROFILE + f"""
            profile exclusive-perf memc2c record verdicts pair
            profile exclusive-preload restricted none memc2c record verdicts pair
            profile exclusive-ptrace restricted none memc2c record --backend ptrace verdicts pair
            export RUN_MS=1500
            for scene in event-loop signals; do
                step $scene restricted none memc2c record sensitive $scene
            done
            for scene in gathered-writes frequent-calls blocked-signals full-stack own-filter; do
                step $scene restricted none memc2c record delicate $scene
            done
            for round in 1 2 3 4; do
                step killed-$round sh -c '{KILL_IN_PROBE}'
            done
        """, ["verdicts.c", "sensitive.c", "delicate.c", "parent.c"])

    def test_exclusive_loops_finish_under_watchpoints(self):
        for backend in ("perf", "preload", "ptrace"):
            self.output(f"exclusive-{backend}-record")
            self.assertGreater(json.loads(self.output(f"exclusive-{backend}"))["summary"]["probes"], 0)

    def test_the_program_notices_nothing(self):
        for scene in ("event-loop", "signals", "gathered-writes", "frequent-calls", "blocked-signals", "full-stack", "own-filter"):
            self.output(scene)

    def test_the_program_survives_our_death_in_a_probe(self):
        outputs = [self.output(f"killed-{round}").split() for round in range(1, 5)]
        self.assertEqual([words[-1] for words in outputs], ["0"] * 4)
        self.assertIn("killed", sum(outputs, []))


class Amd64(Guest):
    @classmethod
    def setUpClass(cls):
        cls.steps = boot("amd64", PROFILE + """
            step paranoid cat /proc/sys/kernel/perf_event_paranoid
            echo 1 > /proc/sys/kernel/yama/ptrace_scope
            repeat user restricted none memc2c record names heap-array
            step doctor restricted none memc2c doctor
            RUN_MS=60000 restricted none names heap-array &
            sleep 1
            step attach restricted none memc2c record --backend ptrace -p $! --duration 1
            repeat all memc2c record -a --duration 1.5
            kill $!
            step numa-record memc2c record -e page-faults numa remote
            step numa memc2c report --numa --json
            echo 1 > /proc/sys/kernel/sched_schedstats
            step sleeps memc2c sched record -q sleeper
            step sched memc2c sched report --json
            step delay memc2c stat -x, -e sched:sched_stat_sleep sleep 0.5
        """, ["names.c", "numa.c", "sleeper.c"], TWO_NODES)

    def test_an_ordinary_user_on_stock_debian(self):
        self.assertEqual(self.output("paranoid").strip(), "3")
        self.assertMostlyFinds("user", "preload", "x86_64", "struct scores.points[]")
        self.assertIn("perf_event_paranoid is 3", self.output("user-1-record"))
        self.assertIn("sudo sysctl kernel.perf_event_paranoid=2", self.output("doctor"))

    def test_remote_memory_shows_in_the_matrix(self):
        self.output("numa-record")
        numa = json.loads(self.output("numa"))["numa"]
        self.assertGreater(numa["matrix"][0][1], 10 * numa["matrix"][0][0])
        top = numa["remote_objects"][0]
        self.assertEqual((top["name"], top["home_node"], top["used_from"]), ("table", 1, 0))
        self.assertEqual(top["first_touch"]["function"], "prepare")

    def test_the_kernels_own_delays(self):
        report = json.loads(self.output("sched"))
        self.assertEqual(report["source"], "sched_stat")
        threads = {thread["comm"]: thread for thread in report["threads"]}
        for name, measured in map(str.split, self.output("sleeps").splitlines()):
            self.assertAlmostEqual(threads[name]["sleep_ns"] / int(measured), 1, delta=0.15)
        self.assertIn("account.lock", [sleep["object"] for sleep in report["sleeps"]])
        self.assertAlmostEqual(int(self.output("delay").split(",")[0]) / 0.5e9, 1, delta=0.1)

    def test_yama_is_named(self):
        self.assertIn("kernel.yama.ptrace_scope=0", self.output("attach", 125))

    def test_whole_cpus(self):
        self.assertMostlyFinds("all", "perf", "x86_64", "struct scores.points[]")
