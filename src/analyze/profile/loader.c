// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/profile/loader.h"

#include "format/data_source.h"
#include "input/relay.h"
#include "os/topology.h"

enum {
	MAX_HELD_SAMPLES = 1 << 16,
	SUSPICION_SLOTS = 1 << 21,
	ENOUGH_SUSPICION = 4
};

static size_t slot_of(u64 address)
{
	address /= MAX_LINE_SIZE;
	return hash_bytes(&address, sizeof(address)) % SUSPICION_SLOTS;
}

bool loader_suspects(const struct loader *loader, u64 address)
{
	size_t slot = slot_of(address);

	return loader->suspects && (loader->suspects[slot / 64] >> slot % 64 & 1);
}

/* Without branches, since hits and misses come in no order. */
static void note_hardware_sample(struct loader *loader, const struct sample *sample)
{
	if (!loader->has_hardware) {
		loader->has_hardware = true;
		loader->suspicion = allocate(SUSPICION_SLOTS, 1);
		loader->suspects = allocate(SUSPICION_SLOTS / 64, sizeof(u64));
	}

	enum memory_class class = sample_class(sample);
	u32 evidence =
		class_is_miss(class, sample->flags) + ENOUGH_SUSPICION * class_is_transfer(class);
	size_t slot = slot_of(sample->address) * !!evidence;

	loader->suspicion[slot] = MIN(loader->suspicion[slot] + evidence, ENOUGH_SUSPICION);
	loader->suspects[slot / 64] |= (u64)(loader->suspicion[slot] == ENOUGH_SUSPICION)
				       << slot % 64;
}

static void *load_debug_information(void *module)
{
	module_dwarf(module);
	module_symbol(module, 0);
	return NULL;
}

/* Inflating it can take as long as a pass over the samples. Our own recordings bring their names.
 */
static void start_preload(struct loader *loader, const struct sample *typical)
{
	struct module *module = NULL;

	if (!equal(recording_text(&loader->recording, "backend"), "perf.data"))
		return;
	vec_each (mapping, &loader->recording.mappings)
		if (!module && mapping->pid == typical->pid &&
		    typical->ip - mapping->start < mapping->size)
			module = modules_get(loader->preload, mapping);
	loader->loading = module && pthread_create(&loader->preloader, NULL, load_debug_information,
						   module) == 0;
}

void loader_await_preload(struct loader *loader)
{
	if (loader->loading)
		pthread_join(loader->preloader, NULL);
	loader->loading = false;
}

static void take_rows(struct sink *sink, enum table_id table, const void *rows, size_t count)
{
	struct loader *loader = (struct loader *)sink;
	const struct sample *samples = rows;

	for (size_t i = 0; table == TABLE_SAMPLES && i < count; i++) {
		loader->first_time = MIN(loader->first_time, samples[i].time);
		loader->last_time = MAX(loader->last_time, samples[i].time);
		loader->has_timer |= samples[i].origin == ORIGIN_TIMER;
		if (samples[i].origin == ORIGIN_HARDWARE)
			note_hardware_sample(loader, &samples[i]);
	}

	loader->samples += table == TABLE_SAMPLES ? count : 0;
	if (!loader->streamed && loader->samples > MAX_HELD_SAMPLES &&
	    input_is_seekable(&loader->input)) {
		loader->streamed = true;
		vec_free(&loader->recording.samples);
		if (loader->preload && table == TABLE_SAMPLES)
			start_preload(loader, &samples[count / 2]);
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
	return input_open(&loader->input, path, error) &&
	       read_in_parallel(&loader->input, &loader->sink, error);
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
	if (!read_in_parallel(&loader->input,
			      &(struct second_pass){ { pass_on_samples }, visit, context }.sink,
			      &error))
		sink_fact(&loader->recording.sink, "partial", NULL, 1);
}

void loader_free(struct loader *loader)
{
	loader_await_preload(loader);
	recording_free(&loader->recording);
	input_close(&loader->input);
	free(loader->suspicion);
	free(loader->suspects);
}
