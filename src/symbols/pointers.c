// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/pointers.h"

#include "symbols/locals.h"
#include "util/clock.h"

#include <dwarf.h>

/* A register, before an instruction, and what to add to it to get the value being traced. */
struct query {
	struct {
		u32 index, number;
	} key;
	i64 offset;
};

/* An instruction that adds two registers, while they are being traced. */
struct open_sum {
	u32 index;
	const struct open_sum *outer;
};

/* The paths that lead to one value. They must all tell the same story. */
struct walk {
	struct tracing *tracing;
	HASHMAP(struct query) queries;
	struct pointer agreed, best_seen;
	struct provenance entry;
	u64 stride; /* a multiple of this was added by a loop */
	size_t endings, entries;
	bool conflict, forked;
	bool summed;	       /* a loop added a register to it */
	bool seen_on_one_path; /* so `best_seen` holds only if the others agree */
};

static const struct provenance unknown = { .argument = NO_REGISTER };

int pointer_rank(const struct pointer *pointer)
{
	if (!pointer->type || !(pointer->type->row.size || pointer->type->element))
		return 0;
	if (pointer->is_variable)
		return NAMES_RECORD + 1;
	return pointer->type->has_user_record ? NAMES_RECORD : 1;
}

static void keep_better(struct pointer *best, const struct pointer *other)
{
	int rank = pointer_rank(other);

	/* Of two pointers to one place, the enclosing object says more. */
	if (rank > pointer_rank(best) ||
	    (best->type && other->type && rank && rank == pointer_rank(best) &&
	     other->type->row.size > best->type->row.size))
		*best = *other;
}

/* What a lambda or an OpenMP region captures is known by its own name. */
static bool is_capture(const struct path_step *step, const struct pointer *holder)
{
	const struct type_row *record = &step->container->row;

	if (!step->member || !*step->member->name)
		return false;
	return (!*holder->name && !*record->name) || strstr(record->name, ".omp_data_s") ||
	       starts_with(record->name, "{closure_env") ||
	       (record->language == LANGUAGE_CXX && !*record->name &&
		(equal(holder->name, "this") || equal(holder->name, "__closure")));
}

/* `members` is as in ".stats.total". */
static const char *member_expression(struct tracing *tracing, const struct pointer *holder,
				     const char *members)
{
	u8 language = holder->type->row.language;
	const char *stem = holder->expression ?: holder->name;

	if ((language != LANGUAGE_C && language != LANGUAGE_CXX) || holder->is_variable ||
	    holder->indexed || members[0] != '.' || !*stem || equal(stem, "this"))
		return nullptr;
	return pool_format(tracing->cache->strings, "%s->%s", stem, members + 1);
}

/* The pointer stored `offset` bytes into an object. */
static struct pointer load_pointer(struct tracing *tracing, const struct pointer *holder)
{
	const struct type *type = holder->type;
	struct path path;
	AUTO_FREE char *members = nullptr;
	size_t length;

	if (!type || !pointer_rank(holder) || holder->offset < 0 ||
	    (holder->indexed && type->has_array && !type->element))
		return unknown.pointer;

	u64 offset = type->row.size ? holder->offset % type->row.size : (u64)holder->offset;

	type_path(type, offset, sizeof(u64), &path);
	if ((path.count ? vec_last(&path)->offset : 0) != offset)
		return unknown.pointer;

	FILE *out = checked(open_memstream(&members, &length));
	struct pool *strings = tracing->cache->strings;
	struct pointer loaded = { .type = convert_pointee(&tracing->cache->converter,
							  path_leaf(&path, type)) };

	path_print(out, &path, 0, false);
	fclose(out);
	if (path.count && is_capture(vec_last(&path), holder)) {
		loaded.name = vec_last(&path)->member->name;
	} else if (holder->is_variable || !type_is_user_record(type) || !*type->row.name) {
		loaded.name = pool_format(strings, "%s%s", holder->name, members);
	} else {
		loaded.name = pool_format(strings, "%s%s", type->row.name, members);
		loaded.expression = member_expression(tracing, holder, members);
	}
	return loaded;
}

static struct pointer variable_pointer(struct tracing *tracing, Dwarf_Die *die, i64 offset)
{
	const char *name = die_string(die, DW_AT_name) ?: "";

	/* Go calls the pointer to a captured or escaped variable "&name". */
	name += strspn(name, "&");
	return (struct pointer){
		.type = convert_type_of(&tracing->cache->converter, die),
		.offset = offset,
		.name = pool_add(tracing->cache->strings, name),
		.variable = *die,
		.is_variable = true,
	};
}

/* Once a scalar has been stored somewhere, the compiler may give that place as its location. */
static bool is_mere_copy(const struct tracing *tracing, const struct local *local,
			 const struct type *type)
{
	return !local->in_frame && local->base != tracing->listing.arch->stack_pointer && type &&
	       type->row.kind == TYPE_SCALAR;
}

/* What DWARF says of a register plus `offset`, now or at the function's entry. */
static struct pointer ask_dwarf(struct tracing *tracing, u32 index, u8 number, i64 offset,
				bool at_entry)
{
	AUTO_VEC local_vec locals = {};
	struct pointer best = {};

	find_locals(tracing->cache, tracing->module, tracing->listing.code.items[index].address,
		    &locals);
	vec_each (local, &locals) {
		if (local->base != number || (local->place == LOCAL_ENTRY_VALUE) != at_entry)
			continue;
		/* Beside a piece in memory lies something else than the rest of its variable. */
		if (local->place == LOCAL_MEMORY && local->piece_size &&
		    (u64)(offset - local->offset) >= local->piece_size)
			continue;

		struct pointer found = variable_pointer(tracing, &local->die, (i64)local->piece);

		if (local->place != LOCAL_MEMORY)
			found = load_pointer(tracing, &found);
		else if (is_mere_copy(tracing, local, found.type))
			found = (struct pointer){ .type = found.type,
						  .offset = found.offset,
						  .name = "" };
		found.offset += offset - local->offset;
		if (!found.is_variable || (found.type && (u64)found.offset < found.type->row.size))
			keep_better(&best, &found);
	}
	return best;
}

static struct pointer global_pointer(struct tracing *tracing, u32 index, u64 address)
{
	struct global global;

	if (!source_find_global(tracing->cache, tracing->module,
				tracing->listing.code.items[index].address, address, false,
				&global))
		return unknown.pointer;
	struct pointer pointer =
		variable_pointer(tracing, &global.die, (i64)(address - global.address));

	pointer.is_global = true;
	return pointer;
}

static bool same_pointer(const struct pointer *a, const struct pointer *b)
{
	return a->type == b->type && a->offset == b->offset && a->is_variable == b->is_variable &&
	       (!a->is_variable || a->variable.addr == b->variable.addr);
}

static void end_path(struct walk *walk, struct pointer pointer)
{
	walk->conflict |= walk->endings++ && !same_pointer(&walk->agreed, &pointer);
	pointer.indexed |= walk->agreed.indexed;
	walk->agreed = pointer;
}

/* A pointer to a plain value or a wrapper is the answer if nothing better lies further back. */
static void note_in_passing(struct walk *walk, const struct pointer *pointer)
{
	if (pointer_rank(&walk->best_seen))
		return;
	walk->best_seen = *pointer;
	walk->seen_on_one_path = walk->forked;
}

static void follow(struct walk *walk, u32 index, u8 number, i64 offset)
{
	const struct query *seen = hashmap_find(&walk->queries, { index, number });

	if (!seen)
		hashmap_get(&walk->queries, { index, number })->offset = offset;
	else if (seen->offset != offset)
		walk->stride = walk->stride && walk->stride != distance(offset, seen->offset)
				       ? 1
				       : (u64)llabs(offset - seen->offset);
}

static bool is_open_sum(const struct tracing *tracing, u32 index)
{
	for (const struct open_sum *sum = tracing->open_sums; sum; sum = sum->outer)
		if (sum->index == index)
			return true;
	return false;
}

static struct pointer trace_sum(struct tracing *tracing, u32 index)
{
	const struct open_sum sum = { index, tracing->open_sums };

	tracing->open_sums = &sum;

	struct pointer pointer = trace_operand(tracing, index).pointer;

	tracing->open_sums = sum.outer;
	return pointer;
}

static void follow_into(struct walk *walk, u32 index, u8 number, i64 offset)
{
	struct tracing *tracing = walk->tracing;
	const struct instruction *instruction = &tracing->listing.code.items[index];
	const struct memory_operand *operand = &instruction->operand;
	u32 written = instruction->written |
		      (instruction->flow == FLOW_CALL ? tracing->listing.arch->call_clobbered : 0);
	u8 assignment = instruction->destination == number ? instruction->assignment : ASSIGN_OTHER;
	struct pointer value = {};

	if (!(written & register_bit(number))) {
		follow(walk, index, number, offset);
		return;
	}
	if (assignment == ASSIGN_ADDRESS && operand->base != NO_REGISTER &&
	    operand->index == NO_REGISTER) {
		follow(walk, index, operand->base, offset + operand->displacement);
		return;
	}
	/* A constant may be only a page, or an anchor, that the offset completes. */
	if (assignment == ASSIGN_ADDRESS && operand->base == NO_REGISTER &&
	    operand->index == NO_REGISTER) {
		end_path(walk, global_pointer(tracing, index, operand->displacement + offset));
		return;
	}
	/* Round a loop, a sum leads back to itself. Only the way into the loop says more. */
	if (assignment == ASSIGN_ADDRESS && is_open_sum(tracing, index)) {
		walk->summed = true;
		return;
	}
	if (assignment == ASSIGN_ADDRESS)
		value = trace_sum(tracing, index);
	if (assignment == ASSIGN_LOAD) {
		struct pointer holder = trace_operand(tracing, index).pointer;

		value = load_pointer(tracing, &holder);
	}
	value.offset += value.type ? offset : 0;

	/* Unoptimised code keeps every value, arguments too, in a stack slot. */
	ptrdiff_t store = assignment == ASSIGN_LOAD && pointer_rank(&value) < NAMES_RECORD
				  ? listing_only_store(&tracing->listing, instruction)
				  : -1;

	if (store < 0) {
		end_path(walk, value);
		return;
	}
	note_in_passing(walk, &value);
	follow(walk, store, tracing->listing.code.items[store].destination, offset);
}

static void reach_entry(struct walk *walk, const struct query *query)
{
	walk->conflict |= walk->entries++ && (walk->entry.argument != query->key.number ||
					      walk->entry.argument_offset != query->offset);
	walk->entry.argument = query->key.number;
	walk->entry.argument_offset = query->offset;
}

static void expand(struct walk *walk, struct query query)
{
	struct tracing *tracing = walk->tracing;
	struct pointer known =
		ask_dwarf(tracing, query.key.index, query.key.number, query.offset, false);
	AUTO_VEC u32_vec predecessors = {};

	if (pointer_rank(&known) >= NAMES_RECORD) {
		end_path(walk, known);
		return;
	}
	note_in_passing(walk, &known);
	if (!query.key.index && tracing->listing.starts_at_entry)
		reach_entry(walk, &query);
	listing_predecessors(&tracing->listing, query.key.index, &predecessors);
	walk->forked |= predecessors.count > 1;
	vec_each (predecessor, &predecessors)
		follow_into(walk, *predecessor, query.key.number, query.offset);
}

/* Unoptimised code may copy an argument to its variable's slot, and then work from another copy. */
static void ask_argument_slots(struct tracing *tracing, u32 index, const struct provenance *entry,
			       struct pointer *best)
{
	vec_each (instruction, &tracing->listing.code) {
		if (instruction->flow != FLOW_NEXT ||
		    (instruction->written & register_bit(entry->argument)))
			return;
		if (instruction->assignment != ASSIGN_STORE ||
		    instruction->destination != entry->argument ||
		    listing_only_store(&tracing->listing, instruction) < 0)
			continue;

		struct pointer slot = ask_dwarf(tracing, index, instruction->operand.base,
						instruction->operand.displacement, false);
		struct pointer found =
			slot.is_variable ? load_pointer(tracing, &slot) : unknown.pointer;

		found.offset += entry->argument_offset;
		keep_better(best, &found);
	}
}

static struct provenance conclude(struct walk *walk, u32 index)
{
	struct provenance result = unknown;

	if (!walk->conflict && walk->entries && !walk->endings) {
		result = walk->stride || walk->summed ? unknown : walk->entry;
		result.pointer = ask_dwarf(walk->tracing, index, walk->entry.argument,
					   walk->entry.argument_offset, true);
		ask_argument_slots(walk->tracing, index, &walk->entry, &result.pointer);
	} else if (!walk->conflict && !walk->entries) {
		result.pointer = walk->agreed;
	}
	if (pointer_rank(&result.pointer) < NAMES_RECORD &&
	    !(walk->seen_on_one_path && (walk->conflict || walk->entries + walk->endings > 1)))
		keep_better(&result.pointer, &walk->best_seen);
	result.pointer.indexed |= walk->summed;
	if (walk->stride && result.pointer.type) {
		result.pointer.indexed = true;
		if (!result.pointer.type->has_array &&
		    walk->stride % MAX(result.pointer.type->row.size, 1))
			result.pointer = unknown.pointer;
	}
	return result;
}

struct provenance trace_register(struct tracing *tracing, u32 index, u8 number, i64 offset)
{
	struct walk walk = { .tracing = tracing };

	/* The stack pointer moves, and DWARF already says where it is. */
	if (number == tracing->listing.arch->stack_pointer)
		return (struct provenance){ ask_dwarf(tracing, index, number, offset, false),
					    NO_REGISTER, 0 };
	follow(&walk, index, number, offset);
	for (size_t next = 0; next < walk.queries.count && !walk.conflict; next++) {
		walk.conflict = tracing->steps_left-- <= 0;
		if (!walk.conflict)
			expand(&walk, walk.queries.items[next]);
	}
	hashmap_free(&walk.queries);
	return conclude(&walk, index);
}

struct provenance trace_operand(struct tracing *tracing, u32 index)
{
	const struct memory_operand *operand = &tracing->listing.code.items[index].operand;
	struct provenance result = unknown;

	if (operand->opaque || operand->thread_relative)
		return unknown;
	if (operand->base == NO_REGISTER)
		result.pointer = global_pointer(tracing, index, operand->displacement);
	else
		result = trace_register(tracing, index, operand->base, operand->displacement);
	if (operand->index == NO_REGISTER)
		return result;
	/* In a plain sum, either register may be the pointer. */
	if (!pointer_rank(&result.pointer) && !operand->shift)
		result = trace_register(tracing, index, operand->index, operand->displacement);
	result.pointer.indexed = true;
	result.argument = NO_REGISTER;
	return result;
}
