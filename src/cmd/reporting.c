// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/reporting.h"

bool load_report(struct loaded_report *loaded, const char *path, const char *vmlinux,
		 const struct report_options *options, struct error *error)
{
	*loaded = (struct loaded_report){ .modules.vmlinux = vmlinux };
	source_init(&loaded->source);
	if (vmlinux && access(vmlinux, R_OK))
		return fail_errno(error, "cannot read %s", vmlinux);
	if (!source_read(&loaded->source, path, error))
		return false;
	names_init(&loaded->names, &loaded->source.recording, &loaded->modules, NULL);
	report_build(&loaded->report, &loaded->source, &loaded->names, options);
	loaded->built = true;
	return true;
}

void loaded_report_free(struct loaded_report *loaded)
{
	if (loaded->built) {
		report_free(&loaded->report);
		names_free(&loaded->names);
	}
	modules_free(&loaded->modules);
	source_free(&loaded->source);
}
