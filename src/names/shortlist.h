// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Picks from a stream of rows what a report could show, and so what needs a name. It reads no
 * files and judges nothing. Each list has a fixed size: when it is full, its lighter half goes.
 */
#pragma once

#include "names/follower.h"
#include "names/request.h"

struct listed {
	struct listed_key {
		u64 ip, address;
		u32 mapping, stack;
	} key;
	/* The first sample. A site's key has its line and its data's mapping instead. */
	u64 address;
	u32 stack, pid, space, image, block;
	i32 base_offset;
	u8 size;
	bool has_base;

	bool essential; /* a finding may show it, however light it is */
	bool requested;
	u64 weight;
};

typedef HASHMAP(struct listed) listed_map;

struct listed_frame {
	struct {
		u32 stack, space;
	} key;
	u64 ip;
	u32 mapping, caller;
};

typedef HASHMAP(struct listed_frame) frame_map;

struct shortlist {
	struct follower follower;
	listed_map lists[REQUEST_KINDS];
	/* What the lists refer to, which must outlast its process. */
	mapping_map mappings;
	frame_map frames;
	size_t references_kept; /* how many of both were in use when they were last counted */
	struct block *blocks;
	bool overflowed;  /* there were more accesses than their list holds */
	bool has_events;  /* samples from a PMU or from `record -e` */
	bool call_chains; /* reports will show whole stacks */
};

typedef void request_visitor(void *context, const struct name_request *request);

void shortlist_take(struct shortlist *list, enum table_id table, const void *rows, size_t count);
/* Visits up to `limit` of each kind, the most important that no earlier call visited. */
void shortlist_each_new(struct shortlist *list, size_t limit, request_visitor *visit,
			void *context);
/* Visits all that a finding may show. */
void shortlist_each_essential(struct shortlist *list, request_visitor *visit, void *context);
/* Visits the rest, as far as tables of the busiest code and data may show it. */
void shortlist_each_other(struct shortlist *list, request_visitor *visit, void *context);
void shortlist_free(struct shortlist *list);
