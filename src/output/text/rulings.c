// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/text/rulings.h"

#include "output/words/phrases.h"

void print_rulings(const struct terminal *terminal, const struct report_set *set)
{
	static const char *const words[] = {
		[RULING_FAILS] = "FAILED",
		[RULING_ACCEPTED] = "accepted",
		[RULING_UNDER_THRESHOLD] = "under the threshold",
		[RULING_TRUE_SHARING] = "not false sharing",
	};

	if (set->findings.count)
		fputc('\n', terminal->out);
	vec_each (entry, &set->findings) {
		enum ruling ruling = entry->ruling;
		AUTO_FREE char *title = finding_title(entry->finding);

		terminal_styled(terminal, ruling == RULING_FAILS ? STYLE_BAD : STYLE_GOOD, "%s",
				words[ruling]);
		fprintf(terminal->out, ": %s\n", title);
	}
}

void print_unmatched_lines(const struct terminal *terminal, const char *path,
			   const struct unmatched_lines *unmatched)
{
	AUTO_FREE char *file = text_printable(path);

	if (unmatched->lines.count)
		fputc('\n', terminal->out);
	vec_each (line, &unmatched->lines) {
		fprintf(terminal->out, "%s:%u: \"%s\" matches no finding of this run", file,
			line->number, line->text);
		if (line->nearest_key)
			fprintf(terminal->out, "; the nearest key is \"%s\"", line->nearest_key);
		fputs(".\n", terminal->out);
	}
}
