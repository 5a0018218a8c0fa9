// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/source.h"

#include "symbols/demangle.h"
#include "symbols/libraries.h"

#include <dwarf.h>

void source_cache_init(struct source_cache *cache, struct modules *modules, struct pool *strings,
		       struct types *types)
{
	*cache = (struct source_cache){ .modules = modules,
					.strings = strings,
					.converter = { .types = types, .strings = strings } };
}

void source_cache_free(struct source_cache *cache)
{
	units_free(&cache->units);
	globals_free(&cache->globals);
	type_converter_free(&cache->converter);
	jit_maps_free(&cache->jit);
	listings_free(&cache->listings);
	hashmap_free(&cache->traced);
	source_files_free(&cache->files);
}

static const struct type *type_covering(struct source_cache *cache, const struct global *global,
					u64 address, struct global *out)
{
	if (!global)
		return nullptr;
	*out = *global;

	const struct type *type = convert_type_of(&cache->converter, &out->die);

	return type && address - out->address < type->row.size ? type : nullptr;
}

const struct type *source_find_global(struct source_cache *cache, struct module *module, u64 code,
				      u64 address, bool is_thread_local, struct global *out)
{
	const struct type *type = nullptr;
	Dwarf_Die unit;

	cache->converter.reads_library = is_library_module(module->path);
	if (code && units_find(&cache->units, module, code, &unit))
		type = type_covering(
			cache, globals_in_unit(&cache->globals, &unit, address, is_thread_local),
			address, out);
	if (type || is_thread_local || !module_dwarf(module))
		return type;

	const struct symbol *symbol = module_symbol(module, address);

	return symbol ? type_covering(cache,
				      globals_search(&cache->globals, module, symbol->address),
				      address, out)
		      : nullptr;
}

static const char *function_name(struct source_cache *cache, Dwarf_Die *function)
{
	const char *mangled = die_string(function, DW_AT_linkage_name)
				      ?: die_string(function, DW_AT_MIPS_linkage_name);

	if (mangled && (starts_with(mangled, "_Z") || starts_with(mangled, "_R")))
		return pool_take(cache->strings, demangle(mangled));
	return pool_add(cache->strings, die_string(function, DW_AT_name));
}

static void add_dwarf_frames(struct source_cache *cache, struct module *module, u64 address,
			     code_frames *frames)
{
	AUTO_VEC die_vec scopes = {};
	Dwarf_Die unit;
	int number = 0;

	if (!units_find(&cache->units, module, address, &unit))
		return;

	Dwarf_Line *line = dwarf_getsrc_die(&unit, address);
	const char *file = dwarf_linesrc(line, nullptr, nullptr);

	dwarf_lineno(line, &number);
	units_scopes(&cache->units, &unit, address, &scopes);
	if (!scopes.count && file)
		vec_push(frames, { .function = "",
				   .file = unit_path(cache->strings, &unit, file),
				   .line = number });
	for (size_t i = scopes.count; i--;) {
		Dwarf_Die *scope = &scopes.items[i];

		if (dwarf_tag(scope) == DW_TAG_lexical_block)
			continue;
		/* After link-time optimisation, only the function's origin knows its language. */
		Dwarf_Die origin = *scope;

		die_reference(scope, DW_AT_abstract_origin, &origin);
		vec_push(frames, { .function = function_name(cache, scope),
				   .language = die_language(&origin),
				   .file = unit_path(cache->strings, &unit, file),
				   .line = number });
		file = die_file(scope, DW_AT_call_file);
		number = (int)die_number(scope, DW_AT_call_line, 0);
	}
	vec_each (frame, frames)
		source_files_note(&cache->files, frame->file, module, &unit);
}

const char *source_find_function(struct source_cache *cache, const struct mapping *mapping, u64 ip)
{
	struct module *module = modules_get(cache->modules, mapping);
	const struct symbol *symbol =
		module ? module_symbol(module, ip - module_bias(module, mapping)) : nullptr;
	bool generated = mapping && !module && mapping->pid != KERNEL_PID &&
			 (!mapping_is_file(mapping) || strstr(mapping->path, "(deleted)"));

	if (symbol)
		return pool_take(cache->strings, demangle(symbol->name));
	return (generated ? jit_name(&cache->jit, cache->strings, mapping->pid, ip) : nullptr)
		       ?: "";
}

void source_find(struct source_cache *cache, const struct mapping *mapping, u64 ip,
		 code_frames *frames)
{
	struct module *module = modules_get(cache->modules, mapping);
	bool library = mapping && is_library_module(mapping->path);
	bool stores_constant = false;
	const struct symbol *symbol = nullptr;

	if (module) {
		u64 address = ip - module_bias(module, mapping);

		add_dwarf_frames(cache, module, address, frames);
		stores_constant = module_instruction_at(module, address).stores_constant;
		/* In a program with debug information, code without any was linked in from a
		 * library. */
		library |= !frames->count && module_dwarf(module);
		/* gcc gives a static C++ function's namespace in its symbol only. */
		if (library || !frames->count || !*vec_last(frames)->function ||
		    (vec_last(frames)->language == LANGUAGE_CXX &&
		     !strchr(vec_last(frames)->function, ':')))
			symbol = module_symbol(module, address);
	}
	if (!frames->count)
		vec_push(frames,
			 { .function = module ? "" : source_find_function(cache, mapping, ip),
			   .file = "" });
	/* A library's symbol is the name that its users know. */
	if (symbol && (library || !*vec_last(frames)->function || starts_with(symbol->name, "_Z")))
		vec_last(frames)->function = pool_take(cache->strings, demangle(symbol->name));
	vec_each (frame, frames) {
		frame->mapping = mapping ? mapping->id : 0;
		frame->ip = ip;
		frame->depth = frame - frames->items;
		frame->in_library =
			library || is_library_source(frame->file) ||
			(frame->language == LANGUAGE_GO && is_in_go_library(frame->function));
		frame->stores_constant = stores_constant;
	}
}
