// SPDX-License-Identifier: GPL-2.0-or-later
/* What the commands that read recordings share: from paths to finished reports, and on to files. */
#pragma once

#include "analyze/compare/report_set.h"
#include "format/document.h"

struct loaded_report {
	struct loader loader;
	struct modules modules;
	struct names names;
	struct report report;
	bool built;
};

struct loaded {
	struct report_set set;
	VEC(struct loaded_report *) all;
	bool with_arguments; /* the caller may set it, to show all that a recording holds */
};

/* Our usual recording, or perf's if there is only that. */
const char *default_input(void);
/* `vmlinux` may be NULL. The result, which starts zeroed, needs loaded_free() even on failure. */
bool load_reports(struct loaded *loaded, const char *const *paths, size_t count,
		  const char *vmlinux, const struct report_options *options, struct error *error);
void loaded_free(struct loaded *loaded);
