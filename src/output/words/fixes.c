// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/words/fixes.h"

#include "output/words/phrases.h"

#include <inttypes.h>

enum {
	MAX_MOVED_NAMES = 6,
	MAX_SHARED_NAMES = 3
};

const char *fix_keyword(const struct fix *fix)
{
	static const char *const keywords[FIX_KINDS] = {
		[FIX_ALIGN_MEMBERS] = "align-member",
		[FIX_PAD_ELEMENTS] = "pad-element",
		[FIX_SPLIT_IN_BLOCKS] = "split-in-blocks",
		[FIX_ALIGN_OBJECTS] = "allocate-aligned",
		[FIX_ALLOCATE_ALIGNED] = "allocate-aligned",
		[FIX_ALIGN_VARIABLES] = "align-variable",
		[FIX_SEPARATE_BYTES] = "separate-bytes",
		[FIX_ALIGN_BUFFER] = "align-buffer",
		[FIX_STORE_IF_CHANGED] = "store-if-changed",
		[FIX_LOCK_LESS_OFTEN] = "lock-less-often",
		[FIX_COPY_PER_THREAD] = "share-less",
		[FIX_WRITE_LESS_OFTEN] = "share-less",
	};

	return keywords[fix->kind];
}

static const char *type_phrase(const char *name)
{
	return *name ? name : "the type";
}

static char *part_phrase(enum fix_kind kind, const struct fix_part *part)
{
	if (kind == FIX_SEPARATE_BYTES)
		return format("%" PRIu64, part->offset);
	if (*part->name)
		return format("`%s`", part->name);
	if (kind == FIX_ALIGN_MEMBERS)
		return format("the %s part", type_phrase(part->type_name));
	return format("the data at offset %" PRIu64, part->offset);
}

static char *list_parts(enum fix_kind kind, const fix_part_vec *parts, size_t limit)
{
	CLEANUP(pool_free) struct pool strings = { 0 };
	AUTO_VEC string_vec phrases = { 0 };

	vec_each (part, parts)
		vec_push(&phrases, pool_take(&strings, part_phrase(kind, part)));
	return text_join(&phrases, ", ", " and ", limit);
}

static void say_growth(FILE *out, const char *what, const struct fix *fix)
{
	if (fix->new_size > fix->old_size)
		fprintf(out, "; %s grows from %" PRIu64 " to %" PRIu64 " bytes", what,
			fix->old_size, fix->new_size);
	else
		fprintf(out, "; %s stays at %" PRIu64 " bytes", what, fix->old_size);
	if (fix->old_array_size)
		fprintf(out, ", and the array from %" PRIu64 " to %" PRIu64, fix->old_array_size,
			fix->new_array_size);
	fputc('.', out);
}

static void say_allocator(FILE *out, const struct fix *fix)
{
	if (fix->language == LANGUAGE_CXX)
		fputs(" From C++17 on, `new` and containers honour that;", out);
	else
		fprintf(out, " Allocate it with aligned_alloc(%u, %s%" PRIu64 "):", fix->alignment,
			fix->kind == FIX_PAD_ELEMENTS ? "n * " : "", fix->new_size);
	fputs(" alignas alone does not align what malloc returns.", out);
}

static void say_members(FILE *out, const struct fix *fix)
{
	AUTO_FREE char *names = list_parts(fix->kind, &fix->parts, MAX_MOVED_NAMES);

	if (fix->language == LANGUAGE_RUST)
		fprintf(out, "wrap %s in a #[repr(align(%u))] struct, as CachePadded is", names,
			fix->alignment);
	else if (fix->language == LANGUAGE_GO)
		fprintf(out, "add `_ [%u]byte` before %s", fix->alignment, names);
	else
		fprintf(out, "alignas(%u) on %s", fix->alignment, names);
	say_growth(out, type_phrase(fix->type.name), fix);
}

static void say_padding(FILE *out, const char *what, const struct fix *fix)
{
	const char *type = type_phrase(fix->type.name);
	u64 padding = fix->new_size - fix->old_size;
	bool own = fix->type.is_users_own;

	if (fix->language == LANGUAGE_GO && own)
		fprintf(out, "end %s with `_ [%" PRIu64 "]byte`", type, padding);
	else if (fix->language == LANGUAGE_GO)
		fprintf(out, "wrap each %s in a struct that ends in `_ [%" PRIu64 "]byte`", type,
			padding);
	else if (fix->language == LANGUAGE_RUST && own)
		fprintf(out, "#[repr(align(%u))] on %s", fix->alignment, type);
	else if (fix->language == LANGUAGE_RUST)
		fprintf(out, "wrap each %s in a #[repr(align(%u))] struct", type, fix->alignment);
	else if (!own)
		fprintf(out, "wrap each %s in a struct, with alignas(%u) on it", type,
			fix->alignment);
	else if (fix->language == LANGUAGE_CXX || !*fix->type.first_member)
		fprintf(out, "alignas(%u) on %s", fix->alignment, type);
	else
		fprintf(out, "alignas(%u) on `%s`, the first member of %s", fix->alignment,
			fix->type.first_member, type);
	say_growth(out, what, fix);
}

static void say_allocation(FILE *out, const struct fix *fix)
{
	fprintf(out, "allocate each %s with aligned_alloc(%u, %" PRIu64 ")",
		fix->type.is_users_own ? type_phrase(fix->type.name) : "object", fix->alignment,
		fix->new_size);
	if (fix->has_site) {
		AUTO_FREE char *site = site_name(&fix->site);

		fprintf(out, " in %s", site);
	}
	fprintf(out, "; each grows from %" PRIu64 " to %" PRIu64 " bytes.", fix->old_size,
		fix->new_size);
	fputs(" alignas alone does not align what malloc returns.", out);
}

static void say_variables(FILE *out, const struct fix *fix)
{
	AUTO_FREE char *names = list_parts(fix->kind, &fix->parts, MAX_MOVED_NAMES);

	if (fix->language == LANGUAGE_RUST)
		fprintf(out, "wrap %s in a #[repr(align(%u))] struct", names, fix->alignment);
	else if (fix->language == LANGUAGE_GO)
		fprintf(out, "make %s fields of one struct, with `_ [%u]byte` between them", names,
			fix->alignment);
	else
		fprintf(out, "alignas(%u) on the variable%s %s", fix->alignment,
			plural(fix->parts.count), names);
	fprintf(out, "; that adds at most %" PRIu64 " bytes.", fix->new_size);
}

static void say_bytes(FILE *out, const struct fix *fix)
{
	AUTO_FREE char *offsets = list_parts(fix->kind, &fix->parts, MAX_MOVED_NAMES);

	fprintf(out,
		"move the data at offsets %s at least %u bytes apart; "
		"that adds up to %u bytes for each.",
		offsets, fix->alignment, fix->alignment);
	if (fix->on_jvm)
		fputs(" In Java, mark the fields @jdk.internal.vm.annotation.Contended "
		      "and run with -XX:-RestrictContended.",
		      out);
}

static void say_sharing(FILE *out, const struct report *report, const struct fix *fix)
{
	AUTO_FREE char *names = list_parts(fix->kind, &fix->parts, MAX_SHARED_NAMES);
	AUTO_FREE char *others = list_parts(fix->kind, &fix->bystanders, MAX_SHARED_NAMES);

	if (!fix->padding_helps)
		fputs("Padding will not help: the threads", out);
	else if (fix->bystanders.count)
		fprintf(out,
			"Padding removes only the part due to %s, which stalls for %.1f%% of %s; "
			"the threads still",
			others, 100 * fix->bystander_share, report_unit(report));
	else
		fputs("Padding only stops these from disturbing each other; the threads still",
		      out);
	fprintf(out, " all need %s. ", *names ? names : "the same bytes");
	if (fix->kind == FIX_LOCK_LESS_OFTEN)
		fputs("Take the lock less often: batch the work done under it, "
		      "or split the data among several locks.",
		      out);
	else if (fix->kind == FIX_COPY_PER_THREAD)
		fputs("Give each thread its own copy and combine them when needed, "
		      "or update it in batches.",
		      out);
	else
		fputs("Write it less often, "
		      "or let the readers work from a copy that they refresh now and then.",
		      out);
}

char *fix_text(const struct report *report, const struct fix *fix)
{
	char *text;
	size_t size;
	FILE *out = checked(open_memstream(&text, &size));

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
		fputs("deal out the loop in blocks: give each thread one contiguous range of the "
		      "array, not every nth element. It costs no memory.",
		      out);
		break;
	case FIX_ALLOCATE_ALIGNED:
		say_allocation(out, fix);
		break;
	case FIX_ALIGN_VARIABLES:
		say_variables(out, fix);
		break;
	case FIX_SEPARATE_BYTES:
		say_bytes(out, fix);
		break;
	default:
		say_sharing(out, report, fix);
	}
	if (fix->needs_aligned_allocator)
		say_allocator(out, fix);
	if (fix->blocks_would_do)
		fputs(" Or, at no cost in memory, deal out the elements in blocks, "
		      "one contiguous range to each thread.",
		      out);
	fclose(out);
	return text;
}
