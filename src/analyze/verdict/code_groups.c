// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/verdict/code_groups.h"

/* An instruction by its file and offset, since each process may load the file elsewhere. */
struct site {
	struct site_place {
		u64 file, offset;
	} key;
	u32 parent; /* union-find, by position in the map */
	u32 list;   /* of a root, from 1 */
};

typedef HASHMAP(struct site) site_map;

static struct site_place place_of_code(const struct profile *profile, const struct access *access)
{
	const struct mapping *code = profile_mapping(profile, access->code_mapping);

	if (!code || !code->inode)
		return (struct site_place){ access->code_mapping, access->sample->ip };
	return (struct site_place){ ~code->inode, access->sample->ip - code->start + code->offset };
}

static u32 root_of(const struct profile *profile, site_map *sites, const struct access *access)
{
	size_t known = sites->count;
	struct site *site = hashmap_get(sites, place_of_code(profile, access));
	u32 at = site - sites->items;

	if (sites->count > known)
		site->parent = at;
	while (sites->items[at].parent != at) {
		sites->items[at].parent = sites->items[sites->items[at].parent].parent;
		at = sites->items[at].parent;
	}
	return at;
}

/* Instructions of different threads that meet on a line work on the same data. */
static void join_sites(const struct profile *profile, site_map *sites, const struct line *line)
{
	bool shared = false;

	vec_each (access, line)
		shared |= access->sample->tid != line->items->sample->tid;
	if (!shared)
		return;
	vec_each (access, line) {
		u32 first = root_of(profile, sites, line->items);
		u32 root = root_of(profile, sites, access);

		sites->items[root].parent = first;
	}
}

void group_by_code(const struct profile *profile, const line_refs *lines, line_lists *lists)
{
	AUTO_HASHMAP site_map sites = {};

	vec_each (judged, lines)
		join_sites(profile, &sites, (*judged)->line);
	vec_each (judged, lines) {
		u32 at = root_of(profile, &sites, (*judged)->line->items);
		struct site *root = &sites.items[at];

		if (!root->list) {
			vec_push(lists, {});
			root->list = lists->count;
		}
		vec_push(&lists->items[root->list - 1], *judged);
	}
}
