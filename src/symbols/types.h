// SPDX-License-Identifier: GPL-2.0-or-later
/* The layout of the program's types, as far as naming and padding need it. */
#pragma once

#include "format/recording.h"
#include "util/hashmap.h"

struct type;

struct member {
	const char *name; /* empty for a base class, an anonymous member or a library's internals */
	const struct type *type;
	u64 offset, size;
};

struct type {
	struct type_row row;
	const struct type *element; /* of an array */
	VEC(struct member) members; /* by offset */
	bool has_user_record;	    /* it is or holds a struct of the user's own */
	bool has_array;
	bool stored;
};

struct type_entry {
	u32 key;
	struct type *type;
};

struct types {
	HASHMAP(struct type_entry) all;
	u32 last_id;
};

void types_load(struct types *types, const struct recording *recording);
/* A new type. What it is made of must exist already, which keeps types free of cycles. */
struct type *types_add(struct types *types, const struct type_row *row, const struct type *element);
void type_add_member(struct type *type, struct member member);
/* nullptr for id 0. */
const struct type *types_find(const struct types *types, u32 id);
/* Gives the sink the rows of the type and of its parts, once each. */
void type_store(const struct type *type, struct sink *sink);
void types_free(struct types *types);

static inline bool type_is_user_record(const struct type *type)
{
	return (type->row.kind == TYPE_RECORD || type->row.kind == TYPE_UNION) &&
	       !type->row.in_library;
}

enum {
	MAX_PATH_STEPS = 24
};

/* From a struct into a member, or from an array into an element. */
struct path_step {
	const struct type *container, *type;
	const struct member *member; /* nullptr for an element */
	u64 index;
	u64 offset; /* of `type` in the whole object */
};

struct path {
	struct path_step items[MAX_PATH_STEPS];
	size_t count;
};

/* Descends for as long as a single part holds all `size` bytes at `offset`. */
void type_path(const struct type *type, u64 offset, u64 size, struct path *path);
/* The type at the path's end. */
static inline const struct type *path_leaf(const struct path *path, const struct type *root)
{
	return path->count ? vec_last(path)->type : root;
}
/* Appends the steps from `first` on, as in ".slots[1].count", or "[]" without `indexes`. */
void path_print(FILE *out, const struct path *path, size_t first, bool indexes);
