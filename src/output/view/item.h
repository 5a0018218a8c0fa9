// SPDX-License-Identifier: GPL-2.0-or-later
/* A paragraph of a view. */
#pragma once

#include "output/text/terminal.h"
#include "util/vec.h"

struct item {
	const char *label; /* such as "Fix:"; may be empty */
	const char *text;
	enum style style;
	bool is_chart; /* it is drawn in characters, which a renderer may do better */
};

typedef VEC(struct item) item_vec;

static inline void add_item(item_vec *items, const char *label, const char *text)
{
	vec_push(items, { .label = label, .text = text });
}
