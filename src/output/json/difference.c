// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/json/difference.h"

#include "output/json/report.h"
#include "output/words/phrases.h"

static const char *const reasons[UNCERTAINTY_COUNT] = {
	[UNCERTAINTY_NONE] = "",
	[UNCERTAINTY_INCONCLUSIVE] = "inconclusive",
	[UNCERTAINTY_NEAR_LIMIT] = "near-limit",
	[UNCERTAINTY_NO_SYMBOLS] = "no-symbols",
};

static json_t *side_json(const struct set_finding *entry)
{
	return entry ? json_pack("{ss sf}", "verdict", verdict_keyword(entry->finding->verdict),
				 "share", entry->share)
		     : json_null();
}

static json_t *change_json(const struct change *change)
{
	json_t *object = json_object();

	SET(object, "key", json_string(change->finding->key));
	SET(object, "name", json_string(change->finding->name));
	SET(object, "change", json_string(outcome_keyword(change->outcome)));
	SET(object, "reason", json_text(reasons[change->uncertainty]));
	SET(object, "old", side_json(change->old));
	SET(object, "new", side_json(change->new));
	return object;
}

json_t *difference_json(const struct difference *difference)
{
	json_t *object = json_object(), *findings = json_array();

	vec_each (change, &difference->changes)
		json_array_append_new(findings, change_json(change));
	SET_NUMBER(object, "schema", JSON_SCHEMA);
	SET(object, "old", summary_json(difference->old));
	SET(object, "new", summary_json(difference->new));
	SET(object, "shares_comparable", json_boolean(difference->same_unit));
	SET(object, "findings", findings);
	return object;
}
