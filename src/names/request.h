// SPDX-License-Identifier: GPL-2.0-or-later
/* One thing to name, in a form without pointers, so that another process can look it up. */
#pragma once

#include "names/names.h"

/* In order of urgency. */
enum request_kind {
	REQUEST_ACCESS, /* the source of an access and of its callers, and the object it touched */
	REQUEST_CODE,	/* the source of an allocation, or of one frame of a sleeping thread */
	REQUEST_FUTEX,	/* the object that a thread slept on */
	REQUEST_SITE,	/* as an access, for one that stands for all of its instruction's */
	REQUEST_FUNCTION, /* the symbol that holds an instruction */
	REQUEST_KINDS
};

enum {
	MAX_REQUEST_CALLERS = 32
};

/* Mappings go by their ids. The members are those of struct data_query. */
struct name_request {
	enum request_kind kind;
	u32 mapping, image, stack, size;
	u64 ip, address, thread_pointer;
	i32 base_offset;
	bool has_base;
	bool names_all_callers; /* rather than up to the first in the user's own code */
	u32 caller_count;
	u32 caller_mappings[MAX_REQUEST_CALLERS];
	u64 caller_ips[MAX_REQUEST_CALLERS];
};

struct numbered_mapping {
	u32 key;
	struct mapping row;
};

typedef HASHMAP(struct numbered_mapping) mapping_map;

/* nullptr if the table lacks it. */
const struct mapping *mapping_by_id(const mapping_map *mappings, u32 id);
/* Looks the names up, which passes them to the store of `names`. */
void name_request_answer(const struct name_request *request, const mapping_map *mappings,
			 struct names *names);
