// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/tee.h"

static void take_rows(struct sink *sink, enum table_id table, const void *rows, size_t count)
{
	struct tee *tee = CONTAINER_OF(sink, struct tee, sink);

	tee->first->take(tee->first, table, rows, count);
	tee->second->take(tee->second, table, rows, count);
}

struct tee tee_of(struct sink *first, struct sink *second)
{
	return (struct tee){ { take_rows }, first, second };
}
