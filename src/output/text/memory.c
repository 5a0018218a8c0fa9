// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/text/memory.h"

#include "output/words/phrases.h"

#include <inttypes.h>

enum {
	INDENT = 2,
	BRIEF_ROWS = 12,
	BRIEF_EVENT_ROWS = 5,
	NAME_WIDTH = 40,
	NODES_PER_TABLE = 8
};

static void share_cell(struct grid *grid, double part, double whole)
{
	AUTO_FREE char *share = share_phrase(whole > 0 ? part / whole : 0);

	grid_cell(grid, "%s", share);
}

static void name_cell(struct grid *grid, const char *name)
{
	AUTO_FREE char *brief = short_name(name);

	grid_cell(grid, "%s", elide(brief, NAME_WIDTH));
}

static void print_title(const struct terminal *terminal, const char *title)
{
	terminal_styled(terminal, STYLE_BOLD, "\n%s\n", title);
}

void print_levels(const struct terminal *terminal, const struct report *report)
{
	const struct memory_counts *counts = &report->summary.counts;

	if (!report->summary.has_hardware) {
		fputc('\n', terminal->out);
		terminal_paragraph(
			terminal, 0, STYLE_PLAIN,
			"Only hardware samples tell cache levels and latency, and this recording has none.");
		return;
	}

	struct grid *grid =
		GRID(terminal, "served by", ">samples", ">share", ">mean cycles", ">of latency");

	print_title(terminal, "Accesses by level");
	for (enum memory_class class = LOAD_L1; class < MEMORY_CLASSES; class++) {
		u64 samples = counts->samples[class];

		if (!samples)
			continue;
		grid_cell(grid, "%s", class_phrase(class));
		grid_cell(grid, "%" PRIu64, samples);
		share_cell(grid, (double)samples,
			   (double)(class_is_load(class) ? counts_loads(counts)
							 : counts_stores(counts)));
		if (class_is_load(class)) {
			grid_cell(grid, "%.0f", (double)counts->latency[class] / (double)samples);
			share_cell(grid, (double)counts->latency[class],
				   (double)counts_load_latency(counts));
		} else {
			grid_cell(grid, "-");
			grid_cell(grid, "-");
		}
	}
	grid_print(grid, INDENT);
	terminal_paragraph(terminal, INDENT, STYLE_PLAIN,
			   "%" PRIu64 " loads, %" PRIu64 " stores, %" PRIu64 " locked; %" PRIu64
			   " local and %" PRIu64 " remote HITM",
			   counts_loads(counts), counts_stores(counts), counts->locked,
			   counts->samples[LOAD_LOCAL_HITM], counts->samples[LOAD_REMOTE_HITM]);
}

static void level_cells(struct grid *grid, const struct memory_counts *counts)
{
	const u64 *samples = counts->samples;
	const u64 levels[] = {
		samples[LOAD_L1] + samples[LOAD_FILL_BUFFER],
		samples[LOAD_L2],
		samples[LOAD_LLC] + samples[LOAD_REMOTE_CACHE],
		samples[LOAD_LOCAL_HITM] + samples[LOAD_REMOTE_HITM] + counts_peer(counts),
		samples[LOAD_LOCAL_DRAM] + samples[LOAD_REMOTE_DRAM],
	};

	grid_cell(grid, "%" PRIu64, counts_loads(counts));
	grid_cell(grid, "%.0f", counts_mean_latency(counts));
	for (size_t i = 0; i < ARRAY_SIZE(levels); i++)
		share_cell(grid, (double)levels[i], (double)counts_loads(counts));
}

/* With a `share_title`, the rows show cache levels too. */
static void print_rows(const struct terminal *terminal, const char *what, const traffic_rows *rows,
		       double total, const char *share_title, size_t limit)
{
	bool with_levels = share_title != nullptr;
	struct grid *grid = with_levels ? GRID(terminal, what, share_title, ">loads", ">cycles",
					       ">L1", ">L2", ">LLC", ">core", ">DRAM")
					: GRID(terminal, what, ">share", ">samples");

	for (size_t i = 0; i < MIN(rows->count, limit); i++) {
		const struct traffic_row *row = &rows->items[i];

		name_cell(grid, row->key);
		share_cell(grid, row->sums.weight, total);
		if (with_levels)
			level_cells(grid, &row->sums.counts);
		else
			grid_cell(grid, "%" PRIu64, row->sums.samples);
	}
	grid_print(grid, INDENT);
	if (rows->count > limit)
		terminal_paragraph(terminal, INDENT, STYLE_DIM, "and %zu more (--show-all)",
				   rows->count - limit);
}

void print_memory(const struct terminal *terminal, const struct report *report, bool brief)
{
	const struct summary *summary = &report->summary;
	const char *share_title = nullptr;

	if (summary->has_hardware)
		share_title = summary->by_latency ? ">latency" : ">time";
	print_title(terminal, "By function");
	print_rows(terminal, "function", &report->memory.functions, summary->weight, share_title,
		   brief ? BRIEF_ROWS : SIZE_MAX);
	print_title(terminal, "By object");
	print_rows(terminal, "object", &report->memory.objects, summary->weight, share_title,
		   brief ? BRIEF_ROWS : SIZE_MAX);
}

static void print_matrix(const struct terminal *terminal, const struct report *report, size_t first)
{
	const u32_vec *nodes = &report->numa.nodes;
	size_t end = MIN(first + NODES_PER_TABLE, nodes->count);
	CLEANUP(pool_free) struct pool strings = {};
	AUTO_VEC string_vec titles = {};

	vec_push(&titles, "CPUs of");
	for (size_t to = first; to < end; to++)
		vec_push(&titles, pool_format(&strings, ">node %u", nodes->items[to]));
	vec_push(&titles, ">unknown");
	vec_push(&titles, nullptr);

	struct grid *grid = grid_new(terminal, titles.items);

	vec_each (from, nodes) {
		grid_cell(grid, "node %u", *from);
		for (size_t to = first; to <= end; to++)
			grid_cell(grid, "%" PRIu64,
				  numa_samples(&report->numa, (int)*from,
					       to < end ? (int)nodes->items[to] : UNKNOWN_NODE));
	}
	grid_print(grid, INDENT);
}

void print_numa(const struct terminal *terminal, const struct report *report, bool brief)
{
	const traffic_rows *rows = &report->memory.remote_objects;

	print_title(terminal,
		    "Sampled accesses, by the node of the CPU (rows) and of the memory (columns)");
	for (size_t first = 0; first < report->numa.nodes.count; first += NODES_PER_TABLE)
		print_matrix(terminal, report, first);
	if (!rows->count) {
		terminal_paragraph(terminal, INDENT, STYLE_PLAIN,
				   report->numa.has_one_node
					   ? "The machine has one node, so no access was remote."
					   : "No sampled access is known to be remote.");
		return;
	}

	struct grid *grid = GRID(terminal, "object", ">remote", ">of its own", ">home",
				 ">used from", "+first touched by");

	print_title(terminal, "Objects most used from a remote node");
	for (const struct traffic_row *row = rows->items;
	     row < rows->items + MIN(rows->count, brief ? BRIEF_ROWS : SIZE_MAX); row++) {
		const struct traffic_row *whole = hashmap_find(&report->memory.objects, row->key);
		AUTO_FREE char *toucher = first_touch_phrase(report, &row->first_touch);

		name_cell(grid, row->key);
		share_cell(grid, row->sums.remote_weight, report->summary.weight);
		share_cell(grid, (double)row->sums.remote_samples,
			   (double)(whole ?: row)->sums.samples);
		grid_cell(grid, "node %d", row->home_node);
		grid_cell(grid, "node %d", row->user_node);
		grid_cell(grid, "%s", *toucher ? toucher : "-");
	}
	grid_print(grid, INDENT);
}

void print_events(const struct terminal *terminal, const struct report *report, bool brief)
{
	vec_each (event, &report->events) {
		const traffic_rows *tables[] = { &event->breakdown.threads,
						 &event->breakdown.functions,
						 &event->breakdown.objects };
		const char *const titles[] = { "thread", "function", "object" };

		if (event->is_memory || !event->samples)
			continue;
		terminal_styled(terminal, STYLE_BOLD, "\n%s: %" PRIu64 " sample%s", event->name,
				event->samples, plural(event->samples));
		for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
			fputs(i && !tables[i]->count ? "" : "\n", terminal->out);
			if (tables[i]->count)
				print_rows(terminal, titles[i], tables[i], (double)event->samples,
					   nullptr, brief ? BRIEF_EVENT_ROWS : SIZE_MAX);
		}
	}
}
