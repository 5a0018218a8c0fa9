// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/view/finding.h"

#include "output/view/evidence.h"
#include "output/words/fixes.h"
#include "output/words/phrases.h"
#include "output/words/remarks.h"
#include "util/clock.h"

#include <inttypes.h>

enum {
	NAME_WIDTH = 38,
	THREADS_WIDTH = 22,
	NARROW_NAME_WIDTH = 24,
	NARROW_THREADS_WIDTH = 15,
	BRIEF_ACCESSES = 12,
	MAX_FRAMES = 12
};

/* Both give a text that the view owns. */
#define TEXT(...) pool_format(&view->strings, __VA_ARGS__)
#define KEEP(made) pool_take(&view->strings, made)

static void add_item(item_vec *items, const char *label, const char *text)
{
	vec_push(items, { .label = label, .text = text });
}

static void add_columns(struct finding_view *view, const struct summary *summary)
{
	const struct view_column plain[] = {
		{ "", COLUMN_LABEL, 0 },      { "offset", COLUMN_NUMBER, 0 },
		{ "size", COLUMN_NUMBER, 0 }, { "field", COLUMN_FIELD, NAME_WIDTH },
		{ "access", COLUMN_WORD, 0 }, { "threads", COLUMN_THREADS, THREADS_WIDTH },
		{ "time", COLUMN_NUMBER, 0 }, { "where", COLUMN_WHERE, 0 },
	};
	const struct view_column with_hardware[] = {
		{ "", COLUMN_LABEL, 0 },
		{ "offset", COLUMN_NUMBER, 0 },
		{ "field", COLUMN_FIELD, NARROW_NAME_WIDTH },
		{ "access", COLUMN_WORD, 0 },
		{ "threads", COLUMN_THREADS, NARROW_THREADS_WIDTH },
		{ summary->by_latency ? "cost" : "time", COLUMN_NUMBER, 0 },
		{ counts_peer(&summary->counts) ? "peer l/r" : "HITM l/r", COLUMN_NUMBER, 0 },
		{ "st.miss", COLUMN_NUMBER, 0 },
		{ "cycles", COLUMN_NUMBER, 0 },
		{ "where", COLUMN_WHERE, 0 },
	};

	if (summary->has_hardware)
		vec_append(&view->columns, with_hardware, ARRAY_SIZE(with_hardware));
	else
		vec_append(&view->columns, plain, ARRAY_SIZE(plain));
}

static void add_hardware_cells(struct finding_view *view, string_vec *cells,
			       const struct memory_counts *counts)
{
	const u64 *samples = counts->samples;

	vec_push(cells,
		 TEXT("%" PRIu64 "/%" PRIu64, samples[LOAD_LOCAL_HITM] + samples[LOAD_LOCAL_PEER],
		      samples[LOAD_REMOTE_HITM] + samples[LOAD_REMOTE_PEER]));
	vec_push(cells, TEXT("%" PRIu64, samples[STORE_MISS]));
	vec_push(cells, counts_loads(counts) ? TEXT("%.0f", counts_mean_latency(counts)) : "-");
}

static struct access_row row_of(struct finding_view *view, const struct report_access *access)
{
	const struct report *report = view->entry->report;
	const char *share = KEEP(share_phrase(report_share(report, access->cost)));
	string_vec cells = { 0 };

	vec_push(&cells, TEXT("%c", access->label));
	vec_push(&cells, TEXT("%u", access->offset));
	if (!report->summary.has_hardware)
		vec_push(&cells, TEXT("%u", access->size));
	vec_push(&cells, *access->name ? access->name : "?");
	vec_push(&cells, kind_keyword(access->kind));
	vec_push(&cells, KEEP(threads_phrase(report, &access->tids)));
	vec_push(&cells, access->samples ? share : "-");
	if (report->summary.has_hardware)
		add_hardware_cells(view, &cells, &access->counts);
	vec_push(&cells, KEEP(location_phrase(&access->where)));
	return (struct access_row){ access, cells };
}

static bool leads_its_field(const struct report_line *line, const struct report_access *access)
{
	return access == line->accesses.items || access->label != access[-1].label;
}

/* Each field's busiest access is always shown; the others compete for what room is left. */
static bool fits_a_screen(const struct report_line *line, const struct report_access *access)
{
	size_t ahead = 0;

	vec_each (other, &line->accesses) {
		bool busier = other->cost > access->cost ||
			      (other->cost == access->cost && other < access);

		if (busier || leads_its_field(line, other))
			ahead++;
	}
	return leads_its_field(line, access) || ahead < BRIEF_ACCESSES;
}

static void add_facts(struct finding_view *view, struct line_view *out, bool with_nodes)
{
	const struct report *report = view->entry->report;
	const struct report_line *line = out->line;
	const struct memory_counts *counts = &line->counts;
	const char *nodes = line->nodes.count ? KEEP(list_phrase(&line->nodes)) : "unknown";
	const char *cpus = with_nodes ? TEXT(", CPUs %s", KEEP(list_phrase(&line->cpus))) : "";
	const char *toucher = KEEP(first_touch_phrase(report, &line->first_touch));

	if (report->summary.has_hardware) {
		const char *loads = TEXT("%" PRIu64 " loads (%" PRIu64 " local and %" PRIu64
					 " remote HITM, %" PRIu64 " peer, %" PRIu64 " fill buffer)",
					 counts_loads(counts), counts->samples[LOAD_LOCAL_HITM],
					 counts->samples[LOAD_REMOTE_HITM], counts_peer(counts),
					 counts->samples[LOAD_FILL_BUFFER]);

		add_item(&out->facts, "",
			 TEXT("%s, %" PRIu64 " stores (%" PRIu64 " missed)", loads,
			      counts_stores(counts), counts->samples[STORE_MISS]));
		vec_last(&out->facts)->style = STYLE_DIM;
	}
	if (with_nodes || report->numa.nodes.count > 1)
		add_item(&out->facts, "",
			 TEXT("used from node%s %s%s", plural(line->nodes.count), nodes, cpus));
	if (*toucher)
		add_item(&out->facts, "", TEXT("page first touched by %s", toucher));
}

static const char *chain_of(struct finding_view *view, const struct report_access *access)
{
	AUTO_VEC string_vec frames = { 0 };

	vec_each (frame, &access->chain)
		vec_push(&frames, KEEP(location_phrase(frame)));
	return KEEP(text_join(&frames, " < ", " < ", MAX_FRAMES));
}

static const char *line_name(struct finding_view *view, const struct report_line *line)
{
	if (line->node == UNKNOWN_NODE)
		return TEXT("line %#" PRIx64 ", node unknown", line->address);
	return TEXT("line %#" PRIx64 ", node %d", line->address, line->node);
}

static struct line_view view_line(struct finding_view *view, const struct report_line *line,
				  const struct view_options *options)
{
	const struct report *report = view->entry->report;
	const char *share = KEEP(share_phrase(report_share(report, line->cost)));
	struct line_view out = {
		.line = line,
		.heading = TEXT("%s: %s, about %s", line_name(view, line),
				verdict_phrase(line->verdict), share),
		.byte_map = KEEP(byte_map(report, line)),
		.omission = KEEP(omission_text(&line->excerpts)),
	};

	add_facts(view, &out, options->nodes);
	vec_each (access, &line->accesses) {
		if (options->every_access || fits_a_screen(line, access))
			vec_push(&out.rows, row_of(view, access));
		else
			out.hidden_accesses++;
		if (access->chain.count > 1 && leads_its_field(line, access))
			add_item(&out.chains, TEXT("%c:", access->label), chain_of(view, access));
	}
	return out;
}

static const char *extent_of(struct finding_view *view, const struct finding *finding)
{
	bool estimated = finding->line_count > finding->lines.count;

	if (finding->line_count == 1)
		return line_name(view, finding->lines.items);
	return TEXT("%s%" PRIu64 " lines", estimated ? "about " : "", finding->line_count);
}

static void add_about(struct finding_view *view, const struct report_set *set)
{
	const struct set_finding *entry = view->entry;

	add_item(&view->about, "", entry->finding->subject);
	if (entry->finding->verdict == VERDICT_MIXED)
		add_item(&view->about, "",
			 TEXT("The false sharing costs %s.",
			      KEEP(cost_phrase(entry->false_shares))));
	if (set->reports.count > 1)
		add_item(&view->about, "",
			 TEXT("In %u of %zu recordings. Shown at its worst, in [%td, %s].",
			      entry->reports, set->reports.count,
			      entry->report - set->reports.items + 1, entry->report->summary.host));
}

static void add_advice(struct finding_view *view)
{
	const struct report *report = view->entry->report;
	const struct finding *finding = view->entry->finding;

	if (finding->pairs.count)
		add_item(&view->advice, "Who:", KEEP(thread_pairs_phrase(report, finding)));
	add_item(&view->advice, "When:",
		 TEXT("|%s| %.2f to %.2f s", KEEP(timeline_strip(finding)), seconds(finding->first),
		      seconds(finding->last)));
	vec_last(&view->advice)->is_chart = true;
	vec_each (fix, &finding->fixes) {
		add_item(&view->advice, "Fix:", KEEP(fix_text(report, fix)));
		vec_last(&view->advice)->style = STYLE_GOOD;
	}
	if (report->explains)
		add_evidence(&view->advice, &view->strings, report, finding);
	if (finding->hint.kind)
		add_item(&view->advice, "Hint:", KEEP(remark_text(&finding->hint)));
}

struct finding_view view_finding(const struct report_set *set, const struct set_finding *entry,
				 const struct view_options *options)
{
	const struct finding *finding = entry->finding;
	size_t shown = MIN(finding->lines.count - options->first_line, options->max_lines);
	AUTO_FREE char *share = cost_phrase(entry->shares);
	struct finding_view view = {
		.entry = entry,
		.number = entry - set->findings.items + 1,
		.verdict = verdict_phrase(finding->verdict),
		.verdict_style =
			finding->verdict == VERDICT_TRUE_SHARING ? STYLE_WARNING : STYLE_BAD,
		.hidden_lines = finding->lines.count - shown,
	};

	view.cost = pool_format(&view.strings, "%s of %s", share, report_unit(entry->report));
	view.extent = extent_of(&view, finding);
	add_about(&view, set);
	add_columns(&view, &entry->report->summary);
	for (size_t i = 0; i < shown; i++)
		vec_push(&view.lines,
			 view_line(&view, &finding->lines.items[options->first_line + i], options));
	add_advice(&view);
	return view;
}

void finding_view_free(struct finding_view *view)
{
	vec_each (line, &view->lines) {
		vec_each (row, &line->rows)
			vec_free(&row->cells);
		vec_free(&line->rows);
		vec_free(&line->facts);
		vec_free(&line->chains);
	}
	vec_free(&view->lines);
	vec_free(&view->about);
	vec_free(&view->columns);
	vec_free(&view->advice);
	pool_free(&view->strings);
}

u32 byte_map_run(const char *map, u32 at, u32 end)
{
	u32 run = 1;

	while (at + run < end && map[at + run] == map[at])
		run++;
	return run;
}
