// SPDX-License-Identifier: GPL-2.0-or-later
#include "names/similar_data.h"

void similar_data_add(struct similar_data *similar, const struct datum *stored)
{
	const struct data_name *row = &stored->row;

	if (row->storage >= STORAGE_THREAD_LOCAL && row->size) {
		vec_push(&similar->variables, *stored);
	} else if (row->storage && stored->type) {
		vec_push(&similar->pointees, *stored);
		/* Without an array to index, an instruction touches the same field of every object.
		 */
		if (!stored->type->has_array)
			hashmap_get(&similar->by_site, { row->ip, row->mapping, row->stack })
				->datum = *stored;
	}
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
	vec_sort(&similar->pointees, by_address);
}

static const struct datum *object_at(const datum_vec *objects, const struct data_name *access)
{
	const struct datum sought = { .row = { .mapping = access->mapping,
					       .base = access->address } };
	size_t below = vec_partition_point(objects, other, by_address(other, &sought) <= 0);
	const struct datum *found = below ? &objects->items[below - 1] : nullptr;

	if (!found || found->row.mapping != access->mapping)
		return nullptr;
	return access->address - found->row.base < found->row.size ? found : nullptr;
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
	const struct datum *object =
		object_at(&similar->variables, row) ?: object_at(&similar->pointees, row);
	const struct similar_datum *site =
		hashmap_find(&similar->by_site, { row->ip, row->mapping, row->stack });

	if (object) {
		adopt(datum, object, object->row.base);
	} else if (site) {
		u64 offset = site->datum.row.address - site->datum.row.base;

		adopt(datum, &site->datum, row->address - offset);
	}
}

void similar_data_free(struct similar_data *similar)
{
	hashmap_free(&similar->by_site);
	vec_free(&similar->variables);
	vec_free(&similar->pointees);
}
