// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/profile/profile.h"

#include "analyze/profile/folding.h"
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

static int by_line_and_row(const void *a, const void *b)
{
	const struct placed_watch *x = a, *y = b;

	return compare_places(x->line, y->line) ?: COMPARE(x->row, y->row);
}

static void index_probes(struct profile *profile)
{
	CLEANUP(replay_free) struct replay replay = { .recording = profile->recording };
	u32 last_probe = 0;

	vec_each (row, &profile->recording->coverage) {
		const struct process *process = replay_process(&replay, row->armed, row->pid);
		struct place word = process_place(process, process_mapping(process, row->address),
						  row->address);

		profile->probes += row->probe != last_probe;
		last_probe = row->probe;
		if (row->origin == ORIGIN_WATCHPOINT)
			vec_push(&profile->watches,
				 { place_of_line(word, profile->line_size), row });
	}
	vec_sort(&profile->watches, by_line_and_row);
}

size_t profile_first_watch(const struct profile *profile, struct place line)
{
	return vec_partition_point(&profile->watches, watch, compare_places(watch->line, line) < 0);
}

static double measured_time(const struct recording *recording, const char *fact, double usual)
{
	u64 picoseconds = recording_number(recording, fact);

	return picoseconds ? (double)picoseconds / 1000 : usual;
}

static struct machine read_machine(const struct recording *recording)
{
	const char *backend = recording_text(recording, "backend");

	return (struct machine){
		.transfer_time =
			measured_time(recording, "transfer_picoseconds", USUAL_TRANSFER_TIME),
		.atomic_time = measured_time(recording, "atomic_picoseconds", USUAL_ATOMIC_TIME),
		.contended_atomic_time = measured_time(recording, "contended_atomic_picoseconds",
						       USUAL_CONTENDED_ATOMIC_TIME),
		.trap_time = (double)recording_number(recording, "trap_cost"),
		.traps_yield_cpu = equal(backend, "preload") || equal(backend, "ptrace"),
	};
}

void profile_add_access(const struct profile *profile, line_map *lines, const struct access *access)
{
	struct line *line = hashmap_get(lines, place_of_line(access->place, profile->line_size));

	if (profile->batches_per_kept > 1)
		fold_full_batch(profile, line);

	struct access *added = vec_extend(line, 1);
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
	profile_add_access(profile, lines, &rest);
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

bool profile_may_share(const struct profile *profile, const struct access *access)
{
	const struct process_threads *process =
		hashmap_find(&profile->processes, access->sample->pid);
	bool in_shared_memory =
		access->address ? place_is_shared(access->place) : profile->has_shared_memory;

	return parallelism_is_possible(&profile->parallelism, access->sample->time) &&
	       (in_shared_memory || (process && process->sampled_threads > 1));
}

static void add_blind_sample(struct profile *profile, const struct access *access)
{
	struct blind_site *site =
		hashmap_get(&profile->blind_sites, { access->sample->ip, access->code_mapping });

	site->heat += access->weight;
	site->example = *access;
}

static void gather_lines(struct profile *profile)
{
	vec_each (access, &profile->accesses) {
		if (access->address)
			profile_add_access(profile, &profile->lines, access);
		else if (profile_may_share(profile, access))
			add_blind_sample(profile, access);
	}
	vec_free(&profile->accesses);
	hashmap_sort(&profile->lines, by_place);
	vec_each (line, &profile->hardware_lines)
		finish_line(line);
	vec_each (line, &profile->lines) {
		finish_folding(profile, line);
		finish_line(line);
		line->hardware = hashmap_find(&profile->hardware_lines, line->place);
	}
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
		.machine = read_machine(recording),
		.has_hardware = loader->has_hardware,
		.by_latency = loader->has_hardware && !loader->has_timer,
		.traffic = traffic,
	};
	find_span(profile, loader);
	index_recording(profile);
	index_probes(profile);
	profile->batches_per_kept = choose_folding(profile, loader);
	place_samples(profile, loader);
	infer_addresses(profile);
	vec_each (thread, &profile->threads)
		if (thread->was_sampled)
			hashmap_get(&profile->processes, thread->pid)->sampled_threads++;

	gather_lines(profile);
}

static void free_lines(line_map *lines)
{
	vec_each (line, lines) {
		free(line->items);
		free(line->folding);
	}
	hashmap_free(lines);
}

void profile_free(struct profile *profile)
{
	hashmap_free(&profile->parallelism.steps);
	free_lines(&profile->lines);
	free_lines(&profile->hardware_lines);
	vec_free(&profile->watches);
	hashmap_free(&profile->blind_sites);
	hashmap_free(&profile->threads);
	hashmap_free(&profile->processes);
	hashmap_free(&profile->mappings);

	hashmap_free(&profile->event_counts);
	hashmap_free(&profile->first_touches);
	nodes_free(&profile->nodes);
	vec_free(&profile->code_maps);
	vec_free(&profile->code_ranges);
	vec_free(&profile->allocations);
	vec_free(&profile->thread_pointers);
}
