// SPDX-License-Identifier: GPL-2.0-or-later
/* The browser, on findings that change: the screen of `top`. */
#pragma once

#include "output/tui/browser.h"
#include "report/look.h"

struct live_screen {
	struct browser browser;
	struct look shown, held; /* the latter waits while the user reads */
	bool paused;
	char *state, *message;
};

enum live_request {
	LIVE_NOTHING,
	LIVE_SAVE,
	LIVE_QUIT
};

bool live_screen_open(struct live_screen *screen, struct error *error);
/* Takes the look over. */
void live_screen_show(struct live_screen *screen, struct look *look);
/* The state, such as that the program has ended, stays until it is replaced. It may be empty. */
void live_screen_set_state(struct live_screen *screen, const char *state);
/* The message stays until the next key. */
void live_screen_say(struct live_screen *screen, const char *message);
/* Handles the keys that were pressed, and any change of size. It never waits. */
enum live_request live_screen_poll(struct live_screen *screen);
/* A zeroed one can be closed too. */
void live_screen_close(struct live_screen *screen);
