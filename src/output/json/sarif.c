// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/json/sarif.h"

#include "output/words/diagnosis.h"
#include "output/words/fixes.h"
#include "output/words/phrases.h"
#include "output/words/remarks.h"
#include "patch/patches.h"

#include <ctype.h>

/* Review tools want paths from the top of the repository, which is where CI runs. */
static json_t *uri_of(const char *path)
{
	AUTO_FREE char *here = getcwd(nullptr, 0), *real = realpath(path, nullptr);
	const char *rest = real ?: path;

	if (here && starts_with(rest, here) && rest[strlen(here)] == '/')
		rest += strlen(here) + 1;
	AUTO_FREE char *uri = allocate(3 * strlen(rest) + sizeof("file://"), 1);
	char *out = stpcpy(uri, *rest == '/' ? "file://" : "");

	for (; *rest; rest++)
		out += sprintf(out, isalnum((u8)*rest) || strchr("/-._~", *rest) ? "%c" : "%%%02X",
			       (u8)*rest);
	return json_string(uri);
}

static json_t *place_json(const struct report_access *access, size_t id)
{
	AUTO_FREE char *text = access_phrase(access);

	return json_pack("{sI s{ss} s{s{so} s{sI}}}", "id", (json_int_t)id, "message", "text", text,
			 "physicalLocation", "artifactLocation", "uri", uri_of(access->where.file),
			 "region", "startLine", (json_int_t)access->where.line);
}

/* Columns count characters from 1, without a byte-order mark. */
static json_int_t column_of(const char *text, const char *at)
{
	json_int_t column = 1;

	for (const char *byte = after_byte_order_mark(start_of_line(text, at)); byte < at; byte++)
		column += (*byte & 0xc0) != 0x80;
	return column;
}

/* nullptr if the new text is not UTF-8. */
static json_t *replacement_json(struct file_edits edits)
{
	const char *text = edits.file->text, *start = edits.first->start, *end = edits.end[-1].end;
	AUTO_FREE char *inserted = edited_range(edits, start, end);

	return json_pack("{s{sI sI sI sI} s{ss}}", "deletedRegion", "startLine",
			 (json_int_t)count_breaks(text, start) + 1, "startColumn",
			 column_of(text, start), "endLine", (json_int_t)count_breaks(text, end) + 1,
			 "endColumn", column_of(text, end), "insertedContent", "text", inserted);
}

/* Edits that touch become one replacement, so that their order is not left to the reader. */
static json_t *change_json(struct file_edits edits)
{
	json_t *replacements = json_array();

	for (struct file_edits run = edits; run.first < edits.end; run.first = run.end) {
		run.end = run.first + 1;
		while (run.end < edits.end && run.end->start == run.end[-1].end)
			run.end++;
		if (json_array_append_new(replacements, replacement_json(run))) {
			json_decref(replacements);
			return nullptr;
		}
	}
	return json_pack("{s{so} so}", "artifactLocation", "uri", uri_of(edits.file->path),
			 "replacements", replacements);
}

/* nullptr unless the whole patch can be given. */
static json_t *fixes_json(const struct patch *patch, const char *advice)
{
	if (!patch->edits.count)
		return nullptr;

	json_t *changes = json_array();
	AUTO_FREE char *warnings = text_join(&patch->warnings, "; ", "; ", SIZE_MAX);
	AUTO_FREE char *printable = text_printable(warnings);
	AUTO_FREE char *text = format("%s%s%s", advice, *warnings ? " Warning: " : "", printable);

	for (struct file_edits file = {}; edits_next_file(&patch->edits, &file);) {
		if (json_array_append_new(changes, change_json(file))) {
			json_decref(changes);
			return nullptr;
		}
	}
	return json_pack("[{s{ss} so}]", "description", "text", text, "artifactChanges", changes);
}

static json_t *result_json(const struct patch *patch)
{
	const struct set_finding *entry = patch->finding;
	const struct finding *finding = entry->finding;
	AUTO_VEC access_list accesses = accesses_in_source(finding);
	json_t *locations = json_array(), *related = json_array();
	AUTO_FREE char *diagnosis = diagnosis_phrase(entry);
	AUTO_FREE char *advice = finding->fixes.count
					 ? fix_text(entry->report, finding->fixes.items)
					 : remark_text(&finding->hint);
	AUTO_FREE char *text = format("%s. Fix: %s", diagnosis, advice);

	if (accesses.count)
		json_array_append_new(locations, place_json(accesses.items[0], 0));
	vec_each (access, &accesses)
		json_array_append_new(related, place_json(*access, json_array_size(related) + 1));
	return json_pack("{ss ss s{ss} so so s{ss ss} so* so*}", "ruleId",
			 verdict_keyword(finding->verdict), "level",
			 entry->ruling == RULING_FAILS ? "error" : "note", "message", "text", text,
			 "locations", locations, "relatedLocations", related, "partialFingerprints",
			 "finding/v1", finding->name, "finding/v2", finding->key, "suppressions",
			 entry->accepted ? json_pack("[{ss}]", "kind", "external") : nullptr,
			 "fixes", fixes_json(patch, advice));
}

json_t *report_set_sarif(const struct report_set *set)
{
	CLEANUP(patches_free) struct patches patches;
	json_t *results = json_array();
	json_t *rules = json_pack(
		"[{ss s{ss}} {ss s{ss}} {ss s{ss}}]", "id", "false-sharing", "shortDescription",
		"text", "Threads use different data in one cache line", "id", "true-sharing",
		"shortDescription", "text", "Threads contend for the same data", "id", "mixed",
		"shortDescription", "text", "Contended data shares its cache line with other data");

	patches_plan(&patches, set);
	vec_each (patch, &patches.all)
		json_array_append_new(results, result_json(patch));
	return json_pack("{ss s[{s{s{ss ss so}} s[{sb}] ss so}]}", "version", "2.1.0", "runs",
			 "tool", "driver", "name", PACKAGE_NAME, "version", PACKAGE_VERSION,
			 "rules", rules, "invocations", "executionSuccessful", set->conclusive,
			 "columnKind", "unicodeCodePoints", "results", results);
}
