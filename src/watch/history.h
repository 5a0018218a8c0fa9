// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The recent rows of a run that may last for weeks, and whatever older ones they need to stand
 * alone: the facts, and the threads, mappings and heap objects that are still there.
 *
 * It keeps no names. Those are looked up for a part of the history when that is analysed or saved.
 */
#pragma once

#include "format/recording.h"

struct history {
	struct recording rows; /* its sink takes them */
};

/* The times after which rows are wanted. Probes are rare, so they may be wanted for longer. */
struct horizon {
	u64 samples, probes;
};

void history_init(struct history *history);
/* When the run began, or the time up to which it has been forgotten. */
u64 history_start(const struct history *history);
size_t history_bytes(const struct history *history);
/* Gives the sink a recording that starts at `horizon.probes`, or else at history_start(). */
void history_copy(struct history *history, struct horizon horizon, struct sink *out);
/* Drops all that a copy from that time on does not need. See session_renumber_stacks(). */
void history_forget(struct history *history, u64 time);
void history_free(struct history *history);
