// SPDX-License-Identifier: GPL-2.0-or-later
/* Says what data a finding is about. */
#pragma once

#include "analyze/report.h"

/* Sets the finding's name, subject, allocations and hint. */
void describe_subject(struct report *report, struct finding *finding);
/* "worker_new, app.c:12". */
const char *site_phrase(struct report *report, const struct location *where);
/* Whether the data lies where malloc and its like put things. */
bool line_is_on_heap(const struct report_line *line, const struct report_access *access);
