// SPDX-License-Identifier: GPL-2.0-or-later
/* The columns of each table. A column's number is its position, so new ones go last. */
#pragma once

#include "format/rows.h"

enum column_style {
	COLUMN_NUMBER,
	COLUMN_ADDRESS,
	COLUMN_STRING
};

struct column {
	const char *name;
	u8 offset, size;
	enum column_style style;
	/* An earlier column whose value is worth trying to subtract, or nullptr. */
	const char *relative_to;
	/* An earlier column that predicts it: rows alike in that one tend to be alike in this. */
	const char *follows;
};

struct schema {
	const char *name;
	size_t row_size;
	const struct column *columns;
	size_t column_count;
};

extern const struct schema schemas[TABLE_COUNT];

static inline u64 column_get(const struct column *column, const void *row)
{
	const void *field = (const char *)row + column->offset;

	switch (column->size) {
	case sizeof(u8):
		return *(const u8 *)field;
	case sizeof(u16):
		return *(const u16 *)field;
	case sizeof(u32):
		return *(const u32 *)field;
	default:
		return *(const u64 *)field;
	}
}

static inline void column_set(const struct column *column, void *row, u64 value)
{
	void *field = (char *)row + column->offset;

	switch (column->size) {
	case sizeof(u8):
		*(u8 *)field = value;
		break;
	case sizeof(u16):
		*(u16 *)field = value;
		break;
	case sizeof(u32):
		*(u32 *)field = value;
		break;
	default:
		*(u64 *)field = value;
	}
}

static inline const char **column_string(const struct column *column, const void *row)
{
	return (const char **)((const char *)row + column->offset);
}
