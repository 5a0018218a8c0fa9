// SPDX-License-Identifier: GPL-2.0-or-later
/* Names the places where threads slept, and groups those that have the same names. */
#pragma once

#include "format/recording.h"
#include "report/sleep_report.h"
#include "symbols/module.h"

struct sleep_group {
	const char *key; /* its object and stack, as one text */
	struct sleep sleep;
};

struct grouped_site {
	u32 key;   /* the site's id */
	u32 group; /* an index */
	u32 holder;
	bool blocked;
};

struct sleep_sites {
	HASHMAP(struct sleep_group) groups; /* the first is for sleeps that were never seen */
	HASHMAP(struct grouped_site) sites;
};

/* The recording must be sorted. The names go to `strings`, and the sleeps have no times yet. */
void group_sleep_sites(struct sleep_sites *sites, const struct recording *recording,
		       struct modules *modules, struct pool *strings);
void sleep_sites_free(struct sleep_sites *sites);
