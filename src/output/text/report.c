// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/text/report.h"

#include "output/words/fixes.h"
#include "output/words/phrases.h"
#include "output/words/remarks.h"
#include "util/clock.h"
#include "util/text.h"

#include <inttypes.h>
#include <sys/wait.h>

enum {
	INDENT = 4,
	MAP_WIDTH = 64,
	NAME_WIDTH = 38,
	THREADS_WIDTH = 22,
	NARROW_NAME_WIDTH = 24,
	NARROW_THREADS_WIDTH = 15,
	BRIEF_FINDINGS = 10,
	BRIEF_LINES = 2,
	BRIEF_ACCESSES = 12,
	BRIEF_FRAMES = 12
};

static void print_byte_map(const struct terminal *terminal, const struct report *report,
			   const struct report_line *line)
{
	AUTO_FREE char *map = byte_map(report, line);
	u32 size = report->summary.line_size;

	for (u32 row = 0; row < size; row += MAP_WIDTH) {
		u32 end = MIN(row + MAP_WIDTH, size);

		fprintf(terminal->out, "%*s", INDENT, "");
		for (u32 at = row; at < end; at += 8)
			terminal_styled(terminal, STYLE_DIM, "%-*u", at + 8 < end ? 8 : 0, at);
		fprintf(terminal->out, "\n%*s", INDENT, "");
		for (u32 at = row, run; at < end; at += run) {
			run = MIN(strspn(map + at, (char[]){ map[at], '\0' }), end - at);
			terminal_styled(terminal, label_style(map[at]), "%.*s", (int)run, map + at);
		}
		fputc('\n', terminal->out);
	}
}

/* Each field's busiest access is always shown; the others compete for what room is left. */
static bool is_shown(const struct report_line *line, const struct report_access *access)
{
	size_t ahead = 0;

	if (access == line->accesses.items || access->label != access[-1].label)
		return true;
	vec_each (other, &line->accesses)
		ahead += other == line->accesses.items || other->label != other[-1].label ||
			 other->stake > access->stake ||
			 (other->stake == access->stake && other < access);
	return ahead < BRIEF_ACCESSES;
}

static void hardware_cells(struct grid *grid, const struct memory_counts *counts, bool peers)
{
	const u64 *samples = counts->samples;

	grid_cell(grid, "%" PRIu64 "/%" PRIu64,
		  samples[LOAD_LOCAL_HITM] + (peers ? samples[LOAD_LOCAL_PEER] : 0),
		  samples[LOAD_REMOTE_HITM] + (peers ? samples[LOAD_REMOTE_PEER] : 0));
	grid_cell(grid, "%" PRIu64, samples[STORE_MISS]);
	if (counts_loads(counts))
		grid_cell(grid, "%.0f", counts_mean_latency(counts));
	else
		grid_cell(grid, "-");
}

static void print_line_facts(const struct terminal *terminal, const struct report *report,
			     const struct report_line *line, bool with_nodes)
{
	const struct memory_counts *counts = &line->counts;
	AUTO_FREE char *nodes = list_phrase(&line->nodes), *cpus = list_phrase(&line->cpus),
		       *toucher = first_touch_phrase(report, &line->first_touch);

	if (report->summary.by_latency)
		terminal_paragraph(terminal, INDENT, STYLE_DIM,
				   "%" PRIu64 " loads (%" PRIu64 " local and %" PRIu64
				   " remote HITM, %" PRIu64 " peer, %" PRIu64
				   " fill buffer), %" PRIu64 " stores (%" PRIu64 " missed)",
				   counts_loads(counts), counts->samples[LOAD_LOCAL_HITM],
				   counts->samples[LOAD_REMOTE_HITM], counts_peer(counts),
				   counts->samples[LOAD_FILL_BUFFER], counts_stores(counts),
				   counts->samples[STORE_MISS]);
	if (with_nodes || report->numa.nodes.count > 1)
		terminal_paragraph(terminal, INDENT, STYLE_PLAIN, "used from node%s %s%s%s",
				   plural(line->nodes.count), *nodes ? nodes : "unknown",
				   with_nodes ? ", CPUs " : "", with_nodes ? cpus : "");
	if (*toucher)
		terminal_paragraph(terminal, INDENT, STYLE_PLAIN, "page first touched by %s",
				   toucher);
}

static void print_accesses(const struct terminal *terminal, const struct report *report,
			   const struct report_line *line, bool brief)
{
	bool hardware = report->summary.by_latency, peers = counts_peer(&report->summary.counts);
	struct grid *grid =
		hardware ? GRID(terminal, "", ">offset", "field", "access", "threads", ">cost",
				peers ? ">peer l/r" : ">HITM l/r", ">st.miss", ">cycles", "+where")
			 : GRID(terminal, "", ">offset", ">size", "field", "access", "threads",
				">time", "+where");
	size_t hidden = 0;

	vec_each (access, &line->accesses) {
		if (brief && !is_shown(line, access)) {
			hidden++;
			continue;
		}
		AUTO_FREE char *threads = threads_phrase(report, &access->tids);
		AUTO_FREE char *share = share_phrase(report_share(report, access->stake));
		AUTO_FREE char *where = location_phrase(&access->where);
		AUTO_FREE char *name = short_name(*access->name ? access->name : "?");

		grid_cell(grid, "%c", access->label);
		grid_style_last_cell(grid, label_style(access->label));
		grid_cell(grid, "%u", access->offset);
		if (!hardware)
			grid_cell(grid, "%u", access->size);
		grid_cell(grid, "%s", elide(name, hardware ? NARROW_NAME_WIDTH : NAME_WIDTH));
		grid_cell(grid, "%s", kind_keyword(access->kind));
		grid_cell(grid, "%s",
			  elide(threads, hardware ? NARROW_THREADS_WIDTH : THREADS_WIDTH));
		grid_cell(grid, "%s", access->samples ? share : "-");
		if (hardware)
			hardware_cells(grid, &access->counts, peers);
		grid_cell(grid, "%s", where);
	}
	grid_print(grid, INDENT);
	if (hidden)
		terminal_paragraph(terminal, INDENT, STYLE_DIM,
				   "and %zu more access%s (--show-all)", hidden,
				   hidden == 1 ? "" : "es");
}

static void print_chains(const struct terminal *terminal, const struct report_line *line)
{
	vec_each (access, &line->accesses) {
		if (access->chain.count < 2 ||
		    (access > line->accesses.items && access->label == access[-1].label))
			continue;

		AUTO_VEC string_vec frames = { 0 };
		CLEANUP(pool_free) struct pool strings = { 0 };

		vec_each (frame, &access->chain)
			vec_push(&frames, pool_take(&strings, location_phrase(frame)));

		AUTO_FREE char *chain = text_join(&frames, " < ", " < ", BRIEF_FRAMES);

		terminal_labelled(terminal, INDENT, (char[]){ access->label, ':', '\0' }, "%s",
				  chain);
	}
}

static void print_verdict(const struct terminal *terminal, const struct report *report,
			  const struct finding *finding)
{
	AUTO_FREE char *rivals = thread_pairs_phrase(report, finding),
		       *strip = timeline_strip(finding);

	fputc('\n', terminal->out);
	if (*rivals)
		terminal_labelled(terminal, INDENT, "Who: ", "%s", rivals);
	terminal_labelled(terminal, INDENT, "When:", "|%s| %.2f to %.2f s", strip,
			  seconds(finding->first), seconds(finding->last));
	vec_each (fix, &finding->fixes) {
		AUTO_FREE char *text = fix_text(report, fix);

		terminal_labelled(terminal, INDENT, fix == finding->fixes.items ? "Fix: " : "     ",
				  "%s", text);
	}

	AUTO_FREE char *hint = remark_text(&finding->hint);

	if (*hint)
		terminal_labelled(terminal, INDENT, "Hint:", "%s", hint);
}

static char *line_phrase(const struct report_line *line)
{
	return line->node == UNKNOWN_NODE
		       ? format("line %#" PRIx64 ", node unknown", line->address)
		       : format("line %#" PRIx64 ", node %d", line->address, line->node);
}

static void print_heading(const struct terminal *terminal, const struct report *report,
			  const struct finding *finding, size_t number)
{
	AUTO_FREE char *share = share_phrase(report_share(report, finding->stake));
	AUTO_FREE char *lines =
		finding->line_count == 1
			? line_phrase(finding->lines.items)
			: format("%s%" PRIu64 " lines",
				 finding->line_count > finding->lines.count ? "about " : "",
				 finding->line_count);

	terminal_styled(terminal, STYLE_BOLD, "\n#%-2zu ",
			number ?: (size_t)(finding - report->findings.items + 1));
	terminal_styled(terminal,
			finding->verdict == VERDICT_TRUE_SHARING ? STYLE_WARNING : STYLE_BAD, "%s",
			verdict_phrase(finding->verdict));
	terminal_styled(terminal, STYLE_BOLD, "   up to %s of %s", share, report_unit(report));
	fprintf(terminal->out, "   %s\n", lines);
	terminal_paragraph(terminal, INDENT, STYLE_PLAIN, "%s", finding->subject);
}

void print_finding(const struct terminal *terminal, const struct report *report,
		   const struct finding *finding, const struct text_options *options)
{
	bool brief = !options->everything;
	size_t shown = brief ? MIN(finding->lines.count, BRIEF_LINES) : finding->lines.count;

	print_heading(terminal, report, finding, options->number);
	for (const struct report_line *line = finding->lines.items;
	     line < finding->lines.items + shown; line++) {
		AUTO_FREE char *which = line_phrase(line),
			       *share = share_phrase(report_share(report, line->stake));

		fputc('\n', terminal->out);
		if (finding->line_count > 1)
			terminal_paragraph(terminal, INDENT, STYLE_PLAIN, "%s: %s, up to %s", which,
					   verdict_phrase(line->verdict), share);
		print_line_facts(terminal, report, line, options->nodes);
		print_byte_map(terminal, report, line);
		fputc('\n', terminal->out);
		print_accesses(terminal, report, line, brief);
		print_chains(terminal, line);
	}
	if (shown < finding->lines.count)
		terminal_paragraph(terminal, INDENT, STYLE_DIM, "and %zu more line%s (--show-all)",
				   finding->lines.count - shown,
				   plural(finding->lines.count - shown));
	print_verdict(terminal, report, finding);
}

void print_headline(const struct terminal *terminal, const struct report *report)
{
	AUTO_FREE char *headline = headline_phrase(report);

	terminal_paragraph(terminal, 0, STYLE_PLAIN, "%s", headline);
}

void print_hot_lines(const struct terminal *terminal, const struct report *report,
		     const struct text_options *options)
{
	const struct summary *summary = &report->summary;
	AUTO_FREE char *conclusion = conclusion_text(report);
	size_t shown = options->everything ? report->findings.count
					   : MIN(report->findings.count, BRIEF_FINDINGS);

	for (size_t i = 0; i < shown; i++)
		print_finding(terminal, report, &report->findings.items[i], options);
	if (shown < report->findings.count)
		fprintf(terminal->out, "\nand %zu smaller finding%s (--show-all)\n",
			report->findings.count - shown, plural(report->findings.count - shown));
	if (*conclusion) {
		fputc('\n', terminal->out);
		terminal_paragraph(terminal, 0,
				   summary->status == STATUS_CLEAN ? STYLE_GOOD : STYLE_WARNING,
				   "%s", conclusion);
	}
}

void print_notes(const struct terminal *terminal, const remark_vec *notes)
{
	vec_each (note, notes) {
		AUTO_FREE char *text = remark_text(note);

		fputc('\n', terminal->out);
		terminal_paragraph(terminal, 0, STYLE_PLAIN, "Note: %s", text);
	}
}

void print_report_set(const struct terminal *terminal, const struct report_set *set,
		      const struct text_options *options)
{
	vec_each (report, &set->reports) {
		AUTO_FREE char *headline = headline_phrase(report),
			       *conclusion = conclusion_text(report);

		terminal_paragraph(terminal, 0, STYLE_PLAIN, "%s, %s", report->summary.host,
				   headline);
		if (*conclusion)
			terminal_paragraph(terminal, 4, STYLE_PLAIN, "%s", conclusion);
		print_notes(terminal, &report->summary.notes);
	}
	vec_each (entry, &set->findings) {
		AUTO_FREE char *share = share_phrase(entry->share);
		struct text_options numbered = *options;

		numbered.number = entry - set->findings.items + 1;
		terminal_styled(
			terminal, STYLE_BOLD,
			"\nIn %u of %zu recordings, up to %s of their %s. At its worst, on %s:",
			entry->reports, set->reports.count, share, report_unit(entry->report),
			entry->report->summary.host);
		print_finding(terminal, entry->report, entry->finding, &numbered);
	}
}

#define ROW(title, ...) (grid_cell(grid, title), grid_cell(grid, __VA_ARGS__))

void print_run_summary(const struct terminal *terminal, const struct report *report)
{
	const struct summary *summary = &report->summary;
	struct grid *grid = GRID(terminal, "", "~");
	int status = summary->exit_status;

	ROW("Command", "%s", summary->command);
	if (summary->has_exit_status && WIFSIGNALED(status))
		ROW("Ended", "by signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
	else if (summary->has_exit_status)
		ROW("Ended", "with status %d", WEXITSTATUS(status));
	ROW("Machine", "%s, %s, %u CPUs, %u-byte lines", summary->host, summary->arch,
	    summary->cpus, summary->line_size);
	ROW("Time", "%.2f s elapsed, %.2f s in parallel", seconds(summary->duration),
	    seconds(summary->parallel_time));
	if (summary->has_exit_status)
		ROW("CPU time", "%.2f s user, %.2f s system", seconds(summary->user_time),
		    seconds(summary->system_time));
	ROW("Threads", "%u sampled, in %u process%s", summary->active_threads, summary->processes,
	    summary->processes == 1 ? "" : "es");
	ROW("Backend", "%s", summary->backend);
	ROW("Samples", "%" PRIu64 ": %" PRIu64 " loads, %" PRIu64 " stores; %" PRIu64 " lost",
	    summary->samples, counts_loads(&summary->counts), counts_stores(&summary->counts),
	    summary->lost);
	ROW("Probes", "%" PRIu64, summary->probes);
	grid_print(grid, 0);
	fputc('\n', terminal->out);
}
