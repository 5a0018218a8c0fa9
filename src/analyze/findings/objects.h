// SPDX-License-Identifier: GPL-2.0-or-later
/* The variable or heap object behind an access, and the name of the part that it touched. */
#pragma once

#include "analyze/findings/analysis.h"

struct object find_object(struct analysis *analysis, const struct access *access);
/* Takes `other` if it covers the position too and says more. One typed access names a whole line.
 */
void object_improve(struct object *object, const struct object *other, u64 position);
void object_path(const struct object *object, u64 position, u32 size, struct path *path);
/* "slots[1].count", or "slots[].count" without `indexes`. Empty if unknown. */
const char *field_name(struct analysis *analysis, const struct object *object, u64 position,
		       u32 size, bool indexes);

/* The same, as bytes that the caller frees. */
char *object_name(const struct object *object, u64 position, u32 size, bool indexes);

static inline bool object_is_variable(const struct object *object)
{
	return object->datum.row.storage >= STORAGE_LOCAL;
}

bool objects_overlap(const struct object *a, const struct object *b);
/* Whether one took the other's place, as after dlclose() and dlopen(), or free() and malloc(). */
bool objects_took_turns(const struct object *a, const struct object *b);

/* For what a pointer led to: the user's own struct inside any library wrappers. May be nullptr. */
const struct type *object_user_type(const struct object *object, const struct path *path,
				    size_t *steps_taken);
/* What an idiom calls the bytes at the path's end, unless they are the user's. May be nullptr. */
const char *object_noun(const struct object *object, const struct path *path);
