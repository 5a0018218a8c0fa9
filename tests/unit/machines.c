// SPDX-License-Identifier: GPL-2.0-or-later
#include "unit.h"

#include "events/event.h"
#include "events/stream.h"
#include "format/recording.h"
#include "tracer/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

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

TEST(a_cpuset_that_grows_leaves_a_blind_spot)
{
	const char *cpuset = "sys/fs/cgroup/jobs/7/cpuset.cpus.effective";
	CLEANUP(scope_free) struct scope scope = { .root = scratch() };
	struct error error;

	describe_big_machine();
	scratch_file(cpuset, "96-99");
	assert_true(scope_resolve(&scope, &error));
	for (int grows = 0; grows < 2; grows++) {
		CLEANUP(recording_free) struct recording rows;
		CLEANUP(stream_close) struct stream stream;

		recording_init(&rows);
		stream_init(&stream, &scope, 1 << 16);
		scratch_file(cpuset, grows ? "96-104" : "97-100");
		stream_drain(&stream, &rows.sink);
		stream_drain(&stream, &rows.sink);
		assert_int_equal(rows.facts.count, grows);
		assert_int_equal(recording_fact(&rows, "blind_spot") != nullptr, grows);
	}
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

TEST(a_ring_that_may_not_be_locked_is_no_denial_of_perf_events)
{
	/* Mapping this fails with EPERM, as a ring does when locked memory has run out. */
	AUTO_CLOSE int fd = memfd_create("sealed", MFD_ALLOW_SEALING);
	struct ring ring;
	struct error error;

	assert_int_equal(fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE), 0);
	assert_false(ring_map(&ring, fd, 1 << 16));
	event_explain(&error, errno, scratch(), false);
	assert_contains(error.message, "ulimit -l");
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
