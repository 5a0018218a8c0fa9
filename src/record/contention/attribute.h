// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns a thread's stop into a sample: which instruction, which address, what kind of access. */
#pragma once

#include "arch/waiting.h"
#include "record/contention/candidates.h"
#include "record/live_state.h"
#include "tracer/tracer.h"

struct cached_blame {
	struct {
		u64 mapping, ip;
	} key;
	u64 expires;
	struct blame blame;
	struct waiting waiting;
};

struct attributor {
	const struct arch *arch;
	struct live_state *live;
	HASHMAP(struct cached_blame) cache;
	const site_set *idle_sites; /* that are not to be blamed */
	u32 turn;
};

/* `trap` is nullptr for the timer. Registers and stack contents go no further than this. */
struct sample attribute_stop(struct attributor *attributor, const struct thread_stop *stop,
			     const struct trap *trap);
/*
 * A store that misses is paid for at a later one. So for a timer's stop, this gives
 * the candidates the other addresses that the thread may have stored to.
 */
void attribute_hints(struct attributor *attributor, const struct thread_stop *stop,
		     const struct sample *sample, struct candidates *candidates);
/* Completes a hardware sample from its instruction: the size, and whether it also writes. */
void attribute_hardware(struct attributor *attributor, struct sample *sample);
void attributor_free(struct attributor *attributor);
