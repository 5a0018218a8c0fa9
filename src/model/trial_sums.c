// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/trial_sums.h"

/* Each transfer stalls the thread that takes the line, and the one that waits to take it back. */
double explained_part(double transfer_rate, const struct trial_context *context)
{
	double stalled = 2 * transfer_rate * context->machine->transfer_time;

	return stalled >= context->heat_rate ? 1 : stalled / context->heat_rate;
}

double rate_that_explains(double part, const struct trial_context *context)
{
	return part * context->heat_rate / (2 * context->machine->transfer_time);
}

static double exposed_part(const struct trial *trial)
{
	return fmin(trial->exposure / ARMING_DISTURBANCE, 1);
}

struct outcome judge_trial(const struct trial *trial, u32 words,
			   const struct trial_context *context)
{
	if (trial->ping_pong) {
		double rate = context->rate_limit > 0 ? fmin(trial->rate, context->rate_limit)
						      : trial->rate;
		double part = explained_part(rate, context);

		return (struct outcome){ context->weight * part, context->weight * (1 - part) };
	}

	double calm = context->weight * exposed_part(trial);

	/* If the others hit nothing, they may have been busy on the words that were left out. */
	if (!trial->crossings)
		calm *= trial->threads * __builtin_popcount(trial->words) / words;
	return (struct outcome){ 0, calm };
}

static void add_coverage(struct trial_sums *sums, const struct trial *trial, double weight)
{
	for (u32 word = 0; word < sums->words; word++)
		if (trial->words >> word & 1)
			sums->coverage[word] += (float)(weight * trial->threads);
}

void trial_sums_add(struct trial_sums *sums, const struct trial *trial,
		    const struct trial_context *context)
{
	struct outcome outcome = judge_trial(trial, sums->words, context);

	sums->trials++;
	sums->contended += outcome.contended;
	sums->calm += outcome.calm;
	add_coverage(sums, trial,
		     trial->ping_pong ? outcome.calm : context->weight * exposed_part(trial));
	if (trial->ping_pong) {
		sums->ping_pongs++;
		sums->contended_squares += outcome.contended * outcome.contended / context->weight;
		sums->caught += context->weight;
		sums->lags += context->weight * fmin(trial->lag, trial->stretch);
		return;
	}
	sums->exposure += context->weight * trial->exposure;
	if (!trial->crossings)
		return;
	sums->handovers += outcome.calm;
	sums->arrivals += outcome.calm / fmax(trial->lag, trial->exposure + ARMING_DISTURBANCE);
	sums->unclear += context->weight - outcome.calm;
	sums->unclear_lags = fmax(sums->unclear_lags, trial->stretch + 2 * ARMING_DISTURBANCE);
	if (trial->exposure > 0) {
		/* A crossing takes the line at most once and gives it back once. */
		double most =
			TRANSFER_SPREAD * trial->crossings / (trial->exposure + ARMING_DISTURBANCE);

		sums->crossings +=
			context->weight * trial->exposure * explained_part(most, context);
	}
}

u32 least_watched_words(const struct trial_sums *sums)
{
	const double slack = 0.1;
	double least = INFINITY;
	u32 words = 0;

	for (u32 word = 0; word < sums->words; word++)
		least = fmin(least, sums->coverage[word]);
	for (u32 word = 0; word < sums->words; word++)
		if (sums->coverage[word] < least + slack)
			words |= 1U << word;
	return words;
}

/* The part of the line that no trial would have seen another thread use. */
static double unwatched_part(const struct trial_sums *sums)
{
	double missing = 0;

	for (u32 word = 0; word < sums->words; word++)
		missing += fmax(1 - sums->coverage[word], 0);
	return missing / sums->words;
}

/*
 * Traps stretch a thread's turn on a line. So where threads take turns, the next one sometimes
 * arrives during the hits of the last. The calm trials show how often threads arrive.
 */
static double contended_by_chance(const struct trial_sums *sums, const struct machine *machine)
{
	if (!sums->ping_pongs)
		return 0;

	double stretch = 2 * sums->lags / sums->caught + machine->trap_time;

	return sums->arrivals * stretch * sums->contended / sums->caught;
}

/* Among calm trials, one visit says nothing: a thread may have come once, to read a result. */
static double lone_visit(const struct trial_sums *sums)
{
	const double enough_calm = 3;

	return sums->calm >= enough_calm && sums->unclear <= 1 ? sums->unclear : 0;
}

/* Wilson's interval for a proportion. */
static struct range proportion(double successes, double trials)
{
	const double z2 = STANDARD_ERRORS * STANDARD_ERRORS;
	double centre = (successes + z2 / 2) / (trials + z2);
	double margin = STANDARD_ERRORS * sqrt(successes * (trials - successes) / trials + z2 / 4) /
			(trials + z2);

	return (struct range){ centre - margin, successes / trials, centre + margin };
}

struct range contended_part(const struct trial_sums *sums, const struct machine *machine)
{
	double trials = sums->contended + sums->calm;

	if (trials <= 0)
		return (struct range){ 0, 0, 1 };

	double chance = contended_by_chance(sums, machine);
	double excess = fmax(sums->contended - chance, 0);
	double error = STANDARD_ERRORS * sqrt(sums->contended_squares);

	if (excess - chance > error) {
		/* A slow ping-pong explains only a part of the time, and more if transfers are
		 * dear. */
		double each = sums->contended / sums->caught;
		struct range explained = { each * each, each, fmin(each * TRANSFER_SPREAD, 1) };

		explained.low = fmax(explained.low, each / TRANSFER_SPREAD);
		return range_joint_product(proportion(fmin(excess / each, trials), trials),
					   explained);
	}

	/* Threads that work in step come one right after the other, more often than chance has it.
	 */
	double in_step =
		fmax(sums->unclear - 2 * sums->arrivals * sums->unclear_lags - lone_visit(sums), 0);
	double unexplained =
		(fmax(excess - chance, 0) + in_step) / (trials + in_step) + unwatched_part(sums);

	if (sums->exposure > 0)
		unexplained += sums->crossings / sums->exposure;
	return (struct range){ 0, 0, fmin(unexplained, 1) };
}
