// SPDX-License-Identifier: GPL-2.0-or-later
/* Streams the samples through the processes' mappings, counting all and keeping those that matter.
 */
#include "analyze/profile/profile.h"
#include "analyze/profile/replay.h"
#include "analyze/profile/traffic.h"
#include "inject/heap/shadow.h"
#include "util/text.h"

#include <linux/perf_event.h>

/* Stores have no latency, so one that missed weighs as much as a load from another core. */
enum {
	STORE_MISS_CYCLES = 100
};

/* Intel and POWER count only the loads that they chose to track. We allow for one in this many. */
#define LOADS_PER_TRACKED_LOAD 100
/* In nanoseconds. */
#define SLOWEST_CYCLE 1.0

/* The latest copy of one address space's executable mappings. */
struct current_code {
	u32 key;
	u32 version, code_map;
};

struct placer {
	struct profile *profile;
	const struct loader *loader;
	struct replay replay;
	HASHMAP(struct current_code) current;

	bool has_shim;
	double time_per_sample; /* the least CPU time behind a hardware sample, or 0 if unknown */
};

/* The timer does not see the kernel, so there the PMU's transfers have to stand for time. */
static float weigh_beside_timer(struct profile *profile, const struct sample *sample,
				enum memory_class class)
{
	if (!is_kernel_address(sample->address) || !class_is_transfer(class))
		return 0;

	float weight = (float)profile_miss_time(profile, sample);

	profile->slot_weights[profile_time_slot(profile, sample->time)] += weight;
	profile->weight += weight;
	return weight;
}

static float count_sample(struct profile *profile, const struct sample *sample,
			  enum memory_class class)
{
	bool hardware = sample->origin == ORIGIN_HARDWARE;
	bool measures = sample->origin == (profile->by_latency ? ORIGIN_HARDWARE : ORIGIN_TIMER);

	if (measures)
		parallelism_add_sample(&profile->parallelism, sample);
	if (!is_selected_time(profile, sample->time))
		return 0;
	if (sample->origin == ORIGIN_EVENT) {
		hashmap_get(&profile->event_counts, sample->event)->samples++;
		return 0;
	}
	if (hardware)
		counts_add_sample(&profile->counts, sample, class);
	else if (!profile->has_hardware)
		profile->counts.samples[sample->kind & ACCESS_WRITE ? STORE_UNKNOWN
					: sample->kind		    ? LOAD_UNKNOWN
								    : NOT_MEMORY]++;
	if (hardware && !measures)
		return weigh_beside_timer(profile, sample, class);
	if (!measures || (hardware && !sample->kind))
		return 0;

	struct thread *thread = hashmap_get(&profile->threads, sample->tid);
	bool store_missed = !sample->latency & class_is_miss(class, sample->flags);
	u64 cycles = sample->latency + STORE_MISS_CYCLES * store_missed;
	float weight = (float)(hardware ? cycles : sample->period);

	size_t slot = profile_time_slot(profile, sample->time);

	profile->slot_weights[slot] += weight;
	thread->slot_samples[slot]++;
	/* Only a timer's samples can be displaced from one access to another. */
	if (!hardware && (sample->kind & ACCESS_WRITE))
		thread->store_weights[slot] += weight;
	else if (!hardware && sample->kind)
		thread->load_weights[slot] += weight;
	thread->pid = sample->pid;
	thread->was_sampled = true;
	thread->weight += weight;
	if (sample->activity == ACTIVITY_SPINNING)
		thread->waiting_weight += weight;
	profile->weight += weight;
	profile->samples++;
	return weight;
}

static u32 code_map_of(struct placer *placer, const struct process *process)
{
	struct profile *profile = placer->profile;
	struct current_code *code = hashmap_get(&placer->current, process->space);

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

/* False for the heap shim's own accesses. */
static bool place(struct placer *placer, const struct sample *sample, enum memory_class class,
		  float weight, struct access *out)
{
	static const struct access blank;
	const struct process *process = replay_process(&placer->replay, sample->time, sample->pid);
	const struct mapping *code = is_kernel_address(sample->ip)
					     ? placer->profile->kernel
					     : process_mapping(process, sample->ip);
	const struct mapping *data = is_kernel_address(sample->address)
					     ? placer->profile->kernel
					     : process_mapping(process, sample->address);

	/* Field by field, since gcc is slow to clear a struct. */
	*out = blank;
	*out->sample = *sample;
	out->place = process_place(process, data, sample->address);
	out->address = sample->address;
	out->class = class;
	out->missed = class_is_miss(class, sample->flags);
	out->weight = weight;
	out->code_mapping = code ? code->id : 0;
	out->data_mapping = data ? data->id : 0;
	out->code_map = code_map_of(placer, process);
	out->size = MAX(sample->size, 1);
	return !(placer->has_shim && code && equal(path_basename(code->path), HEAP_SHIM_FILE));
}

static bool is_page_fault(const struct profile *profile, const struct sample *sample)
{
	const struct event_row *event = sample->origin == ORIGIN_EVENT && sample->address
						? profile_event(profile, sample->event)
						: nullptr;

	return event && event->type == PERF_TYPE_SOFTWARE &&
	       (event->config == PERF_COUNT_SW_PAGE_FAULTS ||
		event->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		event->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

/* Its latency, times the accesses that the sample stands for. */
static double most_time_of(const struct access *access)
{
	bool is_tracked = class_is_load(access->class) && !(access->sample->flags & SAMPLE_IBS);

	return access->weight * SLOWEST_CYCLE * (double)access->sample->period *
	       (is_tracked ? LOADS_PER_TRACKED_LOAD : 1);
}

static void add_hardware_access(struct profile *profile, struct access *access)
{
	if (profile->least_cpu_time > 0 && access->weight > 0)
		hashmap_get(&profile->lines, place_of_line(access->place, profile->line_size))
			->most_time += most_time_of(access);
	if (!profile->by_latency)
		profile_add_access(profile, &profile->hardware_lines, access);
	/* Among a line's own samples a period is a time, and this one counts events. */
	access->sample->period = 0;
	if (profile->by_latency || is_kernel_address(access->address))
		profile_add_access(profile, &profile->lines, access);
}

static void take_sample(struct placer *placer, const struct sample *sample, bool suspected)
{
	struct profile *profile = placer->profile;
	enum memory_class class = sample_class(sample);
	float weight = count_sample(profile, sample, class);
	bool hardware = sample->origin == ORIGIN_HARDWARE, faults = is_page_fault(profile, sample);
	bool wanted = sample->kind && (!hardware || (sample->address && suspected));
	bool tallied =
		profile->traffic && !sample->probe && is_selected_time(profile, sample->time);
	struct access access;

	if (hardware && is_selected_time(profile, sample->time))
		profile->least_cpu_time += placer->time_per_sample;
	if (!(wanted || faults || tallied || (sample->kind && profile->has_shared_memory)) ||
	    !place(placer, sample, class, weight, &access))
		return;
	if (tallied)
		traffic_add(profile->traffic, profile, &access);
	/* Suspicion goes by address, and shared memory has several. */
	if (hardware && (wanted || (sample->kind && place_is_shared(access.place))))
		add_hardware_access(profile, &access);
	else if (wanted)
		vec_push(&profile->accesses, access);
	else if (faults && !profile_first_touch(profile, &access))
		hashmap_get(&profile->first_touches,
			    place_of_line(access.place, profile->page_size))
			->fault = access;
}

static void take_samples(void *context, const struct sample *samples, size_t count)
{
	struct placer *placer = context;
	bool suspected[SAMPLES_AT_ONCE];

	for (size_t done = 0, part; done < count; done += part) {
		part = MIN(count - done, SAMPLES_AT_ONCE);
		loader_find_suspects(placer->loader, samples + done, part, suspected);
		for (size_t i = 0; i < part; i++)
			take_sample(placer, &samples[done + i], suspected[i]);
	}
}

void place_samples(struct profile *profile, struct loader *loader)
{
	struct placer placer = {
		.profile = profile,
		.loader = loader,
		.replay = { .recording = profile->recording },
		.has_shim = recording_number(profile->recording, "heap"),
	};
	u64 rate = recording_number(profile->recording, "hardware_sample_rate");

	if (profile->by_latency && rate)
		placer.time_per_sample = (double)SECOND / (double)rate;
	vec_each (mapping, &profile->recording->mappings)
		profile->has_shared_memory |=
			(mapping->flags & MAPPING_SHARED) && (mapping->flags & MAPPING_WRITABLE);
	loader_each_sample(loader, take_samples, &placer);
	replay_free(&placer.replay);
	hashmap_free(&placer.current);
}
