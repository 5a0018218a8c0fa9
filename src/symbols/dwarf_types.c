// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/dwarf_types.h"
#include "util/text.h"

#include "symbols/libraries.h"
#include "symbols/lock_names.h"
#include "symbols/source.h"

#include <dwarf.h>
#include <inttypes.h>

enum {
	MAX_DEPTH = 64,
	MAX_DIMENSIONS = 8,
	MAX_NATURAL_ALIGNMENT = 16
};

enum language die_language(Dwarf_Die *die)
{
	Dwarf_Die unit;

	switch (dwarf_srclang(dwarf_diecu(die, &unit, nullptr, nullptr))) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
		return LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
		return LANGUAGE_CXX;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	case DW_LANG_Go:
		return LANGUAGE_GO;
	case DW_LANG_Fortran77:
	case DW_LANG_Fortran90:
	case DW_LANG_Fortran95:
	case DW_LANG_Fortran03:
	case DW_LANG_Fortran08:
		return LANGUAGE_FORTRAN;
	default:
		return LANGUAGE_UNKNOWN;
	}
}

/* The types of Rust and Go have no source file, but the functions beside them do. May be nullptr.
 */
static const char *file_of_first_function(Dwarf_Die *scope, int depth)
{
	die_each_child (child, scope) {
		const char *file = nullptr;

		if (dwarf_tag(&child) == DW_TAG_subprogram)
			file = die_file(&child, DW_AT_decl_file);
		else if (depth < MAX_DEPTH && die_holds_definitions(&child))
			file = file_of_first_function(&child, depth + 1);
		if (file)
			return file;
	}
	return nullptr;
}

/* Slices, tuples and boxes stand outside every crate. */
static bool is_users_crate(Dwarf_Die *die)
{
	static const char *const crates[] = {
		"core",	       "std",	   "alloc",	      "hashbrown", "crossbeam_utils",
		"parking_lot", "lock_api", "portable_atomic", nullptr
	};

	return dwarf_tag(die) == DW_TAG_namespace && !is_one_of(dwarf_diename(die), crates) &&
	       !is_library_source(file_of_first_function(die, 0));
}

static bool in_library_crate(struct type_converter *self, Dwarf_Die *die)
{
	size_t known = self->namespaces.count;
	struct unit_namespaces *namespaces = hashmap_get(&self->namespaces, die->cu);
	Dwarf_Die unit;

	if (self->namespaces.count > known && dwarf_diecu(die, &unit, nullptr, nullptr))
		die_each_child (child, &unit)
			vec_push(&namespaces->list,
				 { dwarf_dieoffset(&child), !is_users_crate(&child) });

	size_t below =
		vec_partition_point(&namespaces->list, top, top->offset <= dwarf_dieoffset(die));

	return below && namespaces->list.items[below - 1].in_library;
}

/* Go gives each package a unit of the same name. */
static bool in_downloaded_package(Dwarf_Die *die, const char *type_name)
{
	AUTO_FREE char *package = checked(strndup(type_name, strcspn(type_name, "[")));
	char *dot = strrchr(package, '.');
	Dwarf_CU *cu = nullptr;
	Dwarf_Die unit;

	if (!dot || !strchr(package, '/'))
		return false;
	*dot = '\0';
	while (dwarf_get_units(dwarf_cu_getdwarf(die->cu), cu, &cu, nullptr, nullptr, &unit,
			       nullptr) == 0)
		if (unit.addr && equal(dwarf_diename(&unit) ?: "", package))
			return is_library_source(file_of_first_function(&unit, 0));
	return false;
}

static bool is_go_library_type(Dwarf_Die *die, const char *name)
{
	/* Strings, slices, maps and channels have no package before their brackets. */
	bool built_in = name[strcspn(name, ".[<")] != '.';

	if (starts_with(name, "struct {"))
		return false;
	return built_in || is_in_go_library(name) || in_downloaded_package(die, name);
}

static bool is_library_type(struct type_converter *self, Dwarf_Die *die, const struct type_row *row)
{
	if (self->reads_library)
		return true;
	if (row->language == LANGUAGE_RUST)
		return in_library_crate(self, die);
	if (row->language == LANGUAGE_GO)
		return is_go_library_type(die, row->name);
	return is_library_source(row->file);
}

static u32 natural_alignment(u64 size)
{
	return size ? MIN(size & -size, MAX_NATURAL_ALIGNMENT) : 1;
}

/* An allocatable or assumed-shape array is a descriptor, which starts with the data's address. */
static const struct type *convert_descriptor(struct type_converter *self, Dwarf_Die *die,
					     struct type_row row)
{
	row.size = sizeof(u64);
	row.alignment = sizeof(u64);
	row.name = "array descriptor";
	row.kind = TYPE_RECORD;
	row.in_library = true;

	const struct type *type = types_add(self->types, &row, nullptr);

	hashmap_get(&self->pointers, type->row.id)->pointee = *die;
	return type;
}

static const struct type *convert_array(struct type_converter *self, Dwarf_Die *die,
					struct type_row row)
{
	const bool fortran = row.language == LANGUAGE_FORTRAN;
	const struct type *element = convert_type_of(self, die);
	u64 counts[MAX_DIMENSIONS];
	size_t dimensions = 0;

	die_each_child (range, die) {
		u64 lower = die_number(&range, DW_AT_lower_bound, fortran ? 1 : 0);

		if (dwarf_tag(&range) == DW_TAG_subrange_type && dimensions < MAX_DIMENSIONS)
			counts[dimensions++] = die_number(
				&range, DW_AT_count,
				die_number(&range, DW_AT_upper_bound, lower - 1) + 1 - lower);
	}
	/* A vector register's worth is used as a whole. */
	if (!element || !dimensions || dwarf_hasattr(die, DW_AT_GNU_vector)) {
		dwarf_aggregate_size(die, &row.size);
		row.alignment = natural_alignment(row.size);
		return types_add(self->types, &row, nullptr);
	}
	for (size_t i = 0; i < dimensions; i++) {
		/* From the inside out: Fortran's first index runs fastest, and C's last. */
		u64 count = counts[fortran ? i : dimensions - 1 - i];
		int stem = (int)strcspn(element->row.name, element->element ? "[" : "");

		row.kind = TYPE_ARRAY;
		row.size = count * element->row.size;
		row.alignment = element->row.alignment;
		row.name = pool_format(self->strings, "%.*s[%" PRIu64 "]%s", stem,
				       element->row.name, count, element->row.name + stem);
		element = types_add(self->types, &row, element);
	}
	return element;
}

static bool member_offset(Dwarf_Die *die, u64 *offset)
{
	Dwarf_Attribute location;
	Dwarf_Op *ops;
	size_t count;

	*offset = 0;
	if (!dwarf_attr(die, DW_AT_data_member_location, &location) ||
	    dwarf_formudata(&location, offset) == 0)
		return true;
	/* Any other expression is that of a virtual base, whose place varies. */
	if (dwarf_getlocation(&location, &ops, &count) || count != 1 ||
	    ops->atom != DW_OP_plus_uconst)
		return false;
	*offset = ops->number;
	return true;
}

/* Narrows a bit-field to the bytes that hold its bits. */
static void place_bits(Dwarf_Die *die, struct member *member)
{
	u64 bits = die_number(die, DW_AT_bit_size, 0), first = 8 * member->offset;

	if (!bits)
		return;
	if (dwarf_hasattr(die, DW_AT_bit_offset)) /* counted from the most significant bit */
		first += 8 * die_number(die, DW_AT_byte_size, member->size) -
			 die_number(die, DW_AT_bit_offset, 0) - bits;
	else
		first += die_number(die, DW_AT_data_bit_offset, 0);
	member->offset = first / 8;
	member->size = (first + bits + 7) / 8 - member->offset;
}

static const char *member_name(struct type_converter *self, Dwarf_Die *die,
			       const struct type_row *owner)
{
	const char *name = dwarf_tag(die) == DW_TAG_member ? dwarf_diename(die) : nullptr;
	bool c_like = owner->language == LANGUAGE_C || owner->language == LANGUAGE_CXX;
	bool is_tuple = owner->language == LANGUAGE_RUST && owner->name[0] == '(';

	if (!name)
		name = "";
	if (owner->in_library && !is_tuple && (!c_like || name[0] == '_'))
		return "";
	/* rustc's tuple fields, and g++'s captures in a lambda. */
	bool prefixed = owner->language == LANGUAGE_RUST ||
			(owner->language == LANGUAGE_CXX && !*owner->name);

	return pool_add(self->strings, name + (prefixed && starts_with(name, "__") ? 2 : 0));
}

/* Narrows the member to the first pointer inside it. */
static bool find_pointer(const struct type_converter *self, struct member *member)
{
	vec_each (inner, &member->type->members) {
		struct member found = *inner;

		found.offset += member->offset;
		if (find_pointer(self, &found)) {
			*member = found;
			return true;
		}
	}
	return hashmap_find(&self->pointers, member->type->row.id);
}

/* Rust's RawVec<T> holds a pointer to bytes. What the user knows is the T. */
static void restore_element_type(struct type_converter *self, Dwarf_Die *die, struct member *member)
{
	die_each_child (child, die) {
		if (dwarf_tag(&child) != DW_TAG_template_type_parameter ||
		    !find_pointer(self, member))
			continue;

		struct type_row row = member->type->row;

		row.id = 0;
		member->type = types_add(self->types, &row, nullptr);
		hashmap_get(&self->pointers, member->type->row.id)->pointee = child;
		return;
	}
}

static const struct type *convert_record(struct type_converter *self, Dwarf_Die *die,
					 struct type_row row)
{
	AUTO_VEC VEC(struct member) members = {};

	row.kind = dwarf_tag(die) == DW_TAG_union_type ? TYPE_UNION : TYPE_RECORD;
	row.in_library = is_library_type(self, die, &row);
	row.alignment = die_number(die, DW_AT_alignment, 1);
	if (row.in_library && is_library_lock_name(dwarf_diename(die)))
		row.kind = TYPE_LOCK;
	die_each_child (child, die) {
		int tag = dwarf_tag(&child);
		struct member member;

		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(&child, DW_AT_declaration) ||
		    !member_offset(&child, &member.offset))
			continue;
		member.type = convert_type_of(self, &child);
		if (!member.type)
			continue;
		member.name = member_name(self, &child, &row);
		member.size = member.type->row.size;
		place_bits(&child, &member);
		if (row.language == LANGUAGE_RUST && row.in_library &&
		    starts_with(row.name, "RawVec<"))
			restore_element_type(self, die, &member);
		row.alignment = MAX(row.alignment, member.type->row.alignment);
		/* Empty bases and markers take no room, whatever size they claim. */
		if (row.kind != TYPE_LOCK &&
		    (member.type->row.kind != TYPE_RECORD || member.type->members.count ||
		     (tag == DW_TAG_member && member.size > 1)))
			vec_push(&members, member);
	}

	struct type *type = types_add(self->types, &row, nullptr);

	vec_each (member, &members)
		type_add_member(type, *member);
	return type;
}

static bool is_alias(int tag)
{
	return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
	       tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

/* Steps to the type behind typedefs and qualifiers. The first name, as the user wrote it, stays. */
static bool peel(Dwarf_Die *die, const char **name, bool *lock)
{
	for (int i = 0; i < MAX_DEPTH; i++) {
		const char *own = dwarf_diename(die);

		*lock |= is_lock_name(own);
		if (!is_alias(dwarf_tag(die)) && !dwarf_hasattr(die, DW_AT_signature))
			return true;
		if (!*name && dwarf_tag(die) == DW_TAG_typedef)
			*name = own;
		if (!die_reference(die, is_alias(dwarf_tag(die)) ? DW_AT_type : DW_AT_signature,
				   die))
			break;
	}
	return false;
}

static const char *type_name(struct type_converter *self, Dwarf_Die *die, const char *alias,
			     enum language language)
{
	const char *own = dwarf_diename(die);
	int tag = dwarf_tag(die);

	/* In C++, an alias is as often a template's `value_type` as the user's word. */
	if (!own || (alias && (language != LANGUAGE_CXX || is_lock_name(alias))))
		return pool_add(self->strings, alias);
	if (language == LANGUAGE_C && (tag == DW_TAG_structure_type || tag == DW_TAG_union_type))
		return pool_format(self->strings, "%s %s",
				   tag == DW_TAG_union_type ? "union" : "struct", own);
	return pool_add(self->strings, own);
}

static const struct type *convert_peeled(struct type_converter *self, Dwarf_Die *die,
					 const char *alias, bool lock)
{
	struct type_row row = {
		.kind = lock ? TYPE_LOCK : TYPE_SCALAR,
		.language = die_language(die),
		.size = die_number(die, DW_AT_byte_size, 0),
		.file = die_declaring_path(self->strings, die),
		.line = die_number(die, DW_AT_decl_line, 0),
	};
	int tag = dwarf_tag(die);
	bool points = tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
		      tag == DW_TAG_rvalue_reference_type;

	row.name = type_name(self, die, alias, row.language);
	if (tag == DW_TAG_array_type && dwarf_hasattr(die, DW_AT_data_location))
		return convert_descriptor(self, die, row);
	if (!lock && tag == DW_TAG_array_type)
		return convert_array(self, die, row);
	if (!lock &&
	    (tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type))
		return convert_record(self, die, row);
	if (points)
		row.size = sizeof(u64);
	row.alignment =
		MIN(natural_alignment(row.size), lock ? sizeof(u64) : MAX_NATURAL_ALIGNMENT);
	if (points && !*row.name)
		row.name = "pointer";

	const struct type *type = types_add(self->types, &row, nullptr);

	if (points)
		hashmap_get(&self->pointers, type->row.id)->pointee = *die;
	return type;
}

const struct type *convert_type_of(struct type_converter *converter, Dwarf_Die *entity)
{
	Dwarf_Die die;
	const char *alias = nullptr;
	bool lock = false;

	if (converter->depth >= MAX_DEPTH || !die_reference(entity, DW_AT_type, &die) ||
	    !peel(&die, &alias, &lock))
		return nullptr;

	/* A struct is one type under any alias; a lock may be an alias of a plain int. */
	const void *key = (const char *)die.addr + lock;
	const struct converted_type *known = hashmap_find(&converter->converted, key);

	if (known)
		return known->type;
	converter->depth++;

	const struct type *type = convert_peeled(
		converter, &die, dwarf_tag(&die) == DW_TAG_base_type && !lock ? nullptr : alias,
		lock);

	converter->depth--;
	return hashmap_get(&converter->converted, key)->type = type;
}

const struct type *convert_pointee(struct type_converter *converter, const struct type *pointer)
{
	const struct pointer_type *entry = hashmap_find(&converter->pointers, pointer->row.id);
	Dwarf_Die die;

	if (!entry)
		return nullptr;
	die = entry->pointee;
	return convert_type_of(converter, &die);
}

void type_converter_free(struct type_converter *converter)
{
	vec_each (namespaces, &converter->namespaces)
		vec_free(&namespaces->list);
	hashmap_free(&converter->namespaces);
	hashmap_free(&converter->converted);
	hashmap_free(&converter->pointers);
}
