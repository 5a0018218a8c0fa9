// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/order.h"

struct timed_row {
	u64 time;
	size_t index;
};

static u64 time_at(const char *field)
{
	u64 time;

	memcpy(&time, field, sizeof(time));
	return time;
}

static size_t run_end(const struct timed_row *rows, size_t first, size_t count)
{
	while (first + 1 < count && rows[first].time <= rows[first + 1].time)
		first++;
	return MIN(first + 1, count);
}

/* Merges neighbouring runs in pairs. Returns how many runs that leaves. */
static size_t merge_runs(const struct timed_row *from, struct timed_row *to, size_t count)
{
	size_t runs = 0;

	for (size_t first = 0, end; first < count; first = end, runs++) {
		size_t middle = run_end(from, first, count), a = first, b = middle;

		end = run_end(from, middle, count);
		for (size_t out = first; out < end; out++) {
			if (b == end || (a < middle && from[a].time <= from[b].time))
				to[out] = from[a++];
			else
				to[out] = from[b++];
		}
	}
	return runs;
}

void sort_by_time(void *rows, size_t count, size_t row_size, size_t time_offset)
{
	char *bytes = rows;
	size_t ordered = 1;

	while (ordered < count && time_at(bytes + (ordered - 1) * row_size + time_offset) <=
					  time_at(bytes + ordered * row_size + time_offset))
		ordered++;
	if (ordered >= count)
		return;

	AUTO_FREE struct timed_row *buffers = allocate(2 * count, sizeof(*buffers));
	AUTO_FREE char *copy = memcpy(checked(malloc(count * row_size)), rows, count * row_size);
	struct timed_row *order = buffers, *spare = buffers + count;

	for (size_t i = 0; i < count; i++)
		order[i] = (struct timed_row){ time_at(bytes + i * row_size + time_offset), i };
	for (size_t runs = count; runs > 1;) {
		struct timed_row *merged = spare;

		runs = merge_runs(order, merged, count);
		spare = order;
		order = merged;
	}
	for (size_t i = 0; i < count; i++)
		memcpy(bytes + i * row_size, copy + order[i].index * row_size, row_size);
}
