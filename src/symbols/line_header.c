// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/line_header.h"

#include "symbols/units.h"

#include <dwarf.h>

enum {
	MD5_SIZE = 16
};

/* From libiberty, whose package lacks the header. */
void *md5_buffer(const char *buffer, size_t size, void *digest);

static u64 read_leb128(struct cursor *in)
{
	u64 value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		u8 byte = cursor_u8(in);

		value |= (u64)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			break;
	}
	return value;
}

/* False unless each directory is a plain path, which is all that compilers write. */
static bool skip_directories(struct cursor *in, size_t offset_size)
{
	if (cursor_u8(in) != 1 || read_leb128(in) != DW_LNCT_path)
		return false;

	u64 form = read_leb128(in);

	if (form != DW_FORM_string && form != DW_FORM_line_strp && form != DW_FORM_strp)
		return false;
	for (u64 left = read_leb128(in); left && !in->failed; left--) {
		if (form == DW_FORM_string)
			cursor_string(in);
		else
			cursor_take(in, offset_size);
	}
	return !in->failed;
}

/* Narrows a cursor at the start of a line table to its list of files, if they have checksums. */
static bool find_checksums(struct cursor *in)
{
	size_t offset_size = sizeof(u32);
	bool has_checksums = false;

	if (cursor_u32(in) == UINT32_MAX) {
		offset_size = sizeof(u64);
		cursor_u64(in);
	}
	if (cursor_u16(in) != 5)
		return false;
	cursor_take(in, 2); /* the sizes of an address and of a segment selector */

	u64 header_size = cursor_number(in, offset_size);

	*in = cursor_over(in->at, MIN(header_size, cursor_left(in)));
	cursor_take(in, 5); /* the parameters of the line program */

	u8 opcode_base = cursor_u8(in);

	cursor_take(in, opcode_base - 1); /* the length of each standard opcode */
	if (!skip_directories(in, offset_size))
		return false;
	for (u8 fields = cursor_u8(in); fields; fields--) {
		has_checksums |= read_leb128(in) == DW_LNCT_MD5;
		read_leb128(in); /* its form */
	}
	return has_checksums && !in->failed;
}

enum checksum_match line_table_match(struct cursor table, const void *contents, size_t size)
{
	u32 digest[MD5_SIZE / sizeof(u32)];

	if (!find_checksums(&table))
		return CHECKSUMS_ABSENT;
	md5_buffer(contents, size, digest);
	return memmem(table.at, cursor_left(&table), digest, sizeof(digest)) ? CHECKSUM_LISTED
									     : CHECKSUM_NOT_LISTED;
}

enum checksum_match line_header_match(struct module *module, Dwarf_Die *unit, const void *contents,
				      size_t size)
{
	const Elf_Data *section = module_debug_section(module, ".debug_line");
	u64 offset = die_number(unit, DW_AT_stmt_list, UINT64_MAX);

	if (!section || offset >= section->d_size)
		return CHECKSUMS_ABSENT;
	return line_table_match(
		cursor_over((const u8 *)section->d_buf + offset, section->d_size - offset),
		contents, size);
}
