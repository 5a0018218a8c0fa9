// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/words/scaling.h"

#include "output/words/phrases.h"
#include "util/clock.h"

enum {
	LISTED_CODE = 3,
	LISTED_CALLS = 5,
	LISTED_THREADS = 3
};

#define LEAST_SHOWN 0.015
#define LEAST_MENTIONED 0.005
#define LEAST_LISTED 0.2 /* of the largest in its list */
#define MAX_SAVING 0.99

static const struct {
	const char *keyword, *phrase;
} causes[CAUSES] = {
	[CAUSE_FALSE_SHARING] = { "false-sharing", "false sharing" },
	[CAUSE_TRUE_SHARING] = { "true-sharing", "true sharing" },
	[CAUSE_LOCK] = { "lock", "lock" },
	[CAUSE_IMBALANCE] = { "imbalance", "imbalance" },
	[CAUSE_SERIAL] = { "serial", "serial" },
	[CAUSE_KERNEL] = { "kernel", "kernel" },
	[CAUSE_IO] = { "io", "I/O" },
	[CAUSE_DEARER_CODE] = { "other", "other" },
	[CAUSE_UNSEEN_SLEEP] = { "other", "other" },
	[CAUSE_NO_CPU] = { "other", "other" },
};

const char *cause_phrase(enum loss_cause cause)
{
	return causes[cause].phrase;
}

const char *cause_keyword(enum loss_cause cause)
{
	return causes[cause].keyword;
}

static char *comparison_phrase(const struct scaling_run *narrow, const struct scaling_run *wide)
{
	AUTO_FREE char *evidence = nullptr;

	if (wide->work > 0)
		evidence = format("%.6g against %.6g units of work a second",
				  wide->work / seconds(MAX(wide->wall_time, 1)),
				  narrow->work / seconds(MAX(narrow->wall_time, 1)));
	else
		evidence = format("%.2f s against %.2f s", seconds(wide->wall_time),
				  seconds(narrow->wall_time));
	if (fabs(wide->speed_up - 1) < 0.05)
		return format("no faster on %u CPUs than on one (%s)", wide->cpus, evidence);
	if (wide->speed_up < 1)
		return format("%.1fx slower on %u CPUs than on one (%s)", 1 / wide->speed_up,
			      wide->cpus, evidence);
	return format("%.1fx faster on %u CPUs than on one (%s)", wide->speed_up, wide->cpus,
		      evidence);
}

char *scaling_headline(const struct report *report)
{
	const struct scaling *scaling = &report->scaling;

	if (scaling->basis != SCALING_MEASURED)
		return format("%s: where %.2f s on %u CPU%s went, estimated from one run",
			      report->summary.command, seconds(scaling->wall_time), scaling->cpus,
			      plural(scaling->cpus));

	AUTO_FREE char *comparison =
		comparison_phrase(scaling->runs.items, vec_last(&scaling->runs));

	return format("%s: %s", report->summary.command, comparison);
}

char *code_phrase(const struct code_share *code)
{
	AUTO_FREE char *name = short_name(code->name);
	AUTO_FREE char *via = short_name(code->via);
	AUTO_FREE char *source = format(" %s:%u", path_basename(code->file), code->line);

	return format("%s%s%s%s", name, *code->file ? source : "", *via ? " via " : "", via);
}

/* A step holds the end of one phase and the start of the next, so a little blame goes astray. */
static size_t count_main_code(const code_shares *list)
{
	size_t count = 0;

	while (count < MIN(list->count, LISTED_CODE) &&
	       list->items[count].share >= LEAST_LISTED * list->items->share)
		count++;
	return count;
}

static char *list_code(const code_shares *list, size_t limit)
{
	CLEANUP(pool_free) struct pool strings = {};
	AUTO_VEC string_vec phrases = {};

	for (size_t i = 0; i < MIN(list->count, limit); i++)
		string_vec_add(&phrases, pool_take(&strings, code_phrase(&list->items[i])));
	return text_join(&phrases, ", ", ", ", limit);
}

static char *lock_name(const struct scaling_loss *loss)
{
	const struct code_share *taker = loss->waits.items;

	if (*loss->subject)
		return short_name(loss->subject);
	if (loss->waits.count && *taker->file && *taker->via)
		return format("the lock at %s:%u", path_basename(taker->file), taker->line);
	return format("a lock without a name");
}

static char *lock_phrase(const struct scaling_loss *loss)
{
	AUTO_FREE char *name = lock_name(loss);
	AUTO_FREE char *holder = list_code(&loss->functions, 1);

	if (!*holder)
		return format("%s", name);
	if (loss->functions_hold_it)
		return format("%s, held by %s", name, holder);
	return format("%s, while %s ran", name, holder);
}

/* The list after a lead-in, or the words for an empty one. */
static char *introduce(const char *lead_in, const code_shares *list, size_t limit,
		       const char *otherwise)
{
	AUTO_FREE char *listed = list_code(list, limit);

	return list->count ? format("%s%s", lead_in, listed) : format("%s", otherwise);
}

char *loss_subject_phrase(const struct scaling_loss *loss)
{
	switch (loss->cause) {
	case CAUSE_LOCK:
		return lock_phrase(loss);
	case CAUSE_SERIAL:
	case CAUSE_IMBALANCE:
		return introduce("", &loss->functions, count_main_code(&loss->functions),
				 "in code that drew no samples");
	case CAUSE_KERNEL:
		return introduce("", &loss->calls, LISTED_CALLS, "in calls that drew no samples");
	case CAUSE_IO:
		return introduce("", &loss->waits, LISTED_CODE, "");
	case CAUSE_DEARER_CODE:
		return introduce("grew dearer: ", &loss->functions,
				 count_main_code(&loss->functions),
				 "the same work took more CPU time");
	case CAUSE_UNSEEN_SLEEP:
		if (loss->took_turns)
			return introduce("threads took turns, as at a lock, in ", &loss->functions,
					 count_main_code(&loss->functions), "");
		return format("threads slept, and where was not recorded");
	case CAUSE_NO_CPU:
		return format("threads were ready, and other work had the CPUs");
	default:
		return short_name(loss->subject);
	}
}

static char *list_threads(const struct report *report, const u32_vec *tids)
{
	CLEANUP(pool_free) struct pool strings = {};
	AUTO_VEC string_vec labels = {};

	if (tids->count > LISTED_THREADS)
		return format("%zu threads", tids->count);
	vec_each (tid, tids)
		vec_push(&labels, pool_take(&strings, thread_label(&report->threads, *tid)));
	return text_join(&labels, ", ", " and ", LISTED_THREADS);
}

static void print_parts(FILE *out, const struct scaling *scaling, const struct scaling_loss *loss)
{
	const double parts[] = { loss->asleep, loss->spinning, loss->working };
	static const char *const words[] = { "asleep", "spinning", "of extra CPU time" };
	CLEANUP(pool_free) struct pool strings = {};
	AUTO_VEC string_vec phrases = {};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		AUTO_FREE char *time = duration_phrase(
			whole_time(parts[i] * scaling->cpus * (double)scaling->wall_time));

		if (parts[i] >= LEAST_MENTIONED)
			vec_push(&phrases, pool_format(&strings, "%s %s", time, words[i]));
	}

	AUTO_FREE char *list = text_join(&phrases, ", ", " and ", ARRAY_SIZE(parts));

	if (*list)
		fprintf(out, "It cost %s. ", list);
}

static void print_lock_detail(FILE *out, const struct report *report,
			      const struct scaling_loss *loss)
{
	AUTO_FREE char *held = duration_phrase(loss->held);
	AUTO_FREE char *waiters = list_threads(report, &loss->waiters);
	AUTO_FREE char *holders = list_threads(report, &loss->holders);
	AUTO_FREE char *places = list_code(&loss->waits, LISTED_CODE);

	if (*waiters)
		fprintf(out, "Held%s%s for %s while %s waited in %s. ", *holders ? " by " : "",
			holders, held, waiters, places);
	else if (*places)
		fprintf(out, "Taken in %s. ", places);
	print_parts(out, &report->scaling, loss);
}

static void print_list(FILE *out, const char *lead_in, const code_shares *list, size_t limit)
{
	AUTO_FREE char *listed = list_code(list, limit);

	if (list->count)
		fprintf(out, "%s %s. ", lead_in, listed);
}

/* One thread can keep an unfair lock to itself, and its work then looks like its own. */
static void hint_at_lock(FILE *out, const struct scaling_loss *loss)
{
	for (size_t i = 0; !loss->waits.count && i < count_main_code(&loss->functions); i++) {
		AUTO_FREE char *name = short_name(loss->functions.items[i].name);

		if (!loss->functions.items[i].keeps_others_waking)
			continue;
		fprintf(out,
			"Others kept waking up while %s ran, as they do at a lock or a queue. ",
			name);
		return;
	}
}

static void print_detail(FILE *out, const struct report *report, const struct scaling_loss *loss)
{
	switch (loss->cause) {
	case CAUSE_LOCK:
		print_lock_detail(out, report, loss);
		break;
	case CAUSE_SERIAL:
	case CAUSE_IMBALANCE:
		print_list(out,
			   loss->spinning > loss->asleep ? "Others spun in" : "Others slept in",
			   &loss->waits, LISTED_CODE);
		hint_at_lock(out, loss);
		break;
	case CAUSE_KERNEL:
		print_list(out, "In the kernel:", &loss->kernel_functions, LISTED_CALLS);
		if (report->scaling.basis != SCALING_MEASURED)
			fputs("This is all the time there; one CPU may need some of it too. ", out);
		break;
	case CAUSE_UNSEEN_SLEEP:
		if (loss->took_turns) {
			fputs("No sample caught a lock; a longer run may name one. ", out);
			break;
		}
		print_list(out, "Meanwhile these ran:", &loss->functions,
			   count_main_code(&loss->functions));
		if (!report->scaling.timeline.count)
			fputs("`memc2c scale` or `memc2c record --sched` would say why. ", out);
		break;
	case CAUSE_FALSE_SHARING:
	case CAUSE_TRUE_SHARING:
		print_list(out, "Used in", &loss->functions, count_main_code(&loss->functions));
		break;
	default:
		break;
	}
	if (loss->finding >= 0)
		fprintf(out, "See finding #%d of the report. ", loss->finding + 1);
}

char *loss_detail_text(const struct report *report, const struct scaling_loss *loss)
{
	AUTO_FREE char *text = nullptr;
	size_t size;
	FILE *out = checked(open_memstream(&text, &size));

	print_detail(out, report, loss);
	fclose(out);
	return format("%s", text_trim(text));
}

static double gain_of(double saving)
{
	return 1 / (1 - fmin(saving, MAX_SAVING));
}

char *gain_phrase(struct range saving)
{
	bool is_narrow = gain_of(saving.high) - gain_of(saving.low) < 0.2;
	int decimals = gain_of(saving.best) < 1.2 || is_narrow ? 2 : 1;

	return format("%.*fx (%.*f to %.*f)", decimals, gain_of(saving.best), decimals,
		      gain_of(saving.low), decimals, gain_of(saving.high));
}

bool loss_is_shown(const struct scaling_loss *loss)
{
	return loss->saving.best >= LEAST_SHOWN;
}

double share_of_small_losses(const struct scaling *scaling)
{
	double share = 0;

	vec_each (loss, &scaling->losses)
		if (!loss_is_shown(loss))
			share += loss->saving.best;
	return share;
}
