// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/callers.h"

#include "core/text.h"

struct location locate_access(struct report *report, const struct access *access)
{
	const struct mapping *mapping = profile_mapping(&report->profile, access->code_mapping);
	const code_frames *frames = names_code(report->names, mapping, access->sample->ip);
	const struct code_name *own = vec_last(frames);

	for (size_t i = frames->count; i--;)
		if (!frames->items[i].in_library)
			own = &frames->items[i];
	return (struct location){
		.function = report_text(report, own->function),
		.file = report_text(report, own->file),
		.via = report_text(report, NULL),
		.module = report_text(report, mapping ? mapping->path : NULL),
		.offset = access->sample->ip - (mapping ? mapping->start - mapping->offset : 0),
		.line = own->line,
	};
}
