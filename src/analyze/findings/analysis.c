// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/analysis.h"

const char *analysis_text(struct analysis *analysis, const char *bytes)
{
	return pool_take(&analysis->report->strings, text_printable(bytes ?: ""));
}

struct finding draft_finish(struct draft_finding *draft)
{
	struct finding finding = draft->value;

	vec_each (line, &draft->lines) {
		vec_each (access, &line->accesses)
			vec_push(&line->value.accesses, access->value);
		vec_free(&line->accesses);
		vec_push(&finding.lines, line->value);
	}
	vec_free(&draft->lines);
	vec_free(&draft->groups);
	draft->value = (struct finding){};
	return finding;
}

void draft_free(struct draft_finding *draft)
{
	struct finding finding = draft_finish(draft);

	finding_free(&finding);
}
