// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where a report's samples come from. A large file is read twice rather than held: once for
 * everything else and to learn which lines are worth keeping, and once for the samples.
 */
#pragma once

#include "format/recording.h"
#include "input/input.h"
#include "symbols/module.h"

#include <pthread.h>

enum {
	SAMPLES_AT_ONCE = 128 /* stay in the nearest cache between two loops over them */
};

struct loader {
	struct sink sink;
	struct recording recording;
	struct input input;
	bool streamed; /* `recording` lacks the samples */
	u64 samples, first_time, last_time;
	u64 misses; /* among the hardware samples */
	bool has_hardware, has_timer;

	u8 *suspicion; /* for each hash of a block of memory, how much suggests that it is fought
			  over */
	u64 *suspects; /* one bit for each, which fits a cache */
	/* If set, the debug information of busy code is loaded while the file is being read. */
	struct modules *preload;
	pthread_t preloader;
	bool loading;
};

typedef void sample_visitor(void *context, const struct sample *samples, size_t count);

/* Gives an empty source, to be filled through its sink or by loader_read(). */
void loader_init(struct loader *loader);
bool loader_read(struct loader *loader, const char *path, struct error *error);
/* In order of time, or nearly so if the file is streamed. */
void loader_each_sample(struct loader *loader, sample_visitor *visit, void *context);
/* The preloaded modules must not be used before this. */
void loader_await_preload(struct loader *loader);
/* For each sample: false if hardware samples show that nothing near it can be contended. */
void loader_find_suspects(const struct loader *loader, const struct sample *samples, size_t count,
			  bool *suspected);
/* Frees what loader_find_suspects() needs, which then suspects nothing. */
void loader_forget_suspects(struct loader *loader);
void loader_free(struct loader *loader);
