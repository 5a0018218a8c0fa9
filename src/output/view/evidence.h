// SPDX-License-Identifier: GPL-2.0-or-later
/* The paragraphs of `report --explain`. Their texts go into `strings`. */
#pragma once

#include "output/view/item.h"
#include "report/report.h"

void add_evidence(item_vec *items, struct pool *strings, const struct report *report,
		  const struct finding *finding);
void add_unknowns(item_vec *items, struct pool *strings, const struct report *report);
