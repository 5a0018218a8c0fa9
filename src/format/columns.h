// SPDX-License-Identifier: GPL-2.0-or-later
/* A chunk's contents before compression: rows turned into coded columns, and back. */
#pragma once

#include "format/schema.h"
#include "util/vec.h"

struct coded_columns {
	byte_vec bytes;
	u32_vec breaks; /* offsets where the bytes change character, for the compressor */
};

void columns_encode(struct coded_columns *out, const struct schema *schema, const void *rows,
		    size_t count);
/* Strings in the rows point into `bytes`. False if the bytes are malformed. */
bool columns_decode(const struct schema *schema, void *rows, size_t count, const u8 *bytes,
		    size_t size);
