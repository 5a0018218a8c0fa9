// SPDX-License-Identifier: GPL-2.0-or-later
/* The timer samples only user code, but a cost is a share of all CPU time. */
#include "analyze/profile/profile.h"

bool profile_sees_whole_run(const struct profile *profile)
{
	const struct selection *selection = profile->selection;
	bool starts_late = selection->from || recording_number(profile->recording, "delay");
	bool ends_early = selection->to && profile->start + selection->to < profile->end;

	return !starts_late && !ends_early && recording_fact(profile->recording, "exit_status");
}

static double clocked_time(const struct profile *profile)
{
	double time = 0;

	vec_each (usage, &profile->recording->usage)
		if (is_selected_time(profile, usage->time))
			time += (double)usage->cpu_time;
	return time;
}

double profile_whole_user_time(const struct profile *profile)
{
	double user_time = (double)recording_number(profile->recording, "user_time");
	double system_time = (double)recording_number(profile->recording, "system_time");

	/* The totals leave out a child that nobody waited for. */
	return fmax(user_time, clocked_time(profile) - system_time);
}

double profile_kernel_weight(const struct profile *profile)
{
	if (profile->by_latency)
		return 0;
	if (!profile_sees_whole_run(profile))
		return fmax(clocked_time(profile) - profile->weight, 0);

	double system_time = (double)recording_number(profile->recording, "system_time");

	/* In proportion, so that user time which drew no samples makes no line look cheaper. */
	return profile->weight * system_time /
	       fmax(profile_whole_user_time(profile), fmax(profile->weight, 1));
}
