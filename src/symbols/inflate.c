// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/inflate.h"

#include "util/pages.h"
#include "util/vec.h"

#include <gelf.h>
#include <libdeflate.h>
#include <pthread.h>

enum {
	SECTION_ALIGNMENT = 64,
	MAX_EXPANSION = 1032, /* the most that the format can give */
	WORTH_A_THREAD = 1 << 18
};

struct packed_section {
	Elf_Scn *section;
	const char *packed;
	size_t packed_size;
	char *plain; /* nullptr if the stream is damaged */
	size_t plain_size;
};

typedef VEC(struct packed_section) section_vec;

static void add_if_packed(Elf *elf, Elf_Scn *section, section_vec *sections)
{
	size_t header_size = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT), names;
	GElf_Shdr header;
	GElf_Chdr packing;

	if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED) ||
	    elf_getshdrstrndx(elf, &names) ||
	    !starts_with(elf_strptr(elf, names, header.sh_name) ?: "", ".debug_") ||
	    !gelf_getchdr(section, &packing) || packing.ch_type != ELFCOMPRESS_ZLIB)
		return;

	const Elf_Data *raw = elf_rawdata(section, nullptr);

	if (raw && raw->d_size > header_size && packing.ch_size / MAX_EXPANSION < raw->d_size)
		vec_push(sections, { .section = section,
				     .packed = (const char *)raw->d_buf + header_size,
				     .packed_size = raw->d_size - header_size,
				     .plain_size = packing.ch_size });
}

static void *inflate_section(void *context)
{
	struct packed_section *section = context;
	struct libdeflate_decompressor *inflater = checked(libdeflate_alloc_decompressor());

	if (libdeflate_zlib_decompress(inflater, section->packed, section->packed_size,
				       section->plain, section->plain_size,
				       nullptr) != LIBDEFLATE_SUCCESS)
		section->plain = nullptr;
	libdeflate_free_decompressor(inflater);
	return nullptr;
}

/* The first section is about as large as all the others, so it gets a thread of its own. */
static void inflate_all(const section_vec *sections)
{
	struct packed_section *first = sections->items;
	pthread_t thread;
	bool has_thread = first->packed_size >= WORTH_A_THREAD &&
			  pthread_create(&thread, nullptr, inflate_section, first) == 0;

	for (size_t i = has_thread ? 1 : 0; i < sections->count; i++)
		inflate_section(&sections->items[i]);
	if (has_thread)
		pthread_join(thread, nullptr);
}

static void replace_contents(const struct packed_section *inflated)
{
	/* Some versions of libdw ask for the one, and some for the other. */
	Elf_Data *views[] = { elf_getdata(inflated->section, nullptr),
			      elf_rawdata(inflated->section, nullptr) };
	GElf_Shdr header;

	if (!views[0] || !views[1] || !gelf_getshdr(inflated->section, &header))
		return;
	header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	header.sh_size = inflated->plain_size;
	if (!gelf_update_shdr(inflated->section, &header))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		views[i]->d_buf = inflated->plain;
		views[i]->d_size = inflated->plain_size;
		views[i]->d_type = ELF_T_BYTE;
	}
	pages_release(inflated->packed, inflated->packed_size);
}

static int largest_first(const void *a, const void *b)
{
	const struct packed_section *x = a, *y = b;

	return COMPARE(y->packed_size, x->packed_size);
}

void *inflate_debug_sections(Elf *elf)
{
	AUTO_VEC section_vec sections = {};
	GElf_Ehdr header;
	size_t size = 0;

	/* libdwfl relocates the sections of an object file, and inflates them for that. */
	if (!gelf_getehdr(elf, &header) || header.e_type == ET_REL)
		return nullptr;
	for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));)
		add_if_packed(elf, section, &sections);
	if (!sections.count)
		return nullptr;
	vec_sort(&sections, largest_first);
	vec_each (section, &sections)
		size += round_up(section->plain_size, SECTION_ALIGNMENT);

	char *memory = malloc(size + 1), *next = memory;

	if (!memory)
		return nullptr;
	vec_each (section, &sections) {
		section->plain = next;
		next += round_up(section->plain_size, SECTION_ALIGNMENT);
	}
	inflate_all(&sections);
	vec_each (section, &sections)
		if (section->plain)
			replace_contents(section);
	return memory;
}
