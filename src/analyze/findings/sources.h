// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives a report the program's source files, for writing patches. */
#pragma once

#include "analyze/findings/analysis.h"

void add_sources(struct analysis *analysis);
