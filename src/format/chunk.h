// SPDX-License-Identifier: GPL-2.0-or-later
/* The framing of a recording file, as memc2c.data(5) specifies it. Numbers are little-endian. */
#pragma once

#include "util/base.h"

#include <libdeflate.h>

#define FILE_MAGIC "\x89MEMC2C\n"
#define CHUNK_MAGIC "\xc2\x43HK"

enum {
	FORMAT_VERSION = 1,
	MAX_CHUNK_ROWS = 1 << 16,
	MAX_CHUNK_BYTES = 1 << 24,
	END_TABLE = 0xffff, /* the empty chunk that closes a complete file */
};

struct file_header {
	[[gnu::nonstring]] char magic[8];
	u32 version, reserved;
};

struct chunk_header {
	[[gnu::nonstring]] char magic[4];
	u32 table, rows;
	u32 plain_size, packed_size;
	u32 payload_crc;
	u32 header_crc; /* of the members above */
};

/* The writer pads to this, so that a reader's work is bounded by the size of the file. */
static inline u32 least_packed_size(u32 rows, u32 plain_size)
{
	return MAX(rows / 4, plain_size / 256);
}

static inline u32 chunk_header_crc(const struct chunk_header *header)
{
	return libdeflate_crc32(0, header, offsetof(struct chunk_header, header_crc));
}
