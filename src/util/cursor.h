// SPDX-License-Identifier: GPL-2.0-or-later
/* Bounds-checked reading of little-endian bytes. Past the end, reads give zero and set `failed`. */
#pragma once

#include "util/base.h"

#include <endian.h>

struct cursor {
	const u8 *at, *end;
	bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){ .at = bytes, .end = (const u8 *)bytes + size };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->end - cursor->at;
}

/* The next `size` bytes, or nullptr. */
static inline const void *cursor_take(struct cursor *cursor, u64 size)
{
	if (size > cursor_left(cursor)) {
		cursor->at = cursor->end;
		cursor->failed = true;
		return nullptr;
	}
	cursor->at += size;
	return cursor->at - size;
}

static inline u64 cursor_number(struct cursor *cursor, size_t size)
{
	const void *bytes = cursor_take(cursor, size);
	u64 value = 0;

	if (bytes)
		memcpy(&value, bytes, size);
	return le64toh(value);
}

static inline u8 cursor_u8(struct cursor *cursor)
{
	return cursor_number(cursor, sizeof(u8));
}

static inline u16 cursor_u16(struct cursor *cursor)
{
	return cursor_number(cursor, sizeof(u16));
}

static inline u32 cursor_u32(struct cursor *cursor)
{
	return cursor_number(cursor, sizeof(u32));
}

static inline u64 cursor_u64(struct cursor *cursor)
{
	return cursor_number(cursor, sizeof(u64));
}

/* A string that ends in a zero byte. */
static inline const char *cursor_string(struct cursor *cursor)
{
	const char *text =
		cursor_take(cursor, strnlen((const char *)cursor->at, cursor_left(cursor)) + 1);

	return text ? text : "";
}
