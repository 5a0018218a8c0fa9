// SPDX-License-Identifier: GPL-2.0-or-later
/* Numbers call chains, so that a recording holds each frame once. */
#pragma once

#include "format/rows.h"
#include "util/hashmap.h"

enum {
	MAX_STACK_DEPTH = 64
};

struct stack_node {
	struct {
		u64 caller, ip;
	} key;
	u32 id;
};

struct stack_numbers {
	HASHMAP(struct stack_node) nodes;
	u32 last_id;
};

/* The id of the innermost caller's frame, or 0 if there are none. The sink takes new frames. */
u32 number_stack(struct stack_numbers *numbers, const u64 *callers, size_t count,
		 struct sink *sink);
