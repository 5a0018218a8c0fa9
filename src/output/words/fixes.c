// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/words/fixes.h"

#include "output/words/layouts.h"

enum {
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
		[FIX_LOCK_LESS_OFTEN] = "lock-less-often",
		[FIX_COPY_PER_THREAD] = "share-less",
		[FIX_WRITE_LESS_OFTEN] = "share-less",
		[FIX_STORE_IF_CHANGED] = "store-if-changed",
		[FIX_IDIOM] = "share-less",
		[FIX_SEPARATE_INSTANCES] = "separate-instances",
	};

	if (fix->idiom && fix->idiom->is_lock)
		return keywords[FIX_LOCK_LESS_OFTEN];
	return keywords[fix->kind];
}

/* As in idioms.h. */
static const char *advice_of(const struct fix *fix)
{
	switch (fix->kind) {
	case FIX_IDIOM:
		return fix->idiom->advice;
	case FIX_LOCK_LESS_OFTEN:
		return "The threads all need {names}. Take the lock less often: batch the work done "
		       "under it, or split the data among several locks.";
	case FIX_COPY_PER_THREAD:
		return "The threads all update {names}. Give each thread its own copy and combine "
		       "them when needed, or update it in batches.";
	case FIX_WRITE_LESS_OFTEN:
		return "One thread writes {names} while others read. Write it less often: only when "
		       "the value has changed, or once for a batch of work. Or let the readers look "
		       "less often.";
	case FIX_STORE_IF_CHANGED:
		if (fix->stores_constant)
			return "The same constant is stored to {names} again and again. Load it first, "
			       "and store only if changed: threads that only read can share a line.";
		return "The threads overwrite {names}. If the value is often the same, load it "
		       "first and store only if changed. If it is a cache or a hint whose value "
		       "keeps changing, drop it or keep one for each thread.";
	default:
		return "A library lays out {names}, so you cannot pad it. Give each thread an "
		       "instance of its own, or keep the parts in a struct of your own.";
	}
}

static void say_site(FILE *out, const struct fix *fix)
{
	if (!fix->has_site)
		return;

	AUTO_FREE char *site = site_name(&fix->site);

	fprintf(out, " (in %s)", site);
}

static void say_use(FILE *out, const struct fix *fix)
{
	AUTO_FREE char *names = list_parts(fix->kind, &fix->parts, MAX_SHARED_NAMES);

	if (!fix->padding_helps)
		fputs("Padding will not help. ", out);
	for (const char *at = advice_of(fix); *at; at++) {
		if (starts_with(at, "{names}"))
			fputs(*names ? names : "the same bytes", out);
		else if (starts_with(at, "{site}"))
			say_site(out, fix);
		else
			fputc(*at, out);
		if (*at == '{')
			at = strchr(at, '}');
	}
}

char *fix_text([[maybe_unused]] const struct report *report, const struct fix *fix)
{
	char *text;
	size_t size;
	FILE *out = checked(open_memstream(&text, &size));

	if (fix_changes_layout(fix))
		say_layout_fix(out, fix);
	else
		say_use(out, fix);
	fclose(out);
	return text;
}
