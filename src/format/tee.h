// SPDX-License-Identifier: GPL-2.0-or-later
/* A sink that gives each row to two others. */
#pragma once

#include "format/rows.h"

struct tee {
	struct sink sink;
	struct sink *first, *second;
};

struct tee tee_of(struct sink *first, struct sink *second);
