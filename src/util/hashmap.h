// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Hash tables whose items lie in one array, so vec_each() walks them. An item's first member is
 * `key`, which must have no padding. Adding or removing an item moves the others.
 */
#pragma once

#include "util/vec.h"

struct hashmap_index {
	u32 *slots; /* item number + 1, or 0 */
	size_t mask;
};

#define HASHMAP(type)                                                                              \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
		struct hashmap_index index;                                                        \
	}

static inline u64 hash_bytes(const void *bytes, size_t size)
{
	u64 hash = 0;

	for (size_t at = 0; at < size; at += sizeof(u64)) {
		u64 word = 0;

		memcpy(&word, (const char *)bytes + at, MIN(size - at, sizeof(word)));
		__uint128_t product =
			(__uint128_t)(hash ^ word ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;
		hash = (u64)product ^ (u64)(product >> 64);
	}
	return hash;
}

/* The slot that holds the key, or the empty one where it belongs. */
static inline u32 *hashmap_slot(const struct hashmap_index *index, const void *items,
				size_t item_size, const void *key, size_t key_size)
{
	for (size_t at = hash_bytes(key, key_size);; at++) {
		u32 *slot = &index->slots[at & index->mask];

		ASSUME(items || !*slot);
		if (!*slot || !memcmp((const char *)items + (*slot - 1) * item_size, key, key_size))
			return slot;
	}
}

void hashmap_reindex(struct hashmap_index *index, const void *items, size_t count, size_t item_size,
		     size_t key_size);
void hashmap_unlink(struct hashmap_index *index, void *items, size_t count, size_t item_size,
		    const void *item, size_t key_size);
void hashmap_free_at(void *table);

/* The item whose key has this initialiser, or nullptr. */
#define hashmap_find(table, ...)                                                                   \
	({                                                                                         \
		auto searched_ = (table);                                                          \
		typeof(searched_->items->key) sought_ = __VA_ARGS__;                               \
		u32 found_ = searched_->count ? *hashmap_slot(&searched_->index, searched_->items, \
							      sizeof(*searched_->items), &sought_, \
							      sizeof(sought_))                     \
					      : 0;                                                 \
		found_ ? &searched_->items[found_ - 1] : nullptr;                                  \
	})

/* The item with this key, added with its other members zero if it is new. */
#define hashmap_get(table, ...)                                                                    \
	({                                                                                         \
		auto table_ = (table);                                                             \
		typeof(table_->items->key) key_ = __VA_ARGS__;                                     \
		if (2 * table_->count >= table_->index.mask)                                       \
			hashmap_reindex(&table_->index, table_->items, table_->count,              \
					sizeof(*table_->items), sizeof(key_));                     \
		u32 *number_ = hashmap_slot(&table_->index, table_->items, sizeof(*table_->items), \
					    &key_, sizeof(key_));                                  \
		if (!*number_) {                                                                   \
			vec_push(table_, { .key = key_ });                                         \
			*number_ = table_->count;                                                  \
		}                                                                                  \
		ASSUME(table_->items);                                                             \
		&table_->items[*number_ - 1];                                                      \
	})

/* The last item takes the place of the removed one. */
#define hashmap_remove(table, item)                                                                \
	hashmap_unlink(&(table)->index, (table)->items, (table)->count--, sizeof(*(item)), item,   \
		       sizeof((item)->key))

/* Removes every item for which `condition`, written in terms of `item`, holds. */
#define hashmap_remove_if(table, item, condition)                                                  \
	for (size_t left_ = (table)->count; left_--;) {                                            \
		auto item = &(table)->items[left_];                                                \
		if (condition)                                                                     \
			hashmap_remove(table, item);                                               \
	}

#define hashmap_sort(table, compare)                                                               \
	({                                                                                         \
		vec_sort(table, compare);                                                          \
		hashmap_reindex(&(table)->index, (table)->items, (table)->count,                   \
				sizeof(*(table)->items), sizeof((table)->items->key));             \
	})

#define hashmap_free(table) hashmap_free_at(table)
#define AUTO_HASHMAP CLEANUP(hashmap_free_at)
