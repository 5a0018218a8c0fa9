// SPDX-License-Identifier: GPL-2.0-or-later
/* What the commands that read a recording share: from its path to a finished report. */
#pragma once

#include "analyze/report.h"

struct loaded_report {
	struct source source;
	struct modules modules;
	struct names names;
	struct report report;
	bool built;
};

/* `vmlinux` may be NULL. The result needs loaded_report_free() even on failure. */
bool load_report(struct loaded_report *loaded, const char *path, const char *vmlinux,
		 const struct report_options *options, struct error *error);
void loaded_report_free(struct loaded_report *loaded);
