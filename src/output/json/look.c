// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/json/look.h"

#include "output/json/report.h"

static json_t *trend_json(struct trend trend)
{
	json_t *shares = json_array();

	for (size_t i = 0; i < TREND_LENGTH; i++)
		json_array_append_new(shares, json_real(trend.shares[i]));
	return shares;
}

void print_look_json(FILE *out, const struct look *look)
{
	json_t *whole = checked(report_set_json(&look->set));
	json_t *findings = json_object_get(whole, "findings");

	SET_NUMBER(whole, "wall_clock_ns", look->wall_clock);
	SET_NUMBER(whole, "interval_ns", look->interval);
	SET_NUMBER(whole, "cpu_ns", look->cpu_time);
	SET_NUMBER(whole, "own_cpu_ns", look->own_time);
	for (size_t i = 0; i < look->set.findings.count; i++) {
		const char *key = look->set.findings.items[i].finding->key;

		SET(json_array_get(findings, i), "trend",
		    trend_json(trends_find(&look->trends, key)));
	}
	json_print_line(out, whole);
}
