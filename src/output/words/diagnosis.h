// SPDX-License-Identifier: GPL-2.0-or-later
/* A finding in one sentence, and its places in the source, for tools that annotate code. */
#pragma once

#include "report/report_set.h"

typedef VEC(const struct report_access *) access_list;

/* The costliest accesses of its worst line that have a file and a line, the costliest first. */
access_list accesses_in_source(const struct finding *finding);
/* "false sharing, 97% of CPU time: stats (struct stats, app.c:12)". The caller frees it. */
char *diagnosis_phrase(const struct set_finding *entry);
/* "atomic of stats.parsed in parse_jobs". The caller frees it. */
char *access_phrase(const struct report_access *access);
