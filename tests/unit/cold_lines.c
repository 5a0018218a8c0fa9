// SPDX-License-Identifier: GPL-2.0-or-later
/* Many lines, each with code of its own and each too cold to matter alone. */
#include "stage.h"

enum {
	LINES = 250,
	LINE_SPACING = 256
};

/* Fills in Alice's and Bob's parts. Bob's word is `apart` bytes after Alice's. */
static void cast(struct part parts[3], u64 line, u64 apart)
{
	u64 address = DATA + line * LINE_SPACING, ip = TEXT + 8 * line;

	parts[0] = (struct part){ ALICE, ADD, address, .ip = ip };
	parts[1] = (struct part){ BOB, ADD, address + apart, .ip = ip };
	parts[2] = (struct part){};
}

/* The threads are sampled on each line at different times, so that samples prove nothing. */
static void sample_all_lines(struct stage *stage)
{
	struct part now[3], later[3];

	for (u64 tick = 0; tick < 1000; tick++) {
		cast(now, tick % LINES, 8);
		cast(later, (tick + LINES / 2) % LINES, 8);
		stage_run(stage, tick, tick + 1, PARTS(now[0], later[1]));
	}
}

static void probe_line(struct stage *stage, u64 line, int count, u64 apart)
{
	struct part parts[3];

	cast(parts, line, apart);
	stage_probes(stage, 100 + 10 * line, count, parts);
}

static double share_of_all(struct stage *stage)
{
	double cost = 0;

	vec_each (finding, &stage_report(stage)->findings) {
		assert_int_equal(finding->verdict, VERDICT_FALSE_SHARING);
		cost += finding->cost.best;
	}
	return report_share(&stage->report, cost);
}

TEST(cold_lines_that_were_proven_alone_speak_for_the_others)
{
	STAGE(stage);
	sample_all_lines(&stage);
	for (u64 line = 0; line < 5; line++)
		probe_line(&stage, line, 4, 8);
	assert_true(share_of_all(&stage) > 0.5);
}

TEST(one_odd_line_does_not_make_the_cold_lines_mixed)
{
	STAGE(stage);
	sample_all_lines(&stage);
	for (u64 line = 0; line < 5; line++)
		probe_line(&stage, line, 2, line ? 8 : 0);
	assert_true(share_of_all(&stage) > 0.5);
}
