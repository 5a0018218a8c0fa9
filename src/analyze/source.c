// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/source.h"

#include "core/topology.h"
#include "format/data_source.h"
#include "format/relay.h"

enum {
	MAX_HELD_SAMPLES = 1 << 17,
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

static void note_miss(struct source *source, const struct sample *sample)
{
	if (!source->suspicion) {
		source->suspicion = allocate(SUSPICION_SLOTS, 1);
		source->suspects = allocate(SUSPICION_SLOTS / 64, sizeof(u64));
	}

	size_t slot = slot_of(sample->address);

	if (class_is_transfer(sample_class(sample)) ||
	    ++source->suspicion[slot] >= ENOUGH_SUSPICION)
		source->suspects[slot / 64] |= 1ULL << slot % 64;
}

static void take_rows(struct sink *sink, enum table_id table, const void *rows, size_t count)
{
	struct source *source = (struct source *)sink;
	const struct sample *samples = rows;

	for (size_t i = 0; table == TABLE_SAMPLES && i < count; i++) {
		source->first_time = MIN(source->first_time, samples[i].time);
		source->last_time = MAX(source->last_time, samples[i].time);
		source->has_hardware |= samples[i].origin == ORIGIN_HARDWARE;
		if (sample_is_miss(&samples[i]))
			note_miss(source, &samples[i]);
	}
	source->samples += table == TABLE_SAMPLES ? count : 0;
	if (!source->streamed && source->samples > MAX_HELD_SAMPLES &&
	    input_is_seekable(&source->input)) {
		source->streamed = true;
		vec_free(&source->recording.samples);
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
	recording_free(&source->recording);
	input_close(&source->input);
	free(source->suspicion);
	free(source->suspects);
}
