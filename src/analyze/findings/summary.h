// SPDX-License-Identifier: GPL-2.0-or-later
/* Describes the run as a whole, and decides what a report without findings proves. */
#pragma once

#include "analyze/report.h"

/* Appends what the reader must know about a recording of any kind. */
void note_damage(const struct recording *recording, u64 lost, struct pool *strings,
		 string_vec *notes);
void summarize(struct report *report, const struct report_options *options);
