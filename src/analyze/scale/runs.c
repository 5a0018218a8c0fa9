// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/scale/runs.h"

#include "analyze/scale/growth.h"

/* Two runs of one program differ by about this much on a quiet machine. */
#define USUAL_NOISE 0.05
/* With wall times as close as the first, and work grown by the second, a clock ends the runs. */
#define SAME_TIME 0.04
#define MORE_WORK 1.25
/* Code with this part of the CPU time has enough samples to show how much work was done. */
#define TELLING_PART 0.2
/* A function fights if one part in so many of its time is at contended lines or in locks. */
#define CONTENDED_PARTS 10

static double work_of(const struct run_row *run)
{
	return run->work ? (double)run->work : 1;
}

static double pace(const struct run_row *run)
{
	return (double)run->wall_time / work_of(run);
}

static double user_work(const struct run_row *run)
{
	return fmax((double)run->user_time - (double)run->user_spinning, 0);
}

static double system_work(const struct run_row *run)
{
	return fmax((double)run->system_time - (double)run->system_spinning, 0);
}

static int by_pace(const void *a, const void *b)
{
	const struct run_row *x = *(const struct run_row *const *)a,
			     *y = *(const struct run_row *const *)b;

	return COMPARE(x->cut_off, y->cut_off) ?: COMPARE(pace(x), pace(y));
}

const struct run_row *median_run(const struct run_row *runs, size_t count, u32 cpus)
{
	AUTO_VEC VEC(const struct run_row *) alike = {};

	for (size_t i = 0; i < count; i++)
		if (runs[i].cpus == cpus)
			vec_push(&alike, &runs[i]);
	vec_sort(&alike, by_pace);
	return alike.count ? alike.items[(alike.count - 1) / 2] : nullptr;
}

static const struct run_row *median_of(const struct recording *recording, u32 cpus)
{
	return median_run(recording->runs.items, recording->runs.count, cpus);
}

static struct scaling_run summarize_runs(const struct recording *recording,
					 const struct run_row *median)
{
	struct scaling_run summary = { .cpus = median->cpus,
				       .wall_time = median->wall_time,
				       .cpu_time = median->user_time + median->system_time,
				       .shortest = UINT64_MAX,
				       .work = (double)median->work / WORK_UNIT,
				       .cut_off = median->cut_off };

	vec_each (run, &recording->runs) {
		if (run->cpus != median->cpus)
			continue;
		summary.repeats++;
		summary.shortest = MIN(summary.shortest, run->wall_time);
		summary.longest = MAX(summary.longest, run->wall_time);
	}
	return summary;
}

/* The usual noise counts as one more run, so that two that happen to agree prove little. */
static double noise_of(const struct recording *recording, const struct run_row *median)
{
	double squares = USUAL_NOISE * USUAL_NOISE, count = 0;

	vec_each (run, &recording->runs) {
		if (run->cpus != median->cpus || run->cut_off)
			continue;
		squares += pow(part_of(pace(run), pace(median)) - 1, 2);
		count++;
	}
	return sqrt(squares) / fmax(count, 1);
}

/*
 * Parallel code that fights over nothing costs the same for each piece of work on any number of
 * CPUs. If it took as long in both runs, they did the same work.
 */
static bool did_same_work(struct ledger *ledger)
{
	AUTO_HASHMAP growth_map growths = {};
	double now = 0, before = 0;

	find_growth(ledger, false, 0, &growths);
	vec_each (function, &ledger->functions) {
		const struct growth *growth = hashmap_get(&growths, function->key);
		bool is_parallel = runs_in_parallel(function) || function->is_shared_out;

		if (!is_parallel || growth->evidence > growth->now / CONTENDED_PARTS)
			continue;
		now += growth->now;
		before += growth->before;
	}
	return before > TELLING_PART * ledger->baseline.user && now < MORE_WORK * before &&
	       before < MORE_WORK * now;
}

static bool looks_timed(const struct run_row *narrow, const struct run_row *wide)
{
	return !wide->work &&
	       (double)distance(narrow->wall_time, wide->wall_time) <=
		       SAME_TIME * (double)wide->wall_time &&
	       user_work(wide) + system_work(wide) >=
		       MORE_WORK * (user_work(narrow) + system_work(narrow));
}

static const struct run_row *recorded_run(const struct recording *recording)
{
	vec_each (run, &recording->runs)
		if (run->recorded)
			return run;
	return nullptr;
}

static int by_cpus(const void *a, const void *b)
{
	return COMPARE(((const struct scaling_run *)a)->cpus,
		       ((const struct scaling_run *)b)->cpus);
}

/* `narrow` is nullptr if speed-ups cannot be known. */
static void list_runs(struct ledger *ledger, const struct run_row *narrow)
{
	AUTO_VEC u32_vec counts = {};

	vec_each (run, &ledger->recording->runs)
		u32_vec_add(&counts, run->cpus);
	vec_each (cpus, &counts) {
		const struct run_row *median = median_of(ledger->recording, *cpus);
		struct scaling_run *listed =
			vec_push(&ledger->result->runs, summarize_runs(ledger->recording, median));

		if (narrow && !median->cut_off)
			listed->speed_up = part_of(pace(narrow), pace(median));
	}
	vec_sort(&ledger->result->runs, by_cpus);
}

static void set_baseline(struct ledger *ledger, const struct run_row *narrow,
			 const struct run_row *wide)
{
	double ratio = work_of(wide) / work_of(narrow);

	ledger->baseline =
		(struct baseline_times){ .user = ratio * user_work(narrow),
					 .system = ratio * system_work(narrow),
					 .noise = hypot(noise_of(ledger->recording, narrow),
							noise_of(ledger->recording, wide)) };
}

void compare_runs(struct ledger *ledger)
{
	struct scaling *result = ledger->result;
	const struct run_row *narrow = median_of(ledger->recording, 1);
	const struct run_row *wide = recorded_run(ledger->recording);

	result->basis = SCALING_ESTIMATED;
	if (!narrow || !wide || !ledger->sees_whole_run)
		return;
	set_baseline(ledger, narrow, wide);
	if (narrow->cut_off)
		vec_push(&result->notes,
			 { .kind = NOTE_NARROW_RUN_CUT_OFF, .time = narrow->wall_time });
	else if (looks_timed(narrow, wide) && !did_same_work(ledger))
		vec_push(&result->notes, { .kind = NOTE_FIXED_TIME });
	else
		result->basis = SCALING_MEASURED;
	list_runs(ledger, result->basis == SCALING_MEASURED ? narrow : nullptr);
	if (result->basis != SCALING_MEASURED)
		ledger->baseline = (struct baseline_times){};
}
