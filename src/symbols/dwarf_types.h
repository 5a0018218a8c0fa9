// SPDX-License-Identifier: GPL-2.0-or-later
/* Converts DWARF types, leaving out qualifiers, typedefs and the internals of library wrappers. */
#pragma once

#include "symbols/types.h"
#include "symbols/units.h"

struct converted_type {
	const void *key; /* its DIE */
	const struct type *type;
};

struct pointer_type {
	u32 key;
	Dwarf_Die pointee;
};

struct top_namespace {
	Dwarf_Off offset;
	bool in_library;
};

struct unit_namespaces {
	const void *key;
	VEC(struct top_namespace) list;
};

struct type_converter {
	struct types *types;
	struct pool *strings;
	HASHMAP(struct converted_type) converted;
	HASHMAP(struct pointer_type) pointers;
	HASHMAP(struct unit_namespaces) namespaces;
	int depth;
	bool reads_library; /* the entries now being read are from a module that is not the user's
			     */
};

/* The type of a variable or member. nullptr for void. */
const struct type *convert_type_of(struct type_converter *converter, Dwarf_Die *entity);
/* What a pointer type points to. nullptr for void, and for any other type. */
const struct type *convert_pointee(struct type_converter *converter, const struct type *pointer);
enum language die_language(Dwarf_Die *die);
void type_converter_free(struct type_converter *converter);
