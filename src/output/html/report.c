// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/html.h"
#include "output/words/fixes.h"
#include "output/words/phrases.h"
#include "output/words/remarks.h"
#include "util/clock.h"
#include <inttypes.h>

enum {
	ROW_BYTES = 64,
	MAX_LINES = 3,
	MAX_THREADS = 8,
	MAX_STRIPES = 4,
	MAX_CAUSES = 100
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

static void print_field(struct card *card, const struct report_line *line, char label, u32 bytes)
{
	AUTO_VEC u32_vec users = { 0 };
	const char *name = "";

	vec_each (access, &line->accesses) {
		if (access->label != label)
			continue;
		name = *name ? name : access->name;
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
	html(card->out, ")'><b>%s</b>%s</div>", (char[]){ label, '\0' },
	     strrchr(name, '.') ? strrchr(name, '.') + 1 : name);
}

static void print_bytes(struct card *card, const struct report_line *line)
{
	AUTO_FREE char *map = byte_map(card->report, line);

	for (u32 row = 0, size = card->report->summary.line_size; row < size; row += ROW_BYTES) {
		u32 end = MIN(row + ROW_BYTES, size);

		html(card->out, "<div class=line>");
		for (u32 at = row; at < row + ROW_BYTES; at += 8)
			html(card->out, "<small>%u</small>", at);
		for (u32 at = row, run; at < end; at += run) {
			run = MIN(strspn(map + at, (char[]){ map[at], '\0' }), end - at);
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

static void print_line(struct card *card, const struct report_line *line)
{
	html(card->out, "<h3>Cache line <span style='text-transform:none'>%s</span></h3>",
	     pool_format(&card->strings, "%#" PRIx64, line->address));
	print_bytes(card, line);
	html(card->out,
	     "<table class=wide><tr><th><th class=n>offset<th class=n>size<th>field<th>access<th>threads<th class=n>cost<th>where\n");
	vec_each (access, &line->accesses) {
		html(card->out,
		     "<tr><td><b>%s</b><td class=n>%u<td class=n>%u<td><code>%s</code><td>%s<td>",
		     (char[]){ access->label, '\0' }, access->offset, access->size,
		     *access->name ? access->name : "?", kind_keyword(access->kind));
		for (size_t i = 0; i < MIN(access->tids.count, MAX_STRIPES); i++)
			print_chip(card, access->tids.items[i]);
		if (access->tids.count > MAX_STRIPES)
			html(card->out, "and %u more", (u32)access->tids.count - MAX_STRIPES);
		html(card->out, "<td class=n>%s<td><code>%s</code>\n",
		     pool_take(&card->strings,
			       share_phrase(report_share(card->report, access->stake))),
		     pool_take(&card->strings, location_phrase(&access->where)));
	}
	html(card->out, "</table>");
}

static void print_heat(FILE *out, u64 value, u64 most)
{
	html(out, "<td style='background:rgba(var(--heat),%f)'>%u",
	     0.5 * (double)value / (double)MAX(most, 1), (u32)MIN(value, UINT32_MAX));
}

static void print_pairs(struct card *card)
{
	const struct finding *finding = card->finding;
	AUTO_VEC u32_vec tids = { 0 };

	vec_each (pair, &finding->pairs)
		if (tids.count + 2 <= MAX_THREADS) {
			u32_vec_add(&tids, pair->key.first);
			u32_vec_add(&tids, pair->key.second);
		}
	if (!tids.count)
		return;
	html(card->out, "<div><h3>Transfers seen between threads</h3><table class=matrix><tr><th>");
	vec_each (tid, &tids) {
		html(card->out, "<th>");
		print_chip(card, *tid);
	}
	vec_each (from, &tids) {
		html(card->out, "\n<tr><th>");
		print_chip(card, *from);
		vec_each (to, &tids) {
			const struct thread_pair *pair =
				hashmap_find(&finding->pairs, { *from, *to })
					?: hashmap_find(&finding->pairs, { *to, *from });

			from == to ? html(card->out, "<td class=soft>&middot;")
				   : print_heat(card->out, pair ? pair->transfers : 0,
						finding->pairs.items->transfers);
		}
	}
	html(card->out, "</table></div>\n");
}

static void print_when(const struct card *card)
{
	html(card->out, "<div><h3>Share of %s through the run</h3><div class=bars>",
	     report_unit(card->report));
	for (size_t slot = 0; slot < TIME_SLOTS; slot++) {
		double level = 100 * card->finding->timeline[slot];

		html(card->out, "<i title='%u%%' style='height:%f%%'></i>", (u32)level, level);
	}
	html(card->out,
	     "</div><div class='ends soft'><span>0 s</span><span>%f s</span></div></div>\n",
	     seconds(card->report->summary.duration));
}

static void print_source(struct card *card)
{
	const struct excerpts excerpts = card->finding->lines.items->excerpts;

	fputs(excerpts.all.count ? "<h3>Source</h3><div class=pair>" : "<div>", card->out);
	vec_each (excerpt, &excerpts.all) {
		html(card->out, "<div><code>%s</code><pre>",
		     pool_take(&card->strings, location_phrase(&excerpt->where)));
		vec_each (line, &excerpt->lines)
			html(card->out, "<span class='%s'><i>%u</i>%s</span>",
			     line->number == excerpt->where.line ? "hot" : "", line->number,
			     line->text);
		html(card->out, "</pre></div>\n");
	}
	html(card->out, "</div>");
	if (excerpts.omitted_file)
		html(card->out, "<p class=soft>%s</p>",
		     pool_take(&card->strings, omission_text(&excerpts)));
}

static void print_cause(FILE *out, const struct report_set *set, const struct set_finding *entry,
			u32 number)
{
	const struct finding *finding = entry->finding;
	struct card card = { .out = out, .report = entry->report, .finding = finding };

	html(out,
	     "<section id=f%u><h2>#%u <span class=bad>%s</span> &middot; up to %s of %s</h2><p>%s</p>\n",
	     number, number, verdict_phrase(finding->verdict),
	     pool_take(&card.strings, share_phrase(entry->share)), report_unit(card.report),
	     finding->subject);
	if (set->reports.count > 1)
		html(out, "<p class=soft>In %u of %u recordings. Shown at its worst, on %s.</p>",
		     entry->reports, (u32)set->reports.count, card.report->summary.host);
	vec_each (fix, &finding->fixes)
		html(out, "<p class=fix><b>Fix:</b> %s</p>\n",
		     pool_take(&card.strings, fix_text(card.report, fix)));
	if (finding->hint.kind)
		html(out, "<p><b>Hint:</b> %s</p>\n",
		     pool_take(&card.strings, remark_text(&finding->hint)));
	for (size_t i = 0; i < MIN(finding->lines.count, MAX_LINES); i++)
		print_line(&card, &finding->lines.items[i]);
	if (finding->line_count > MAX_LINES)
		html(out, "<p class=soft>About %u lines have this cause.</p>",
		     (u32)finding->line_count);
	html(out, "<div class=pair>");
	print_pairs(&card);
	print_when(&card);
	html(out, "</div>");
	print_source(&card);
	html(out, "</section>\n");
	vec_free(&card.threads);
	pool_free(&card.strings);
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
	html(out, "</table>%s</section>\n",
	     most		? ""
	     : nodes->count > 1 ? "The nodes of the sampled memory are not known."
				: "This machine has one node, so all memory is local.");
}

void print_report_page(FILE *out, const struct report_set *set)
{
	AUTO_VEC remark_vec notes = { 0 };
	u32 shown = MIN(set->findings.count, MAX_CAUSES);

	html_begin(out, set->reports.items->summary.command);
	html(out, "<h1>Contended cache lines</h1>");
	vec_each (report, &set->reports) {
		const struct summary *summary = &report->summary;
		AUTO_FREE char *headline = headline_phrase(report),
			       *conclusion = conclusion_text(report);

		html(out, "<p class=soft>%s</p><p class=%s>%s</p>\n", headline,
		     summary->status == STATUS_CLEAN ? "ok" : "bad", conclusion);
		vec_each (note, &summary->notes)
			vec_push(&notes, *note);
	}
	for (u32 i = 0; shown > 1 && i < shown; i++)
		html(out, "<p><a href='#f%u'>#%u %s: <code>%s</code></a></p>\n", i + 1, i + 1,
		     verdict_phrase(set->findings.items[i].finding->verdict),
		     set->findings.items[i].finding->name);
	for (u32 i = 0; i < shown; i++)
		print_cause(out, set, &set->findings.items[i], i + 1);
	vec_each (report, &set->reports)
		if (report == set->reports.items || report->numa.nodes.count > 1)
			print_nodes(out, report);
	html_end(out, &notes);
}
