// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Adds names to a stream of rows, so that a recording needs none of the program's files.
 *
 * While the program runs, a worker names the most important of the shortlist, a batch at a time
 * and without slow sources. That is what a killed recording has. At the end all of the shortlist
 * is named from every source, and those rows replace the earlier ones.
 */
#pragma once

#include "names/shortlist.h"
#include "names/worker.h"

struct namer {
	struct sink sink;     /* passes every row on */
	struct sink observer; /* takes rows without passing them on, so that only names come out */
	struct sink *out;
	struct shortlist shortlist;
	struct recording facts;
	size_t facts_sent;

	struct name_worker worker;
	pid_t former_worker; /* may have been too slow to die to be collected */
	struct sink answers; /* takes the worker's rows */
	u64 began, next_batch, next_exchange;
	u32 last_type;
	struct error warning; /* its message is empty unless names are missing */
};

void namer_init(struct namer *namer, struct sink *out);
/* For a live stream. This forks, so call it before opening perf events or starting threads. */
void namer_start_worker(struct namer *namer);
/* From now on it only passes rows on. */
void namer_bypass(struct namer *namer);
/* After namer_finish(): forgets the stream so far, and starts a worker for a new one. */
void namer_restart(struct namer *namer);
/* Call this often while the program runs. It never waits, and mostly does nothing. */
void namer_tick(struct namer *namer, u64 time);
/* `modules` may hold files open that have been deleted since. */
void namer_finish(struct namer *namer, struct modules *modules);
/* A zeroed namer can be freed too. */
void namer_free(struct namer *namer);
