// SPDX-License-Identifier: GPL-2.0-or-later
/* Which threads fight over a finding's lines. */
#pragma once

#include "analyze/findings/analysis.h"

/* Adds one line's evidence to the finding's pairs. */
void add_thread_pairs(const struct profile *profile, const struct judged_line *judged,
		      struct finding *finding);
/* Puts the pairs in order, once every line has been added. */
void rank_thread_pairs(struct finding *finding);
