// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/event.h"

#include "os/sysfs.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

struct perf_event_attr event_attr(u32 type, u64 config)
{
	return (struct perf_event_attr){
		.type = type,
		.size = sizeof(struct perf_event_attr),
		.config = config,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.exclude_callchain_kernel = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

int event_open(const struct perf_event_attr *attr, pid_t tid, int cpu, int group_fd)
{
	struct perf_event_attr copy = *attr; /* the kernel may write its own size into it */

	return (int)syscall(SYS_perf_event_open, &copy, tid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);
}

bool event_explain(struct error *error, int code, const char *root, bool needs_privilege)
{
	long paranoid = sysfs_number(2, "%s/proc/sys/kernel/perf_event_paranoid", root);

	if (code == EACCES && needs_privilege && paranoid > 0)
		error_set(
			error, code,
			"observing whole CPUs or the kernel needs root, or `sudo sysctl kernel.perf_event_paranoid=0` (it is %ld)",
			paranoid);
	else if (code == EACCES && paranoid > 2)
		error_set(error, code,
			  "perf events are denied because kernel.perf_event_paranoid is %ld; "
			  "run `sudo sysctl kernel.perf_event_paranoid=2`",
			  paranoid);
	else if (code == EACCES)
		error_set(error, code,
			  "perf events are denied by a security module, or the process is not "
			  "yours (kernel.perf_event_paranoid is %ld); run as root",
			  paranoid);
	else if (code == EPERM)
		error_set(
			error, code,
			"perf events are denied by a seccomp filter; start the container with "
			"`--cap-add PERFMON`, on a host with kernel.perf_event_paranoid=2 or lower");
	else if (code == ENOSYS)
		error_set(error, code,
			  "this kernel has no perf events; it needs CONFIG_PERF_EVENTS");
	else if (code == ENOENT || code == EOPNOTSUPP)
		error_set(error, code, "this machine's PMU does not have it");
	else if (code == EBUSY)
		error_set(error, code, "another profiler is using the PMU");
	else if (code == EMFILE)
		error_set(error, code, "too many open files for perf events; raise `ulimit -Hn`");
	else if (code == ENOBUFS)
		error_set(error, code,
			  "cannot lock memory for perf events; raise `ulimit -l` or "
			  "kernel.perf_event_mlock_kb");
	else if (code == ENODEV)
		error_set(error, code, "no online CPU has it");
	else
		error_set(error, code, "cannot open a perf event: %s", strerror(code));
	return false;
}

size_t event_descriptor_budget(void)
{
	const size_t most = 16384, reserved = 256;
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	return MIN(limit.rlim_cur - MIN(limit.rlim_cur / 2, reserved), most);
}
