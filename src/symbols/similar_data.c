// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/similar_data.h"

void similar_data_add(struct similar_data *similar, const struct datum *stored)
{
	const struct data_name *row = &stored->row;

	if (row->storage >= STORAGE_THREAD_LOCAL && row->size)
		vec_push(&similar->variables, *stored);
	else if (row->storage && stored->type)
		table_get(&similar->by_site, { row->ip, row->mapping, row->stack })->datum =
			*stored;
}

static int by_address(const void *a, const void *b)
{
	const struct data_name *x = &((const struct datum *)a)->row;
	const struct data_name *y = &((const struct datum *)b)->row;

	return COMPARE(x->mapping, y->mapping) ?: COMPARE(x->base, y->base);
}

void similar_data_finish(struct similar_data *similar)
{
	vec_sort(&similar->variables, by_address);
}

static bool covers(const struct data_name *object, u64 address)
{
	return address - object->base < object->size;
}

static const struct datum *variable_at(const struct similar_data *similar, u32 mapping, u64 address)
{
	const struct datum sought = { .row = { .mapping = mapping, .base = address } };
	size_t below =
		vec_partition_point(&similar->variables, other, by_address(other, &sought) <= 0);
	const struct datum *found = below ? &similar->variables.items[below - 1] : NULL;

	return found && found->row.mapping == mapping && covers(&found->row, address) ? found
										      : NULL;
}

static void adopt(struct datum *datum, const struct datum *model, u64 base)
{
	struct data_name key = datum->row;

	*datum = *model;
	datum->row.ip = key.ip;
	datum->row.stack = key.stack;
	datum->row.address = key.address;
	datum->row.base = base;
}

void similar_data_find(const struct similar_data *similar, struct datum *datum)
{
	const struct data_name *row = &datum->row;
	const struct datum *variable = variable_at(similar, row->mapping, row->address);
	const struct similar_datum *site =
		table_find(&similar->by_site, { row->ip, row->mapping, row->stack });

	if (variable) {
		adopt(datum, variable, variable->row.base);
		return;
	}
	if (!site)
		return;

	const struct datum *model = &site->datum;

	/* Without an array to index, an instruction touches the same field of every object. */
	if (!model->type->has_array)
		adopt(datum, model, row->address - (model->row.address - model->row.base));
	else if (covers(&model->row, row->address))
		adopt(datum, model, model->row.base);
}

void similar_data_free(struct similar_data *similar)
{
	table_free(&similar->by_site);
	vec_free(&similar->variables);
}
