// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/html.h"
#include "output/view/runs.h"
#include "output/words/phrases.h"
#include "util/clock.h"

enum {
	MAX_THREADS = 500,
	NARROWEST = 500 /* parts of the whole */
};

/* The stack from its outermost frame, topped by the object. nullptr above that. */
static const char *name_at(const struct sleep *sleep, size_t level)
{
	if (level < sleep->frames.count)
		return sleep->frames.items[sleep->frames.count - 1 - level].function;
	if (level > sleep->frames.count)
		return nullptr;
	if (*sleep->object)
		return sleep->object;
	return level ? nullptr : "[not seen]";
}

static u32 colour_at(const struct sleep *sleep, size_t level)
{
	if (level >= sleep->frames.count)
		return 1;
	return sleep->frames.items[sleep->frames.count - 1 - level].in_library ? 6 : 0;
}

static int by_stack(const void *a, const void *b)
{
	for (size_t level = 0;; level++) {
		const char *x = name_at(a, level), *y = name_at(b, level);

		if (!x || x != y)
			return strcmp(x ?: "", y ?: "");
	}
}

static void print_flames(FILE *out, const struct sleep *first, const struct sleep *end,
			 size_t level, double width, double total)
{
	for (const struct sleep *next = first; first < end; first = next) {
		const char *name = name_at(first, level);
		double time = 0;

		for (; next < end && name_at(next, level) == name; next++)
			time += next->time;
		if (!name || time * NARROWEST < total || time <= 0)
			continue;
		AUTO_FREE char *duration = duration_phrase(whole_time(time));
		u32 colour = colour_at(first, level);

		html(out, "<div class=node style='width:%.2f%%'><div class=above>",
		     100 * time / width);
		print_flames(out, first, next, level + 1, time, total);
		html(out, "</div><p style='background:var(--c%u)' title='%s: %s'>%s</p></div>\n",
		     colour, name, duration, name);
	}
}

static void print_thread(FILE *out, const struct sleep_report *report,
			 const struct thread_times *thread, const u32 *colours)
{
	AUTO_FREE char *label = thread_label(&report->all_threads, thread->tid);

	html(out, "<tr><td>%s<td><div class=states>", label);
	for (int state = 0; state < STATE_COUNT; state++)
		html(out, "<i style='width:%.2f%%;background:var(--c%u)'></i>",
		     100 * seconds(thread->time[state]) / seconds(MAX(report->duration, 1)),
		     colours[state]);
	html(out, "</div>");
	for (int state = 0; state < STATE_COUNT; state++)
		html(out, "<td class=n>%.2f", 1e3 * seconds(thread->time[state]));
	html(out, "<td class=n>%u", (u32)thread->switches);
	if (report->has_delays)
		html(out, "<td class=n>%.2f\n", 1e3 * seconds(thread->p99_delay));
	else
		html(out, "<td class=n>-\n");
}

void print_sleep_page(FILE *out, const struct sleep_report *report)
{
	static const char *const states[STATE_COUNT] = { "running", "asleep", "blocked",
							 "waiting" };
	static const u32 colours[STATE_COUNT] = { 2, 0, 3, 1 };
	CLEANUP(runs_view_free) struct runs_view runs = view_notes(&report->notes);
	AUTO_VEC VEC(struct sleep) sleeps = {};
	double total = report->sleep_time;
	u32 listed = 0;

	vec_append(&sleeps, report->sleeps.items, report->sleeps.count);
	vec_sort(&sleeps, by_stack);
	html_begin(out, report->command);
	html(out,
	     "<h1>Sleep time</h1><p class=soft>%s: %.2f s (source: %s)</p><section><h2>Where the threads slept</h2><p class=soft>Width is time asleep, %.2f s in all. Callers are below. "
	     "<span class=chip style='background:var(--c0)'>your code</span><span class=chip style='background:var(--c6)'>libraries</span><span class=chip style='background:var(--c1)'>what it waited on</span></p><div class=flame>",
	     report->command, seconds(report->duration), report->source, total / SECOND);
	if (sleeps.count)
		print_flames(out, sleeps.items, sleeps.items + sleeps.count, 0, total, total);
	html(out,
	     "</div></section><section><h2>Threads</h2><p class=soft>Times in ms. Blocked: on I/O. Waiting: for a CPU.</p><table class=wide><tr><th>thread<th>");
	for (int state = 0; state < STATE_COUNT; state++)
		html(out, "<th class=n><span class=chip style='background:var(--c%u)'>%s</span>",
		     colours[state], states[state]);
	html(out, "<th class=n>switches<th class=n>p99 delay\n");
	vec_each (thread, &report->threads)
		if (listed++ < MAX_THREADS)
			print_thread(out, report, thread, colours);
	html(out, "</table>");
	if (listed > MAX_THREADS)
		html(out, "<p class=soft>and %u more threads</p>", listed - MAX_THREADS);
	html(out, "</section>\n");
	html_end(out, &runs.notes);
}
