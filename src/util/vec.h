// SPDX-License-Identifier: GPL-2.0-or-later
/* Growable arrays. A zeroed one is empty; growth moves the items. */
#pragma once

#include "util/base.h"

#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

typedef VEC(u8) byte_vec;
typedef VEC(u32) u32_vec;
typedef VEC(u64) u64_vec;

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t size)
	__attribute__((returns_nonnull));

/* Adds `more` uninitialised items and gives the first. */
#define vec_extend(vec, more)                                                                      \
	({                                                                                         \
		auto extended_ = (vec);                                                            \
		size_t more_ = (more);                                                             \
		if (!extended_->items || extended_->count + more_ > extended_->capacity)           \
			extended_->items = vec_grow(extended_->items, &extended_->capacity,        \
						    extended_->count + more_,                      \
						    sizeof(typeof(*extended_->items)));            \
		extended_->count += more_;                                                         \
		extended_->items + extended_->count - more_;                                       \
	})

/* Appends an item, given by its initialiser, and gives its address. */
#define vec_push(vec, ...)                                                                         \
	({                                                                                         \
		typeof(*(vec)->items) pushed_ = __VA_ARGS__;                                       \
		auto slot_ = vec_extend(vec, 1);                                                   \
		*slot_ = pushed_;                                                                  \
		slot_;                                                                             \
	})

#define vec_append(vec, source, length)                                                            \
	({                                                                                         \
		size_t length_ = (length);                                                         \
		if (length_)                                                                       \
			memcpy(vec_extend(vec, length_), source,                                   \
			       length_ * sizeof(typeof(*(vec)->items)));                           \
	})

#define vec_each(item, vec)                                                                        \
	for (auto item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vec_sort(vec, compare)                                                                     \
	({                                                                                         \
		if ((vec)->count > 1)                                                              \
			qsort((vec)->items, (vec)->count, sizeof(typeof(*(vec)->items)), compare); \
	})

/* The number of leading items for which `condition`, written in terms of `item`, holds. */
#define vec_partition_point(vec, item, condition)                                                  \
	({                                                                                         \
		size_t low_ = 0, high_ = (vec)->count;                                             \
		while (low_ < high_) {                                                             \
			size_t middle_ = low_ + (high_ - low_) / 2;                                \
			auto item = &(vec)->items[middle_];                                        \
			if (condition)                                                             \
				low_ = middle_ + 1;                                                \
			else                                                                       \
				high_ = middle_;                                                   \
		}                                                                                  \
		low_;                                                                              \
	})

#define vec_free(vec)                                                                              \
	({                                                                                         \
		free((vec)->items);                                                                \
		memset(vec, 0, sizeof(*(vec)));                                                    \
	})

/* Frees a local VEC at the end of its scope: the items are its first member. */
#define AUTO_VEC CLEANUP(free_at)

bool u32_vec_has(const u32_vec *set, u32 value);
/* Appends the value unless it is there. For small sets. */
void u32_vec_add(u32_vec *set, u32 value);
int compare_u32(const void *a, const void *b);
int compare_u64(const void *a, const void *b);
/* Sorts the values. 0 if there are none. */
u64 median(u64_vec *values);
