// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/view/chain.h"

#include "output/words/phrases.h"

enum {
	MAX_ITEMS = 12
};

static bool has_own_code(const location_vec *chain)
{
	vec_each (frame, chain)
		if (!frame->in_library)
			return true;
	return false;
}

static size_t count_library_frames(const location_vec *chain, size_t first)
{
	size_t end = first;

	while (end < chain->count && chain->items[end].in_library)
		end++;
	return end - first;
}

/* A run is named after the function that the user's code called, if it called one. */
static char *folded_phrase(const location_vec *chain, size_t first, size_t count)
{
	const struct location *outermost = &chain->items[first + count - 1];

	if (first + count == chain->count || !*outermost->function)
		return format("%zu library frames (%s)", count, path_basename(outermost->module));

	AUTO_FREE char *function = short_name(outermost->function);

	return format("%s and %zu library frame%s within it", function, count - 1,
		      plural(count - 1));
}

/* Where the chain joins the other, if leaving out the rest saves lines. Else its length. */
static size_t find_join(const location_vec *chain, const location_vec *other)
{
	size_t shared = 0;

	while (shared + 1 < MIN(chain->count, other->count) &&
	       same_location(vec_last(chain) - shared, vec_last(other) - shared))
		shared++;

	size_t join = chain->count - shared;

	/* A library's frames are folded, so the join must be at a frame of the user's. */
	join += count_library_frames(chain, join);
	return join + 1 < chain->count ? join : chain->count;
}

void add_chain(item_vec *items, struct pool *strings, const struct report_access *access,
	       const struct report_access *first, bool every_frame)
{
	const location_vec *chain = &access->chain;
	bool folds = !every_frame && has_own_code(chain);
	size_t at = 0,
	       join = first && !every_frame ? find_join(chain, &first->chain) : chain->count;

	for (size_t shown = 0; at < chain->count && (every_frame || shown < MAX_ITEMS); shown++) {
		const struct location *frame = &chain->items[at];
		size_t run = folds ? count_library_frames(chain, at) : 0;
		AUTO_FREE char *text =
			run > 1 ? folded_phrase(chain, at, run) : location_phrase(frame);

		vec_push(items, { .label = at ? "" : pool_format(strings, "%c:", access->label),
				  .text = pool_format(strings, "%s%s", at ? "from " : "", text),
				  .style = frame->in_library ? STYLE_DIM : STYLE_PLAIN });
		if (at == join) {
			vec_last(items)->text = pool_format(strings, "from %s, and on as for %c",
							    text, first->label);
			return;
		}
		at += MAX(run, 1U);
	}
	if (at == chain->count)
		return;

	size_t left = chain->count - at;
	const char *rest =
		pool_format(strings, "and %zu more frame%s (--show-all)", left, plural(left));

	vec_push(items, { .label = "", .text = rest, .style = STYLE_DIM });
}
