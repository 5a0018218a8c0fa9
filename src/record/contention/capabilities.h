// SPDX-License-Identifier: GPL-2.0-or-later
/* What this machine allows us, found out by trying. */
#pragma once

#include "util/pool.h"

struct capability {
	const char *key, *title;
	bool available;
	const char *detail;
};

struct capabilities {
	VEC(struct capability) all;
	const char *backend; /* that `record` will choose; nullptr if none works */
	const char *unlock,
		*unlocks; /* the one step to a better one, and what that is; or nullptr */
	struct pool strings;
};

void capabilities_probe(struct capabilities *capabilities);
void capabilities_free(struct capabilities *capabilities);
