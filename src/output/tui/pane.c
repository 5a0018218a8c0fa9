// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/tui/pane.h"
#include "output/words/fixes.h"
#include "output/words/phrases.h"
#include "output/words/remarks.h"
#include "util/clock.h"
#include <inttypes.h>

#define TEXT(...) pool_format(&pane->strings, __VA_ARGS__)
#define PHRASE(made) pool_take(&pane->strings, made)

enum {
	MAX_PAIRS = 6
};

static void put(struct pane *pane, enum style style, const char *text)
{
	vec_push(&pane->pieces, { pane->rows, pane->column, style, text });
	pane->column += text_width(text);
}

static void end_row(struct pane *pane)
{
	pane->rows++;
	pane->column = 0;
}

void pane_paragraph(struct pane *pane, u32 indent, enum style style, const char *text)
{
	do {

		pane->column = MAX(pane->column, indent);
		size_t length =
			line_length(text, (int)(MAX(pane->width, pane->column + 8) - pane->column));
		put(pane, style, TEXT("%.*s", (int)length, text));
		end_row(pane);
		text += length + strspn(text + length, " ");
	} while (*text);
}

static void labelled(struct pane *pane, const char *label, const char *text)
{
	put(pane, STYLE_BOLD, label);
	pane_paragraph(pane, 6, STYLE_PLAIN, text);
}

static void heading(struct pane *pane, const char *text)
{
	end_row(pane);
	pane_paragraph(pane, 0, STYLE_BOLD, text);
}

static void describe_bytes(struct pane *pane, const struct report *report,
			   const struct report_line *line)
{
	const char *map = PHRASE(byte_map(report, line));
	u32 size = report->summary.line_size, each = MIN(size, pane->width >= 66 ? 64 : 32);

	for (u32 row = 0; row < size; row += each) {
		for (u32 at = row; at < row + each; at += 8) {
			pane->column = 2 + at - row;
			put(pane, STYLE_DIM, TEXT("%u", at));
		}
		end_row(pane);
		pane->column = 2;
		for (u32 at = row; at < row + each; at++)
			put(pane, label_style(map[at]), TEXT("%c", map[at]));
		end_row(pane);
	}
	vec_each (access, &line->accesses) {
		pane->column = 2;
		put(pane, label_style(access->label), TEXT("%c ", access->label));
		pane_paragraph(pane, 4, STYLE_PLAIN,
			       TEXT("%s  bytes %u-%u  %s  %s", *access->name ? access->name : "?",
				    access->offset, access->offset + access->size - 1,
				    kind_keyword(access->kind),
				    PHRASE(share_phrase(report_share(report, access->stake)))));
		pane_paragraph(pane, 6, STYLE_DIM,
			       TEXT("%s in %s", PHRASE(threads_phrase(report, &access->tids)),
				    PHRASE(location_phrase(&access->where))));
	}
}

static void describe_source(struct pane *pane, const struct report_line *line)
{
	const struct excerpts excerpts = line->excerpts;

	vec_each (excerpt, &excerpts.all) {
		heading(pane, PHRASE(location_phrase(&excerpt->where)));
		vec_each (source, &excerpt->lines) {
			put(pane, source->number == excerpt->where.line ? STYLE_WARNING : STYLE_DIM,
			    TEXT("%c%5u  ", source->number == excerpt->where.line ? '>' : ' ',
				 source->number));
			put(pane, source->number == excerpt->where.line ? STYLE_BOLD : STYLE_PLAIN,
			    TEXT("%s", source->text));
			end_row(pane);
		}
	}
	if (excerpts.omitted_file) {
		end_row(pane);
		pane_paragraph(pane, 0, STYLE_DIM, PHRASE(omission_text(&excerpts)));
	}
}

void pane_describe(struct pane *pane, const struct set_finding *entry, size_t number)
{
	const struct finding *finding = entry->finding;
	const struct report *report = entry->report;
	const struct report_line *line = &finding->lines.items[number];

	put(pane, finding->verdict == VERDICT_TRUE_SHARING ? STYLE_WARNING : STYLE_BAD,
	    verdict_phrase(finding->verdict));
	pane_paragraph(
		pane, 0, STYLE_BOLD,
		TEXT("  up to %s of %s", PHRASE(share_phrase(entry->share)), report_unit(report)));
	pane_paragraph(pane, 0, STYLE_PLAIN, finding->subject);
	heading(pane, TEXT("Line %#" PRIx64 " (%zu of %zu)", line->address, number + 1,
			   finding->lines.count));
	describe_bytes(pane, report, line);
	end_row(pane);
	vec_each (fix, &finding->fixes)
		labelled(pane, "Fix:", PHRASE(fix_text(report, fix)));
	if (finding->hint.kind)
		labelled(pane, "Hint:", PHRASE(remark_text(&finding->hint)));
	labelled(pane, "When:",
		 TEXT("|%s| %.2f to %.2f s", PHRASE(timeline_strip(finding)),
		      seconds(finding->first), seconds(finding->last)));
	for (size_t i = 0; i < MIN(finding->pairs.count, MAX_PAIRS); i++) {
		const struct thread_pair *pair = &finding->pairs.items[i];

		labelled(pane, i ? "" : "Who:",
			 TEXT("%s and %s: %" PRIu64 " transfers seen",
			      PHRASE(thread_label(&report->threads, pair->key.first)),
			      PHRASE(thread_label(&report->threads, pair->key.second)),
			      pair->transfers));
	}
	describe_source(pane, line);
}

void pane_help(struct pane *pane)
{
	static const char *const keys[][2] = {
		{ "Up Down, k j", "choose a finding, or scroll" },
		{ "PgUp PgDn, g G", "by pages; to the start, to the end" },
		{ "Enter", "open the finding: bytes, accesses, threads and source" },
		{ "Left Right", "the finding's other cache lines" },
		{ "/", "search fields, functions and files; empty shows all" },
		{ "s", "sort by cost, name or verdict" },
		{ "q, Esc", "go back, or quit" }
	};

	pane_paragraph(pane, 0, STYLE_BOLD, "Keys");
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		put(pane, STYLE_SERIES, TEXT("  %s", keys[i][0]));
		pane_paragraph(pane, 19, STYLE_PLAIN, keys[i][1]);
	}
}

void pane_free(struct pane *pane)
{
	vec_free(&pane->pieces);
	pool_free(&pane->strings);
}
