// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/text/sleep.h"

#include "output/text/report.h"
#include "output/words/phrases.h"
#include "util/clock.h"
#include <inttypes.h>

enum {
	BRIEF_THREADS = 40,
	BRIEF_SLEEPS = 8,
	BRIEF_IDLE_SLEEPS = 3,
	BRIEF_LOCKS = 8,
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
	const struct thread_times *x = a, *y = b;
	u64 x_time = x->time[STATE_RUNNING] + x->time[STATE_WAITING];
	u64 y_time = y->time[STATE_RUNNING] + y->time[STATE_WAITING];

	return COMPARE(y_time, x_time) ?: COMPARE(x->tid, y->tid);
}

static void thread_row(struct grid *grid, const struct sleep_report *report,
		       const struct thread_times *thread)
{
	AUTO_FREE char *label = thread_label(&report->all_threads, thread->tid);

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
		grid_cell(grid, "%.2f/%.2f/%.2f", milliseconds(thread->mean_delay),
			  milliseconds(thread->p99_delay), milliseconds(thread->worst_delay));
	else
		grid_cell(grid, "-");
}

static void print_threads(const struct terminal *terminal, const struct sleep_report *report,
			  bool everything)
{
	AUTO_VEC VEC(struct thread_times) threads = {};
	struct grid *grid = GRID(terminal, "thread", ">running", ">asleep", ">blocked", ">waiting",
				 ">switch/pre", ">moves", ">delay");

	vec_append(&threads, report->threads.items, report->threads.count);

	size_t shown = everything ? threads.count : MIN(threads.count, BRIEF_THREADS);

	if (shown < threads.count)
		vec_sort(&threads, by_activity);
	for (size_t i = 0; i < shown; i++)
		thread_row(grid, report, &threads.items[i]);
	grid_print(grid, 0);
	if (shown < threads.count)
		fprintf(terminal->out, "and %zu less active threads (--show-all)\n",
			threads.count - shown);
	terminal_paragraph(terminal, 0, STYLE_DIM,
			   "Times in ms. Blocked: on I/O. Waiting: for a CPU. "
			   "Switch/pre: all switches, and preemptions. "
			   "Moves: between CPUs/nodes. Delay: mean/p99/worst.");
}

static char *list_threads(const struct sleep_report *report, const sleeper_map *threads)
{
	CLEANUP(pool_free) struct pool strings = {};
	AUTO_VEC string_vec labels = {};

	vec_each (thread, threads)
		vec_push(&labels, pool_take(&strings, sleeper_label(report, thread->key)));
	return text_join(&labels, ", ", " and ", BRIEF_SLEEPERS);
}

static void print_locks(const struct terminal *terminal, const struct sleep_report *report,
			bool everything)
{
	size_t shown = everything ? report->locks.count : MIN(report->locks.count, BRIEF_LOCKS);

	if (!shown)
		return;

	struct grid *grid = GRID(terminal, "lock", ">waited", ">waiters", "~held by");

	for (size_t i = 0; i < shown; i++) {
		const struct lock_total *lock = &report->locks.items[i];
		AUTO_FREE char *time = duration_phrase(whole_time(lock->time));
		AUTO_FREE char *holders = list_threads(report, &lock->holders);

		grid_cell(grid, "%s", lock->name);
		grid_cell(grid, "%s", time);
		grid_cell(grid, "%zu", lock->waiters.count);
		grid_cell(grid, "%s", *holders ? holders : "-");
	}
	fputc('\n', terminal->out);
	grid_print(grid, 0);
	if (shown < report->locks.count)
		fprintf(terminal->out, "and %zu more (--show-all)\n", report->locks.count - shown);
}

static void print_sleepers(const struct terminal *terminal, const struct sleep_report *report,
			   const struct sleep *sleep)
{
	CLEANUP(pool_free) struct pool strings = {};
	AUTO_VEC string_vec wakers = {};

	vec_each (waker, &sleep->main_wakers)
		vec_push(&wakers, pool_take(&strings, sleeper_label(report, *waker)));

	AUTO_FREE char *who = list_threads(report, &sleep->threads),
		       *by = text_join(&wakers, ", ", " and ", BRIEF_SLEEPERS);

	terminal_paragraph(terminal, INDENT, STYLE_PLAIN, "%s%s%s", who, *by ? "; woken by " : "",
			   by);
}

static void print_sleep(const struct terminal *terminal, const struct sleep_report *report,
			const struct sleep *sleep, size_t number, bool everything)
{
	AUTO_FREE char *time = duration_phrase(whole_time(sleep->time)),
		       *share = share_phrase(sleep->time / report->sleep_time);
	size_t first = 0, end = sleep->frames.count;

	terminal_styled(terminal, STYLE_BOLD, "\n#%-2zu %s   %s of sleep", number, time, share);
	if (*sleep->object)
		terminal_styled(terminal, STYLE_WARNING, "   on %s", sleep->object);
	fputs(end ? "\n" : "   no stack was seen\n", terminal->out);
	print_sleepers(terminal, report, sleep);
	/* Of the library's frames, only the one that the program called says anything. */
	while (!everything && first + 1 < end && sleep->frames.items[first + 1].in_library)
		first++;
	if (first + 1 >= end)
		first = 0;

	size_t own = end;

	while (own && sleep->frames.items[own - 1].in_library)
		own--;
	if (!everything)
		end = MIN(own ?: end, first + BRIEF_FRAMES);
	for (size_t i = first; i < end; i++) {
		const struct sleep_frame *frame = &sleep->frames.items[i];
		AUTO_FREE char *function = short_name(frame->function);

		terminal_styled(terminal, frame->in_library ? STYLE_DIM : STYLE_PLAIN, "      %s",
				function);
		if (*frame->file && !frame->in_library)
			fprintf(terminal->out, " %s:%u", path_basename(frame->file), frame->line);
		fputc('\n', terminal->out);
	}
}

/* Prints the idle sleeps or the others, numbered on from `number`. Gives the last number. */
static size_t print_sleeps(const struct terminal *terminal, const struct sleep_report *report,
			   bool idle, size_t number, bool everything)
{
	size_t first = number, last = number + (idle ? BRIEF_IDLE_SLEEPS : BRIEF_SLEEPS);
	double total = 0;

	vec_each (sleep, &report->sleeps)
		if (wait_is_idle(sleep->kind) == idle)
			total += sleep->time;
	vec_each (sleep, &report->sleeps) {
		bool matters = number < last && sleep->time >= total / 100;

		if (wait_is_idle(sleep->kind) != idle || !(matters || everything))
			continue;
		if (idle && number == first)
			terminal_styled(
				terminal, STYLE_DIM,
				"\nIdle, waiting for work, events, a timer or another thread's end:\n");
		print_sleep(terminal, report, sleep, ++number, everything);
	}
	return number;
}

void print_sleep_report(const struct terminal *terminal, const struct sleep_report *report,
			bool everything)
{
	terminal_paragraph(terminal, 0, STYLE_PLAIN, "%s: %zu thread%s over %.2f s (source: %s)",
			   report->command, report->all_threads.count,
			   plural(report->all_threads.count), seconds(report->duration),
			   report->source);
	fputc('\n', terminal->out);
	print_threads(terminal, report, everything);
	print_locks(terminal, report, everything);
	if (report->has_stacks) {
		size_t shown = print_sleeps(terminal, report, false, 0, everything);

		print_sleeps(terminal, report, true, shown, everything);
	}
	print_notes(terminal, &report->notes);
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
	auto label = hashmap_get(labels, tid);

	if (!label->text)
		label->text = sleeper_label(report, tid);
	return label->text;
}

void print_timeline(FILE *out, const struct sleep_report *report)
{
	static const char *const endings[] = { [SWITCH_PREEMPTED] = "preempted  ",
					       [SWITCH_ASLEEP] = "sleeps     ",
					       [SWITCH_BLOCKED] = "blocks     ",
					       [SWITCH_EXITED] = "exits      " };
	AUTO_HASHMAP label_cache labels = {};

	fputs("    time (s)  cpu slept (ms) delay (ms)   ran (ms)  then       thread\n", out);
	vec_each (stay, &report->stays) {
		char line[256], *at = line;

		at = put_decimal(at, 12, 6, (stay->end - report->start) / MICROSECOND);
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
