// SPDX-License-Identifier: GPL-2.0-or-later
/* The fields of a contended line, and which of them belong together whatever it costs. */
#pragma once

#include "analyze/verdict/contention.h"
#include "names/names.h"

enum {
	MAX_FIELDS = 64
};

#define FIELD_BIT(number) (1ULL << (number))

/* Bytes of the line that were accessed as one. */
struct field {
	u32 offset, size;
	const struct access *example;
	u8 unit;   /* the same for fields that overlap, form one lock, or are guarded by it */
	u32 owner; /* the thread that used it in several windows, if no other used it; else 0 */
	bool written;
	bool lock;   /* it is, or belongs to, a lock */
	bool shared; /* one thread writes it while another uses it */
	u64 apart;   /* a bit for each field that should not be on its line */
};

struct fields {
	struct field items[MAX_FIELDS];
	size_t count;
};

/* Accesses that were close in time: the hits of one ping-pong, or a run of samples. */
struct window {
	const struct access *items;
	size_t count;
	const struct line_trial *probe; /* nullptr for samples */
	double weight;
};

typedef VEC(struct window) window_vec;

/* Leaves `shared` and `apart` to be set. */
void find_fields(struct fields *fields, const struct profile *profile, struct names *names,
		 const window_vec *windows);
/* The index of the access's field, or -1 if it was too rare to be given one. */
int field_of(const struct fields *fields, const struct profile *profile,
	     const struct access *access);
