// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/json/report.h"

#include "output/json/memory.h"
#include "output/json/scaling.h"
#include "output/words/fixes.h"
#include "output/words/phrases.h"
#include "output/words/remarks.h"

json_t *notes_json(const remark_vec *notes)
{
	json_t *array = json_array();

	vec_each (note, notes) {
		AUTO_FREE char *text = remark_text(note);

		json_array_append_new(array, json_string(text));
	}
	return array;
}

json_t *summary_json(const struct report *report)
{
	const struct summary *summary = &report->summary;
	AUTO_FREE char *conclusion = conclusion_text(report);
	json_t *object = json_object();

	SET(object, "status", json_string(status_keyword(summary->status)));
	SET(object, "conclusive", json_boolean(summary->conclusive));
	SET(object, "conclusion", json_text(conclusion));
	SET(object, "notes", notes_json(&summary->notes));
	SET(object, "command", json_text(summary->command));
	SET(object, "backend", json_text(summary->backend));
	SET(object, "host", json_text(summary->host));
	SET(object, "arch", json_text(summary->arch));
	SET_NUMBER(object, "line_size", summary->line_size);
	SET_NUMBER(object, "duration_ns", summary->duration);
	SET_NUMBER(object, "parallel_ns", summary->parallel_time);
	SET_NUMBER(object, "threads", summary->active_threads);
	SET_NUMBER(object, "parallel_threads", summary->parallel_threads);
	SET_NUMBER(object, "samples", summary->samples);
	SET(object, "shares_of", json_string(summary->by_latency ? "latency" : "cpu-time"));
	add_counts(object, &summary->counts);
	SET_NUMBER(object, "probes", summary->probes);
	SET_NUMBER(object, "lost", summary->lost);
	SET_NUMBER(object, "throttled", summary->throttles);
	SET(object, "detection_limit", json_real(summary->detection_limit));
	SET(object, "unknown_share", json_real(summary->unknown_share));
	SET(object, "transfer_ns", json_real(summary->transfer_time));
	return object;
}

static json_t *access_json(const struct report *report, const struct report_access *access)
{
	json_t *object = json_object();

	SET_NUMBER(object, "offset", access->offset);
	SET_NUMBER(object, "size", access->size);
	SET(object, "kind", json_string(kind_keyword(access->kind)));
	SET(object, "name", json_text(access->name));
	SET(object, "shared", json_boolean(access->shared));
	SET(object, "threads", json_numbers(&access->tids));
	SET(object, "share", json_real(report_share(report, access->cost)));
	SET_NUMBER(object, "samples", access->samples);
	SET_NUMBER(object, "hits", access->hits);
	if (report->summary.has_hardware)
		add_counts(object, &access->counts);
	json_object_update_new(object, location_json(&access->where));
	SET(object, "via", json_text(access->where.via));

	json_t *chain = json_array();

	vec_each (frame, &access->chain)
		json_array_append_new(chain, location_json(frame));
	SET(object, "stack", chain);
	return object;
}

static json_t *line_json(const struct report *report, const struct report_line *line)
{
	json_t *object = json_object(), *accesses = json_array();
	AUTO_FREE char *map = byte_map(report, line);

	vec_each (access, &line->accesses)
		json_array_append_new(accesses, access_json(report, access));
	SET(object, "address", json_address(line->address));
	SET(object, "share", json_real(report_share(report, line->cost)));
	SET_NUMBER(object, "pid", line->pid);
	SET(object, "region", json_text(line->region));
	SET(object, "node", node_json(line->node));
	SET(object, "nodes", json_numbers(&line->nodes));
	SET(object, "cpus", json_numbers(&line->cpus));
	SET(object, "first_touch", first_touch_json(&line->first_touch));
	if (report->summary.has_hardware)
		add_counts(object, &line->counts);
	SET(object, "evidence", json_string(evidence_keyword(line->evidence)));
	SET_NUMBER(object, "probes", line->probes);
	SET_NUMBER(object, "probes_with_ping_pong", line->ping_pongs);
	SET(object, "byte_map", json_string(map));
	SET(object, "accesses", accesses);
	return object;
}

static json_t *allocation_json(const struct report_allocation *group)
{
	json_t *object = location_json(&group->where);

	SET_NUMBER(object, "size", group->size);
	SET_NUMBER(object, "objects", group->objects);
	SET_NUMBER(object, "freed_objects", group->freed_objects);
	SET_NUMBER(object, "first_allocated_ns", group->born);
	SET_NUMBER(object, "longest_lifetime_ns", group->longest_life);
	return object;
}

static json_t *fix_json(const struct report *report, const struct fix *fix)
{
	AUTO_FREE char *text = fix_text(report, fix);

	return json_pack("{ss ss sI sf ss?}", "action", fix_keyword(fix), "text", text,
			 "added_bytes", (json_int_t)(fix->new_size - fix->old_size), "saving",
			 fix->saving, "idiom", fix->idiom ? fix->idiom->keyword : nullptr);
}

static void add_shares(json_t *object, const char *name, struct range shares)
{
	AUTO_FREE char *low = format("%s_low", name), *high = format("%s_high", name);

	SET(object, name, json_real(shares.best));
	SET(object, low, json_real(shares.low));
	SET(object, high, json_real(shares.high));
}

static json_t *explanation_json(const struct report *report, const struct explanation *why)
{
	json_t *object = json_object();

	SET(object, "evidence", json_string(evidence_keyword(why->evidence)));
	SET(object, "sampled_share", json_real(report_share(report, why->heat)));
	add_shares(object, "contended_part", why->part);
	add_shares(object, "displaced_share",
		   range_scaled(why->displaced, report_share(report, 1)));
	SET_NUMBER(object, "probes", why->probes);
	SET_NUMBER(object, "probes_with_ping_pong", why->ping_pongs);
	SET(object, "calm_probes", json_real(why->calm_probes));
	SET(object, "transfers", json_real(why->transfers));
	SET(object, "transfers_apart", json_real(why->transfers_apart));
	return object;
}

static json_t *unknowns_json(const struct report *report)
{
	static const char *const kinds[] = {
		[UNKNOWN_UNPROBED_LINE] = "unprobed-line", [UNKNOWN_SHARED_LINE] = "shared-line",
		[UNKNOWN_LINES] = "lines-of-one-site",	   [UNKNOWN_MANY_LINES] = "other-lines",
		[UNKNOWN_ADDRESS] = "no-address",	   [UNKNOWN_COST] = "small-cost",
	};
	json_t *array = json_array();

	vec_each (unknown, &report->unknowns) {
		json_t *object = location_json(&unknown->where);

		SET(object, "kind", json_string(kinds[unknown->kind]));
		SET(object, "address",
		    unknown->address ? json_address(unknown->address) : json_null());
		SET(object, "share_high", json_real(fmin(report_share(report, unknown->high), 1)));
		json_array_append_new(array, object);
	}
	return array;
}

static json_t *finding_json(const struct set_finding *entry)
{
	const struct finding *finding = entry->finding;
	AUTO_FREE char *hint = remark_text(&finding->hint);
	json_t *object = json_object(), *addresses = json_array(), *fixes = json_array();
	json_t *allocations = json_array(), *pairs = json_array(), *timeline = json_array();

	vec_each (line, &finding->lines)
		json_array_append_new(addresses, json_address(line->address));
	vec_each (fix, &finding->fixes)
		json_array_append_new(fixes, fix_json(entry->report, fix));
	vec_each (group, &finding->allocations)
		json_array_append_new(allocations, allocation_json(group));
	vec_each (pair, &finding->pairs)
		json_array_append_new(pairs, json_pack("{s[II] sI}", "threads",
						       (json_int_t)pair->key.first,
						       (json_int_t)pair->key.second, "transfers",
						       (json_int_t)pair->transfers));
	for (size_t slot = 0; slot < TIME_SLOTS; slot++)
		json_array_append_new(timeline, json_real(finding->timeline[slot]));
	SET(object, "key", json_string(finding->key));
	SET(object, "name", json_string(finding->name));
	SET(object, "subject", json_string(finding->subject));
	SET(object, "verdict", json_string(verdict_keyword(finding->verdict)));
	add_shares(object, "share", entry->shares);
	add_shares(object, "false_share", entry->false_shares);
	if (entry->report->explains)
		SET(object, "explanation", explanation_json(entry->report, &finding->explanation));
	SET_NUMBER(object, "line_count", finding->line_count);
	SET(object, "lines", addresses);
	SET(object, "fixes", fixes);
	SET(object, "hint", json_text(hint));
	SET(object, "allocations", allocations);
	SET(object, "pairs", pairs);
	SET_NUMBER(object, "first_ns", finding->first);
	SET_NUMBER(object, "last_ns", finding->last);
	SET(object, "timeline", timeline);
	return object;
}

static json_t *threads_json(const struct report *report)
{
	json_t *threads = json_array();

	vec_each (thread, &report->threads) {
		if (thread->weight <= 0 && !report->findings.count)
			continue;

		json_t *object = json_object();

		SET_NUMBER(object, "tid", thread->key);
		SET_NUMBER(object, "pid", thread->pid);
		SET(object, "comm", json_text(thread->name));
		SET(object, "share", json_real(share_of_samples(report, thread->weight)));
		json_array_append_new(threads, object);
	}
	return threads;
}

static json_t *totals_json(const struct report_set *set)
{
	const struct set_totals *totals = &set->totals;
	json_t *object = json_object();

	SET(object, "status", json_string(status_keyword(set->status)));
	SET(object, "conclusive", json_boolean(set->conclusive));
	SET_NUMBER(object, "samples", totals->samples);
	SET_NUMBER(object, "loads", counts_loads(&totals->counts));
	SET_NUMBER(object, "stores", counts_stores(&totals->counts));
	SET_NUMBER(object, "local_hitm", totals->counts.samples[LOAD_LOCAL_HITM]);
	SET_NUMBER(object, "remote_hitm", totals->counts.samples[LOAD_REMOTE_HITM]);
	SET_NUMBER(object, "threads", totals->threads);
	SET_NUMBER(object, "probes", totals->probes);
	SET_NUMBER(object, "lost", totals->lost);
	return object;
}

static json_t *other_lines_json(const struct report_set *set)
{
	json_t *lines = json_array();

	vec_each (report, &set->reports)
		vec_each (line, &report->other_lines) {
			json_t *object = line_json(report, line);

			SET_NUMBER(object, "recording", report - set->reports.items);
			json_array_append_new(lines, object);
		}
	return lines;
}

static void add_findings(json_t *whole, const struct report_set *set)
{
	json_t *findings = json_array(), *lines = json_array();

	vec_each (entry, &set->findings) {
		json_t *finding = finding_json(entry);

		if (set->reports.count > 1)
			SET_NUMBER(finding, "recordings", entry->reports);
		json_array_append_new(findings, finding);
	}
	vec_each (line, &set->lines) {
		const struct report *report = set->findings.items[line->finding].report;
		json_t *object = line_json(report, line->line);

		SET(object, "verdict", json_string(verdict_keyword(line->line->verdict)));
		SET_NUMBER(object, "finding", line->finding);
		json_array_append_new(lines, object);
	}
	SET(whole, "findings", findings);
	SET(whole, "lines", lines);
	if (set->reports.items->shows_all)
		SET(whole, "other_lines", other_lines_json(set));
}

json_t *report_set_json(const struct report_set *set)
{
	const struct report *first = set->reports.items;
	json_t *whole = json_pack("{si}", "schema", JSON_SCHEMA);

	if (set->reports.count > 1) {
		json_t *recordings = json_array();

		vec_each (report, &set->reports)
			json_array_append_new(recordings, summary_json(report));
		SET(whole, "summary", totals_json(set));
		SET(whole, "recordings", recordings);
		add_findings(whole, set);
		return whole;
	}
	SET(whole, "summary", summary_json(first));
	add_findings(whole, set);
	SET(whole, "scaling", scaling_json(first));
	SET(whole, "threads", threads_json(first));
	SET(whole, "events", events_json(first));
	if (first->explains)
		SET(whole, "unknown", unknowns_json(first));
	if (first->has_traffic) {
		SET(whole, "memory", memory_json(first));
		SET(whole, "numa", numa_json(first));
	}
	return whole;
}
