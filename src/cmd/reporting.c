// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/reporting.h"
#include "cmd/cli.h"
#include "format/command_line.h"

const char *default_input(void)
{
	return access(DEFAULT_RECORDING, F_OK) != 0 && access("perf.data", F_OK) == 0
		       ? "perf.data"
		       : DEFAULT_RECORDING;
}

static bool load_report(struct loaded_report *loaded, const char *path, bool with_arguments,
			const struct report_options *options, struct error *error)
{
	loader_init(&loaded->loader);
	loaded->loader.preload = options->skips_findings ? NULL : &loaded->modules;
	if (!loader_read(&loaded->loader, path, error))
		return false;
	if (!with_arguments) {
		AUTO_FREE char *command = command_to_show(&loaded->loader.recording);

		sink_fact(&loaded->loader.recording.sink, "command", command, 0);
	}
	names_init(&loaded->names, &loaded->loader.recording, &loaded->modules, NULL);
	report_build(&loaded->report, &loaded->loader, &loaded->names, options);
	input_close(&loaded->loader.input);
	return loaded->built = true;
}

bool load_reports(struct loaded *loaded, const char *const *paths, size_t count,
		  const char *vmlinux, const struct report_options *options, struct error *error)
{
	if (vmlinux && access(vmlinux, R_OK))
		return fail_errno(error, "cannot read %s", vmlinux);
	for (size_t i = 0; i < count; i++) {
		struct loaded_report *one = *vec_push(&loaded->all, NEW(struct loaded_report));

		one->modules.vmlinux = vmlinux;
		progress("reading recording %zu of %zu", i + 1, count);
		bool read = load_report(one, paths[i], loaded->with_arguments, options, error);

		progress_end();
		if (!read)
			return false;
		if (count > 1 && one->report.summary.by_latency !=
					 loaded->all.items[0]->report.summary.by_latency)
			return fail(
				error,
				"%s and %s cannot be merged: only one was sampled by a PMU; report them one by one",
				paths[0], paths[i]);
		vec_push(&loaded->set.reports, &one->report);
	}
	report_set_gather(&loaded->set);
	return true;
}

void loaded_free(struct loaded *loaded)
{
	vec_each (one, &loaded->all) {
		if ((*one)->built) {
			report_free(&(*one)->report);
			names_free(&(*one)->names);
		}
		loader_free(&(*one)->loader);
		modules_free(&(*one)->modules);
		free(*one);
	}
	vec_free(&loaded->all);
	report_set_free(&loaded->set);
}
