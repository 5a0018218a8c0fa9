// SPDX-License-Identifier: GPL-2.0-or-later
#include "count/accounting.h"
#include "events/event_names.h"
#include "util/clock.h"

enum figure figure_of_event(const struct event_spec *spec)
{
	static const struct {
		u32 type, config;
		enum figure figure;
	} known[] = {
		{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, FIGURE_CPU_TIME },
		{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, FIGURE_CPU_TIME },
		{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, FIGURE_SWITCHES },
		{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, FIGURE_FAULTS },
		{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, FIGURE_MINOR_FAULTS },
		{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, FIGURE_MAJOR_FAULTS },
		{ EVENT_TYPE_TOOL, TOOL_USER_TIME, FIGURE_USER_TIME },
		{ EVENT_TYPE_TOOL, TOOL_SYSTEM_TIME, FIGURE_SYSTEM_TIME },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (event_is(spec, known[i].type, known[i].config))
			return known[i].figure;
	return FIGURE_COUNT;
}

void accounting_look(struct accounting *accounting, const struct scope *scope, bool restart)
{
	AUTO_VEC u32_vec tids = {};
	u64 tick = SECOND / sysconf(_SC_CLK_TCK);

	scope_descendants(scope, &tids);
	vec_each (tid, &tids) {
		struct thread_stat stat;
		struct thread_totals totals;

		if (!read_thread_stat(*tid, *tid, &stat) || !read_thread_totals(*tid, &totals))
			continue;
		struct accounted_thread *thread = hashmap_get(&accounting->threads, *tid);
		const u64 figures[FIGURE_COUNT] = { totals.run_time,
						    stat.user_ticks * tick,
						    stat.system_ticks * tick,
						    totals.sleeps + totals.preemptions,
						    stat.minor_faults + stat.major_faults,
						    stat.minor_faults,
						    stat.major_faults };

		memcpy(thread->name, stat.name, sizeof(thread->name));
		memcpy(thread->latest, figures, sizeof(figures));
		if (restart)
			memcpy(thread->before, figures, sizeof(figures));
		accounting->peak_memory = MAX(accounting->peak_memory, totals.peak_memory);
	}
}

void accounting_settle(struct accounting *accounting, const struct rusage *usage)
{
	u64 user = nanoseconds_of(usage->ru_utime), system = nanoseconds_of(usage->ru_stime);
	u64 left[FIGURE_COUNT] = { user + system,
				   user,
				   system,
				   usage->ru_nvcsw + usage->ru_nivcsw,
				   usage->ru_minflt + usage->ru_majflt,
				   usage->ru_minflt,
				   usage->ru_majflt };

	vec_each (thread, &accounting->threads)
		for (int i = 0; thread->key && i < FIGURE_COUNT; i++)
			left[i] -= MIN(left[i], thread->latest[i]);
	memcpy(hashmap_get(&accounting->threads, 0)->latest, left, sizeof(left));
	accounting->peak_memory = MAX(accounting->peak_memory, usage->ru_maxrss * 1024ULL);
}
