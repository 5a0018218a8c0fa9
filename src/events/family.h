// SPDX-License-Identifier: GPL-2.0-or-later
/* Picks a scope's processes and their new descendants out of the records of whole CPUs. */
#pragma once

#include "format/rows.h"
#include "os/scope.h"
#include "util/hashmap.h"

struct family_member {
	u32 key;   /* pid */
	u64 ended; /* when its main thread did, or 0 */
};

struct family {
	const struct scope *scope; /* nullptr if every process belongs */
	HASHMAP(struct family_member) members;
	u32 awaited; /* the launched program, which runs our own code until its exec */
	u64 pruned;
};

void family_init(struct family *family, const struct scope *scope);
bool family_has(const struct family *family, u32 pid);
/* Learns from a row, and says whether it concerns the family. Rows must come in order of time. */
bool family_take(struct family *family, enum table_id table, const void *row);
void family_free(struct family *family);
