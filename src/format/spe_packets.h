// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes the packets of Arm's Statistical Profiling Extension. */
#pragma once

#include "format/rows.h"
#include "util/cursor.h"

struct spe_decoder {
	struct cursor in;
	const u8 *start;
	u64 midr; /* which core it is decides what its data sources mean */
};

/* The kernel's recipe for turning a timestamp into nanoseconds. */
struct time_conversion {
	u64 shift, multiplier, zero, cycles, mask;
	bool wraps;
};

static inline struct spe_decoder spe_decoder_over(const void *bytes, size_t size, u64 midr)
{
	return (struct spe_decoder){ cursor_over(bytes, size), bytes, midr };
}

/* The next load or store. Its time is the raw timestamp, its tid 0 unless the trace has one. */
bool spe_next(struct spe_decoder *decoder, struct sample *sample);
u64 convert_time(const struct time_conversion *conversion, u64 timestamp);
