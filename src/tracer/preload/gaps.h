// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the processes that the sampling library did not reach. The kernel counts user time in the
 * very ticks that the library samples, so whatever time the samples lack went unobserved.
 */
#pragma once

#include "inject/sampler/channel.h"
#include "os/scope.h"
#include "os/target.h"
#include "util/hashmap.h"

struct process_account {
	u32 key;	/* pid */
	u64 known_time; /* user time that was sampled, or that passed before sampling began */
	u64 missed_time;
	enum unobserved_reason reason;
	bool named;
};

struct gaps {
	struct scope scope;
	u64 tick;
	HASHMAP(struct process_account) accounts;
	u64 sampled_time, named_time; /* of all processes; the latter is what was missed */
	u64 next_look, next_listing;
	size_t names_given;
};

/* To be called as sampling begins. */
void gaps_start(struct gaps *gaps);
void gaps_note_sample(struct gaps *gaps, u32 pid, u64 period);
void gaps_note_reason(struct gaps *gaps, u32 pid, enum unobserved_reason reason);
/* Gives `out` a fact for each process newly found wanting. Costs nothing unless a look is due. */
void gaps_look(struct gaps *gaps, struct sink *out);
/* The same for processes that were too brief to be seen, once the whole program has ended. */
void gaps_conclude(struct gaps *gaps, const struct program_end *end, struct sink *out);
void gaps_free(struct gaps *gaps);
