// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a contended line's threads need the same bytes, or only the same line. */
#pragma once

#include "analyze/verdict/contention.h"
#include "names/names.h"

enum {
	MAX_FIELDS = 64
};

/* Bytes of the line that were accessed as a unit. */
struct field {
	u32 offset, size;
	const struct access *example;
	bool shared; /* one thread writes it while another uses it */
	bool lock;   /* it is, or belongs to, a lock */
	u64 apart;   /* a bit for each field that should not be on its line */
};

struct sharing {
	enum verdict verdict;
	struct field items[MAX_FIELDS];
	size_t count;
};

void judge_sharing(struct sharing *sharing, const struct profile *profile, struct names *names,
		   const struct judged_line *judged);
/* NULL if the access was too rare to be given a field. */
const struct field *sharing_field(const struct sharing *sharing, const struct profile *profile,
				  const struct access *access);
