// SPDX-License-Identifier: GPL-2.0-or-later
#include "unit.h"

#include "tracer/tracer.h"

#include <errno.h>

static void describe_big_machine(void)
{
	scratch_file("sys/devices/system/cpu/online", "0-99,104-511");
	scratch_file("proc/self/cpuset", "/jobs/7");
}

TEST(only_online_cpus_of_the_cpuset_get_events)
{
	CLEANUP(scope_free) struct scope scope = { .root = scratch() };
	struct error error;

	describe_big_machine();
	scratch_file("sys/fs/cgroup/jobs/7/cpuset.cpus.effective", "96-111,300");
	assert_true(scope_resolve(&scope, &error));
	assert_int_equal(scope.cpus.count, 13);
	assert_false(u32_vec_has(&scope.cpus, 100));
}

TEST(an_offline_cpu_is_refused)
{
	CLEANUP(scope_free) struct scope scope = { .root = scratch(), .whole_cpus = true };
	struct error error;

	describe_big_machine();
	vec_push(&scope.cpus, 101);
	assert_false(scope_resolve(&scope, &error));
	assert_contains(error.message, "CPU 101 is offline");
}

TEST(yama_is_named_when_it_forbids_attaching)
{
	struct error error;

	scratch_file("proc/sys/kernel/yama/ptrace_scope", "3");
	ptrace_explain(&error, EPERM, scratch(), 0);
	assert_contains(error.message, "until the next boot");
	scratch_file("proc/sys/kernel/yama/ptrace_scope", "1");
	ptrace_explain(&error, EPERM, scratch(), 42);
	assert_contains(error.message, "sysctl kernel.yama.ptrace_scope=0");
}
