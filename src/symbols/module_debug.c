// SPDX-License-Identifier: GPL-2.0-or-later
/* A module's symbols and debug information, which may be in a separate file. */
#include "symbols/module.h"

#include "symbols/inflate.h"
#include "symbols/libraries.h"
#include "util/pages.h"

#include <fcntl.h>

enum {
	LARGE_DEBUG_INFO = 16 << 20
};

/* libdwfl follows build ids and debug links, and asks debuginfod if DEBUGINFOD_URLS is set. */
static int find_debug_file(Dwfl_Module *debug, void **context, const char *name, Dwarf_Addr base,
			   const char *file, const char *link, GElf_Word link_crc, char **found)
{
	const struct module *module = *context;
	const char *servers = module->owner->quick ? getenv("DEBUGINFOD_URLS") : nullptr;
	AUTO_FREE char *hidden = servers ? format("%s", servers) : nullptr;

	if (hidden)
		unsetenv("DEBUGINFOD_URLS");

	int fd = dwfl_standard_find_debuginfo(debug, context, name, base, file, link, link_crc,
					      found);

	if (hidden)
		setenv("DEBUGINFOD_URLS", hidden, true);
	return fd;
}

static Dwfl_Module *debug_module(struct module *module)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = find_debug_file,
		.section_address = dwfl_offline_section_address,
	};

	if (!module->session) {
		int fd = fcntl(module->fd, F_DUPFD_CLOEXEC, 0);

		module->session = checked(dwfl_begin(&callbacks));
		module->debug = dwfl_report_elf(module->session, module->path, module->opened_as,
						fd, 0, true);
		if (module->debug) {
			void **context;

			dwfl_module_info(module->debug, &context, nullptr, nullptr, nullptr,
					 nullptr, nullptr, nullptr);
			*context = module;
		} else {
			close_at(&fd);
		}
		dwfl_report_end(module->session, nullptr, nullptr);
	}
	return module->debug;
}

const Elf_Data *module_debug_section(struct module *module, const char *name)
{
	Elf *elf = dwarf_getelf(module_dwarf(module));
	size_t names;

	for (Elf_Scn *section = nullptr;
	     elf && !elf_getshdrstrndx(elf, &names) && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *own = gelf_getshdr(section, &header)
					  ? elf_strptr(elf, names, header.sh_name)
					  : nullptr;
		const Elf_Data *data =
			own && equal(own, name) ? elf_getdata(section, nullptr) : nullptr;

		if (data && data->d_buf)
			return data;
	}
	return nullptr;
}

void module_release_pages(struct module *module)
{
	if (module->mapped_info)
		pages_release(module->mapped_info->d_buf, module->mapped_info->d_size);
}

/* libdw reads the header of every unit before the one it wants, so do that once, a few at a time.
 */
static void skim_large_info(struct module *module)
{
	const Elf_Data *info = module_debug_section(module, ".debug_info");
	size_t file_size;
	const char *file = elf_rawfile(dwarf_getelf(module->dwarf), &file_size);
	Dwarf_CU *unit = nullptr;

	/* A compressed section was inflated into memory that could not be read again. */
	if (!info || info->d_size < LARGE_DEBUG_INFO ||
	    (uintptr_t)info->d_buf - (uintptr_t)file >= file_size)
		return;
	module->mapped_info = info;
	for (size_t i = 1;
	     dwarf_get_units(module->dwarf, unit, &unit, nullptr, nullptr, nullptr, nullptr) == 0;
	     i++)
		if (i % UNITS_BETWEEN_RELEASES == 0)
			module_release_pages(module);
}

bool module_skips_dwarf(const struct module *module)
{
	return !module->dwarf_sought && module->owner->quick && is_system_library(module->path);
}

/* That is nearly always the file with the debug information, which libdwfl does not give out. */
static Elf *file_with_symbols(struct module *module)
{
	Elf *elf = nullptr;
	GElf_Sym symbol;
	GElf_Addr address;

	if (dwfl_module_getsymtab(debug_module(module)) > 0)
		dwfl_module_getsym_info(module->debug, 0, &symbol, &address, nullptr, &elf,
					nullptr);
	return elf;
}

Dwarf *module_dwarf(struct module *module)
{
	Dwarf_Addr bias;

	if (!module->dwarf_sought && !module_skips_dwarf(module)) {
		module->dwarf_sought = true;
		module->inflated = inflate_debug_sections(file_with_symbols(module));
		module->dwarf = dwfl_module_getdwarf(debug_module(module), &bias);
		if (module->dwarf)
			skim_large_info(module);
	}
	return module->dwarf;
}

int compare_symbols(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;

	return COMPARE(x->address, y->address) ?: COMPARE(x->rank, y->rank);
}

static void load_symbols(struct module *module)
{
	if (module->symbols_sought)
		return;
	module->symbols_sought = true;
	for (int i = dwfl_module_getsymtab(debug_module(module)); i-- > 1;) {
		GElf_Sym symbol;
		GElf_Addr address;
		GElf_Word section;
		const char *name = dwfl_module_getsym_info(module->debug, i, &symbol, &address,
							   &section, nullptr, nullptr);

		if (!is_set(name) || section == SHN_UNDEF ||
		    !(symbol.st_size || equal(name, "_text") || equal(name, "_stext")))
			continue;
		/* Of several names for one address, the public one is wanted: it sorts last. */
		u8 rank = !!symbol.st_size * 8 + (name[0] != '_') * 4 +
			  (GELF_ST_BIND(symbol.st_info) != STB_LOCAL) * 2 +
			  !starts_with(name, "__GI_");

		if (GELF_ST_TYPE(symbol.st_info) == STT_TLS)
			vec_push(&module->thread_symbols,
				 { symbol.st_value, symbol.st_size, name, rank });
		else
			vec_push(&module->symbols, { address, symbol.st_size, name, rank });
	}
	vec_sort(&module->symbols, compare_symbols);
	vec_sort(&module->thread_symbols, compare_symbols);
}

static const struct symbol *symbol_covering(const symbol_vec *symbols, u64 address)
{
	size_t below = vec_partition_point(symbols, symbol, symbol->address <= address);
	const struct symbol *symbol = below ? &symbols->items[below - 1] : nullptr;

	return symbol && address - symbol->address < symbol->size ? symbol : nullptr;
}

const struct symbol *module_symbol(struct module *module, u64 address)
{
	load_symbols(module);
	return symbol_covering(&module->symbols, address);
}

const struct symbol *module_thread_symbol(struct module *module, u64 offset)
{
	load_symbols(module);
	return symbol_covering(&module->thread_symbols, offset);
}

bool module_mentions_symbol(const struct module *module, const char *name)
{
	for (Elf_Scn *section = nullptr; (section = elf_nextscn(module->elf, section));) {
		GElf_Shdr header;
		const Elf_Data *data =
			gelf_getshdr(section, &header) && header.sh_type == SHT_STRTAB
				? elf_getdata(section, nullptr)
				: nullptr;

		if (data && data->d_buf &&
		    memmem(data->d_buf, data->d_size, name, strlen(name) + 1))
			return true;
	}
	return false;
}

const struct symbol *module_symbol_named(struct module *module, const char *name)
{
	load_symbols(module);
	vec_each (symbol, &module->symbols)
		if (equal(symbol->name, name))
			return symbol;
	return nullptr;
}
