// SPDX-License-Identifier: GPL-2.0-or-later
/* What the commands that read recordings share. */
#pragma once

#include "analyze/analyze.h"
#include "format/document.h"
#include "report/report_set.h"

/* Our usual recording, or perf's if there is only that. */
const char *default_input(void);
/* The set starts zeroed, and needs report_set_free() even on failure. */
bool load_reports(struct report_set *set, const char *const *paths, size_t count,
		  const struct report_options *options, struct error *error);
