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

bool source_suspects(const struct source *source, u64 address)
{
	size_t slot = slot_of(address);

	return source->suspects && (source->suspects[slot / 64] >> slot % 64 & 1);
}

/* Without branches, since hits and misses come in no order. */
static void note_hardware_sample(struct source *source, const struct sample *sample)
{
	if (!source->has_hardware) {
		source->has_hardware = true;
		source->suspicion = allocate(SUSPICION_SLOTS, 1);
		source->suspects = allocate(SUSPICION_SLOTS / 64, sizeof(u64));
	}

	enum memory_class class = sample_class(sample);
	u32 evidence =
		class_is_miss(class, sample->flags) + ENOUGH_SUSPICION * class_is_transfer(class);
	size_t slot = slot_of(sample->address) * !!evidence;

	source->suspicion[slot] = MIN(source->suspicion[slot] + evidence, ENOUGH_SUSPICION);
	source->suspects[slot / 64] |= (u64)(source->suspicion[slot] == ENOUGH_SUSPICION)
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
static void start_preload(struct source *source, const struct sample *typical)
{
	struct module *module = NULL;

	if (!equal(recording_text(&source->recording, "backend"), "perf.data"))
		return;
	vec_each (mapping, &source->recording.mappings)
		if (!module && mapping->pid == typical->pid &&
		    typical->ip - mapping->start < mapping->size)
			module = modules_get(source->preload, mapping);
	source->loading = module && pthread_create(&source->loader, NULL, load_debug_information,
						   module) == 0;
}

void source_await_preload(struct source *source)
{
	if (source->loading)
		pthread_join(source->loader, NULL);
	source->loading = false;
}

static void take_rows(struct sink *sink, enum table_id table, const void *rows, size_t count)
{
	struct source *source = (struct source *)sink;
	const struct sample *samples = rows;

	for (size_t i = 0; table == TABLE_SAMPLES && i < count; i++) {
		source->first_time = MIN(source->first_time, samples[i].time);
		source->last_time = MAX(source->last_time, samples[i].time);
		if (samples[i].origin == ORIGIN_HARDWARE)
			note_hardware_sample(source, &samples[i]);
	}

	source->samples += table == TABLE_SAMPLES ? count : 0;
	if (!source->streamed && source->samples > MAX_HELD_SAMPLES &&
	    input_is_seekable(&source->input)) {
		source->streamed = true;
		vec_free(&source->recording.samples);
		if (source->preload && table == TABLE_SAMPLES)
			start_preload(source, &samples[count / 2]);
	}
	if (table != TABLE_SAMPLES || !source->streamed)
		source->recording.sink.take(&source->recording.sink, table, rows, count);
}

void source_init(struct source *source)
{
	*source =
		(struct source){ .sink = { take_rows }, .input.fd = -1, .first_time = UINT64_MAX };
	recording_init(&source->recording);
}

bool source_read(struct source *source, const char *path, struct error *error)
{
	return input_open(&source->input, path, error) &&
	       read_in_parallel(&source->input, &source->sink, error);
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

void source_each_sample(struct source *source, sample_visitor *visit, void *context)
{
	struct error error;

	if (!source->streamed) {
		visit(context, source->recording.samples.items, source->recording.samples.count);
		return;
	}
	input_seek(&source->input, 0);
	if (!read_in_parallel(&source->input,
			      &(struct second_pass){ { pass_on_samples }, visit, context }.sink,
			      &error))
		sink_fact(&source->recording.sink, "partial", NULL, 1);
}

void source_free(struct source *source)
{
	source_await_preload(source);
	recording_free(&source->recording);
	input_close(&source->input);
	free(source->suspicion);
	free(source->suspects);
}
