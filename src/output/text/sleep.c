// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/sleep.h"
#include "output/phrases.h"
#include "util/clock.h"
#include <inttypes.h>

enum {
	BRIEF_THREADS = 40,
	BRIEF_SLEEPS = 8,
	BRIEF_SLEEPERS = 4,
	BRIEF_FRAMES = 8,
	INDENT = 4
};

static double milliseconds(u64 time)
{
	return (double)time / MILLISECOND;
}

static int by_activity(const void *a, const void *b)
{
	const struct thread_life *x = *(struct thread_life *const *)a,
				 *y = *(struct thread_life *const *)b;

	return COMPARE(y->time[STATE_RUNNING] + y->time[STATE_WAITING],
		       x->time[STATE_RUNNING] + x->time[STATE_WAITING])
		       ?: COMPARE(x->key, y->key);
}

static void thread_row(struct grid *grid, const struct sleep_report *report,
		       struct thread_life *thread)
{
	AUTO_FREE char *label = sleeper_label(report, thread->key);

	grid_cell(grid, "%s", label);
	for (int state = 0; state < STATE_COUNT; state++)
		grid_cell(grid, "%.1f", milliseconds(thread->time[state]));
	grid_cell(grid, "%" PRIu64 "/%" PRIu64, thread->switches, thread->preemptions);
	if (report->has_delays)
		grid_cell(grid, "%" PRIu64 "/%" PRIu64, thread->migrations,
			  thread->node_migrations);
	else
		grid_cell(grid, "-");
	if (thread->delays)
		grid_cell(grid, "%.2f/%.2f/%.2f", milliseconds(thread->delay_time / thread->delays),
			  milliseconds(delay_percentile(thread, 0.99)),
			  milliseconds(thread->worst_delay));
	else
		grid_cell(grid, "-");
}

static void print_threads(const struct terminal *terminal, struct sleep_report *report,
			  bool everything)
{
	AUTO_VEC VEC(struct thread_life *) threads = { 0 };
	struct grid *grid = GRID(terminal, "thread", ">running", ">asleep", ">blocked", ">waiting",
				 ">switch/pre", ">moves", ">delay");

	vec_each (thread, &report->states.threads)
		if (thread->shown)
			vec_push(&threads, thread);
	size_t shown = everything ? threads.count : MIN(threads.count, BRIEF_THREADS);

	if (shown < threads.count)
		vec_sort(&threads, by_activity);
	for (size_t i = 0; i < shown; i++)
		thread_row(grid, report, threads.items[i]);
	grid_print(grid, 0);
	if (shown < threads.count)
		fprintf(terminal->out, "and %zu less active threads (--show-all)\n",
			threads.count - shown);
	terminal_paragraph(
		terminal, 0, STYLE_DIM,
		"Times in ms. Blocked: on I/O. Waiting: for a CPU. Switch/pre: all switches, and preemptions. Moves: between CPUs/nodes. Delay: mean/p99/worst.");
}

static void print_sleepers(const struct terminal *terminal, const struct sleep_report *report,
			   const struct sleep *sleep)
{
	CLEANUP(pool_free) struct pool strings = { 0 };
	AUTO_VEC string_vec sleepers = { 0 }, wakers = { 0 };

	vec_each (sleeper, &sleep->threads) {
		const struct thread_life *thread =
			hashmap_find(&report->states.threads, sleeper->key);

		vec_push(&sleepers, pool_take(&strings, sleeper_label(report, sleeper->key)));
		vec_each (waker, &thread->wakers)
			if (hashmap_find(&sleep->sites, waker->key.site) &&
			    (double)waker->time >= sleeper->time / 10 &&
			    wakers.count <= BRIEF_THREADS)
				string_vec_add(
					&wakers,
					pool_take(&strings, sleeper_label(report, waker->key.tid)));
	}
	AUTO_FREE char *who = text_join(&sleepers, ", ", " and ", BRIEF_SLEEPERS),
		       *by = text_join(&wakers, ", ", " and ", BRIEF_SLEEPERS);

	terminal_paragraph(terminal, INDENT, STYLE_PLAIN, "%s%s%s", who, *by ? "; woken by " : "",
			   by);
}

static void print_sleep(const struct terminal *terminal, const struct sleep_report *report,
			const struct sleep *sleep, double total, bool everything)
{
	AUTO_FREE char *time = duration_phrase(whole_time(sleep->time)),
		       *share = share_phrase(sleep->time / total);
	size_t first = 0, end = sleep->frames.count;

	terminal_styled(terminal, STYLE_BOLD, "\n#%-2td %s   %s of sleep",
			sleep - report->sleeps.items + 1, time, share);
	if (*sleep->object)
		terminal_styled(terminal, STYLE_WARNING, "   on %s", sleep->object);
	fputs(end ? "\n" : "   no stack was seen\n", terminal->out);
	print_sleepers(terminal, report, sleep);
	/* Of the library's frames, only the one that the program called says anything. */
	while (!everything && first + 1 < end && sleep->frames.items[first + 1].in_library)
		first++;
	first = first + 1 < end ? first : 0;
	size_t own = end;

	while (own && sleep->frames.items[own - 1].in_library)
		own--;
	end = own && !everything ? own : end;
	for (size_t i = first; i < (everything ? end : MIN(end, first + BRIEF_FRAMES)); i++) {
		const struct sleep_frame *frame = &sleep->frames.items[i];
		AUTO_FREE char *function = short_name(frame->function);

		terminal_styled(terminal, frame->in_library ? STYLE_DIM : STYLE_PLAIN, "      %s",
				function);
		if (*frame->file && !frame->in_library)
			fprintf(terminal->out, " %s:%u", path_basename(frame->file), frame->line);
		fputc('\n', terminal->out);
	}
}

void print_sleep_report(const struct terminal *terminal, struct sleep_report *report,
			bool everything)
{
	double total = 0;

	terminal_paragraph(
		terminal, 0, STYLE_PLAIN, "%s: %zu thread%s over %.2f s (source: %s)",
		report->command, report->states.threads.count, plural(report->states.threads.count),
		seconds(report->states.last_time - report->states.first_time), report->source);
	fputc('\n', terminal->out);
	print_threads(terminal, report, everything);
	vec_each (sleep, &report->sleeps)
		total += sleep->time;
	vec_each (sleep, &report->sleeps)
		if (sleep->time > 0 && report->sleeps.count > 1 &&
		    (everything ||
		     (sleep < report->sleeps.items + BRIEF_SLEEPS && sleep->time >= total / 100)))
			print_sleep(terminal, report, sleep, total, everything);
	vec_each (note, &report->notes) {
		fputc('\n', terminal->out);
		terminal_paragraph(terminal, 0, STYLE_PLAIN, "Note: %s", *note);
	}
}

/* Right-aligned, with the last digits after a point. A timeline has millions, and printf is slow.
 */
static char *put_decimal(char *out, int width, int decimals, u64 value)
{
	char digits[32], *first = memset(digits, ' ', sizeof(digits)) + sizeof(digits);

	for (int place = 0; value || place <= decimals; place++, value /= 10) {
		if (place && place == decimals)
			*--first = '.';
		*--first = (char)('0' + value % 10);
	}
	width = MAX(width, (int)(digits + sizeof(digits) - first) + 1);
	return mempcpy(out, digits + sizeof(digits) - width, width);
}

typedef HASHMAP(struct {
	u32 key;
	char *text;
}) label_cache;

static const char *cached_label(label_cache *labels, const struct sleep_report *report, u32 tid)
{
	__auto_type label = hashmap_get(labels, tid);

	return label->text = label->text ?: sleeper_label(report, tid);
}

void print_timeline(FILE *out, const struct sleep_report *report)
{
	static const char *const endings[] = { [SWITCH_PREEMPTED] = "preempted  ",
					       [SWITCH_ASLEEP] = "sleeps     ",
					       [SWITCH_BLOCKED] = "blocks     ",
					       [SWITCH_EXITED] = "exits      " };
	AUTO_HASHMAP label_cache labels = { 0 };

	fputs("    time (s)  cpu slept (ms) delay (ms)   ran (ms)  then       thread\n", out);
	vec_each (stay, &report->states.stays) {
		const struct thread_life *thread = hashmap_find(&report->states.threads, stay->tid);
		char line[256], *at = line;

		if (!thread->shown)
			continue;
		at = put_decimal(at, 12, 6, (stay->end - report->states.first_time) / MICROSECOND);
		at = stay->cpu == UNKNOWN_CPU ? stpcpy(at, "    -")
					      : put_decimal(at, 5, 0, stay->cpu);
		at = put_decimal(at, 11, 3, stay->asleep / MICROSECOND);
		at = put_decimal(at, 11, 3, stay->delay / MICROSECOND);
		at = put_decimal(at, 11, 3, stay->ran / MICROSECOND);
		fwrite_unlocked(line, stpcpy(stpcpy(at, "  "), endings[stay->change]) - line, 1,
				out);
		fputs_unlocked(cached_label(&labels, report, stay->tid), out);
		if (stay->waker) {
			fputs_unlocked(", woken by ", out);
			fputs_unlocked(cached_label(&labels, report, stay->waker), out);
		}
		fputc_unlocked('\n', out);
	}
	vec_each (label, &labels)
		free(label->text);
}

static void print_folded_frame(FILE *out, const char *name)
{
	for (; *name; name++)
		fputc(*name == ';' ? ':' : *name, out);
}

void print_folded(FILE *out, const struct sleep_report *report)
{
	vec_each (sleep, &report->sleeps)
		vec_each (sleeper, &sleep->threads) {
			const struct thread_life *thread =
				hashmap_find(&report->states.threads, sleeper->key);

			print_folded_frame(out, thread ? thread->name : "thread");
			fputs(sleep->frames.count ? "" : ";[not seen]", out);
			for (size_t i = sleep->frames.count; i--;) {
				fputc(';', out);
				print_folded_frame(out, sleep->frames.items[i].function);
			}
			fputs(*sleep->object ? ";" : "", out);
			print_folded_frame(out, sleep->object);
			fprintf(out, " %.0f\n", sleeper->time / MICROSECOND);
		}
}
