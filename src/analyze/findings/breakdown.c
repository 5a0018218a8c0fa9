// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/breakdown.h"

#include "analyze/findings/callers.h"
#include "analyze/findings/objects.h"

#include <inttypes.h>

/* Finding an object takes far longer than finding a function, so the lesser go by their mapping. */
enum {
	NAMED_OBJECTS = 256
};

static const char *mapping_name(struct analysis *analysis, const struct mapping *mapping)
{
	AUTO_FREE char *name = format("(%s)", mapping ? path_basename(mapping->path) : "unknown");

	return analysis_text(analysis, name);
}

static const char *function_of(struct analysis *analysis, const struct access *access)
{
	const struct mapping *mapping = profile_mapping(&analysis->profile, access->code_mapping);
	const char *function = names_function(analysis->names, mapping, access->sample->ip);

	return *function ? analysis_text(analysis, function) : mapping_name(analysis, mapping);
}

static const char *region_of(struct analysis *analysis, const struct access *access)
{
	const struct mapping *mapping = profile_mapping(&analysis->profile, access->data_mapping);

	if (mapping && equal(mapping->path, "//anon"))
		return analysis_format(analysis, "(anonymous memory at %#" PRIx64 ")",
				       mapping->start);
	return mapping_name(analysis, mapping);
}

static const char *object_of(struct analysis *analysis, const struct access *access)
{
	struct object object = find_object(analysis, access);
	struct path path;
	size_t steps;

	if (object_is_variable(&object) && *object.datum.row.name)
		return analysis_text(analysis, object.datum.row.name);
	if (object.allocation) {
		struct location where = locate_allocation(analysis, object.allocation);
		AUTO_FREE char *site = site_name(&where);

		return analysis_format(analysis, "from %s", site);
	}
	object_path(&object, access->place.position, access->size, &path);

	const struct type *type = object_user_type(&object, &path, &steps);

	return type ? analysis_text(analysis, type->row.name) : region_of(analysis, access);
}

static void add_to(struct analysis *analysis, traffic_rows *rows, const char *name,
		   const struct traffic_bucket *bucket)
{
	struct traffic_row *row = hashmap_get(rows, name);

	if (!row->sums.samples || (bucket->sums.remote_samples && !row->sums.remote_samples)) {
		row->home_node = node_of_memory(&analysis->profile.nodes, bucket->example.sample,
						bucket->example.address);
		row->user_node = node_of_cpu(&analysis->profile.nodes, bucket->example.sample->cpu);
		row->first_touch = find_first_touch(analysis, &bucket->example);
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

	if (x->key.event != y->key.event)
		return COMPARE(x->key.event, y->key.event);
	return by_weight(&x->sums, &y->sums) ?: memcmp(&x->key, &y->key, sizeof(x->key));
}

static int rows_by_weight(const void *a, const void *b)
{
	const struct traffic_row *x = a, *y = b;

	return by_weight(&x->sums, &y->sums) ?: strcmp(x->key, y->key);
}

static int rows_by_remote_weight(const void *a, const void *b)
{
	const struct traffic_row *x = a, *y = b;

	return COMPARE(y->sums.remote_weight, x->sums.remote_weight) ?: rows_by_weight(a, b);
}

static struct breakdown *breakdown_for(struct analysis *analysis, u32 event)
{
	vec_each (other, &analysis->report->events)
		if (other->id == event)
			return &other->breakdown;
	return event == MEMORY_ACCESSES ? &analysis->report->memory : nullptr;
}

static void rank(struct breakdown *breakdown)
{
	hashmap_sort(&breakdown->functions, rows_by_weight);
	hashmap_sort(&breakdown->objects, rows_by_weight);
	hashmap_sort(&breakdown->threads, rows_by_weight);
	hashmap_sort(&breakdown->remote_objects, rows_by_remote_weight);
}

static void add_bucket(struct analysis *analysis, const struct traffic_bucket *bucket,
		       bool names_object)
{
	struct breakdown *breakdown = breakdown_for(analysis, bucket->key.event);
	const struct access *example = &bucket->example;

	if (!breakdown)
		return;
	add_to(analysis, &breakdown->functions, function_of(analysis, example), bucket);
	if (bucket->key.tid) {
		AUTO_FREE char *label = thread_label(&analysis->report->threads, bucket->key.tid);

		add_to(analysis, &breakdown->threads, analysis_text(analysis, label), bucket);
	}
	if (!example->address)
		return;

	const char *object =
		names_object ? object_of(analysis, example) : region_of(analysis, example);

	add_to(analysis, &breakdown->objects, object, bucket);
	if (bucket->sums.remote_samples)
		add_to(analysis, &breakdown->remote_objects, object, bucket);
}

static void take_nodes(struct analysis *analysis)
{
	const struct nodes *nodes = &analysis->profile.nodes;
	struct numa *numa = &analysis->report->numa;

	vec_append(&numa->nodes, nodes->ids.items, nodes->ids.count);
	numa->has_one_node = nodes->only_one;
	numa->matrix = analysis->traffic.matrix;
	analysis->traffic.matrix = (node_matrix){};
}

void break_down_traffic(struct analysis *analysis)
{
	auto buckets = &analysis->traffic.buckets;
	size_t rank_in_event = 0;

	hashmap_sort(buckets, buckets_by_weight);
	vec_each (bucket, buckets) {
		if (bucket > buckets->items && bucket->key.event != bucket[-1].key.event)
			rank_in_event = 0;
		add_bucket(analysis, bucket, rank_in_event < NAMED_OBJECTS);
		rank_in_event++;
	}
	rank(&analysis->report->memory);
	vec_each (event, &analysis->report->events)
		rank(&event->breakdown);
	take_nodes(analysis);
}
