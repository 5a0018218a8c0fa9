// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/ring_budget.h"

#include "os/procfs.h"
#include "os/sysfs.h"

#include <linux/capability.h>
#include <sys/resource.h>

enum {
	MAX_BUDGET = 8 << 20,
	USUAL_KIB_PER_CPU = 516,
	/* Under a lower limit, even the smallest rings leave a program nothing. */
	LIMIT_WORTH_SHARING = 1 << 20
};

static bool may_lock_any_amount(const char *root)
{
	AUTO_FREE char *status = sysfs_read("%s/proc/self/status", root);

	return status &&
	       (strtoull(status_field(status, "CapEff"), nullptr, 16) >> CAP_IPC_LOCK & 1);
}

size_t ring_budget(const char *root, size_t online_cpus)
{
	struct rlimit limit;

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (may_lock_any_amount(root) || limit.rlim_cur / 4 >= MAX_BUDGET)
		return MAX_BUDGET;
	if (limit.rlim_cur >= LIMIT_WORTH_SHARING)
		return limit.rlim_cur / 4;

	size_t kib_per_cpu =
		sysfs_number(USUAL_KIB_PER_CPU, "%s/proc/sys/kernel/perf_event_mlock_kb", root);
	size_t allowed = online_cpus * kib_per_cpu * 1024 + limit.rlim_cur;

	return MIN((allowed - MIN(allowed, PROBE_RINGS_SIZE)) / 2, MAX_BUDGET);
}

size_t ring_size_within(size_t budget, size_t count, size_t wanted, size_t least)
{
	while (wanted > least && wanted * count > budget)
		wanted /= 2;
	return wanted;
}
