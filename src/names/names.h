// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Names for code and data, as a recording stored them. What it lacks is looked up in the program's
 * files, if they are still the same, and can be stored in turn.
 */
#pragma once

#include "names/similar_data.h"
#include "symbols/data.h"

struct named_data {
	struct {
		u64 ip, address;
		u32 mapping, stack;
	} key;
	struct datum datum;
};

struct named_code {
	struct {
		u64 mapping, ip;
	} key;
	code_frames *frames;
	const char *function;
};

struct indexed_frame {
	u32 key;
	struct stack_frame row;
};

struct names {
	struct modules *modules;
	struct sink *store; /* takes the rows of newly found names; may be nullptr */
	struct pool strings;
	HASHMAP(struct named_code) code;
	HASHMAP(struct indexed_frame) stacks;
	HASHMAP(struct named_data) data;
	struct similar_data similar;
	struct types types;
	size_t noted_types; /* how many have had their source files noted */
	struct source_cache sources;
};

void names_init(struct names *names, const struct recording *recording, struct modules *modules,
		struct sink *store);
const code_frames *names_code(struct names *names, const struct mapping *mapping, u64 ip);
/* The symbol that holds the instruction, or "". Far cheaper than names_code(). */
const char *names_function(struct names *names, const struct mapping *mapping, u64 ip);
/* Its storage is STORAGE_UNKNOWN if nothing is known. */
struct datum names_data(struct names *names, const struct data_query *query);
/* nullptr for id 0, or a frame that was lost. */
const struct stack_frame *names_stack(const struct names *names, u32 id);
void names_free(struct names *names);
