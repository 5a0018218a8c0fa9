// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Adds up the trials of a line, or of a group of lines, and says what part of the time sampled
 * there is contention. The prober asks this to choose its next probe, and the analysis for its
 * verdict.
 */
#pragma once

#include "model/trial.h"
#include "util/range.h"

enum {
	MAX_LINE_WORDS = 32
};

/* Bounds lie this many standard errors out. So it takes three ping-pongs to prove anything. */
#define STANDARD_ERRORS 1.5
/* The time of a transfer varies by up to this factor during a run, and between pairs of cores. */
#define TRANSFER_SPREAD 3.0

/* What one trial adds. A trial without exposure adds to neither. */
struct outcome {
	double contended, calm;
};

struct trial_sums {
	u32 words; /* in a line */
	u32 trials, ping_pongs;
	double contended, contended_squares, calm;
	double lags, caught; /* of the ping-pongs: their lags and their weights */
			     /* Of the trials in which a second thread came after the first. */
	double handovers;    /* those with exposure */
	double arrivals;     /* the sum of 1 / lag of those */
	double unclear, unclear_lags; /* those without, and the longest lag that leaves none */
	/* Of the trials without a ping-pong. Crossings are in the time that they could explain. */
	double exposure, crossings;
	float coverage[MAX_LINE_WORDS]; /* of each word; 1 once all other threads have been watched
					 */
};

/* The circumstances of a trial. */
struct trial_context {
	const struct machine *machine;
	double heat_rate;  /* the time sampled on the line, for each nanosecond that it is in use */
	double weight;	   /* 1 for a whole trial */
	double rate_limit; /* the highest rate of transfers to believe; 0 for any */
};

/* The part of the heat that transfers at this rate can account for. */
double explained_part(double transfer_rate, const struct trial_context *context);
/* The reverse. */
double rate_that_explains(double part, const struct trial_context *context);
struct outcome judge_trial(const struct trial *trial, u32 words,
			   const struct trial_context *context);
void trial_sums_add(struct trial_sums *sums, const struct trial *trial,
		    const struct trial_context *context);
/* From 0 to 1. The lower bound is above 0 only if chance cannot explain the ping-pongs. */
struct range contended_part(const struct trial_sums *sums, const struct machine *machine);
/* A bit for each of the words on which other threads have been watched least. */
u32 least_watched_words(const struct trial_sums *sums);

/* The bounds of a sum that rests on this many events. */
static inline struct range counted_range(double sum, double events)
{
	double error = STANDARD_ERRORS / sqrt(fmax(events, 1));

	return (struct range){ sum * fmax(1 - error, 0), sum, sum * (1 + error) };
}
