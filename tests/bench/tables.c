// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts random keys in our hash table, or with -DUTHASH in uthash. */
#include "util/hashmap.h"

#ifdef UTHASH
#include <uthash.h>
#endif

enum {
	LOOKUPS = 10000000
};

struct entry {
	u64 key, count;
#ifdef UTHASH
	UT_hash_handle hh;
#endif
};

int main(int argc, char **argv)
{
	u64 keys = argc > 1 ? strtoull(argv[1], nullptr, 10) : 1, state = 1, repeats = 0;
#ifdef UTHASH
	struct entry *table = nullptr;
#else
	HASHMAP(struct entry) table = {};
#endif

	for (int i = 0; keys && i < LOOKUPS; i++) {
		u64 key = ((state = state * 6364136223846793005 + 1) >> 33) % keys * 64;
		struct entry *entry;

#ifdef UTHASH
		HASH_FIND(hh, table, &key, sizeof(key), entry);
		if (!entry) {
			(entry = NEW(struct entry))->key = key;
			HASH_ADD(hh, table, key, sizeof(key), entry);
		}
#else
		entry = hashmap_get(&table, key);
#endif
		repeats += entry->count++ > 0;
	}
	return !repeats;
}
