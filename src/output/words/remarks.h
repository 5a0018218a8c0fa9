// SPDX-License-Identifier: GPL-2.0-or-later
/* The words for doubts, notes and hints. The caller frees the texts. */
#pragma once

#include "report/report.h"

/* Empty for REMARK_NONE. */
char *remark_text(const struct remark *remark);
/* What a report without findings proves, or why findings may be missing. Else empty. */
char *conclusion_text(const struct report *report);
/* Why some of a line's source is not shown. Else empty. */
char *omission_text(const struct excerpts *excerpts);
