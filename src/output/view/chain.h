// SPDX-License-Identifier: GPL-2.0-or-later
/* A call chain as one item for each frame, the innermost first. */
#pragma once

#include "output/view/item.h"
#include "report/finding.h"
#include "util/pool.h"

/*
 * The first item has the access's label. Unless `every_frame` is set, each run of library frames
 * becomes one item, and a long chain is cut short. So is one that ends like the chain of `first`,
 * the access that is shown at the top, which may be nullptr.
 */
void add_chain(item_vec *items, struct pool *strings, const struct report_access *access,
	       const struct report_access *first, bool every_frame);
