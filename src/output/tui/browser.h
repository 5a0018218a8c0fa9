// SPDX-License-Identifier: GPL-2.0-or-later
/* The findings in a full-screen browser. */
#pragma once

#include "report/look.h"

enum view {
	VIEW_LIST,
	VIEW_FINDING,
	VIEW_OTHER_LINES,
	VIEW_HELP
};

enum order {
	ORDER_COST,
	ORDER_NAME,
	ORDER_VERDICT,
	ORDER_COUNT
};

enum {
	MAX_SEARCH = 128
};

struct browser {
	FILE *keyboard;
	struct screen *screen;
	const struct report_set *set;
	VEC(const struct set_finding *) shown;
	enum view view;
	enum order order;
	int chosen, line, scrolled;
	char search[MAX_SEARCH];
	bool typing;

	/* For findings that change. The caller sets them; both may be nullptr. */
	const trend_vec *trends;
	const char *notice;
};

/* Returns when the user quits. */
bool browse(const struct report_set *set, struct error *error);

/* The steps of that. The browser starts zeroed. */
bool browser_open(struct browser *browser, struct error *error);
/* The finding with that key, which may be nullptr, is chosen if it is there. */
void browser_show(struct browser *browser, const struct report_set *set, const char *key);
/* nullptr if the list is empty. */
const struct finding *browser_chosen(const struct browser *browser);
void browser_draw(struct browser *browser);
/* False if the key is to quit. */
bool browser_press(struct browser *browser, int key);
void browser_close(struct browser *browser);
