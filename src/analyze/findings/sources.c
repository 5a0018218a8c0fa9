// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/sources.h"

#include "symbols/libraries.h"

static void add_file(struct analysis *analysis, const struct known_source *known)
{
	struct report *report = analysis->report;
	struct report_source file = { .path = pool_add(&report->strings, known->key),
				      .dialect = pool_add(&report->strings, known->dialect) };

	file.state = source_files_read(&analysis->names->sources.files, file.path, &file.text);
	vec_push(&report->sources.files, file);
}

void add_sources(struct analysis *analysis)
{
	const struct recording *recording = analysis->profile.recording;
	struct report *report = analysis->report;

	report->sources.recorded_at = recording_number(recording, "wall_clock");
	vec_each (known, &analysis->names->sources.files.known)
		if (!is_library_source(known->key))
			add_file(analysis, known);
	vec_each (mapping, &recording->mappings)
		if ((mapping->flags & MAPPING_EXECUTABLE) && mapping_is_file(mapping) &&
		    !is_system_library(mapping->path))
			string_vec_add(&report->sources.programs,
				       pool_add(&report->strings, mapping->path));
}
