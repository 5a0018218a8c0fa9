// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/stacks.h"

/* Past this, chains get new numbers: that costs a few rows, where remembering all costs memory. */
enum {
	MAX_REMEMBERED = 1 << 16
};

u32 number_stack(struct stack_numbers *numbers, const u64 *callers, size_t count, struct sink *sink)
{
	u32 id = 0;

	if (numbers->nodes.count >= MAX_REMEMBERED)
		hashmap_free(&numbers->nodes);
	while (count--) {
		struct stack_node *node = hashmap_get(&numbers->nodes, { id, callers[count] });

		if (!node->id) {
			node->id = ++numbers->last_id;
			sink_put(sink, TABLE_STACKS,
				 &(struct stack_frame){ callers[count], node->id, id });
		}
		id = node->id;
	}
	return id;
}
