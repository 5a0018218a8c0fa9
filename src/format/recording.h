// SPDX-License-Identifier: GPL-2.0-or-later
/* A recording's rows in memory. */
#pragma once

#include "format/rows.h"
#include "util/pool.h"

struct recording {
	struct sink sink; /* appends copies of rows */
	union {
		struct {
#define X(id, name, type) VEC(type) name;
			RECORDING_TABLES(X)
#undef X
		};
		VEC(void) tables[TABLE_COUNT];
	};
	struct pool strings;
};

void recording_init(struct recording *recording);
void recording_free(struct recording *recording);
/* nullptr if the recording does not state it. */
const struct fact *recording_fact(const struct recording *recording, const char *name);
u64 recording_number(const struct recording *recording, const char *name);
const char *recording_text(const struct recording *recording, const char *name);
