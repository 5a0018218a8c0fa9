// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/report_set.h"
#include "output/json/report.h"
#include "output/phrases.h"

void print_survey(const struct terminal *terminal, const struct survey *survey,
		  const struct text_options *options)
{
	vec_each (report, &survey->reports) {
		AUTO_FREE char *headline = headline_phrase(*report);

		terminal_paragraph(terminal, 0, STYLE_PLAIN, "%s, %s", (*report)->summary.host,
				   headline);
		if (*(*report)->summary.conclusion)
			terminal_paragraph(terminal, 4, STYLE_PLAIN, "%s",
					   (*report)->summary.conclusion);
		print_notes(terminal, *report);
	}
	vec_each (cause, &survey->causes) {
		AUTO_FREE char *share = share_phrase(cause->share);
		struct text_options numbered = *options;

		numbered.number = cause - survey->causes.items + 1;
		terminal_styled(
			terminal, STYLE_BOLD,
			"\nIn %u of %zu recordings, up to %s of their %s. At its worst, on %s:",
			cause->reports, survey->reports.count, share, report_unit(cause->report),
			cause->report->summary.host);
		print_finding(terminal, cause->report, cause->finding, &numbered);
	}
}

static void add_summary(json_t *sum, json_t *summary)
{
	static const char *const counts[] = { "samples",     "loads",	"stores", "local_hitm",
					      "remote_hitm", "threads", "probes", "lost" };

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		SET_NUMBER(sum, counts[i],
			   json_integer_value(json_object_get(sum, counts[i])) +
				   json_integer_value(json_object_get(summary, counts[i])));
}

json_t *survey_json(const struct survey *survey)
{
	json_t *summary = json_pack("{ss sb}", "status", status_keyword(survey->status),
				    "conclusive", survey->conclusive),
	       *recordings = json_array(), *findings = json_array(), *lines = json_array();

	vec_each (report, &survey->reports) {
		json_t *own = summary_json(&(*report)->summary);

		add_summary(summary, own);
		json_array_append_new(recordings, own);
	}
	vec_each (cause, &survey->causes) {
		json_t *finding = finding_json(cause->report, cause->finding);

		SET(finding, "share", json_real(cause->share));
		SET_NUMBER(finding, "recordings", cause->reports);
		json_array_append_new(findings, finding);
		vec_each (each, &cause->finding->lines)
			json_array_append_new(lines, line_json(cause->report, each,
							       cause - survey->causes.items));
	}
	return json_pack("{si so so so so}", "schema", JSON_SCHEMA, "summary", summary,
			 "recordings", recordings, "findings", findings, "lines", lines);
}
