// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/scale/growth.h"

double own_time(const struct site *site, bool in_kernel)
{
	if (site_spins(site))
		return 0;
	return in_kernel ? site->system_time : site->user_time;
}

const char *growth_key(const struct ledger *ledger, const struct site *site, bool in_kernel)
{
	return in_kernel ? site->call : ledger->functions.items[site->function].key;
}

/* Samples are too few to measure a difference, so they only share out the one of the clocks. */
void find_growth(struct ledger *ledger, bool in_kernel, double extra, growth_map *growths)
{
	double before = in_kernel ? ledger->baseline.system : ledger->baseline.user;
	double listed = 0, grown = 0;

	vec_each (site, &ledger->sites) {
		struct growth *growth = hashmap_get(growths, growth_key(ledger, site, in_kernel));

		growth->now += own_time(site, in_kernel);
		if (site->key.finding != NO_INDEX || site->lock != NO_INDEX)
			growth->evidence += own_time(site, in_kernel);
	}
	vec_each (row, &ledger->recording->baseline)
		if (row->is_call == in_kernel)
			listed += (double)row->time;
	vec_each (row, &ledger->recording->baseline)
		if (row->is_call == in_kernel)
			hashmap_get(growths, analysis_text(ledger->analysis, row->name))->before +=
				before * part_of((double)row->time, listed);
	vec_each (growth, growths)
		grown += fmax(growth->now - growth->before, 0);
	vec_each (growth, growths)
		growth->extra = extra * part_of(fmax(growth->now - growth->before, 0), grown);
}
