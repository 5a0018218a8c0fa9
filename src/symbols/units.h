// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the DWARF of one address while reading as little of the rest as possible. */
#pragma once

#include "symbols/module.h"

typedef VEC(Dwarf_Die) die_vec;

struct unit_range {
	u64 start, end;
	Dwarf_Die unit;
};

struct unit_index {
	const struct module *key;
	VEC(struct unit_range) ranges;
};

/* Code of a function, or of a scope within one. */
struct function_range {
	u64 start, end;
	Dwarf_Die die;
};

typedef VEC(struct function_range) code_ranges;

struct unit_functions {
	const void *key; /* the unit's DIE */
	code_ranges ranges;
};

/* What a function, a block or an inlined call holds directly. */
struct scope_contents {
	const void *key;   /* its DIE */
	code_ranges inner; /* blocks and inlined calls */
	die_vec variables; /* and parameters, if they have locations */
};

struct units {
	HASHMAP(struct scope_contents) scopes;
	HASHMAP(struct unit_index) indexes;
	HASHMAP(struct unit_functions) functions;
};

/* The unit with the code at `address`. A skeleton is replaced by its split unit. */
bool units_find(struct units *units, struct module *module, u64 address, Dwarf_Die *unit);
/* Appends the function around `address`, then its blocks and inlined calls, the innermost last. */
void units_scopes(struct units *units, Dwarf_Die *unit, u64 address, die_vec *scopes);
/* Valid until the next look-up in `units`. */
const struct scope_contents *units_contents(struct units *units, Dwarf_Die *scope);
void units_free(struct units *units);
void prefer_split_unit(Dwarf_Die *unit);

/* Whether functions and static variables can be defined inside the entry. */
bool die_holds_definitions(Dwarf_Die *die);

/* An attribute to give to dwarf_getlocation() and its like. */
bool die_location(Dwarf_Die *die, unsigned attribute, Dwarf_Attribute *location);

/* These look through abstract origins and specifications. */
const char *die_string(Dwarf_Die *die, unsigned attribute);
u64 die_number(Dwarf_Die *die, unsigned attribute, u64 fallback);
bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);
/* The file that DW_AT_decl_file or DW_AT_call_file names, or nullptr. */
const char *die_file(Dwarf_Die *die, unsigned attribute);
/* The file's path, made absolute if the unit says where it was compiled. "" for nullptr. */
const char *unit_path(struct pool *strings, Dwarf_Die *unit, const char *file);
/* The same, of the file that declares the entry. */
const char *die_declaring_path(struct pool *strings, Dwarf_Die *die);

#define die_each_child(child, parent)                                                              \
	for (Dwarf_Die child, *more_##child = dwarf_child(parent, &(child)) ? nullptr : &(child);  \
	     more_##child;                                                                         \
	     more_##child = dwarf_siblingof(&(child), &(child)) ? nullptr : &(child))
