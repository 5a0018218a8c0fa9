// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/breakdown.h"

#include "analyze/findings/callers.h"
#include "analyze/findings/objects.h"
#include "analyze/findings/subject.h"

#include <inttypes.h>

/* Finding an object takes far longer than finding a function, so the lesser go by their mapping. */
enum {
	NAMED_OBJECTS = 256
};

static const char *function_of(struct report *report, const struct access *access)
{
	const struct mapping *mapping = profile_mapping(&report->profile, access->code_mapping);
	const char *function = names_function(report->names, mapping, access->sample->ip);

	return report_text(report, *function ? function
					     : pool_format(&report->strings, "(%s)",
							   mapping ? path_basename(mapping->path)
								   : "unknown"));
}

static const char *region_of(struct report *report, const struct access *access)
{
	const struct mapping *mapping = profile_mapping(&report->profile, access->data_mapping);

	if (mapping && equal(mapping->path, "//anon"))
		return pool_format(&report->strings, "(anonymous memory at %#" PRIx64 ")",
				   mapping->start);
	return report_text(report, pool_format(&report->strings, "(%s)",
					       mapping ? path_basename(mapping->path) : "unknown"));
}

static const char *object_of(struct report *report, const struct access *access)
{
	struct object object = find_object(report, access);
	struct path path;
	size_t steps;

	if (object_is_variable(&object) && *object.datum.row.name)
		return report_text(report, object.datum.row.name);
	if (object.allocation) {
		struct location where = locate_allocation(report, object.allocation);

		return pool_format(&report->strings, "from %s", site_phrase(report, &where));
	}
	object_path(&object, access->place.position, access->size, &path);

	const struct type *type = object_user_type(&object, &path, &steps);

	return type ? report_text(report, type->row.name) : region_of(report, access);
}

static void add_to(struct report *report, traffic_rows *rows, const char *name,
		   const struct traffic_bucket *bucket)
{
	struct traffic_row *row = hashmap_get(rows, name);

	if (!row->sums.samples || (bucket->sums.remote_samples && !row->sums.remote_samples)) {
		row->home_node = node_of_memory(&report->profile.nodes, bucket->example.sample,
						bucket->example.address);
		row->user_node = node_of_cpu(&report->profile.nodes, bucket->example.sample->cpu);
		row->first_touch = find_first_touch(report, &bucket->example);
	}
	traffic_sums_add(&row->sums, &bucket->sums);
}

static int by_weight(const struct traffic_sums *x, const struct traffic_sums *y)
{
	return COMPARE(y->weight, x->weight) ?: COMPARE(y->samples, x->samples);
}

static int buckets_by_weight(const void *a, const void *b)
{
	const struct traffic_bucket *x = a, *y = b;

	return COMPARE(x->key.event, y->key.event) ?: by_weight(&x->sums, &y->sums) ?: memcmp(&x->key, &y->key, sizeof(x->key));
}

static int rows_by_weight(const void *a, const void *b)
{
	const struct traffic_row *x = a, *y = b;

	return by_weight(&x->sums, &y->sums) ?: strcmp(x->key, y->key);
}

static int rows_by_remote_weight(const void *a, const void *b)
{
	return COMPARE(((const struct traffic_row *)b)->sums.remote_weight,
		       ((const struct traffic_row *)a)->sums.remote_weight)
		       ?: rows_by_weight(a, b);
}

static struct breakdown *breakdown_for(struct report *report, u32 event)
{
	vec_each (other, &report->events)
		if (other->id == event)
			return &other->breakdown;
	return event == MEMORY_ACCESSES ? &report->memory : NULL;
}

static void rank(struct breakdown *breakdown)
{
	hashmap_sort(&breakdown->functions, rows_by_weight);
	hashmap_sort(&breakdown->objects, rows_by_weight);
	hashmap_sort(&breakdown->threads, rows_by_weight);
	hashmap_sort(&breakdown->remote_objects, rows_by_remote_weight);
}

void break_down_traffic(struct report *report)
{
	__auto_type buckets = &report->traffic.buckets;
	size_t rank_in_event = 0;

	hashmap_sort(buckets, buckets_by_weight);
	vec_each (bucket, buckets) {
		struct breakdown *breakdown = breakdown_for(report, bucket->key.event);

		rank_in_event = bucket > buckets->items && bucket->key.event == bucket[-1].key.event
					? rank_in_event + 1
					: 0;

		if (!breakdown)
			continue;
		add_to(report, &breakdown->functions, function_of(report, &bucket->example),
		       bucket);
		if (bucket->key.tid)
			add_to(report, &breakdown->threads,
			       report_thread_label(report, bucket->key.tid), bucket);
		if (!bucket->example.address)
			continue;

		const char *object = rank_in_event < NAMED_OBJECTS
					     ? object_of(report, &bucket->example)
					     : region_of(report, &bucket->example);

		add_to(report, &breakdown->objects, object, bucket);
		if (bucket->sums.remote_samples)
			add_to(report, &breakdown->remote_objects, object, bucket);
	}
	rank(&report->memory);
	vec_each (event, &report->events)
		rank(&event->breakdown);
}

void breakdown_free(struct breakdown *breakdown)
{
	hashmap_free(&breakdown->functions);
	hashmap_free(&breakdown->objects);
	hashmap_free(&breakdown->threads);
	hashmap_free(&breakdown->remote_objects);
}
