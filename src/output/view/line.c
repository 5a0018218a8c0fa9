// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/view/line.h"

#include "output/view/chain.h"
#include "output/words/phrases.h"
#include "output/words/remarks.h"

#include <inttypes.h>

enum {
	NAME_WIDTH = 38,
	THREADS_WIDTH = 22,
	NARROW_NAME_WIDTH = 24,
	NARROW_THREADS_WIDTH = 15,
	BRIEF_ACCESSES = 12
};

void add_columns(struct finding_view *view)
{
	const struct summary *summary = &view->report->summary;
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

/* Transfers by kind, each with its latency, and the totals that the columns are parts of. */
static const char *counts_note(struct finding_view *view, const struct memory_counts *counts)
{
	const u64 loads = counts_loads(counts), stores = counts_stores(counts);
	const char *note = TEXT("%" PRIu64 " load%s, %" PRIu64 " store%s", loads, plural(loads),
				stores, plural(stores));

	for (enum memory_class class = LOAD_L1; class < MEMORY_CLASSES; class++)
		if (class_is_transfer(class) && counts->samples[class])
			note = TEXT("%s; %" PRIu64 " %s at %.0f cycles", note,
				    counts->samples[class], class_phrase(class),
				    counts_class_latency(counts, class));
	return note;
}

static struct access_row row_of(struct finding_view *view, const struct report_access *access)
{
	const struct report *report = view->report;
	const char *share = KEEP(share_phrase(report_share(report, access->cost)));
	string_vec cells = {};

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
	return (struct access_row){ access, cells, "" };
}

static bool leads_its_field(const access_vec *accesses, const struct report_access *access)
{
	return access == accesses->items || access->label != access[-1].label;
}

/* Each field's busiest access is always shown; the others compete for what room is left. */
static bool fits_a_screen(const access_vec *accesses, const struct report_access *access)
{
	size_t ahead = 0;

	vec_each (other, accesses) {
		bool busier = other->cost > access->cost ||
			      (other->cost == access->cost && other < access);

		if (busier || leads_its_field(accesses, other))
			ahead++;
	}
	return leads_its_field(accesses, access) || ahead < BRIEF_ACCESSES;
}

static void add_facts(struct finding_view *view, struct line_view *out, bool with_nodes)
{
	const struct report *report = view->report;
	const struct report_line *line = out->line;
	const struct memory_counts *counts = &line->counts;
	const char *nodes = line->nodes.count ? KEEP(list_phrase(&line->nodes)) : "unknown";
	const char *cpus = with_nodes ? TEXT(", CPUs %s", KEEP(list_phrase(&line->cpus))) : "";
	const char *toucher = KEEP(first_touch_phrase(report, &line->first_touch));

	if (report->summary.has_hardware) {
		const u64 loads = counts_loads(counts), stores = counts_stores(counts);
		const char *sources =
			TEXT("%" PRIu64 " local and %" PRIu64 " remote HITM, %" PRIu64
			     " peer, %" PRIu64 " fill buffer",
			     counts->samples[LOAD_LOCAL_HITM], counts->samples[LOAD_REMOTE_HITM],
			     counts_peer(counts), counts->samples[LOAD_FILL_BUFFER]);

		add_item(&out->facts, "",
			 TEXT("%" PRIu64 " load%s (%s), %" PRIu64 " store%s (%" PRIu64 " missed)",
			      loads, plural(loads), sources, stores, plural(stores),
			      counts->samples[STORE_MISS]));
		vec_last(&out->facts)->style = STYLE_DIM;
	}
	if (with_nodes || report->numa.nodes.count > 1)
		add_item(&out->facts, "",
			 TEXT("used from node%s %s%s", plural(line->nodes.count), nodes, cpus));
	if (*toucher)
		add_item(&out->facts, "", TEXT("page first touched by %s", toucher));
}

const char *line_name(struct finding_view *view, const struct report_line *line)
{
	if (line->node == UNKNOWN_NODE)
		return TEXT("line %#" PRIx64 ", node unknown", line->address);
	return TEXT("line %#" PRIx64 ", node %d", line->address, line->node);
}

static const char *heading_of(struct finding_view *view, const struct report_line *line)
{
	const char *share = KEEP(share_phrase(report_share(view->report, line->cost)));

	if (!view->entry)
		return TEXT("%s: %s of %s", line_name(view, line), share,
			    report_unit(view->report));
	return TEXT("%s: %s, about %s", line_name(view, line), verdict_phrase(line->verdict),
		    share);
}

static void add_rows(struct finding_view *view, struct line_view *out, const access_vec *accesses,
		     const struct view_options *options)
{
	const struct report_access *first_chained = nullptr;

	vec_each (access, accesses) {
		if (!options->every_access && !fits_a_screen(accesses, access)) {
			out->hidden_accesses++;
			continue;
		}
		vec_push(&out->rows, row_of(view, access));
		if (options->every_access && view->report->summary.has_hardware)
			vec_last(&out->rows)->note = counts_note(view, &access->counts);
		if (access->chain.count < 2 || !leads_its_field(accesses, access))
			continue;
		add_chain(&out->chains, &view->strings, access, first_chained,
			  options->every_frame);
		if (!first_chained)
			first_chained = access;
	}
}

struct line_view view_line(struct finding_view *view, const struct report_line *line,
			   const struct view_options *options)
{
	struct line_view out = {
		.line = line,
		.heading = heading_of(view, line),
		.omission = KEEP(omission_text(&line->excerpts)),
	};

	add_facts(view, &out, options->nodes);
	if (options->unmerged) {
		out.byte_map = KEEP(byte_map(view->report, line));
		add_rows(view, &out, &line->accesses, options);
	} else {
		out.merged = merge_ranges(view->report, line, &view->strings);
		out.byte_map = out.merged.byte_map;
		add_rows(view, &out, &out.merged.accesses, options);
	}
	return out;
}

void line_view_free(struct line_view *line)
{
	vec_each (row, &line->rows)
		vec_free(&row->cells);
	vec_free(&line->rows);
	vec_free(&line->facts);
	vec_free(&line->chains);
	merged_line_free(&line->merged);
}
