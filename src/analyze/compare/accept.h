// SPDX-License-Identifier: GPL-2.0-or-later
/* Applies an accept file, which lists the findings that a project has decided to live with. */
#pragma once

#include "report/report_set.h"

/* Marks the findings that the file's text names. `unmatched` starts zeroed. */
void accept_findings(struct report_set *set, const char *text, struct unmatched_lines *unmatched);
