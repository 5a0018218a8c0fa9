// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/globals.h"

#include <dwarf.h>

enum {
	MAX_NESTING = 64,
	SCAN_STEP = 8 << 20,
	MAX_CANDIDATE_UNITS = 64
};

static bool locate(Dwarf_Die *die, struct global *global)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Op *ops;
	size_t count;

	if (!die_location(die, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &ops, &count) || !count || count > 2)
		return false;
	*global = (struct global){ .address = ops->number,
				   .is_thread_local = count == 2,
				   .die = *die };
	if (count == 2)
		return ops[1].atom == DW_OP_form_tls_address ||
		       ops[1].atom == DW_OP_GNU_push_tls_address;
	if (ops->atom == DW_OP_addrx || ops->atom == DW_OP_GNU_addr_index)
		return dwarf_getlocation_attr(&location, ops, &indexed) == 0 &&
		       dwarf_formaddr(&indexed, &global->address) == 0;
	return ops->atom == DW_OP_addr;
}

static void index_variables(Dwarf_Die *parent, struct unit_globals *unit, int depth)
{
	die_each_child (child, parent) {
		struct global global;

		if (dwarf_tag(&child) == DW_TAG_variable && locate(&child, &global))
			vec_push(&unit->list, global);
		else if (depth < MAX_NESTING && die_holds_definitions(&child))
			index_variables(&child, unit, depth + 1);
	}
}

static int by_address(const void *a, const void *b)
{
	const struct global *x = a, *y = b;

	return COMPARE(x->is_thread_local, y->is_thread_local) ?: COMPARE(x->address, y->address);
}

const struct global *globals_in_unit(struct globals *globals, Dwarf_Die *unit, u64 address,
				     bool is_thread_local)
{
	const struct global wanted = { .address = address, .is_thread_local = is_thread_local };
	size_t known = globals->units.count;
	struct unit_globals *index = hashmap_get(&globals->units, unit->addr);

	if (globals->units.count > known) {
		index_variables(unit, index, 0);
		vec_sort(&index->list, by_address);
	}

	size_t below = vec_partition_point(&index->list, global, by_address(global, &wanted) <= 0);

	return below && index->list.items[below - 1].is_thread_local == is_thread_local
		       ? &index->list.items[below - 1]
		       : nullptr;
}

/* The unit whose part of .debug_info, or of .debug_addr, has this offset. */
static bool unit_at(struct module *module, u64 offset, bool in_address_table, Dwarf_Die *found)
{
	Dwarf_CU *cu = nullptr;
	Dwarf_Die unit;
	u64 best = 0;

	for (size_t i = 1;
	     dwarf_get_units(module_dwarf(module), cu, &cu, nullptr, nullptr, &unit, nullptr) == 0;
	     i++) {
		if (!unit.addr)
			continue;

		u64 start = in_address_table ? die_number(&unit, DW_AT_addr_base, 0)
					     : dwarf_dieoffset(&unit);

		if (start > best && start <= offset) {
			best = start;
			*found = unit;
		}
		if (in_address_table && i % UNITS_BETWEEN_RELEASES == 0)
			module_release_pages(module);
	}
	if (best)
		prefer_split_unit(found);
	return best;
}

/*
 * No index of DWARF covers data, and parsing every unit takes seconds. But a variable's address is
 * spelled out in its unit, and a search for those bytes runs at the speed of memory.
 */
static const struct global *scan(struct globals *globals, struct module *module, bool address_table,
				 u64 address)
{
	const Elf_Data *section =
		module_debug_section(module, address_table ? ".debug_addr" : ".debug_info");
	u8 bytes[1 + sizeof(address)] = { DW_OP_addr };
	const u8 *pattern = bytes + address_table;
	size_t length = sizeof(bytes) - address_table, candidates = 0;

	memcpy(bytes + 1, &address, sizeof(address));
	for (size_t at = 0; section && at < section->d_size && candidates < MAX_CANDIDATE_UNITS;) {
		const u8 *start = (const u8 *)section->d_buf + at;
		const u8 *match = memmem(start, MIN(section->d_size - at, SCAN_STEP + length),
					 pattern, length);
		Dwarf_Die unit;

		at += match ? (size_t)(match - start) + 1 : SCAN_STEP;
		module_release_pages(module);
		if (!match || !unit_at(module, at - 1, address_table, &unit))
			continue;
		candidates++;

		const struct global *global = globals_in_unit(globals, &unit, address, false);

		if (global && global->address == address)
			return global;
	}
	return nullptr;
}

const struct global *globals_search(struct globals *globals, struct module *module, u64 address)
{
	size_t known = globals->searched.count;
	struct found_global *found = hashmap_get(&globals->searched, { module, address });

	if (globals->searched.count > known) {
		const struct global *global = scan(globals, module, true, address)
						      ?: scan(globals, module, false, address);

		if (global)
			found->global = *global;
	}
	return found->global.die.addr ? &found->global : nullptr;
}

void globals_free(struct globals *globals)
{
	vec_each (unit, &globals->units)
		vec_free(&unit->list);
	hashmap_free(&globals->units);
	hashmap_free(&globals->searched);
}
