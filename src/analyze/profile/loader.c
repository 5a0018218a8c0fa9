// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/profile/loader.h"

#include "format/data_source.h"
#include "input/reader.h"
#include "input/relay.h"
#include "os/topology.h"

enum {
	MAX_HELD_SAMPLES = 1 << 16,
	MISSES_TO_PRELOAD = 256, /* with fewer, there may be nothing to name */
	SUSPICION_SLOTS = 1 << 21,
	/* A block is kept for one transfer or for this many misses, */
	ENOUGH_MISSES = 4,
	/* and a long recording needs one for so many of its samples, or all memory would be. */
	SAMPLES_PER_MISS = 1 << 16,
	MAX_SUSPICION = UINT8_MAX
};

static size_t slot_of(u64 address)
{
	address /= MAX_LINE_SIZE;
	return hash_bytes(&address, sizeof(address)) % SUSPICION_SLOTS;
}

/* Without branches, so that the look-ups for many samples can wait for memory together. */
void loader_find_suspects(const struct loader *loader, const struct sample *samples, size_t count,
			  bool *suspected)
{
	u32 enough = MIN(loader->samples / SAMPLES_PER_MISS, MAX_SUSPICION);

	memset(suspected, 0, count);
	for (size_t i = 0; loader->suspects && i < count; i++) {
		size_t slot = slot_of(samples[i].address);
		bool listed = loader->suspects[slot / 64] >> slot % 64 & 1;

		suspected[i] = listed & (loader->suspicion[slot * listed] >= enough);
	}
}

static void note_miss(struct loader *loader, const struct sample *sample)
{
	size_t slot = slot_of(sample->address);
	u32 evidence = class_is_transfer(sample_class(sample)) ? MAX_SUSPICION : 1;
	u32 suspicion = MIN(loader->suspicion[slot] + evidence, MAX_SUSPICION);

	loader->suspicion[slot] = suspicion;
	loader->suspects[slot / 64] |= (u64)(suspicion >= ENOUGH_MISSES) << slot % 64;
}

/* Lists the misses first, without a branch, since hits and misses come in no order. */
static void note_samples(struct loader *loader, const struct sample *samples, size_t count)
{
	const struct sample *misses[SAMPLES_AT_ONCE];
	u64 first = loader->first_time, last = loader->last_time;
	size_t missed = 0;
	bool has_hardware = false, has_timer = false;

	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		first = MIN(first, sample->time);
		last = MAX(last, sample->time);
		has_timer |= sample->origin == ORIGIN_TIMER;
		has_hardware |= sample->origin == ORIGIN_HARDWARE;
		misses[missed] = sample;
		missed += sample_is_miss(sample);
	}
	if (has_hardware && !loader->suspicion) {
		loader->suspicion = allocate(SUSPICION_SLOTS, 1);
		loader->suspects = allocate(SUSPICION_SLOTS / 64, sizeof(u64));
	}
	loader->first_time = first;
	loader->last_time = last;
	loader->has_timer |= has_timer;
	loader->has_hardware |= has_hardware;
	loader->samples += count;
	loader->misses += missed;
	for (size_t i = 0; i < missed; i++)
		__builtin_prefetch(&loader->suspicion[slot_of(misses[i]->address)], 1);
	for (size_t i = 0; i < missed; i++)
		note_miss(loader, misses[i]);
}

static void *load_debug_information(void *module)
{
	Dwarf_Die unit;

	/* Any look-up makes libdw index the units. */
	dwarf_addrdie(module_dwarf(module), 0, &unit);
	module_symbol(module, 0);
	return nullptr;
}

/* Inflating it can take as long as a pass over the samples. Our own recordings bring their names.
 */
static void start_preload(struct loader *loader, const struct sample *typical)
{
	struct modules *modules = loader->preload;
	struct module *module = nullptr;

	loader->preload = nullptr;
	if (!equal(recording_text(&loader->recording, "backend"), "perf.data"))
		return;
	vec_each (mapping, &loader->recording.mappings)
		if (!module && mapping->pid == typical->pid &&
		    typical->ip - mapping->start < mapping->size)
			module = modules_get(modules, mapping);
	loader->loading = module && pthread_create(&loader->preloader, nullptr,
						   load_debug_information, module) == 0;
}

void loader_await_preload(struct loader *loader)
{
	if (loader->loading)
		pthread_join(loader->preloader, nullptr);
	loader->loading = false;
}

static void take_rows(struct sink *sink, enum table_id table, const void *rows, size_t count)
{
	struct loader *loader = (struct loader *)sink;
	const struct sample *samples = rows;

	for (size_t done = 0; table == TABLE_SAMPLES && done < count; done += SAMPLES_AT_ONCE)
		note_samples(loader, samples + done, MIN(count - done, SAMPLES_AT_ONCE));
	if (loader->preload && table == TABLE_SAMPLES && loader->misses >= MISSES_TO_PRELOAD)
		start_preload(loader, &samples[count / 2]);
	if (!loader->streamed && loader->samples > MAX_HELD_SAMPLES &&
	    input_is_seekable(&loader->input)) {
		loader->streamed = true;
		vec_free(&loader->recording.samples);
	}
	if (table != TABLE_SAMPLES || !loader->streamed)
		loader->recording.sink.take(&loader->recording.sink, table, rows, count);
}

void loader_init(struct loader *loader)
{
	*loader =
		(struct loader){ .sink = { take_rows }, .input.fd = -1, .first_time = UINT64_MAX };
	recording_init(&loader->recording);
}

bool loader_read(struct loader *loader, const char *path, struct error *error)
{
	if (!input_open(&loader->input, path, error))
		return false;
	/* Samples that are held get sorted later, and the others are only counted. */
	loader->input.any_order = true;
	return read_recording(&loader->input, &loader->sink, error);
}

struct second_pass {
	struct sink sink;
	sample_visitor *visit;
	void *context;
};

static void pass_on_samples(struct sink *sink, enum table_id table, const void *rows, size_t count)
{
	const struct second_pass *pass = (struct second_pass *)sink;

	if (table == TABLE_SAMPLES)
		pass->visit(pass->context, rows, count);
}

void loader_each_sample(struct loader *loader, sample_visitor *visit, void *context)
{
	struct error error;

	if (!loader->streamed) {
		visit(context, loader->recording.samples.items, loader->recording.samples.count);
		return;
	}
	input_seek(&loader->input, 0);
	loader->input.any_order = false;
	if (!read_in_parallel(&loader->input,
			      &(struct second_pass){ { pass_on_samples }, visit, context }.sink,
			      &error))
		sink_fact(&loader->recording.sink, "partial", nullptr, 1);
}

void loader_forget_suspects(struct loader *loader)
{
	free(loader->suspicion);
	free(loader->suspects);
	loader->suspicion = nullptr;
	loader->suspects = nullptr;
}

void loader_free(struct loader *loader)
{
	loader_await_preload(loader);
	recording_free(&loader->recording);
	input_close(&loader->input);
	loader_forget_suspects(loader);
}
