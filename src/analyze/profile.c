// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/profile.h"

#include "analyze/replay.h"
#include "core/topology.h"

#include "core/text.h"
#include "heap/shadow.h"

/* The latest copy of one address space's executable mappings. */
struct current_code {
	u32 key;
	u32 version, code_map;
};

typedef TABLE(struct current_code) current_code_table;

static int compare_places(struct place a, struct place b)
{
	return COMPARE(a.backing, b.backing) ?: COMPARE(a.position, b.position);
}

const struct line *profile_line(const struct profile *profile, struct place place)
{
	size_t at =
		vec_partition_point(&profile->lines, line, compare_places(line->place, place) < 0);

	return at < profile->lines.count && !compare_places(profile->lines.items[at].place, place)
		       ? &profile->lines.items[at]
		       : NULL;
}

static bool is_selected_time(const struct profile *profile, u64 time)
{
	const struct selection *selection = profile->selection;
	u64 elapsed = time - MIN(time, profile->start);

	return elapsed >= selection->from && (!selection->to || elapsed <= selection->to);
}

static float count_sample(struct profile *profile, const struct sample *sample)
{
	if (sample->origin != ORIGIN_TIMER)
		return 0;

	activity_add_sample(&profile->activity, sample->time, sample->period, sample->tid,
			    sample->cpu);
	if (!is_selected_time(profile, sample->time))
		return 0;

	struct thread *thread = table_get(&profile->threads, sample->tid);
	float weight = (float)sample->period;

	profile->slot_weights[profile_time_slot(profile, sample->time)] += weight;
	thread->pid = sample->pid;
	thread->weight += weight;
	profile->weight += weight;
	profile->samples++;
	return weight;
}

static u32 code_map_of(struct profile *profile, current_code_table *current,
		       const struct process *process)
{
	struct current_code *code = table_get(current, process->space);

	if (code->version == process->code_version + 1)
		return code->code_map;
	code->version = process->code_version + 1;
	code->code_map = profile->code_maps.count;
	vec_push(&profile->code_maps, { .first = profile->code_ranges.count });
	vec_each (mapping, &process->mappings) {
		if (!(mapping->flags & MAPPING_EXECUTABLE))
			continue;
		vec_push(&profile->code_ranges,
			 { mapping->start, mapping->start + mapping->size, mapping->id });
		vec_last(&profile->code_maps)->count++;
	}
	return code->code_map;
}

static void place_samples(struct profile *profile)
{
	CLEANUP(replay_free) struct replay replay = { .recording = profile->recording };
	AUTO_TABLE current_code_table current = { 0 };
	bool has_shim = recording_number(profile->recording, "heap");

	vec_each (sample, &profile->recording->samples) {
		float weight = count_sample(profile, sample);

		if (!sample->kind)
			continue;

		const struct process *process = replay_process(&replay, sample->time, sample->pid);
		const struct mapping *code = process_mapping(process, sample->ip);
		const struct mapping *data = process_mapping(process, sample->address);

		if (has_shim && code && equal(path_basename(code->path), HEAP_SHIM_FILE))
			continue;
		vec_push(&profile->accesses,
			 {
				 .code_map = code_map_of(profile, &current, process),
				 .place = process_place(process, data, sample->address),
				 .address = sample->address,
				 .sample = sample,
				 .weight = weight,
				 .code_mapping = code ? code->id : 0,
				 .data_mapping = data ? data->id : 0,
				 .size = MAX(sample->size, 1),
			 });
	}
}

static void index_probes(struct profile *profile)
{
	CLEANUP(replay_free) struct replay replay = { .recording = profile->recording };

	vec_each (row, &profile->recording->coverage) {
		struct probe *probe = table_get(&profile->probes, row->probe);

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
		probe->threads += row->tid != probe->last_tid;
		probe->last_tid = row->tid;
	}
}

/* An access that crosses into the next line becomes one on each. */
static void split_straddlers(struct profile *profile)
{
	for (size_t i = 0; i < profile->accesses.count; i++) {
		struct access *access = &profile->accesses.items[i];
		u32 room = profile->line_size - access_offset(profile, access);

		if (access->size <= room || !access->address)
			continue;
		access->weight /= 2;

		struct access rest = *access;

		rest.place.position += room;
		rest.address += room;
		rest.size -= room;
		rest.skipped += room;
		access->size = room;
		vec_push(&profile->accesses, rest);
	}
}

static int by_line_and_probe(const void *a, const void *b, void *line_size)
{
	const struct access *x = a, *y = b;
	u32 size = *(u32 *)line_size;

	return compare_places(place_of_line(x->place, size), place_of_line(y->place, size)) ?:
		COMPARE(x->sample->probe, y->sample->probe) ?: COMPARE(x->sample, y->sample);
}

static void gather_lines(struct profile *profile)
{
	size_t kept = 0;

	vec_each (access, &profile->accesses) {
		if (!access->address)
			profile->blind_weight += access->weight;
		else
			profile->accesses.items[kept++] = *access;
	}
	profile->accesses.count = kept;
	if (kept)
		qsort_r(profile->accesses.items, kept, sizeof(struct access), by_line_and_probe,
			&profile->line_size);
	vec_each (access, &profile->accesses) {
		struct place place = place_of_line(access->place, profile->line_size);

		if (!profile->lines.count ||
		    compare_places(vec_last(&profile->lines)->place, place))
			vec_push(&profile->lines, { .place = place, .items = access });

		struct line *line = vec_last(&profile->lines);

		line->count++;
		line->samples += !access->sample->probe;
		line->heat += access->weight;
	}
}

static void find_span(struct profile *profile)
{
	const struct recording *recording = profile->recording;

	profile->start = recording_number(recording, "start_time");
	profile->end = recording_number(recording, "end_time");
	if (recording->samples.count) {
		profile->start = profile->start ?: recording->samples.items->time;
		profile->end = MAX(profile->end, vec_last(&recording->samples)->time);
	}
	profile->end = MAX(profile->end, profile->start);
}

void profile_build(struct profile *profile, struct recording *recording,
		   const struct selection *selection)
{
	u64 line_size = selection->line_size ?: recording_number(recording, "line_size");

	recording_sort(recording);
	*profile = (struct profile){
		.recording = recording,
		.selection = selection,
		.line_size = line_size_is_valid(line_size) ? line_size : DEFAULT_LINE_SIZE,
		.trap_cost = recording_number(recording, "trap_cost"),
	};
	find_span(profile);
	index_recording(profile);
	index_probes(profile);
	place_samples(profile);
	infer_addresses(profile);
	split_straddlers(profile);
	gather_lines(profile);
}

void profile_free(struct profile *profile)
{
	table_free(&profile->activity.steps);
	vec_free(&profile->accesses);
	vec_free(&profile->lines);
	table_free(&profile->probes);
	table_free(&profile->threads);
	table_free(&profile->mappings);
	vec_free(&profile->code_maps);
	vec_free(&profile->code_ranges);
	vec_free(&profile->allocations);
	vec_free(&profile->thread_pointers);
}
