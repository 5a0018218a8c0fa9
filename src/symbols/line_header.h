// SPDX-License-Identifier: GPL-2.0-or-later
/* The checksums of source files that DWARF 5 can put in a line table. libdw does not give them. */
#pragma once

#include "symbols/module.h"
#include "util/cursor.h"

enum checksum_match {
	CHECKSUMS_ABSENT, /* as from gcc, or before DWARF 5 */
	CHECKSUM_LISTED,
	CHECKSUM_NOT_LISTED,
};

/* Whether the compiler read a file with these contents to make the unit. */
enum checksum_match line_header_match(struct module *module, Dwarf_Die *unit, const void *contents,
				      size_t size);
/* Whether the line table that starts at the cursor lists a file with these contents. */
enum checksum_match line_table_match(struct cursor table, const void *contents, size_t size);
