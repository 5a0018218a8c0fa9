// SPDX-License-Identifier: GPL-2.0-or-later
/* What the reader must know about a recording of any kind. */
#pragma once

#include "format/recording.h"
#include "report/remark.h"

/* `lost` is the number of lost samples. Names go to `strings`. */
void note_damage(const struct recording *recording, u64 lost, struct pool *strings,
		 remark_vec *notes);
/* The recording's command as a report may show it, in `strings`. */
const char *shown_command(const struct recording *recording, bool with_arguments,
			  struct pool *strings);
