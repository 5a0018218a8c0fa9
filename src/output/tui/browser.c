// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/tui/browser.h"
#include "output/tui/pane.h"
#include "output/words/phrases.h"
#include <curses.h>

enum {
	ESCAPE = 27,
	DELETE = 127
};

static bool matches(const struct set_finding *entry, const char *text)
{
	bool found = strcasestr(entry->finding->name, text) ||
		     strcasestr(entry->finding->subject, text) ||
		     strcasestr(verdict_phrase(entry->finding->verdict), text);

	vec_each (line, &entry->finding->lines)
		vec_each (access, &line->accesses)
			found = found || strcasestr(access->name, text) ||
				strcasestr(access->where.function, text) ||
				strcasestr(path_basename(access->where.file), text);
	return found;
}

static int compare(const void *a, const void *b, void *context)
{
	const struct set_finding *x = *(const struct set_finding *const *)a,
				 *y = *(const struct set_finding *const *)b;
	enum order order = *(enum order *)context;

	if (order == ORDER_NAME)
		return strcmp(x->finding->name, y->finding->name) ?: COMPARE(x, y);
	if (order == ORDER_VERDICT)
		return COMPARE(x->finding->verdict, y->finding->verdict) ?: COMPARE(x, y);
	return COMPARE(x, y);
}

static void select_causes(struct browser *browser)
{
	browser->shown.count = browser->chosen = browser->line = 0;
	vec_each (entry, &browser->set->findings)
		if (matches(entry, browser->search))
			vec_push(&browser->shown, entry);
	if (browser->shown.count)
		qsort_r(browser->shown.items, browser->shown.count, sizeof(void *), compare,
			&browser->order);
}

static void draw_text(int row, int column, attr_t attributes, const char *text)
{
	attrset(attributes);
	mvaddnstr(row, column, text, (int)fitting_length(text, COLS - column));
}

static void draw_bar(int row, const char *text)
{
	mvhline(row, 0, ' ' | A_REVERSE, COLS);
	draw_text(row, 1, A_REVERSE, text);
}

static attr_t attributes_of(enum style style)
{
	switch (style) {
	case STYLE_PLAIN:
		return A_NORMAL;
	case STYLE_DIM:
		return A_DIM;
	case STYLE_BOLD:
		return A_BOLD;
	default:
		return A_BOLD | COLOR_PAIR(style);
	}
}

/* With a gap after it, or empty if the browser shows no trends. */
static char *trend_cell(const struct browser *browser, const struct finding *finding)
{
	if (!browser->trends)
		return format("%s", "");

	AUTO_FREE char *strip = trend_strip(trends_find(browser->trends, finding->key));

	return format("%s  ", strip);
}

/* Returns the first row below it. */
static int draw_list(const struct browser *browser)
{
	int rows = MIN((int)browser->shown.count, MAX(LINES / 3, 1)),
	    first = MAX(browser->chosen - rows + 1, 0);

	AUTO_FREE char *titles =
		format("    #   cost  verdict        %-*sfinding",
		       browser->trends ? TREND_LENGTH + 2 : 0, browser->trends ? "trend" : "");

	draw_text(1, 0, A_DIM, titles);
	for (int i = 0; i < rows; i++) {
		const struct set_finding *entry = browser->shown.items[first + i];
		bool chosen = first + i == browser->chosen;
		AUTO_FREE char *trend = trend_cell(browser, entry->finding);
		AUTO_FREE char *share = share_phrase(entry->share),
			       *text = format("%c%4td %6s  %-13s  %s%s", chosen ? '>' : ' ',
					      entry - browser->set->findings.items + 1, share,
					      verdict_phrase(entry->finding->verdict), trend,
					      entry->finding->name);

		draw_text(2 + i, 0, chosen ? attributes_of(STYLE_SERIES) : A_NORMAL, text);
	}
	attrset(A_DIM);
	mvhline(2 + rows, 0, ACS_HLINE, COLS);
	return 3 + rows;
}

static void fill_pane(const struct browser *browser, struct pane *pane)
{
	if (browser->view == VIEW_HELP) {
		pane_help(pane, browser->trends);
		return;
	}
	if (browser->view == VIEW_OTHER_LINES) {
		pane_other_lines(pane, browser->set);
		return;
	}
	if (browser->trends && browser->view == VIEW_LIST && browser->set->reports.count)
		pane_losses(pane, browser->set->reports.items, browser->trends);
	if (browser->shown.count)
		pane_describe(pane, browser->set, browser->shown.items[browser->chosen],
			      browser->line);
	else if (browser->set->findings.count)
		pane_paragraph(pane, 0, STYLE_PLAIN, "Nothing matches the search.");
	pane_runs(pane, browser->set);
}

static char *status_line(const struct browser *browser, bool more_below)
{
	static const char *const orders[] = { "cost", "name", "verdict" };
	AUTO_FREE char *search = text_printable(browser->search);

	if (browser->typing)
		return format("Search: %s_", search);
	if (browser->view == VIEW_LIST && browser->trends)
		return format("%s%sEnter open  p pause  w save  ? help  q quit",
			      is_set(browser->notice) ? browser->notice : "",
			      is_set(browser->notice) ? "  " : "");
	if (browser->view == VIEW_LIST)
		return format("Enter open  / search%s%s  s sort: %s  ? help  q quit",
			      *search ? ": " : "", search, orders[browser->order]);
	return format("Up/Down scroll%s  Left/Right line  ? help  q back",
		      more_below ? " (more below)" : "");
}

void browser_draw(struct browser *browser)
{
	CLEANUP(pane_free) struct pane pane = { .width = MAX(COLS - 2, 0) };
	const struct report *first = browser->set->reports.items;
	AUTO_FREE char *headline = first ? headline_phrase(first) : format("Sampling...");

	erase();
	draw_bar(0, headline);

	int top = browser->view == VIEW_LIST ? draw_list(browser) : 1;
	int room = LINES - 1 - top;

	fill_pane(browser, &pane);
	if (browser->view == VIEW_LIST)
		browser->scrolled = 0;
	browser->scrolled = MAX(MIN(browser->scrolled, (int)pane.rows - room), 0);
	vec_each (piece, &pane.pieces) {
		int row = (int)piece->row - browser->scrolled;

		if (row >= 0 && row < room)
			draw_text(top + row, 1 + (int)piece->column, attributes_of(piece->style),
				  piece->text);
	}

	AUTO_FREE char *status = status_line(browser, browser->scrolled + room < (int)pane.rows);

	draw_bar(LINES - 1, status);
	refresh();
}

/* Returns the new length. In UTF-8, the bytes after a character's first are 10xxxxxx. */
static size_t without_last_character(const char *text, size_t length)
{
	while (length) {
		length--;
		if ((text[length] & 0xc0) != 0x80)
			break;
	}
	return length;
}

static void type(struct browser *browser, int key)
{
	size_t length = strlen(browser->search);

	browser->typing = key != '\n' && key != ESCAPE;
	if (key == ESCAPE)
		length = 0;
	else if (key == KEY_BACKSPACE || key == DELETE || key == '\b')
		length = without_last_character(browser->search, length);
	else if (key >= ' ' && key <= UINT8_MAX && length + 1 < MAX_SEARCH)
		browser->search[length++] = (char)key;
	browser->search[length] = '\0';
	select_causes(browser);
}

static int step_of(int key)
{
	const int page = MAX(LINES - 3, 1), far = 1 << 24;
	const int steps[][3] = { { KEY_DOWN, 'j', 1 },	   { KEY_UP, 'k', -1 },
				 { KEY_NPAGE, ' ', page }, { KEY_PPAGE, 'b', -page },
				 { KEY_END, 'G', far },	   { KEY_HOME, 'g', -far } };

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		if (key == steps[i][0] || key == steps[i][1])
			return steps[i][2];
	return 0;
}

/* False to quit. */
static bool handle(struct browser *browser, int key)
{
	int step = step_of(key), count = (int)browser->shown.count;

	if (key == 'q' || key == ESCAPE) {
		if (browser->view == VIEW_LIST)
			return false;
		browser->view = VIEW_LIST;
	} else if (key == '?' || key == 'h' || (key == '\n' && count)) {
		browser->view = key == '\n' ? VIEW_FINDING : VIEW_HELP;
	} else if (key == 'o') {
		browser->view = VIEW_OTHER_LINES;
		browser->scrolled = 0;
	} else if (key == '/' || key == 's') {
		browser->view = VIEW_LIST;
		browser->typing = key == '/';
		browser->order = (browser->order + (key == 's')) % ORDER_COUNT;
		if (browser->typing)
			*browser->search = '\0';
		select_causes(browser);
	} else if ((key == KEY_LEFT || key == KEY_RIGHT) && count) {
		int lines = (int)browser->shown.items[browser->chosen]->finding->lines.count;

		browser->line = (browser->line + (key == KEY_LEFT ? lines - 1 : 1)) % lines;
	} else if (browser->view != VIEW_LIST) {
		browser->scrolled += step;
	} else if (step) {
		browser->chosen = MAX(MIN(browser->chosen + step, count - 1), 0);
		browser->line = 0;
	}
	return true;
}

bool browser_press(struct browser *browser, int key)
{
	if (!browser->typing)
		return handle(browser, key);
	type(browser, key);
	return true;
}

const struct finding *browser_chosen(const struct browser *browser)
{
	return browser->shown.count ? browser->shown.items[browser->chosen]->finding : nullptr;
}

void browser_show(struct browser *browser, const struct report_set *set, const char *key)
{
	browser->set = set;
	select_causes(browser);
	for (size_t i = 0; key && i < browser->shown.count; i++)
		if (equal(browser->shown.items[i]->finding->key, key))
			browser->chosen = (int)i;
}

bool browser_open(struct browser *browser, struct error *error)
{
	static const short colours[] = { COLOR_RED,   COLOR_YELLOW, COLOR_GREEN,
					 COLOR_CYAN,  COLOR_YELLOW, COLOR_MAGENTA,
					 COLOR_GREEN, COLOR_BLUE,   COLOR_RED };

	browser->keyboard = fopen("/dev/tty", "re");
	if (!browser->keyboard || !isatty(STDOUT_FILENO))
		return fail(error,
			    "the browser needs a terminal; leave out --tui, or give `top` --json");
	browser->screen = newterm(nullptr, stdout, browser->keyboard);
	if (!browser->screen)
		return fail(error, "the terminal type '%s' is unknown; try TERM=xterm",
			    getenv("TERM") ?: "");
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	set_escdelay(50);
	if (!is_set(getenv("NO_COLOR")) && start_color() == OK && use_default_colors() == OK)
		for (size_t i = 0; i < ARRAY_SIZE(colours); i++)
			init_pair((short)(STYLE_BAD + i), colours[i], -1);
	return true;
}

void browser_close(struct browser *browser)
{
	if (browser->screen) {
		endwin();
		delscreen(browser->screen);
	}
	fclose_at(&browser->keyboard);
	vec_free(&browser->shown);
}

bool browse(const struct report_set *set, struct error *error)
{
	CLEANUP(browser_close) struct browser browser = {};
	int key;

	if (!browser_open(&browser, error))
		return false;
	browser_show(&browser, set, nullptr);
	do {
		browser_draw(&browser);
		key = getch();
	} while (key != ERR && browser_press(&browser, key));
	return true;
}
