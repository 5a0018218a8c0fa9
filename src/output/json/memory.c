// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/json/memory.h"

#include "output/words/phrases.h"

json_t *location_json(const struct location *where)
{
	json_t *object = json_object();

	SET(object, "function", json_text(where->function));
	SET(object, "file", json_text(where->file));
	SET(object, "line", where->line ? json_integer(where->line) : json_null());
	SET(object, "module", json_text(where->module));
	SET(object, "module_offset", json_address(where->offset));
	return object;
}

json_t *first_touch_json(const struct first_touch *touch)
{
	json_t *object = touch->tid ? location_json(&touch->where) : json_null();

	if (touch->tid)
		SET_NUMBER(object, "tid", touch->tid);
	return object;
}

json_t *node_json(int node)
{
	return node == UNKNOWN_NODE ? json_null() : json_integer(node);
}

static json_t *latency_json(const struct memory_counts *counts, enum memory_class class)
{
	return counts->samples[class] ? json_real(counts_class_latency(counts, class))
				      : json_null();
}

void add_counts(json_t *object, const struct memory_counts *counts)
{
	SET_NUMBER(object, "loads", counts_loads(counts));
	SET_NUMBER(object, "stores", counts_stores(counts));
	SET_NUMBER(object, "locked", counts->locked);
	SET_NUMBER(object, "local_hitm", counts->samples[LOAD_LOCAL_HITM]);
	SET_NUMBER(object, "remote_hitm", counts->samples[LOAD_REMOTE_HITM]);
	SET_NUMBER(object, "peer_hits", counts_peer(counts));
	SET_NUMBER(object, "fill_buffer_hits", counts->samples[LOAD_FILL_BUFFER]);
	SET_NUMBER(object, "store_misses", counts->samples[STORE_MISS]);
	SET(object, "mean_latency", json_real(counts_mean_latency(counts)));
	SET(object, "local_hitm_latency", latency_json(counts, LOAD_LOCAL_HITM));
	SET(object, "remote_hitm_latency", latency_json(counts, LOAD_REMOTE_HITM));
}

static json_t *levels_json(const struct memory_counts *counts)
{
	json_t *levels = json_object();

	for (enum memory_class class = LOAD_L1; class < MEMORY_CLASSES; class++)
		if (counts->samples[class])
			SET(levels, class_keyword(class),
			    json_pack("{sI sI}", "samples", (json_int_t)counts->samples[class],
				      "latency", (json_int_t)counts->latency[class]));
	return levels;
}

static json_t *rows_json(const traffic_rows *rows, double total, bool with_levels)
{
	json_t *array = json_array();

	vec_each (row, rows) {
		json_t *object = json_pack("{ss sI sf}", "name", row->key, "samples",
					   (json_int_t)row->sums.samples, "share",
					   total > 0 ? row->sums.weight / total : 0);

		if (with_levels)
			SET(object, "levels", levels_json(&row->sums.counts));
		json_array_append_new(array, object);
	}
	return array;
}

json_t *memory_json(const struct report *report)
{
	const struct summary *summary = &report->summary;

	return json_pack(
		"{so so so}", "levels",
		summary->has_hardware ? levels_json(&summary->counts) : json_object(), "functions",
		rows_json(&report->memory.functions, summary->weight, summary->has_hardware),
		"objects",
		rows_json(&report->memory.objects, summary->weight, summary->has_hardware));
}

json_t *numa_json(const struct report *report)
{
	const u32_vec *nodes = &report->numa.nodes;
	json_t *matrix = json_array(), *objects = json_array();

	vec_each (from, nodes) {
		json_t *row = json_array();

		vec_each (to, nodes)
			json_array_append_new(row, json_integer((json_int_t)numa_samples(
							   &report->numa, (int)*from, (int)*to)));
		json_array_append_new(matrix, row);
	}
	vec_each (row, &report->memory.remote_objects)
		json_array_append_new(
			objects,
			json_pack("{ss sI sf so so so}", "name", row->key, "remote_samples",
				  (json_int_t)row->sums.remote_samples, "remote_share",
				  share_of_samples(report, row->sums.remote_weight), "home_node",
				  node_json(row->home_node), "used_from", node_json(row->user_node),
				  "first_touch", first_touch_json(&row->first_touch)));
	return json_pack("{so so so}", "nodes", json_numbers(nodes), "matrix", matrix,
			 "remote_objects", objects);
}

json_t *events_json(const struct report *report)
{
	json_t *events = json_array();

	vec_each (event, &report->events) {
		const struct breakdown *breakdown = &event->breakdown;
		double total = (double)event->samples;

		if (!event->is_memory)
			json_array_append_new(
				events,
				json_pack("{ss sI so so so}", "name", event->name, "samples",
					  (json_int_t)event->samples, "threads",
					  rows_json(&breakdown->threads, total, false), "functions",
					  rows_json(&breakdown->functions, total, false), "objects",
					  rows_json(&breakdown->objects, total, false)));
	}
	return events;
}
