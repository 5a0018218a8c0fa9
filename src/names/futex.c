// SPDX-License-Identifier: GPL-2.0-or-later
#include "names/futex.h"

#include "util/text.h"

bool mapping_is_runtime(const struct mapping *mapping)
{
	const char *file = path_basename(mapping ? mapping->path : "");

	return starts_with(file, "libc.so") || starts_with(file, "libc-") ||
	       starts_with(file, "libpthread") || starts_with(file, "libstdc++") ||
	       starts_with(file, "libc++") || starts_with(file, "ld-musl");
}

/* Whether the library function waits on what its first argument points to. */
static bool takes_lock_first(const char *function)
{
	static const char *const parts[] = { "mutex",	"cond", "rwlock", "sem_",
					     "barrier", "mtx_", "cnd_" };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (strstr(function, parts[i]))
			return true;
	return false;
}

struct datum futex_find(struct names *names, const struct futex_query *futex, const char **entered)
{
	struct data_query query = { .stack = futex->stack,
				    .address = futex->address,
				    .size = sizeof(u32),
				    .image = futex->image };

	*entered = "";
	for (size_t i = 0; i < futex->frame_count && query.caller_count < MAX_DATA_CALLERS; i++) {
		struct code_address frame = futex->frames[i];

		if (query.caller_count || !mapping_is_runtime(frame.mapping))
			query.callers[query.caller_count++] = frame;
		else
			*entered =
				vec_last(names_code(names, frame.mapping, frame.ip - 1))->function;
	}
	query.code = query.callers[0];
	query.is_first_argument = takes_lock_first(*entered);
	return names_data(names, &query);
}
