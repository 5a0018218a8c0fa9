// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The ELF files behind mappings. A file's identity is its build id or, lacking one, its size and
 * modification time; a file is only ever used for a mapping that recorded the same identity.
 */
#pragma once

#include "format/rows.h"
#include "util/pool.h"

#include <elfutils/libdwfl.h>
#include <sys/stat.h>

struct symbol {
	u64 address, size;
	const char *name; /* mangled */
	u8 rank;
};

typedef VEC(struct symbol) symbol_vec;

int compare_symbols(const void *a, const void *b);

/* Addresses given to and by a module are those it was linked at. */
struct module {
	const struct modules *owner;
	const char *path, *identity;
	const char *opened_as; /* through /proc, for a file of another mount namespace */
	int fd;
	struct stat status; /* when it was opened */
	u64 last_used;
	Elf *elf;
	GElf_Ehdr header;
	VEC(GElf_Phdr) segments;
	/* The rest is loaded on demand. */
	Dwarf_CFI *cfi;
	Dwfl *session;
	Dwfl_Module *debug;
	bool cfi_sought, symbols_sought, dwarf_sought;
	symbol_vec symbols, thread_symbols;
	u64 kernel_anchor;
	Dwarf *dwarf;
	void *inflated;		     /* holds the sections that were compressed */
	const Elf_Data *mapped_info; /* .debug_info, if it is large and lies in the mapped file */
};

struct module_entry {
	struct {
		const char *path, *identity;
	} key;
	struct module *module; /* nullptr if no such file could be opened */
};

struct modules {
	HASHMAP(struct module_entry) entries;
	struct pool strings;
	const char *vmlinux; /* the kernel's file, if the user named one */
	/* While set, debuginfod is not asked, and system libraries give their symbols only. */
	bool quick;
	u64 uses;
	size_t open;
};

/* For a mapping that was just made, by a process that may be in another mount namespace. */
const char *modules_identify(struct modules *modules, const struct mapping *mapping);
/* The mapping's file, or nullptr if it is gone or has changed. */
struct module *modules_get(struct modules *modules, const struct mapping *mapping);
/* Closes the least used files beyond a limit. Pointers to modules do not survive it. */
void modules_trim(struct modules *modules);
void modules_free(struct modules *modules);

/* What to add to the module's addresses to get those of the process. */
u64 module_bias(struct module *module, const struct mapping *mapping);
/* Copies up to `size` bytes of the loaded image, and returns how many. */
size_t module_read(const struct module *module, u64 address, void *buffer, size_t size);
Dwarf_CFI *module_cfi(struct module *module);
/* Debug information, from the file itself or a separate one. nullptr if there is none. */
Dwarf *module_dwarf(struct module *module);
/* Whether module_dwarf() leaves it unread for now: see `quick`. */
bool module_skips_dwarf(const struct module *module);
const Elf_Data *module_debug_section(struct module *module, const char *name);
/* Walking the units of a large file maps all of it. This drops its pages, which can be read again.
 */
void module_release_pages(struct module *module);
enum {
	UNITS_BETWEEN_RELEASES = 16
};
/* The function or variable that covers the address. */
const struct symbol *module_symbol(struct module *module, u64 address);
const struct symbol *module_thread_symbol(struct module *module, u64 offset);
/* Whether the file's own string tables have the name. Much cheaper than loading its symbols. */
bool module_mentions_symbol(const struct module *module, const char *name);
const struct symbol *module_symbol_named(struct module *module, const char *name);

static inline bool mapping_is_file(const struct mapping *mapping)
{
	return mapping->path[0] == '/' && mapping->path[1] != '/';
}
