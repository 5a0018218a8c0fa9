// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/json/scaling.h"

#include "output/json/report.h"
#include "output/words/scaling.h"

enum {
	MAX_FUNCTIONS = 50
};

static json_t *code_json(const code_shares *list)
{
	json_t *array = json_array();

	for (size_t i = 0; i < MIN(list->count, MAX_FUNCTIONS); i++) {
		const struct code_share *code = &list->items[i];
		json_t *object = json_object();

		SET(object, "function", json_text(code->name));
		SET(object, "file", json_text(code->file));
		SET(object, "line", code->line ? json_integer(code->line) : json_null());
		SET(object, "via", json_text(code->via));
		SET(object, "share", json_real(code->share));
		json_array_append_new(array, object);
	}
	return array;
}

static json_t *names_json(const struct scaling_loss *loss)
{
	const code_shares *lists[] = { &loss->functions, &loss->waits, &loss->calls,
				       &loss->kernel_functions };
	AUTO_VEC string_vec names = {};
	json_t *array = json_array();

	vec_push(&names, loss->subject);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		vec_each (code, lists[i]) {
			string_vec_add(&names, code->name);
			string_vec_add(&names, code->via);
		}
	}
	vec_each (name, &names)
		if (**name)
			json_array_append_new(array, json_string(*name));
	return array;
}

static json_t *loss_json(const struct report *report, const struct scaling_loss *loss)
{
	AUTO_FREE char *text = loss_subject_phrase(loss);
	json_t *object = json_pack("{ss}", "kind", cause_keyword(loss->cause));

	SET(object, "saving", json_real(loss->saving.best));
	SET(object, "saving_low", json_real(loss->saving.low));
	SET(object, "saving_high", json_real(loss->saving.high));
	SET(object, "names", names_json(loss));
	SET(object, "text", json_text(text));
	SET(object, "subject", json_text(loss->subject));
	SET(object, "finding",
	    json_text(loss->finding < 0 ? "" : report->findings.items[loss->finding].key));
	SET(object, "idle", json_real(loss->asleep));
	SET(object, "spinning", json_real(loss->spinning));
	SET(object, "extra", json_real(loss->working));
	SET(object, "functions", code_json(&loss->functions));
	SET(object, "waits", code_json(&loss->waits));
	SET(object, "calls", code_json(&loss->calls));
	SET(object, "kernel_functions", code_json(&loss->kernel_functions));
	if (loss->cause == CAUSE_LOCK) {
		SET(object, "functions_hold_it", json_boolean(loss->functions_hold_it));
		SET_NUMBER(object, "held_ns", loss->held);
		SET(object, "holders", json_numbers(&loss->holders));
		SET(object, "waiters", json_numbers(&loss->waiters));
	}
	return object;
}

static json_t *known_real(double value)
{
	return value > 0 ? json_real(value) : json_null();
}

static json_t *run_json(const struct scaling_run *run)
{
	json_t *object = json_object();

	SET_NUMBER(object, "cpus", run->cpus);
	SET_NUMBER(object, "wall_ns", run->wall_time);
	SET_NUMBER(object, "cpu_ns", run->cpu_time);
	SET_NUMBER(object, "repeats", run->repeats);
	SET_NUMBER(object, "shortest_ns", run->shortest);
	SET_NUMBER(object, "longest_ns", run->longest);
	SET(object, "work", known_real(run->work));
	SET(object, "speed_up", known_real(run->speed_up));
	SET(object, "cut_off", json_boolean(run->cut_off));
	return object;
}

json_t *scaling_json(const struct report *report)
{
	const struct scaling *scaling = &report->scaling;

	if (scaling->basis == SCALING_NONE)
		return json_null();

	json_t *object = json_object(), *runs = json_array(), *losses = json_array();

	vec_each (run, &scaling->runs)
		json_array_append_new(runs, run_json(run));
	vec_each (loss, &scaling->losses)
		json_array_append_new(losses, loss_json(report, loss));
	SET(object, "measured", json_boolean(scaling->basis == SCALING_MEASURED));
	SET_NUMBER(object, "cpus", scaling->cpus);
	SET_NUMBER(object, "wall_ns", scaling->wall_time);
	SET_NUMBER(object, "disturbance_ns", scaling->disturbance);
	SET(object, "useful", json_real(scaling->useful));
	SET(object, "runs", runs);
	SET(object, "losses", losses);
	SET(object, "functions", code_json(&scaling->functions));
	SET(object, "calls", code_json(&scaling->calls));
	SET(object, "notes", notes_json(&scaling->notes));
	return object;
}

json_t *scale_document_json(const struct report *report)
{
	json_t *whole =
		json_pack("{si ss}", "schema", JSON_SCHEMA, "command", report->summary.command);

	json_object_update_new(whole, scaling_json(report));
	SET(whole, "summary", summary_json(report));
	return whole;
}
