// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t size)
{
	*capacity = MAX(MAX(wanted, 2 * *capacity), 4);
	return checked(reallocarray(items, *capacity, size));
}

bool u32_vec_has(const u32_vec *set, u32 value)
{
	vec_each (member, set)
		if (*member == value)
			return true;
	return false;
}

void u32_vec_add(u32_vec *set, u32 value)
{
	if (!u32_vec_has(set, value))
		vec_push(set, value);
}

int compare_u32(const void *a, const void *b)
{
	return COMPARE(*(const u32 *)a, *(const u32 *)b);
}

int compare_u64(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

u64 median(u64_vec *values)
{
	vec_sort(values, compare_u64);
	return values->count ? values->items[values->count / 2] : 0;
}
