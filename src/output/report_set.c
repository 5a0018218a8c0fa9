// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/report_set.h"
#include "output/json/report.h"
#include "output/phrases.h"

void print_report_set(const struct terminal *terminal, const struct report_set *set,
		      const struct text_options *options)
{
	vec_each (report, &set->reports) {
		AUTO_FREE char *headline = headline_phrase(*report);

		terminal_paragraph(terminal, 0, STYLE_PLAIN, "%s, %s", (*report)->summary.host,
				   headline);
		if (*(*report)->summary.conclusion)
			terminal_paragraph(terminal, 4, STYLE_PLAIN, "%s",
					   (*report)->summary.conclusion);
		print_notes(terminal, *report);
	}
	vec_each (entry, &set->findings) {
		AUTO_FREE char *share = share_phrase(entry->share);
		struct text_options numbered = *options;

		numbered.number = entry - set->findings.items + 1;
		terminal_styled(
			terminal, STYLE_BOLD,
			"\nIn %u of %zu recordings, up to %s of their %s. At its worst, on %s:",
			entry->reports, set->reports.count, share, report_unit(entry->report),
			entry->report->summary.host);
		print_finding(terminal, entry->report, entry->finding, &numbered);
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

json_t *report_set_json(const struct report_set *set)
{
	json_t *summary = json_pack("{ss sb}", "status", status_keyword(set->status), "conclusive",
				    set->conclusive),
	       *recordings = json_array(), *findings = json_array(), *lines = json_array();

	vec_each (report, &set->reports) {
		json_t *own = summary_json(&(*report)->summary);

		add_summary(summary, own);
		json_array_append_new(recordings, own);
	}
	vec_each (entry, &set->findings) {
		json_t *finding = finding_json(entry->report, entry->finding);

		SET(finding, "share", json_real(entry->share));
		SET_NUMBER(finding, "recordings", entry->reports);
		json_array_append_new(findings, finding);
		vec_each (each, &entry->finding->lines)
			json_array_append_new(
				lines, line_json(entry->report, each, entry - set->findings.items));
	}
	return json_pack("{si so so so so}", "schema", JSON_SCHEMA, "summary", summary,
			 "recordings", recordings, "findings", findings, "lines", lines);
}
