// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the function that a sample or a sleep counts for, and what its call stack says besides. */
#pragma once

#include "analyze/scale/ledger.h"

/* These give the index of a site, which they add if it is new. */
u32 site_of_sample(struct ledger *ledger, const struct process *process,
		   const struct sample *sample, u32 finding);
u32 site_of_sleep(struct ledger *ledger, const struct process *process,
		  const struct sleep_site *row, const struct sleep *sleep);

/* The site's function and line. Where code is inlined, that is the outermost, or the innermost. */
struct code_share describe_function(struct ledger *ledger, const struct site *site);
struct code_share describe_wait(struct ledger *ledger, const struct site *site);
