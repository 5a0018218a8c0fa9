// SPDX-License-Identifier: GPL-2.0-or-later
/* Which instruction made the access, given where a thread stopped. */
#pragma once

#include "arch/arch.h"

/*
 * Decoding that starts at an arbitrary byte falls into step with the real instructions within a few
 * of them, so this much code around a stop gives their boundaries without symbols, in JIT code too.
 */
enum {
	CODE_BEFORE = 128,
	CODE_AFTER = 192
};

struct code_window {
	u64 address;
	size_t size;
	u8 bytes[CODE_BEFORE + CODE_AFTER];
};

enum {
	MAX_NEARBY_STORES = 4
};

/* An access that a timer sample may stand for. */
struct suspect {
	struct instruction instruction; /* of length 0 if there is none */
	bool registers_fit;		/* the registers at the stop give its address */
	bool stored_back;		/* it loads what the next instructions change and store */
};

/* An instruction that could not be decoded has length 0. */
struct blame {
	struct instruction before, at;
	struct suspect stalled;
	struct suspect alternative; /* as likely, where two paths join */
	/* If `stalled` is a store: other stores close by, whose stall it may be paying for. */
	struct memory_operand stores[MAX_NEARBY_STORES];
	u8 store_count;
};

void blame_find(const struct arch *arch, const struct code_window *code, u64 ip, struct blame *out);
