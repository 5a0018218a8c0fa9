// SPDX-License-Identifier: GPL-2.0-or-later
#include "input/relay.h"

#include "format/recording.h"
#include "format/schema.h"
#include "input/reader.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

enum {
	BATCHES = 4,
	BATCH_ROWS = 4096
};

struct relay {
	struct sink sink;
	struct input *input;
	struct error *error;
	bool succeeded;
	struct recording batches[BATCHES];
	bool last[BATCHES];
	size_t filling, rows;
	sem_t empty, full;
};

static void hand_over(struct relay *relay, bool last)
{
	relay->last[relay->filling++ % BATCHES] = last;
	relay->rows = 0;
	sem_post(&relay->full);
	if (!last)
		TEMP_FAILURE_RETRY(sem_wait(&relay->empty));
}

static void take_rows(struct sink *sink, enum table_id table, const void *rows, size_t count)
{
	struct relay *relay = (struct relay *)sink;

	for (size_t done = 0, part; done < count; done += part) {
		struct sink *batch = &relay->batches[relay->filling % BATCHES].sink;

		part = MIN(count - done, BATCH_ROWS - relay->rows);
		batch->take(batch, table, (const char *)rows + done * schemas[table].row_size,
			    part);
		relay->rows += part;
		if (relay->rows == BATCH_ROWS)
			hand_over(relay, false);
	}
}

static void *produce(void *context)
{
	struct relay *relay = context;

	relay->succeeded = read_recording(relay->input, &relay->sink, relay->error);
	hand_over(relay, true);
	return nullptr;
}

static void consume(struct relay *relay, struct sink *sink)
{
	for (size_t turn = 0, last = false; !last; turn++) {
		struct recording *batch = &relay->batches[turn % BATCHES];

		TEMP_FAILURE_RETRY(sem_wait(&relay->full));
		for (enum table_id id = 0; id < TABLE_COUNT; id++) {
			if (batch->tables[id].count)
				sink->take(sink, id, batch->tables[id].items,
					   batch->tables[id].count);
			batch->tables[id].count = 0;
		}
		pool_free(&batch->strings);
		last = relay->last[turn % BATCHES];
		sem_post(&relay->empty);
	}
}

bool read_in_parallel(struct input *input, struct sink *sink, struct error *error)
{
	struct relay relay = { .sink = { take_rows }, .input = input, .error = error };
	pthread_t reader;

	for (size_t i = 0; i < BATCHES; i++)
		recording_init(&relay.batches[i]);
	sem_init(&relay.empty, 0, BATCHES - 1);
	sem_init(&relay.full, 0, 0);
	if (pthread_create(&reader, nullptr, produce, &relay))
		return read_recording(input, sink, error);
	consume(&relay, sink);
	pthread_join(reader, nullptr);
	for (size_t i = 0; i < BATCHES; i++)
		recording_free(&relay.batches[i]);
	return relay.succeeded;
}
