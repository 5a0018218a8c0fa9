// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/kernel.h"

#include "util/cursor.h"
#include "util/text.h"

enum {
	MAX_SYMBOL_SIZE = 1 << 20
};

static const char *running_identity(struct pool *strings)
{
	AUTO_FCLOSE FILE *file = fopen("/sys/kernel/notes", "re");
	u8 notes[4096];
	struct cursor in = cursor_over(notes, file ? fread(notes, 1, sizeof(notes), file) : 0);

	while (cursor_left(&in)) {
		u32 name_size = cursor_u32(&in), size = cursor_u32(&in), type = cursor_u32(&in);
		const char *name = cursor_take(&in, round_up(name_size, 4));
		const void *id = cursor_take(&in, round_up(size, 4));

		if (!in.failed && type == NT_GNU_BUILD_ID && name_size == sizeof("GNU") &&
		    !memcmp(name, "GNU", name_size))
			return pool_take(strings, text_hex(id, size));
	}
	return "unknown";
}

static bool parse_symbol(char *line, struct symbol *symbol)
{
	symbol->address = strtoull(line, &line, 16);
	if (strlen(line) < strlen(" T x"))
		return false;
	symbol->rank = line[3] != '_';
	symbol->name = line + strlen(" T ");
	line[strlen(" T ") + strcspn(symbol->name, " \t")] = '\0';
	return symbol->address;
}

void kernel_read_symbols(FILE *listing, struct pool *strings, symbol_vec *symbols)
{
	AUTO_FREE char *buffer = nullptr;
	size_t capacity = 0;
	struct symbol symbol = {};

	for (char *line; (line = text_next_line(listing, &buffer, &capacity));)
		if (parse_symbol(line, &symbol))
			vec_push(symbols, symbol)->name = pool_add(strings, symbol.name);
	vec_sort(symbols, compare_symbols);
	/* The listing has no sizes, so each symbol reaches to the next. */
	for (size_t i = symbols->count, next = UINT64_MAX; i--;) {
		u64 address = symbols->items[i].address;

		if (i + 1 < symbols->count && symbols->items[i + 1].address > address)
			next = symbols->items[i + 1].address;
		symbols->items[i].size = MIN(next - address, MAX_SYMBOL_SIZE);
	}
}

bool kernel_describe(struct modules *modules, struct mapping *mapping)
{
	AUTO_FCLOSE FILE *listing = fopen("/proc/kallsyms", "re");
	AUTO_FREE char *buffer = nullptr;
	size_t capacity = 0;
	struct symbol symbol;

	for (char *line; listing && (line = text_next_line(listing, &buffer, &capacity));) {
		bool visible = parse_symbol(line, &symbol);

		if (!visible && !symbol.address && strstr(line, "_text"))
			return false;
		if (visible && (equal(symbol.name, "_text") || equal(symbol.name, "_stext"))) {
			*mapping =
				(struct mapping){ .start = symbol.address,
						  .size = ~symbol.address,
						  .offset = symbol.address,
						  .path = pool_format(&modules->strings,
								      KERNEL_PATH "%s",
								      symbol.name),
						  .identity = running_identity(&modules->strings),
						  .pid = KERNEL_PID,
						  .flags = MAPPING_EXECUTABLE };
			return true;
		}
	}
	return false;
}

struct module *kernel_module(struct modules *modules, const char *identity)
{
	AUTO_FCLOSE FILE *listing = equal(identity, running_identity(&modules->strings))
					    ? fopen("/proc/kallsyms", "re")
					    : nullptr;

	if (!listing)
		return nullptr;

	struct module *module = NEW(struct module);

	*module = (struct module){ .owner = modules,
				   .path = KERNEL_PATH,
				   .identity = identity,
				   .fd = -1,
				   .cfi_sought = true,
				   .symbols_sought = true,
				   .dwarf_sought = true };
	kernel_read_symbols(listing, &modules->strings, &module->symbols);
	vec_push(&module->segments,
		 { .p_type = PT_LOAD, .p_vaddr = 1ULL << 63, .p_memsz = INT64_MAX });
	return module;
}
