// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/hashmap.h"

void hashmap_reindex(struct hashmap_index *index, const void *items, size_t count, size_t item_size,
		     size_t key_size)
{
	size_t slots = 16;

	while (slots <= 3 * count)
		slots *= 2;
	free(index->slots);
	*index = (struct hashmap_index){ allocate(slots, sizeof(u32)), slots - 1 };
	for (size_t i = 0; i < count; i++)
		*hashmap_slot(index, items, item_size, (const char *)items + i * item_size,
			      key_size) = i + 1;
}

void hashmap_unlink(struct hashmap_index *index, void *items, size_t count, size_t item_size,
		    const void *item, size_t key_size)
{
	u32 *slot = hashmap_slot(index, items, item_size, item, key_size);
	u32 number = *slot;
	char *base = items;

	/* Keys that had probed past the freed slot must find their places again. */
	*slot = 0;
	for (size_t at = (slot - index->slots + 1) & index->mask; index->slots[at];
	     at = (at + 1) & index->mask) {
		u32 moved = index->slots[at];

		index->slots[at] = 0;
		*hashmap_slot(index, items, item_size, base + (moved - 1) * item_size, key_size) =
			moved;
	}
	if (number != count) {
		const char *last = base + (count - 1) * item_size;

		*hashmap_slot(index, items, item_size, last, key_size) = number;
		memcpy(base + (number - 1) * item_size, last, item_size);
	}
}

void hashmap_free_at(void *table)
{
	HASHMAP(void) any;

	memcpy(&any, table, sizeof(any));
	free(any.items);
	free(any.index.slots);
	memset(table, 0, sizeof(any));
}
