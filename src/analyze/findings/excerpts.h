// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies the lines of source around the findings' accesses into the report. */
#pragma once

#include "analyze/findings/analysis.h"

/* Each line gets a few, from such files as are unchanged since the recording. */
void add_excerpts(struct analysis *analysis);
