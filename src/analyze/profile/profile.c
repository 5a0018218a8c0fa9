// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/profile/profile.h"

#include "analyze/profile/replay.h"
#include "os/topology.h"

static int compare_places(struct place a, struct place b)
{
	return COMPARE(a.backing, b.backing) ?: COMPARE(a.position, b.position);
}

const struct line *profile_line(const struct profile *profile, struct place place)
{
	return hashmap_find(&profile->lines, place);
}

static void index_probes(struct profile *profile)
{
	CLEANUP(replay_free) struct replay replay = { .recording = profile->recording };

	vec_each (row, &profile->recording->coverage) {
		struct probe *probe = hashmap_get(&profile->probes, row->probe);

		if (!probe->threads) {
			const struct process *process =
				replay_process(&replay, row->armed, row->pid);
			struct place word = process_place(
				process, process_mapping(process, row->address), row->address);

			probe->line = place_of_line(word, profile->line_size);
			probe->armed = row->armed;
			probe->disarmed = row->disarmed;
			probe->eligible = row->eligible;
			probe->hit_limit = row->hit_limit;
			probe->watches = row->origin == ORIGIN_WATCHPOINT;
		}
		probe->all_armed = MAX(probe->all_armed, row->armed);
		probe->threads += row->tid != probe->last_tid;
		probe->last_tid = row->tid;
	}
}

void profile_add_access(struct profile *profile, const struct access *access)
{
	struct access *added = vec_extend(
		hashmap_get(&profile->lines, place_of_line(access->place, profile->line_size)), 1);
	u32 room = profile->line_size - access_offset(profile, access);

	*added = *access;
	if (access->size <= room)
		return;
	added->weight /= 2;

	struct access rest = *added;

	added->size = room;
	rest.place.position += room;
	rest.address += room;
	rest.size -= room;
	rest.skipped += room;
	profile_add_access(profile, &rest);
}

static int by_place(const void *a, const void *b)
{
	return compare_places(*(const struct place *)a, *(const struct place *)b);
}

static int by_probe(const void *a, const void *b)
{
	const struct sample *x = ((const struct access *)a)->sample,
			    *y = ((const struct access *)b)->sample;

	return COMPARE(x->probe, y->probe) ?: COMPARE(x->time, y->time);
}

static void finish_line(struct line *line)
{
	bool ordered = true;

	vec_each (access, line) {
		line->samples += !access->sample->probe;
		line->heat += access->weight;
		ordered &= access == line->items || by_probe(access - 1, access) <= 0;
	}
	if (!ordered)
		vec_sort(line, by_probe);
}

static void gather_lines(struct profile *profile)
{
	vec_each (access, &profile->accesses) {
		if (access->address)
			profile_add_access(profile, access);
		else
			profile->blind_weight += access->weight;
	}
	vec_free(&profile->accesses);
	hashmap_sort(&profile->lines, by_place);
	vec_each (line, &profile->lines)
		finish_line(line);
}

static void find_span(struct profile *profile, const struct loader *loader)
{
	const struct recording *recording = profile->recording;

	profile->start = recording_number(recording, "start_time");
	profile->end = recording_number(recording, "end_time");
	if (loader->samples) {
		profile->start = profile->start ?: loader->first_time;
		profile->end = MAX(profile->end, loader->last_time);
	}
	profile->end = MAX(profile->end, profile->start);
}

void profile_build(struct profile *profile, struct loader *loader,
		   const struct selection *selection, struct traffic *traffic)
{
	struct recording *recording = &loader->recording;
	u64 line_size = selection->line_size ?: recording_number(recording, "line_size"),
	    page_size = recording_number(recording, "page_size");

	if (!line_size_is_valid(line_size))
		line_size = starts_with(recording_text(recording, "arch"), "ppc")
				    ? 2 * DEFAULT_LINE_SIZE
				    : DEFAULT_LINE_SIZE;
	recording_sort(recording);
	*profile = (struct profile){
		.recording = recording,
		.selection = selection,
		.line_size = MIN(line_size << selection->pairs_of_lines, MAX_LINE_SIZE),
		.page_size = page_size && page_size <= INT32_MAX && powerof2(page_size) ? page_size
											: 4096,
		.trap_cost = recording_number(recording, "trap_cost"),
		.by_latency = loader->has_hardware,
		.traffic = traffic,
	};
	find_span(profile, loader);
	index_recording(profile);
	index_probes(profile);
	place_samples(profile, loader);
	infer_addresses(profile);

	gather_lines(profile);
}

void profile_free(struct profile *profile)
{
	hashmap_free(&profile->parallelism.steps);
	vec_each (line, &profile->lines)
		free(line->items);
	hashmap_free(&profile->lines);
	hashmap_free(&profile->probes);
	hashmap_free(&profile->threads);
	hashmap_free(&profile->mappings);

	hashmap_free(&profile->event_counts);
	hashmap_free(&profile->first_touches);
	nodes_free(&profile->nodes);
	vec_free(&profile->code_maps);
	vec_free(&profile->code_ranges);
	vec_free(&profile->allocations);
	vec_free(&profile->thread_pointers);
}
