// SPDX-License-Identifier: GPL-2.0-or-later
/* An episode is a short run of accesses to one line: one probe's hits, or neighbouring samples. */
#pragma once

#include "analyze/profile/profile.h"
#include "model/transfers.h"

/* A generous figure for moving a line between two cores, since stakes are upper bounds. */
#define TRANSFER_COST 150.0

struct episode {
	struct access *items;
	size_t count;
	const struct probe *probe; /* NULL for samples */
	u32 transfers;
	u32 misses;    /* that the hardware saw */
	double rate;   /* transfers per nanosecond, were the threads not slowed by traps */
	bool handover; /* one thread was well finished before the other began */
	bool in_turn;  /* one after the other, however closely */
	bool fight;    /* the threads took the line from each other again and again */
};

typedef VEC(struct episode) episode_vec;

/* These append the line's episodes, and set `counts` on the hits that are frequent enough to
 * matter. */
void find_probe_episodes(const struct profile *profile, const struct line *line,
			 episode_vec *episodes);
void find_sample_episodes(const struct profile *profile, const struct line *line,
			  episode_vec *episodes);

/* Gives the counter the access. The rival is then its `other_tid`. */
bool takes_line_from_rival(const struct profile *profile, struct transfer_counter *counter,
			   const struct access *access);
/* Whether the fighting samples stand for more time than passed, which taking turns cannot explain.
 */
bool samples_overlap(const struct line *line, const episode_vec *runs);

static inline u64 episode_time(const struct episode *episode)
{
	return episode->items[episode->count / 2].sample->time;
}
