// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/text/diagnostics.h"

#include "output/words/diagnosis.h"
#include "output/words/fixes.h"
#include "output/words/phrases.h"
#include "output/words/remarks.h"

static void print_line(FILE *out, const char *file, u32 line, const char *level, const char *text)
{
	if (*file && line)
		fprintf(out, "%s:%u: %s: %s\n", file, line, level, text);
	else
		fprintf(out, PACKAGE_NAME ": %s: %s\n", level, text);
}

/* At the declaration or allocation to change, if that is known. */
static void print_fix(FILE *out, const struct report *report, const struct fix *fix,
		      const struct location *fallback)
{
	AUTO_FREE char *advice = fix_text(report, fix), *text = format("fix: %s", advice);

	if (fix->kind == FIX_ALLOCATE_ALIGNED && fix->has_site)
		print_line(out, fix->site.file, fix->site.line, "note", text);
	else if (fix->type.is_users_own && *fix->type.file)
		print_line(out, fix->type.file, fix->type.line, "note", text);
	else if (fix->kind == FIX_ALIGN_VARIABLES && fix->parts.count)
		print_line(out, fix->parts.items->file, fix->parts.items->line, "note", text);
	else
		print_line(out, fallback->file, fallback->line, "note", text);
}

static void print_finding(FILE *out, const struct set_finding *entry)
{
	const struct finding *finding = entry->finding;
	AUTO_VEC access_list accesses = accesses_in_source(finding);
	const struct location nowhere = { .file = "" };
	const struct location *where = accesses.count ? &accesses.items[0]->where : &nowhere;
	AUTO_FREE char *diagnosis = diagnosis_phrase(entry);
	AUTO_FREE char *text = format("%s [%s]", diagnosis, verdict_keyword(finding->verdict));

	print_line(out, where->file, where->line, "warning", text);
	vec_each (access, &accesses) {
		AUTO_FREE char *use = access_phrase(*access);

		print_line(out, (*access)->where.file, (*access)->where.line, "note", use);
	}
	vec_each (fix, &finding->fixes)
		print_fix(out, entry->report, fix, where);
}

void print_diagnostics(FILE *out, const struct report_set *set)
{
	vec_each (entry, &set->findings)
		print_finding(out, entry);
	vec_each (report, &set->reports) {
		if (report->summary.conclusive)
			continue;

		AUTO_FREE char *doubt = remark_text(&report->summary.doubt);
		AUTO_FREE char *text = format("inconclusive: %s", doubt);

		print_line(out, "", 0, "note", text);
	}
}
