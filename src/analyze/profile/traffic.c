// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/profile/traffic.h"

enum {
	/* A mapping this small may be a program's variables, which lines tell apart. */
	SMALL_MAPPING = 1 << 20,
	MAX_BUCKETS = 1 << 16,
};

static bool count_nodes(struct traffic *traffic, const struct profile *profile,
			const struct access *access)
{
	int from = node_of_cpu(&profile->nodes, access->sample->cpu),
	    to = node_of_memory(&profile->nodes, access->sample, access->address);
	struct node_traffic *cell = hashmap_get(&traffic->matrix, { from, to });

	cell->samples++;
	cell->weight += access->weight;
	return from != to && from != UNKNOWN_NODE && to != UNKNOWN_NODE;
}

void traffic_add(struct traffic *traffic, const struct profile *profile,
		 const struct access *access)
{
	const struct sample *sample = access->sample;
	const struct mapping *data = profile_mapping(profile, access->data_mapping);
	bool event = sample->origin == ORIGIN_EVENT,
	     has_room = traffic->buckets.count < MAX_BUCKETS;

	if (!event && !sample->kind)
		return;

	bool remote = !event && access->address && count_nodes(traffic, profile, access);
	u64 line = has_room && data && data->size <= SMALL_MAPPING
			   ? access->address / profile->line_size
			   : 0;
	struct traffic_bucket *bucket = hashmap_get(
		&traffic->buckets,
		{ sample->ip, line, access->code_mapping, access->data_mapping,
		  event ? sample->event : MEMORY_ACCESSES, event && has_room ? sample->tid : 0 });
	struct traffic_sums *sums = &bucket->sums;

	if (!sums->samples++ || (remote && !sums->remote_samples))
		bucket->example = *access;
	sums->weight += event ? 1 : access->weight;
	sums->remote_samples += remote;
	sums->remote_weight += remote ? access->weight : 0;
	counts_add_sample(&sums->counts, sample, access->class);
}

void traffic_sums_add(struct traffic_sums *sums, const struct traffic_sums *more)
{
	sums->samples += more->samples;
	sums->remote_samples += more->remote_samples;
	sums->weight += more->weight;
	sums->remote_weight += more->remote_weight;
	counts_add(&sums->counts, &more->counts);
}

void traffic_free(struct traffic *traffic)
{
	hashmap_free(&traffic->buckets);
	hashmap_free(&traffic->matrix);
}
