// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/verdict/windows.h"

/* Samples are too sparse to show phases, but threads do come and go. */
enum {
	SAMPLES_PER_WINDOW = 64
};

/* Only a ping-pong with the same words watched on all threads shows that a word is one's own. */
static void add_ping_pongs(const struct judged_line *judged, bool any, window_vec *windows)
{
	vec_each (trial, &judged->trials)
		if (trial->trial.ping_pong && (any || trial->trial.common_words))
			vec_push(windows,
				 { trial->items, trial->count, trial, fmax(trial->cost, 1) });
}

static void add_sample_runs(const struct line *line, double cost, window_vec *windows)
{
	size_t runs = MAX(line->samples / SAMPLES_PER_WINDOW, 1);

	for (size_t i = 0; i < runs; i++) {
		size_t first = i * line->samples / runs, end = (i + 1) * line->samples / runs;

		vec_push(windows, { line->items + first, end - first, nullptr,
				    fmax(cost / (double)runs, 1) });
	}
}

void find_windows(const struct judged_line *judged, window_vec *windows)
{
	size_t kept = 0;

	add_ping_pongs(judged, false, windows);
	if (!windows->count) {
		add_ping_pongs(judged, true, windows);

		if (!windows->count || judged->looks_shared)
			add_sample_runs(judged->line, judged->cost, windows);
		/* The timer misses a thread that never stalls. */
		if (judged->line->hardware && judged->samples.misses > 0)
			add_sample_runs(judged->line->hardware, judged->cost, windows);
	}
	for (size_t i = 0, step = (windows->count - 1) / MAX_WINDOWS + 1; i < windows->count;
	     i += step)
		windows->items[kept++] = windows->items[i];
	windows->count = kept;
}
