// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/html.h"
#include "output/view/finding.h"
#include "output/view/runs.h"
#include "output/words/phrases.h"
#include "util/clock.h"

enum {
	ROW_BYTES = 64,
	MAX_LINES = 3,
	MAX_THREADS = 8,
	MAX_STRIPES = 4,
	MAX_FINDINGS = 100
};

struct card {
	FILE *out;
	const struct report *report;
	const struct finding *finding;
	u32_vec threads; /* in the order of their colours */
	struct pool strings;
};

static u32 colour_of(struct card *card, u32 tid)
{
	u32 index = 0;

	u32_vec_add(&card->threads, tid);
	while (card->threads.items[index] != tid)
		index++;
	return index % PAGE_COLOURS;
}

static void print_chip(struct card *card, u32 tid)
{
	html(card->out, "<span class=chip style='background:var(--c%u)'>%s</span>",
	     colour_of(card, tid),
	     pool_take(&card->strings, thread_label(&card->report->threads, tid)));
}

/* The dots of a range, as in "cards[0..31]", do not start a member. */
static const char *last_member(const char *name)
{
	const char *dot = strrchr(name, '.');

	return dot && dot > name && dot[-1] != '.' ? dot + 1 : name;
}

static void print_field(struct card *card, const struct line_view *line, char label, u32 bytes)
{
	AUTO_VEC u32_vec users = {};
	const char *name = "";

	vec_each (row, &line->rows) {
		const struct report_access *access = row->access;

		if (access->label != label)
			continue;
		if (!*name)
			name = access->name;
		vec_each (tid, &access->tids)
			if (users.count < MAX_STRIPES)
				u32_vec_add(&users, *tid);
	}
	html(card->out,
	     "<div title='%s' style='grid-column:span %u;background:repeating-linear-gradient(135deg",
	     name, bytes);
	for (u32 i = 0; i < users.count; i++)
		html(card->out, ",var(--c%u) %upx %upx", colour_of(card, users.items[i]), 12 * i,
		     12 * (i + 1));
	html(card->out, ")'><b>%s</b>%s</div>", (char[]){ label, '\0' }, last_member(name));
}

static void print_bytes(struct card *card, const struct line_view *line)
{
	const char *map = line->byte_map;

	for (u32 row = 0, size = card->report->summary.line_size; row < size; row += ROW_BYTES) {
		u32 end = MIN(row + ROW_BYTES, size);

		html(card->out, "<div class=line>");
		for (u32 at = row; at < row + ROW_BYTES; at += 8)
			html(card->out, "<small>%u</small>", at);
		for (u32 at = row, run; at < end; at += run) {
			run = byte_map_run(map, at, end);
			if (map[at] == '.')
				html(card->out,
				     "<div class=idle title='not seen in use' style='grid-column:span %u'></div>",
				     run);
			else
				print_field(card, line, map[at], run);
		}
		html(card->out, "</div>\n");
	}
}

static void print_threads(struct card *card, const u32_vec *tids)
{
	for (size_t i = 0; i < MIN(tids->count, MAX_STRIPES); i++)
		print_chip(card, tids->items[i]);
	if (tids->count > MAX_STRIPES)
		html(card->out, "and %zu more", tids->count - MAX_STRIPES);
}

static const char *class_of(enum column_kind kind)
{
	if (kind == COLUMN_NUMBER)
		return "n";
	if (kind == COLUMN_FIELD)
		return "field";
	return kind == COLUMN_LABEL || kind == COLUMN_WORD ? "word" : "text";
}

static void print_row(struct card *card, const struct finding_view *view,
		      const struct access_row *row)
{
	html(card->out, "\n<tr>");
	for (size_t i = 0; i < row->cells.count; i++) {
		enum column_kind kind = view->columns.items[i].kind;
		const char *cell = row->cells.items[i];

		html(card->out, "<td class=%s>", class_of(kind));
		if (kind == COLUMN_THREADS && row->access->tids.count)
			print_threads(card, &row->access->tids);
		else if (kind == COLUMN_FIELD || kind == COLUMN_WHERE)
			html(card->out, "<code>%s</code>", cell);
		else if (kind == COLUMN_LABEL)
			html(card->out, "<b>%s</b>", cell);
		else
			html(card->out, "%s", cell);
	}
	if (*row->note)
		html(card->out, "<br><small class=soft>%s</small>", row->note);
}

static void print_chains(FILE *out, const item_vec *frames)
{
	vec_each (frame, frames)
		html(out, "<p class='frame %s'><b>%s</b><code>%s</code></p>\n",
		     frame->style == STYLE_DIM ? "soft" : "", frame->label, frame->text);
}

static void print_line(struct card *card, const struct finding_view *view,
		       const struct line_view *line)
{
	html(card->out, "<h3><span style='text-transform:none'>%s</span></h3>", line->heading);
	html_items(card->out, &line->facts);
	print_bytes(card, line);
	html(card->out, "<table class=wide><tr>");
	vec_each (column, &view->columns)
		html(card->out, "<th class=%s>%s", class_of(column->kind), column->title);
	vec_each (row, &line->rows)
		print_row(card, view, row);
	html(card->out, "</table>");
	print_chains(card->out, &line->chains);
}

static void print_heat(FILE *out, u64 value, u64 most)
{
	html(out, "<td style='background:rgba(var(--heat),%.2f)'>%u",
	     0.5 * (double)value / (double)MAX(most, 1), (u32)MIN(value, UINT32_MAX));
}

static void print_pairs(struct card *card)
{
	const struct finding *finding = card->finding;
	AUTO_VEC u32_vec tids = {};
	u64 most = 0;

	vec_each (pair, &finding->pairs) {
		most = MAX(most, pair->transfers);
		if (tids.count < MAX_THREADS)
			u32_vec_add(&tids, pair->key.first);
		if (tids.count < MAX_THREADS)
			u32_vec_add(&tids, pair->key.second);
	}
	vec_sort(&tids, compare_u32);
	if (!tids.count)
		return;
	html(card->out,
	     "<div class=whole><h3>Transfers seen between threads</h3><table class=matrix><tr><th>");
	/* The rows have the names, which would make the columns too wide. */
	vec_each (tid, &tids)
		html(card->out, "<th><span class=chip style='background:var(--c%u)'>%u</span>",
		     colour_of(card, *tid), *tid);
	vec_each (from, &tids) {
		html(card->out, "\n<tr><th>");
		print_chip(card, *from);
		vec_each (to, &tids) {
			const struct thread_pair *pair =
				hashmap_find(&finding->pairs, { MIN(*from, *to), MAX(*from, *to) });

			if (from == to)
				html(card->out, "<td class=soft>&middot;");
			else
				print_heat(card->out, pair ? pair->transfers : 0, most);
		}
	}
	html(card->out, "</table></div>\n");
}

static void print_when(const struct card *card)
{
	html(card->out, "<div><h3>Share of %s through the run</h3><div class=bars>",
	     report_unit(card->report));
	for (size_t slot = 0; slot < TIME_SLOTS; slot++) {
		double level = 100 * card->finding->trend[slot];

		html(card->out, "<i title='%u%%' style='height:%.2f%%'></i>", (u32)level, level);
	}
	html(card->out,
	     "</div><div class='ends soft'><span>0 s</span><span>%.2f s</span></div></div>\n",
	     seconds(card->report->summary.duration));
}

static void print_source(struct card *card, const struct line_view *view)
{
	const struct excerpts *excerpts = &view->line->excerpts;

	fputs(excerpts->all.count ? "<h3>Source</h3>" : "", card->out);
	vec_each (excerpt, &excerpts->all) {
		html(card->out, "<div><code>%s</code><pre>",
		     pool_take(&card->strings, location_phrase(&excerpt->where)));
		vec_each (line, &excerpt->lines)
			html(card->out, "<span class='%s'><i>%u</i>%s</span>",
			     line->number == excerpt->where.line ? "hot" : "", line->number,
			     line->text);
		html(card->out, "</pre></div>\n");
	}
	if (*view->omission)
		html(card->out, "<p class=soft>%s</p>", view->omission);
}

static struct view_options layout_of(const struct report *report)
{
	return (struct view_options){ .max_lines = report->shows_all ? SIZE_MAX : MAX_LINES,
				      .every_access = true,
				      .unmerged = report->shows_all,
				      .every_frame = report->shows_all };
}

static void card_free(struct card *card)
{
	vec_free(&card->threads);
	pool_free(&card->strings);
}

static void print_finding(FILE *out, const struct report_set *set, const struct set_finding *entry)
{
	const struct view_options layout = layout_of(entry->report);
	CLEANUP(finding_view_free) struct finding_view view = view_finding(set, entry, &layout);
	CLEANUP(card_free)
	struct card card = { .out = out, .report = entry->report, .finding = entry->finding };

	html(out, "<section id=f%zu><h2>#%zu <span class=bad>%s</span> &middot; %s</h2>",
	     view.number, view.number, view.verdict, view.cost);
	html(out, "<p class=soft>%s</p>\n", view.extent);
	html_items(out, &view.about);
	html_items(out, &view.advice);
	vec_each (line, &view.lines)
		print_line(&card, &view, line);
	if (view.hidden_lines)
		html(out, "<p class=soft>and %zu more line%s (--show-all)</p>", view.hidden_lines,
		     plural(view.hidden_lines));
	html(out, "<div class=pair>");
	print_pairs(&card);
	print_when(&card);
	html(out, "</div>");
	print_source(&card, view.lines.items);
	html(out, "</section>\n");
}

static void print_other_lines(FILE *out, const struct report_set *set, const struct report *report)
{
	const struct view_options layout = layout_of(report);
	CLEANUP(finding_view_free)
	struct finding_view view = view_other_lines(set, report, &layout);
	CLEANUP(card_free) struct card card = { .out = out, .report = report };

	if (!view.lines.count)
		return;
	html(out, "<section><h2>Other lines</h2>");
	html_items(out, &view.about);
	vec_each (line, &view.lines)
		print_line(&card, &view, line);
	html(out, "</section>\n");
}

static void print_nodes(FILE *out, const struct report *report)
{
	const u32_vec *nodes = &report->numa.nodes;
	u64 most = 0;

	vec_each (from, nodes)
		vec_each (to, nodes)
			most = MAX(most, numa_samples(&report->numa, (int)*from, (int)*to));
	html(out,
	     "<section><h2>NUMA</h2><p class=soft>Sampled accesses on %s, from each node's CPUs to each node's memory.</p><table class=matrix><tr><th>",
	     report->summary.host);
	vec_each (to, nodes)
		html(out, "<th>memory %u", *to);
	vec_each (from, nodes) {
		html(out, "\n<tr><th>CPUs of node %u", *from);
		vec_each (to, nodes)
			print_heat(out, numa_samples(&report->numa, (int)*from, (int)*to), most);
	}
	html(out, "</table>");
	if (!most && nodes->count > 1)
		html(out, "The nodes of the sampled memory are not known.");
	else if (!most)
		html(out, "This machine has one node, so all memory is local.");
	html(out, "</section>\n");
}

void print_report_page(FILE *out, const struct report_set *set)
{
	CLEANUP(runs_view_free) struct runs_view runs = view_runs(set);
	u32 shown =
		MIN(set->findings.count, set->reports.items->shows_all ? UINT32_MAX : MAX_FINDINGS);

	html_begin(out, set->reports.items->summary.command);
	html(out, "<h1>Contended cache lines</h1>");
	html_items(out, &runs.headlines);
	html_items(out, &runs.conclusions);
	for (u32 i = 0; shown > 1 && i < shown; i++)
		html(out, "<p><a href='#f%u'>#%u %s: <code>%s</code></a></p>\n", i + 1, i + 1,
		     verdict_phrase(set->findings.items[i].finding->verdict),
		     set->findings.items[i].finding->name);
	for (u32 i = 0; i < shown; i++)
		print_finding(out, set, &set->findings.items[i]);
	if (set->reports.count == 1 && set->reports.items->scaling.basis != SCALING_NONE)
		print_losses_section(out, set->reports.items);
	vec_each (report, &set->reports)
		print_other_lines(out, set, report);
	vec_each (report, &set->reports)
		if (report == set->reports.items || report->numa.nodes.count > 1)
			print_nodes(out, report);
	html_end(out, &runs.notes);
}
