# SPDX-License-Identifier: GPL-2.0-or-later
"""
What recording takes as CPUs and threads grow: `tests/guest/run large` prints it as a table.

It takes minutes and needs an idle host, so it runs only when it is named.
"""
import json
import unittest
from itertools import product
from typing import NamedTuple

from guest import boot

# A host with few CPUs holds up the guest's for long, which these checks would take for faults.
PATIENT_KERNEL = ("tsc=reliable no_timer_check nowatchdog rcupdate.rcu_cpu_stall_suppress=1 "
                  "cryptomgr.notests mitigations=off nokaslr")
# Booting makes all CPUs spin at once, many times over, so the others are added afterwards.
# Adding one would do the same, if it had memory type registers.
MACHINE = ["-global", "Nehalem-x86_64-cpu.mtrr=off"]
KERNEL_OPTIONS = f"{PATIENT_KERNEL} maxcpus=1"

# The guest's kernel does the counting, so that no brief peak is missed.
METERS = r"""
echo 2 > /proc/sys/kernel/perf_event_paranoid
ulimit -n 524288; ulimit -l 8192
tracing=/sys/kernel/tracing
calls=$tracing/events/raw_syscalls/sys_enter
opens=$tracing/events/syscalls/sys_exit_perf_event_open
events=$tracing/events/kprobes/event_made
echo 256 > $tracing/buffer_size_kb
cat > $tracing/kprobe_events <<'END'
p:rings/mapped perf_mmap start=+0($arg2):u64 end=+8($arg2):u64
p:rings/unmapped perf_mmap_close start=+0($arg1):u64 end=+8($arg1):u64
p:event_made perf_event_alloc
END
echo 1 > $tracing/events/rings/enable
echo 'hist:keys=id if comm == "memc2c"' > $calls/trigger
echo 'hist:keys=ret:size=16384 if ret >= 0' > $opens/trigger
echo 'hist:keys=common_type' > $events/trigger
for switch in /sys/devices/system/cpu/cpu*/online; do echo 1 > $switch; done
step cpus nproc
# memc2c shares two CPUs with the two busy threads. On a third it would take a small host's CPU from
# one of them unseen, and probes would find that thread running but not using its line.
taskset -p 3 $$ > /dev/null

reset_meters() {
	echo > $tracing/trace
	echo 'hist:keys=id:clear if comm == "memc2c"' >> $calls/trigger
	echo 'hist:keys=ret:size=16384:clear if ret >= 0' >> $opens/trigger
	echo 'hist:keys=common_type:clear' >> $events/trigger
}
read_meters() {
	# Each descriptor gets the lowest free number, so the highest says how many were open.
	awk '$2 == "ret:" && $3 >= most { most = $3 + 1 } END { print most }' $opens/hist
	awk -F '[ =]+' '
		/ mapped:/ { bytes += $NF - $(NF - 2) }
		/ unmapped:/ { bytes -= $NF - $(NF - 2) }
		bytes > most { most = bytes }
		END { print most / 1024 }' $tracing/trace
	awk '/Hits:/ { print $2 }' $calls/hist $events/hist
}
measure() {
	tag=$1; shift
	reset_meters
	step "$tag-record" "$@"
	echo "@@ $tag-costs 0"
	read_meters
}
report() {
	step "$1" memc2c report --json
	rm -f memc2c.data*
}
launched() {
	tag=launched-$1-$2; threads=$2; shift 2
	RUN_MS=5000 measure $tag "$@" memc2c record large_pool $threads
	report $tag
}
# Emulating the first, fast timers of 128 CPUs takes all of a small host for some seconds.
attached() {
	tag=attached-$1-$2; threads=$2; shift 2
	mkfifo started
	RUN_MS=1000000 "$@" large_pool $threads > started &
	read line < started
	measure $tag "$@" memc2c record -p $! --duration 10
	kill $!; wait; rm started
	report $tag
}
"""
PREFIXES = {"user": "restricted none", "root": ""}
MOST_LOCKED_KIB = {"user": 6 << 10, "root": 10 << 10}
CALLS_OF_ANY_RUN = 40000
CASES = list(product((100, 1000), PREFIXES, ("launched", "attached")))
ROW = "{:>5} {:>8}  {:5} {:9} {:>11} {:>11} {:>13} {:>14}  {}"


class Costs(NamedTuple):
    descriptors: int  # the most at one time, as is the next
    locked_kib: int
    system_calls: int
    kernel_events: int  # with the copies that threads inherit


class Sizes(unittest.TestCase):
    def check_machine(self, cpus: int) -> None:
        script = METERS + "".join(f"{way} {who} {threads} {PREFIXES[who]}\n" for threads, who, way in CASES)
        steps = boot("amd64", script, ["large_pool.c"], MACHINE, cpus=cpus, megabytes=4096, kernel_options=KERNEL_OPTIONS, patience=4)
        self.assertEqual(int(steps["cpus"][1]), cpus)
        print("\n" + ROW.format("CPUs", "threads", "as", "program", "descriptors", "locked KiB", "system calls", "kernel events", "found"))
        for threads, who, way in CASES:
            tag = f"{way}-{who}-{threads}"
            with self.subTest(tag):
                self.assertEqual(steps[f"{tag}-record"][0], 0, steps[f"{tag}-record"][1])
                costs = Costs(*map(int, steps[f"{tag}-costs"][1].split()))
                report = json.loads(steps[tag][1])
                found = [f"{each['verdict']} in {each['name']}" for each in report["findings"]]
                print(ROW.format(cpus, threads, who, way, *costs, ", ".join(found) or "nothing"))
                self.assertEqual(report["summary"]["backend"], "perf")
                self.assertEqual(found, ["false-sharing in served[]"], report["summary"])
                self.assertLessEqual(costs.descriptors, 4 * (cpus + threads))
                self.assertLessEqual(costs.locked_kib, MOST_LOCKED_KIB[who])
                self.assertLessEqual(costs.system_calls, 50 * (cpus + threads) + CALLS_OF_ANY_RUN)
                self.assertLessEqual(costs.kernel_events, 50 * (cpus + threads))

    def test_8_cpus(self) -> None:
        self.check_machine(8)

    def test_128_cpus(self) -> None:
        self.check_machine(128)
