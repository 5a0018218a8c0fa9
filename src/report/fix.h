// SPDX-License-Identifier: GPL-2.0-or-later
/* A change to the program that would remove a finding, or lessen it. */
#pragma once

#include "report/idioms.h"
#include "report/location.h"
#include "util/text.h"

enum fix_kind {
	/* Changes of layout, for false sharing. */
	FIX_ALIGN_MEMBERS,    /* start a new line at each of `parts`, which are members of `type` */
	FIX_PAD_ELEMENTS,     /* give each element of an array, a `type`, lines of its own */
	FIX_SPLIT_IN_BLOCKS,  /* give each thread one range of an array */
	FIX_ALIGN_OBJECTS,    /* align `type`, of which separate objects share a line */
	FIX_ALLOCATE_ALIGNED, /* the same where only the allocator can do it */
	FIX_ALIGN_VARIABLES,  /* align each of `parts` */
	FIX_SEPARATE_BYTES,   /* nothing is known of `parts` but their offsets */
	FIX_ALIGN_BUFFER,     /* start each thread's range of an array, or its buffer, on a line */

	/* Changes to how the code uses `parts`. */
	FIX_LOCK_LESS_OFTEN,
	FIX_COPY_PER_THREAD,
	FIX_WRITE_LESS_OFTEN,
	FIX_STORE_IF_CHANGED,
	FIX_IDIOM,		/* what `idiom` advises */
	FIX_SEPARATE_INSTANCES, /* false sharing inside a library's data, whose layout is not ours
				 */

	FIX_KINDS
};

/* Its strings are empty where nothing is known. */
struct fix_type {
	const char *name;
	const char *file; /* where it is declared */
	u32 line;
	const char *first_member;
	string_vec members; /* their names, by offset */
	bool is_users_own;  /* a struct that the user can edit; any other needs a wrapper */
};

/* A member, a variable, or some bytes of a line. Its strings are empty where nothing is known. */
struct fix_part {
	const char *name, *type_name;
	const char *file; /* where a variable is declared */
	u32 line;
	u64 offset; /* in the struct for a member, and else in the cache line */
	u64 size;
	u64 new_offset; /* of a member, after the fix */
	u32 group;	/* in `regrouped`: members with the same number share a line */
};

typedef VEC(struct fix_part) fix_part_vec;

/* A finding's fixes come in order of their `saving`. */
struct fix {
	enum fix_kind kind;
	enum language language; /* C if it is unknown */
	double saving; /* the part of the finding's cost that it is aimed at, from 0 to 1 */
	u32 alignment;
	struct fix_type type; /* for FIX_ALIGN_MEMBERS, always one of the user's own */
	fix_part_vec parts;
	u64 old_size, new_size;		    /* of what changes; the difference is the cost */
	u64 old_array_size, new_array_size; /* 0 unless an array of known size grows */

	/*
	 * For FIX_ALIGN_MEMBERS: an order of the contended members that needs fewer lines than
	 * aligning `parts` where they stand. Empty if there is none. Either change is enough.
	 */
	fix_part_vec regrouped;
	u64 regrouped_size;

	/*
	 * For an array or a buffer: the user's variable or member that is it, or points to it. Its
	 * name is empty if that is unknown. For FIX_ALIGN_BUFFER, its size is that of an element.
	 */
	struct fix_part holder;

	bool needs_aligned_allocator; /* the data is on a heap that may ignore its alignment */
	bool is_aligned_already;      /* the type is, and only its allocation is not */
	bool blocks_would_do;	      /* FIX_SPLIT_IN_BLOCKS is an alternative */
	bool on_jvm;
	bool has_site;
	/* The code that allocates the data, known after `record --heap`; or that uses the idiom. */
	struct location site;

	/* For changes to how the data is used. */
	const struct idiom *idiom;
	bool padding_helps;
	bool stores_constant;
};

typedef VEC(struct fix) fix_vec;

static inline bool fix_changes_layout(const struct fix *fix)
{
	return fix->kind < FIX_LOCK_LESS_OFTEN;
}

void fix_free(struct fix *fix);
