// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/pool.h"

const char *pool_add(struct pool *pool, const char *text)
{
	static const char empty[] = "";

	if (!is_set(text))
		return empty;
	for (u64 key = hash_bytes(text, strlen(text));; key++) {
		struct pooled_string *entry = hashmap_get(&pool->strings, key);

		if (!entry->text)
			entry->text = checked(strdup(text));
		if (equal(entry->text, text))
			return entry->text;
	}
}

const char *pool_take(struct pool *pool, char *text)
{
	const char *pooled = pool_add(pool, text);

	free(text);
	return pooled;
}

void pool_free(struct pool *pool)
{
	vec_each (entry, &pool->strings)
		free(entry->text);
	hashmap_free(&pool->strings);
}
