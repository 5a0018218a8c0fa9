// SPDX-License-Identifier: GPL-2.0-or-later
/* Gathers contended lines into findings, one for each cause. */
#pragma once

#include "analyze/report.h"

void gather_findings(struct report *report, const struct report_options *options);
void finding_free(struct finding *finding);
