// SPDX-License-Identifier: GPL-2.0-or-later
/* Where the intervals of `top` go: the screen or lines of JSON, and a file of metrics. */
#pragma once

#include "format/document.h"
#include "output/tui/live.h"
#include "report/lost_time.h"

struct top_outputs {
	/* What was asked for. */
	bool json, quiet;
	const char *metrics_path; /* may be nullptr */
	const char *target;	  /* the label of the metrics */

	bool has_screen;
	struct live_screen screen;
	int terminal[3]; /* the standard streams that were taken from the command, or -1 */
	struct document lines;
	struct lost_time lost;
	bool metrics_failed;
};

/* Checks the outputs, and keeps a command that is forked next from writing among them. */
bool top_outputs_prepare(struct top_outputs *outputs, struct error *error);
/* Takes back the terminal, for messages. Call it once the command has been forked for good. */
void top_outputs_reclaim_terminal(struct top_outputs *outputs);
/* May take the look over. On failure, error->code is EPIPE if the reader has gone. */
bool top_outputs_show(struct top_outputs *outputs, struct look *look, struct error *error);
/* On the screen if that is open, and else on standard error. */
void top_outputs_say(struct top_outputs *outputs, const char *message);
void top_outputs_close(struct top_outputs *outputs);
