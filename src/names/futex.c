// SPDX-License-Identifier: GPL-2.0-or-later
#include "names/futex.h"

#include "symbols/libraries.h"
#include "symbols/lock_names.h"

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
