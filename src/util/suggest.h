// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds what a misspelt word was probably meant to be. */
#pragma once

#include "util/base.h"

enum {
	MAX_SUGGESTION = 128
};

struct suggestion {
	const char *typed;
	char best[MAX_SUGGESTION]; /* empty while nothing offered is close */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
