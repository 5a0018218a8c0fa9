// SPDX-License-Identifier: GPL-2.0-or-later
#include "count/baseline.h"
#include <jansson.h>

enum {
	BASELINE_SCHEMA = 1,
	MAX_BASELINE_SIZE = 4 << 20
};

static void add(struct baseline *baseline, const char *name, const char *unit,
		struct moments moments)
{
	AUTO_FREE char *printable = text_printable(name);
	AUTO_FREE char *printable_unit = text_printable(unit);

	if (moments.count)
		vec_push(&baseline->measures,
			 { pool_add(&baseline->strings, printable),
			   pool_add(&baseline->strings, printable_unit), moments });
}

struct baseline baseline_of(const struct results *results)
{
	struct baseline baseline = {};

	add(&baseline, "elapsed", "s", results->elapsed);
	vec_each (result, &results->rows) {
		AUTO_FREE char *name = format("%s%s%s", result->key.label,
					      *result->key.label ? " " : "", result->spec.name);

		add(&baseline, name, result->spec.unit, result->value);
	}
	add(&baseline, "user", "s", results->user_time);
	add(&baseline, "system", "s", results->system_time);
	add(&baseline, "peak memory", "bytes", results->peak_memory);
	return baseline;
}

void baseline_print(const struct baseline *baseline, FILE *out)
{
	json_t *measures = json_array();
	json_auto_t *root = json_pack("{s:i,s:o}", "schema", BASELINE_SCHEMA, "measures", measures);

	vec_each (measure, &baseline->measures)
		json_array_append_new(
			measures,
			json_pack("{s:s,s:s,s:I,s:f,s:f}", "name", measure->name, "unit",
				  measure->unit, "runs", (json_int_t)measure->moments.count, "mean",
				  measure->moments.mean, "squares", measure->moments.squares));
	json_dumpf(root, out, JSON_INDENT(1));
}

bool baseline_load(struct baseline *baseline, const char *path, struct error *error)
{
	AUTO_FREE char *text = text_read_file(path, MAX_BASELINE_SIZE, error);
	json_auto_t *root = text ? json_loads(text, 0, nullptr) : nullptr;
	json_t *measures = json_object_get(root, "measures"), *item;
	size_t index;

	if (!text)
		return false;
	if (json_integer_value(json_object_get(root, "schema")) > BASELINE_SCHEMA)
		return fail(error, "%s was saved by a newer memc2c; upgrade, or save it again",
			    path);
	json_array_foreach (measures, index, item) {
		const char *name, *unit;
		json_int_t runs;
		double mean, squares;

		if (json_unpack(item, "{s:s,s:s,s:I,s:F,s:F}", "name", &name, "unit", &unit, "runs",
				&runs, "mean", &mean, "squares", &squares) ||
		    runs < 1 || squares < 0)
			return fail(error, "%s is damaged; save it again with `memc2c stat --save`",
				    path);
		add(baseline, name, unit, (struct moments){ runs, mean, squares });
	}
	return baseline->measures.count ||
	       fail(error, "%s is not a file from `memc2c stat --save`", path);
}

const struct measure *baseline_find(const struct baseline *baseline, const char *name)
{
	vec_each (measure, &baseline->measures)
		if (equal(measure->name, name))
			return measure;
	return nullptr;
}

void baseline_free(struct baseline *baseline)
{
	vec_free(&baseline->measures);
	pool_free(&baseline->strings);
}
