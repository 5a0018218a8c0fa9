// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/words/layouts.h"

#include "util/pool.h"
#include "util/text.h"

#include <inttypes.h>

enum {
	MAX_MOVED_NAMES = 6
};

static const char *type_phrase(const char *name)
{
	return *name ? name : "the type";
}

static char *part_phrase(enum fix_kind kind, const struct fix_part *part)
{
	if (kind == FIX_SEPARATE_BYTES && part->size > WATCH_WORD)
		return format("%" PRIu64 " to %" PRIu64, part->offset,
			      part->offset + part->size - 1);
	if (kind == FIX_SEPARATE_BYTES)
		return format("%" PRIu64, part->offset);
	if (*part->name)
		return format("`%s`", part->name);
	if (kind == FIX_ALIGN_MEMBERS)
		return format("the %s part", type_phrase(part->type_name));
	return format("the data at offset %" PRIu64, part->offset);
}

char *list_parts(enum fix_kind kind, const fix_part_vec *parts, size_t limit)
{
	CLEANUP(pool_free) struct pool strings = {};
	AUTO_VEC string_vec phrases = {};

	vec_each (part, parts)
		vec_push(&phrases, pool_take(&strings, part_phrase(kind, part)));
	return text_join(&phrases, ", ", " and ", limit);
}

static bool uses_gaps(const struct fix *fix)
{
	return fix->language == LANGUAGE_GO || fix->language == LANGUAGE_FORTRAN;
}

/* An unused member. */
static void say_gap(FILE *out, const struct fix *fix, u64 size)
{
	if (fix->language == LANGUAGE_GO)
		fprintf(out, "`_ [%" PRIu64 "]byte`", size);
	else
		fprintf(out, "a component such as `character(%" PRIu64 ") :: gap`", size);
}

/* C has no generic types, so its wrapper has to spell out the member. */
static void say_c_member(FILE *out, const char *type)
{
	int stem = (int)strcspn(type, "[");

	if (starts_with(type, "pointer") && stem == strlen("pointer"))
		fprintf(out, "void *value%s", type + stem);
	else
		fprintf(out, "%.*s value%s", stem, type, type + stem);
}

/* A declaration of a type that gives one value whole lines. */
static void say_wrapper(FILE *out, const struct fix *fix)
{
	if (fix->language == LANGUAGE_RUST) {
		fprintf(out, "`#[repr(align(%u))] struct Padded<T>(T);`", fix->alignment);
	} else if (fix->language == LANGUAGE_GO) {
		fprintf(out, "`type padded[T any] struct { value T; _ [%" PRIu64 "]byte }`",
			fix->new_size - fix->old_size);
	} else if (fix->language == LANGUAGE_CXX) {
		fprintf(out, "`template <class T> struct alignas(%u) Padded { T value; };`",
			fix->alignment);
	} else if (*fix->type.name) {
		fprintf(out, "`struct padded { alignas(%u) ", fix->alignment);
		say_c_member(out, fix->type.name);
		fputs("; };`", out);
	} else {
		fprintf(out, "a struct, with alignas(%u) on its member", fix->alignment);
	}
}

static void say_growth(FILE *out, const char *what, const struct fix *fix, u64 new_size)
{
	if (new_size <= fix->old_size) {
		fputs("; that fits in the padding that it has.", out);
		return;
	}
	fprintf(out, "; %s grows from %" PRIu64 " to %" PRIu64 " bytes", what, fix->old_size,
		new_size);
	if (fix->old_array_size)
		fprintf(out, ", and the array from %" PRIu64 " to %" PRIu64, fix->old_array_size,
			fix->new_array_size);
	fputc('.', out);
}

static void say_aligned_alloc(FILE *out, const struct fix *fix, u64 size)
{
	fprintf(out, "aligned_alloc(%u, %s%" PRIu64 ")", fix->alignment,
		fix->kind == FIX_PAD_ELEMENTS ? "n * " : "", size);
	if (fix->has_site) {
		AUTO_FREE char *site = site_name(&fix->site);

		fprintf(out, " in %s", site);
	}
}

/* What it takes for alignas to compile, and to have its effect. */
static void say_conditions(FILE *out, const struct fix *fix, u64 size)
{
	if (fix->language == LANGUAGE_C)
		fputs(" Before C23, include <stdalign.h>.", out);
	if (!fix->needs_aligned_allocator)
		return;
	if (fix->language == LANGUAGE_CXX) {
		fputs(" From C++17 on, `new` and containers honour that; malloc does not.", out);
		return;
	}
	fputs(" Allocate it with ", out);
	say_aligned_alloc(out, fix, size);
	fputs(", since malloc ignores alignas.", out);
}

static void say_misplaced(FILE *out, const struct fix *fix)
{
	fprintf(out,
		"%s asks for a line of its own, but its memory does not start on one. Get it from ",
		type_phrase(fix->type.name));
	say_aligned_alloc(out, fix, fix->old_size);
	fputs(fix->language == LANGUAGE_CXX ? ", or from `new` in C++17 or later." : ".", out);
}

static void say_groups(FILE *out, const struct fix *fix)
{
	u32 last = vec_last(&fix->regrouped)->group;

	fprintf(out, "group the members of %s by who writes them. Move ",
		type_phrase(fix->type.name));
	for (u32 group = 1; group <= last; group++) {
		AUTO_VEC fix_part_vec members = {};

		vec_each (part, &fix->regrouped)
			if (part->group == group)
				vec_push(&members, *part);

		AUTO_FREE char *names = list_parts(fix->kind, &members, SIZE_MAX);

		fprintf(out, "%s%s", group > 1 ? ", then " : "", names);
	}
	if (fix->language == LANGUAGE_RUST) {
		fprintf(out, "%s into a new struct with #[repr(align(%u))]",
			last > 1 ? ", each group" : "", fix->alignment);
	} else if (uses_gaps(fix)) {
		fprintf(out, " to the end, %safter ", last > 1 ? "each group " : "");
		say_gap(out, fix, fix->alignment);
	} else {
		fprintf(out, " to the end, with alignas(%u) on the first%s", fix->alignment,
			last > 1 ? " of each group" : "");
	}
	say_growth(out, "it", fix, fix->regrouped_size);
}

static void say_members_in_place(FILE *out, const struct fix *fix)
{
	AUTO_FREE char *names = list_parts(fix->kind, &fix->parts, MAX_MOVED_NAMES);

	if (fix->language == LANGUAGE_RUST) {
		fprintf(out, "wrap %s in ", names);
		say_wrapper(out, fix);
	} else if (uses_gaps(fix)) {
		fputs("add ", out);
		say_gap(out, fix, fix->alignment);
		fprintf(out, " before %s", names);
	} else {
		fprintf(out, "alignas(%u) on %s", fix->alignment, names);
	}
	say_growth(out, type_phrase(fix->type.name), fix, fix->new_size);
}

static void say_members(FILE *out, const struct fix *fix)
{
	if (!fix->regrouped.count) {
		say_members_in_place(out, fix);
		say_conditions(out, fix, fix->new_size);
		return;
	}
	say_groups(out, fix);
	say_conditions(out, fix, fix->regrouped_size);
	fputs(" Or, keeping their order: ", out);
	say_members_in_place(out, fix);
}

static void say_array(FILE *out, const struct fix *fix)
{
	if (*fix->holder.name)
		fprintf(out, "`%s`", fix->holder.name);
	else
		fputs("the array", out);
}

static void say_fortran_array(FILE *out, const struct fix *fix)
{
	fputs("give each thread its own ", out);
	say_array(out, fix);
	fprintf(out,
		" with a `private` or `reduction` clause. Or, where it is allocated, make the "
		"thread's number the last index, and lengthen the first dimension by %" PRIu64
		" unused elements.",
		round_up(fix->alignment, MAX(fix->old_size, 1)) / MAX(fix->old_size, 1));
}

static void say_padding(FILE *out, const char *what, const struct fix *fix)
{
	const char *type = type_phrase(fix->type.name);

	if (!fix->type.is_users_own && fix->language == LANGUAGE_FORTRAN) {
		say_fortran_array(out, fix);
		return;
	}
	if (!fix->type.is_users_own) {
		if (*fix->holder.name)
			fprintf(out, "in `%s`, ", fix->holder.name);
		fprintf(out, "wrap each %s in ", *fix->type.name ? fix->type.name : "element");
		say_wrapper(out, fix);
	} else if (uses_gaps(fix)) {
		fprintf(out, "end %s with ", type);
		say_gap(out, fix, fix->new_size - fix->old_size);
	} else if (fix->language == LANGUAGE_RUST) {
		fprintf(out, "#[repr(align(%u))] on %s", fix->alignment, type);
	} else if (fix->language == LANGUAGE_CXX || !*fix->type.first_member) {
		fprintf(out, "alignas(%u) on %s, just after its `struct` or `class`",
			fix->alignment, type);
	} else {
		fprintf(out, "alignas(%u) on `%s`, the first member of %s", fix->alignment,
			fix->type.first_member, type);
	}
	if (fix->new_size > fix->old_size)
		say_growth(out, what, fix, fix->new_size);
	else
		fputs("; that costs no memory.", out);
	say_conditions(out, fix, fix->new_size);
	if (fix->blocks_would_do)
		fputs(" Or, at no cost in memory, deal out the elements in blocks, "
		      "one contiguous range to each thread.",
		      out);
}

static void say_blocks(FILE *out, const struct fix *fix)
{
	fputs("deal out the loop in blocks: give each thread one contiguous range of ", out);
	say_array(out, fix);
	fputs(", not every nth element. It costs no memory.", out);
	if (fix->language == LANGUAGE_FORTRAN)
		fputs(" Put the parallel loop over the last index, with `schedule(static)` and no "
		      "chunk size.",
		      out);
}

static void say_buffer(FILE *out, const struct fix *fix)
{
	fputs("one thread's part of ", out);
	if (*fix->holder.name)
		say_array(out, fix);
	else
		fputs("a buffer", out);
	fprintf(out,
		" ends on the line where another's begins. Align the start of each part to %u bytes",
		fix->alignment);
	if (fix->language == LANGUAGE_C || fix->language == LANGUAGE_CXX)
		fprintf(out,
			": get the memory from aligned_alloc(%u, size), and round each part's size "
			"and offset up to a multiple of %u.",
			fix->alignment, fix->alignment);
	else
		fprintf(out, ", or leave %u unused bytes between the parts.", fix->alignment);
	fputs(" The elements need no padding.", out);
}

static void say_allocation(FILE *out, const struct fix *fix)
{
	fprintf(out, "allocate each %s with ",
		fix->type.is_users_own ? type_phrase(fix->type.name) : "object");
	say_aligned_alloc(out, fix, fix->new_size);
	if (fix->new_size > fix->old_size)
		say_growth(out, "each", fix, fix->new_size);
	else
		fputc('.', out);
	fputs(" alignas alone does not align what malloc returns.", out);
}

static void say_variables(FILE *out, const struct fix *fix)
{
	AUTO_FREE char *names = list_parts(fix->kind, &fix->parts, MAX_MOVED_NAMES);

	if (fix->language == LANGUAGE_RUST) {
		fprintf(out, "wrap %s in ", names);
		say_wrapper(out, fix);
	} else if (uses_gaps(fix)) {
		fprintf(out, "make %s members of one %s, each between two of ", names,
			fix->language == LANGUAGE_GO ? "struct" : "derived type");
		say_gap(out, fix, fix->alignment);
	} else {
		fprintf(out, "alignas(%u) on the variable%s %s", fix->alignment,
			plural(fix->parts.count), names);
	}
	fprintf(out, "; that adds at most %" PRIu64 " bytes.", fix->new_size);
	say_conditions(out, fix, 0);
}

static void say_bytes(FILE *out, const struct fix *fix)
{
	AUTO_FREE char *offsets = list_parts(fix->kind, &fix->parts, MAX_MOVED_NAMES);

	if (!fix->on_jvm) {
		fprintf(out,
			"move the data at offsets %s at least %u bytes apart; "
			"that adds up to %u bytes for each.",
			offsets, fix->alignment, fix->alignment);
		return;
	}
	fputs("mark the fields that these methods write with "
	      "`@jdk.internal.vm.annotation.Contended`. Compile with "
	      "`javac --add-exports java.base/jdk.internal.vm.annotation=ALL-UNNAMED`, and run with "
	      "`java -XX:-RestrictContended`. If they are separate objects of a library class, use "
	      "a subclass with padding, such as "
	      "`class PaddedLong extends AtomicLong { long a, b, c, d, e, f, g; }`. "
	      "If they are elements of an array, use every 16th.",
	      out);
}

void say_layout_fix(FILE *out, const struct fix *fix)
{
	if (fix->is_aligned_already && fix->needs_aligned_allocator) {
		say_misplaced(out, fix);
		return;
	}
	switch (fix->kind) {
	case FIX_ALIGN_MEMBERS:
		say_members(out, fix);
		break;
	case FIX_PAD_ELEMENTS:
		say_padding(out, "each element", fix);
		break;
	case FIX_ALIGN_OBJECTS:
		say_padding(out, "each object", fix);
		break;
	case FIX_SPLIT_IN_BLOCKS:
		say_blocks(out, fix);
		break;
	case FIX_ALIGN_BUFFER:
		say_buffer(out, fix);
		break;
	case FIX_ALLOCATE_ALIGNED:
		say_allocation(out, fix);
		break;
	case FIX_ALIGN_VARIABLES:
		say_variables(out, fix);
		break;
	default:
		say_bytes(out, fix);
	}
}
