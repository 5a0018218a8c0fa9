// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/tui/live.h"

#include <curses.h>

static void draw(struct live_screen *screen)
{
	const char *notice = screen->paused ? "Paused." : screen->state;

	screen->browser.notice = is_set(screen->message) ? screen->message : notice;
	browser_draw(&screen->browser);
}

static void replace_text(char **text, const char *next)
{
	free(*text);
	*text = text_printable(next);
}

bool live_screen_open(struct live_screen *screen, struct error *error)
{
	if (!browser_open(&screen->browser, error))
		return false;
	nodelay(stdscr, true);
	screen->browser.trends = &screen->shown.trends;
	browser_show(&screen->browser, &screen->shown.set, nullptr);
	return true;
}

static void show_held_look(struct live_screen *screen)
{
	if (!screen->held.set.reports.count || screen->paused ||
	    screen->browser.view == VIEW_FINDING)
		return;

	struct look old = screen->shown;
	const struct finding *chosen = browser_chosen(&screen->browser);

	screen->shown = screen->held;
	screen->held = (struct look){};
	browser_show(&screen->browser, &screen->shown.set, chosen ? chosen->key : nullptr);
	look_free(&old);
}

void live_screen_show(struct live_screen *screen, struct look *look)
{
	look_free(&screen->held);
	screen->held = *look;
	*look = (struct look){};
	show_held_look(screen);
	draw(screen);
}

void live_screen_set_state(struct live_screen *screen, const char *state)
{
	replace_text(&screen->state, state);
	draw(screen);
}

void live_screen_say(struct live_screen *screen, const char *message)
{
	replace_text(&screen->message, message);
	draw(screen);
}

enum live_request live_screen_poll(struct live_screen *screen)
{
	for (int key; (key = getch()) != ERR;) {
		bool is_command = !screen->browser.typing;

		if (key != KEY_RESIZE)
			replace_text(&screen->message, "");
		if (is_command && key == 'w')
			return LIVE_SAVE;
		if (is_command && key == 'p')
			screen->paused = !screen->paused;
		else if (!browser_press(&screen->browser, key))
			return LIVE_QUIT;
		show_held_look(screen);
		draw(screen);
	}
	return LIVE_NOTHING;
}

void live_screen_close(struct live_screen *screen)
{
	browser_close(&screen->browser);
	look_free(&screen->shown);
	look_free(&screen->held);
	free(screen->state);
	free(screen->message);
	*screen = (struct live_screen){};
}
