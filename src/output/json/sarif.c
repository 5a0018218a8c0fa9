// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/json/sarif.h"

#include "output/words/fixes.h"
#include "output/words/phrases.h"
#include "output/words/remarks.h"

#include <ctype.h>

enum {
	MAX_RELATED = 16
};

/* Review tools want paths from the top of the repository, which is where CI runs. */
static json_t *uri_of(const char *path)
{
	AUTO_FREE char *here = getcwd(NULL, 0), *real = realpath(path, NULL);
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
	AUTO_FREE char *text =
		format("%s of %s in %s", kind_keyword(access->kind),
		       *access->name ? access->name : "unnamed data", access->where.function);

	return json_pack("{sI s{ss} s{s{so} s{sI}}}", "id", (json_int_t)id, "message", "text", text,
			 "physicalLocation", "artifactLocation", "uri", uri_of(access->where.file),
			 "region", "startLine", (json_int_t)access->where.line);
}

static json_t *result_json(const struct set_finding *entry)
{
	const struct finding *finding = entry->finding;
	const struct report_access *worst = NULL;
	json_t *related = json_array();
	AUTO_FREE char *share = cost_phrase(entry->shares);
	AUTO_FREE char *advice = finding->fixes.count
					 ? fix_text(entry->report, finding->fixes.items)
					 : remark_text(&finding->hint);
	AUTO_FREE char *text = format("%s, %s of %s: %s. Fix: %s", verdict_phrase(finding->verdict),
				      share, report_unit(entry->report), finding->subject, advice);

	vec_each (access, &finding->lines.items->accesses) {
		if (!*access->where.file || !access->where.line)
			continue;
		if (!worst || access->cost > worst->cost)
			worst = access;
		if (json_array_size(related) < MAX_RELATED)
			json_array_append_new(related,
					      place_json(access, json_array_size(related) + 1));
	}
	return json_pack("{ss ss s{ss} so so s{ss ss} so*}", "ruleId",
			 verdict_keyword(finding->verdict), "level",
			 entry->ruling == RULING_FAILS ? "error" : "note", "message", "text", text,
			 "locations", worst ? json_pack("[o]", place_json(worst, 0)) : json_array(),
			 "relatedLocations", related, "partialFingerprints", "finding/v1",
			 finding->name, "finding/v2", finding->key, "suppressions",
			 entry->accepted ? json_pack("[{ss}]", "kind", "external") : NULL);
}

json_t *report_set_sarif(const struct report_set *set)
{
	json_t *results = json_array();
	json_t *rules = json_pack(
		"[{ss s{ss}} {ss s{ss}} {ss s{ss}}]", "id", "false-sharing", "shortDescription",
		"text", "Threads use different data in one cache line", "id", "true-sharing",
		"shortDescription", "text", "Threads contend for the same data", "id", "mixed",
		"shortDescription", "text", "Contended data shares its cache line with other data");

	vec_each (entry, &set->findings)
		json_array_append_new(results, result_json(entry));
	return json_pack("{ss s[{s{s{ss ss so}} s[{sb}] so}]}", "version", "2.1.0", "runs", "tool",
			 "driver", "name", PACKAGE_NAME, "version", PACKAGE_VERSION, "rules", rules,
			 "invocations", "executionSuccessful", set->conclusive, "results", results);
}
