// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/locals.h"

#include <dwarf.h>

struct site {
	struct module *module;
	u64 address;
	bool has_frame_base;
	struct local frame_base;
};

static bool names_register(const Dwarf_Op *op, u8 *number)
{
	*number = op->atom == DW_OP_regx ? MIN(op->number, UINT8_MAX) : (u8)(op->atom - DW_OP_reg0);
	return op->atom == DW_OP_regx || (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31);
}

static bool find_frame_address(const struct site *site, struct local *out)
{
	AUTO_FREE Dwarf_Frame *frame = nullptr;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_cfi_addrframe(module_cfi(site->module), site->address, &frame) &&
	    dwarf_cfi_addrframe(dwarf_getcfi(module_dwarf(site->module)), site->address, &frame))
		return false;
	if (dwarf_frame_cfa(frame, &ops, &count) || count != 1 || ops->atom != DW_OP_bregx)
		return false;
	out->base = ops->number;
	out->offset = (i64)ops->number2;
	return true;
}

/* The first operation of an expression: a register plus a constant, in one guise or another. */
static bool take_base(const struct site *site, Dwarf_Attribute *location, const Dwarf_Op *op,
		      struct local *out)
{
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;

	out->place = LOCAL_MEMORY;
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
		out->base = op->atom - DW_OP_breg0;
		out->offset = (i64)op->number;
		return true;
	}
	if (op->atom == DW_OP_fbreg || op->atom == DW_OP_call_frame_cfa) {
		out->in_frame = true;
		out->base = site->frame_base.base;
		out->offset = site->frame_base.offset + (i64)op->number;
		return op->atom == DW_OP_fbreg ? site->has_frame_base
					       : find_frame_address(site, out);
	}
	if (op->atom == DW_OP_entry_value || op->atom == DW_OP_GNU_entry_value) {
		out->place = LOCAL_ENTRY_VALUE;
		return dwarf_getlocation_attr(location, op, &inner) == 0 &&
		       dwarf_getlocation(&inner, &ops, &count) == 0 && count == 1 &&
		       names_register(ops, &out->base);
	}
	out->place = LOCAL_VALUE;
	return names_register(op, &out->base);
}

static bool evaluate(const struct site *site, Dwarf_Attribute *location, const Dwarf_Op *ops,
		     const Dwarf_Op *end, struct local *out)
{
	bool computed = false;

	if (ops == end || !take_base(site, location, ops, out))
		return false;
	for (const Dwarf_Op *op = ops + 1; op < end; op++) {
		bool literal = op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31;
		bool constant = literal || (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts);
		i64 value = literal ? op->atom - DW_OP_lit0 : (i64)op->number;

		if (op->atom == DW_OP_plus_uconst)
			out->offset += value;
		else if (constant && op + 1 < end &&
			 (op[1].atom == DW_OP_plus || op[1].atom == DW_OP_minus))
			out->offset += (++op)->atom == DW_OP_plus ? value : -value;
		else if (op->atom == DW_OP_stack_value)
			computed = true;
		else
			return false;
	}
	if (computed && out->place == LOCAL_MEMORY)
		out->place = LOCAL_VALUE;
	return computed || out->place != LOCAL_ENTRY_VALUE;
}

static void add_pieces(const struct site *site, Dwarf_Die *die, unsigned attribute,
		       local_vec *locals)
{
	Dwarf_Attribute location;
	Dwarf_Op *ops;
	size_t count;
	u64 piece = 0;

	if (!die_location(die, attribute, &location) ||
	    dwarf_getlocation_addr(&location, site->address, &ops, &count, 1) != 1)
		return;
	for (const Dwarf_Op *first = ops, *end; first < ops + count; first = end + 1) {
		struct local local = { .die = *die, .piece = piece };

		for (end = first; end < ops + count && end->atom != DW_OP_piece;)
			end++;
		if (end < ops + count)
			local.piece_size = end->number;
		if (evaluate(site, &location, first, end, &local))
			vec_push(locals, local);
		piece += local.piece_size;
	}
}

void find_locals(struct source_cache *cache, struct module *module, u64 address, local_vec *locals)
{
	struct site site = { .module = module, .address = address };
	AUTO_VEC die_vec scopes = {};
	AUTO_VEC local_vec bases = {};
	Dwarf_Die unit;

	if (units_find(&cache->units, module, address, &unit))
		units_scopes(&cache->units, &unit, address, &scopes);
	if (scopes.count)
		add_pieces(&site, scopes.items, DW_AT_frame_base, &bases);
	site.has_frame_base = bases.count > 0;
	if (site.has_frame_base)
		site.frame_base = bases.items[0];
	vec_each (scope, &scopes) {
		const struct scope_contents *contents = units_contents(&cache->units, scope);

		vec_each (variable, &contents->variables)
			add_pieces(&site, variable, DW_AT_location, locals);
	}
}
