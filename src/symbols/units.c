// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/units.h"

#include <dwarf.h>

enum {
	MAX_NESTING = 64
};

const char *die_string(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute value;

	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &value));
}

u64 die_number(Dwarf_Die *die, unsigned attribute, u64 fallback)
{
	Dwarf_Attribute value;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &value), &number) ? fallback
										      : number;
}

bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target)
{
	Dwarf_Attribute value;

	return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &value), target);
}

bool die_location(Dwarf_Die *die, unsigned attribute, Dwarf_Attribute *location)
{
	if (!dwarf_attr(die, attribute, location))
		return false;
	/*
	 * Go writes expressions as blocks, which libdw refuses from DWARF 4 on. While the length is
	 * under 128, the two forms are the same bytes.
	 */
	if (location->form == DW_FORM_block1 && *location->valp < 128)
		location->form = DW_FORM_exprloc;
	return true;
}

/* dwarf_decl_file() takes file 0 for "none", but in DWARF 5 it is the unit's own source. */
const char *die_file(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute value;
	Dwarf_Word number;
	Dwarf_Half version;
	Dwarf_Files *files;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &value), &number) ||
	    !dwarf_cu_die(value.cu, &unit, &version, nullptr, nullptr, nullptr, nullptr, nullptr) ||
	    (!number && version < 5) || dwarf_getsrcfiles(&unit, &files, nullptr))
		return nullptr;
	return dwarf_filesrc(files, number, nullptr, nullptr);
}

const char *unit_path(struct pool *strings, Dwarf_Die *unit, const char *file)
{
	const char *directory = die_string(unit, DW_AT_comp_dir);

	if (is_set(file) && file[0] != '/' && directory && directory[0] == '/')
		return pool_format(strings, "%s/%s", directory,
				   file + (starts_with(file, "./") ? 2 : 0));
	return pool_add(strings, file);
}

const char *die_declaring_path(struct pool *strings, Dwarf_Die *die)
{
	Dwarf_Attribute value;
	Dwarf_Die unit;

	if (!dwarf_attr_integrate(die, DW_AT_decl_file, &value) ||
	    !dwarf_cu_die(value.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr))
		return pool_add(strings, "");
	return unit_path(strings, &unit, die_file(die, DW_AT_decl_file));
}

static int by_unit_start(const void *a, const void *b)
{
	return COMPARE(((const struct unit_range *)a)->start,
		       ((const struct unit_range *)b)->start);
}

/* .debug_aranges is optional, and clang omits it. Each unit's first entry has the same facts. */
static void index_units(struct module *module, struct unit_index *index)
{
	Dwarf_CU *cu = nullptr;
	Dwarf_Die unit;

	for (size_t i = 1;
	     dwarf_get_units(module_dwarf(module), cu, &cu, nullptr, nullptr, &unit, nullptr) == 0;
	     i++) {
		Dwarf_Addr base, start, end;

		if (i % UNITS_BETWEEN_RELEASES == 0)
			module_release_pages(module);

		for (ptrdiff_t at = 0;
		     unit.addr && (at = dwarf_ranges(&unit, at, &base, &start, &end)) > 0;)
			if (start && start < end)
				vec_push(&index->ranges, { start, end, unit });
	}
	vec_sort(&index->ranges, by_unit_start);
}

static bool find_unit_by_scan(struct units *units, struct module *module, u64 address,
			      Dwarf_Die *unit)
{
	size_t known = units->indexes.count;
	struct unit_index *index = hashmap_get(&units->indexes, module);

	if (units->indexes.count > known)
		index_units(module, index);

	size_t below = vec_partition_point(&index->ranges, range, range->start <= address);

	if (!below || address >= index->ranges.items[below - 1].end)
		return false;
	*unit = index->ranges.items[below - 1].unit;
	return true;
}

void prefer_split_unit(Dwarf_Die *unit)
{
	Dwarf_Die split;
	u8 type;

	if (dwarf_cu_info(unit->cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr) ==
		    0 &&
	    type == DW_UT_skeleton && split.addr)
		*unit = split;
}

/* Lambdas and OpenMP bodies are functions within functions. */
bool die_holds_definitions(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_lexical_block || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_class_type;
}

bool units_find(struct units *units, struct module *module, u64 address, Dwarf_Die *unit)
{
	Dwarf *dwarf = module_dwarf(module);

	if (!dwarf || (!dwarf_addrdie(dwarf, address, unit) &&
		       !find_unit_by_scan(units, module, address, unit)))
		return false;
	prefer_split_unit(unit);
	return true;
}

static void add_ranges(Dwarf_Die *die, code_ranges *ranges)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		vec_push(ranges, { start, end, *die });
}

static void index_functions(Dwarf_Die *parent, struct unit_functions *functions, int depth)
{
	die_each_child (child, parent) {
		if (dwarf_tag(&child) == DW_TAG_subprogram)
			add_ranges(&child, &functions->ranges);
		if (depth < MAX_NESTING && die_holds_definitions(&child))
			index_functions(&child, functions, depth + 1);
	}
}

static int by_function_start(const void *a, const void *b)
{
	return COMPARE(((const struct function_range *)a)->start,
		       ((const struct function_range *)b)->start);
}

static void list_contents(Dwarf_Die *scope, struct scope_contents *contents)
{
	die_each_child (child, scope) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
			add_ranges(&child, &contents->inner);
		else if ((tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) &&
			 dwarf_hasattr(&child, DW_AT_location))
			vec_push(&contents->variables, child);
	}
}

/* Tracing a pointer asks about each of hundreds of instructions in the same few scopes. */
const struct scope_contents *units_contents(struct units *units, Dwarf_Die *scope)
{
	size_t known = units->scopes.count;
	struct scope_contents *contents = hashmap_get(&units->scopes, scope->addr);

	if (units->scopes.count > known)
		list_contents(scope, contents);
	return contents;
}

static bool find_inner_scope(struct units *units, Dwarf_Die *scope, u64 address, Dwarf_Die *inner)
{
	const struct scope_contents *contents = units_contents(units, scope);

	vec_each (range, &contents->inner) {
		if (address >= range->start && address < range->end) {
			*inner = range->die;
			return true;
		}
	}
	return false;
}

void units_scopes(struct units *units, Dwarf_Die *unit, u64 address, die_vec *scopes)
{
	size_t known = units->functions.count;
	struct unit_functions *functions = hashmap_get(&units->functions, unit->addr);

	if (units->functions.count > known) {
		index_functions(unit, functions, 0);
		vec_sort(&functions->ranges, by_function_start);
	}

	size_t below = vec_partition_point(&functions->ranges, range, range->start <= address);

	if (!below || address >= functions->ranges.items[below - 1].end)
		return;

	Dwarf_Die scope = functions->ranges.items[below - 1].die;

	do
		vec_push(scopes, scope);
	while (find_inner_scope(units, vec_last(scopes), address, &scope));
}

void units_free(struct units *units)
{
	vec_each (index, &units->indexes)
		vec_free(&index->ranges);
	vec_each (functions, &units->functions)
		vec_free(&functions->ranges);
	vec_each (contents, &units->scopes) {
		vec_free(&contents->inner);
		vec_free(&contents->variables);
	}
	hashmap_free(&units->scopes);
	hashmap_free(&units->indexes);
	hashmap_free(&units->functions);
}
