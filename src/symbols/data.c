// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/data.h"

#include "symbols/demangle.h"
#include "symbols/libraries.h"
#include "symbols/pointers.h"

#include <dwarf.h>

enum {
	MAX_TRACE_STEPS = 600
};

struct traced_pointer {
	struct {
		u64 ip;
		u32 mapping, stack;
		i32 base_offset;
		u16 has_base, is_first_argument;
	} key;
	struct pointer pointer;
};

static void declare(struct source_cache *cache, Dwarf_Die *die, struct data_name *out)
{
	out->name = pool_add(cache->strings, die_string(die, DW_AT_name));
	out->file = die_declaring_path(cache->strings, die);
	out->line = die_number(die, DW_AT_decl_line, 0);
}

/* `address` is as linked, or an offset into the thread-local block. */
static const struct type *name_global(struct source_cache *cache, const struct data_query *query,
				      struct module *module, u64 address, enum storage storage,
				      struct data_name *out)
{
	bool is_thread_local = storage == STORAGE_THREAD_LOCAL;
	bool own_code = modules_get(cache->modules, query->code.mapping) == module;
	u64 code = own_code ? query->code.ip - module_bias(module, query->code.mapping) : 0;
	const struct symbol *symbol = is_thread_local ? module_thread_symbol(module, address)
						      : module_symbol(module, address);
	struct global global;
	const struct type *type =
		source_find_global(cache, module, code, address, is_thread_local, &global);

	if (type) {
		declare(cache, &global.die, out);
		out->base = query->address - (address - global.address);
		out->size = MAX(type->row.size,
				symbol && symbol->address == global.address ? symbol->size : 0);
	} else if (symbol) {
		out->name = pool_take(cache->strings, demangle(symbol->name));
		out->base = query->address - (address - symbol->address);
		out->size = symbol->size;
	}
	out->storage = storage;
	return type;
}

static const struct type *find_static(struct source_cache *cache, const struct data_query *query,
				      struct data_name *out)
{
	struct module *module = modules_get(cache->modules, query->image);

	if (!module)
		return nullptr;

	u64 address = query->address - module_bias(module, query->image);

	vec_each (segment, &module->segments)
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz)
			return name_global(cache, query, module, address, STORAGE_GLOBAL, out);
	return nullptr;
}

/* On x86-64, the executable's own block ends at the thread pointer. */
static const struct type *find_thread_local(struct source_cache *cache,
					    const struct data_query *query,
					    const struct mapping *code, struct data_name *out)
{
	struct module *module = modules_get(cache->modules, code);

	if (!module || !query->thread_pointer || module->header.e_machine != EM_X86_64 ||
	    strstr(module->path, ".so"))
		return nullptr;
	vec_each (segment, &module->segments) {
		u64 offset =
			query->address - (query->thread_pointer -
					  round_up(segment->p_memsz, MAX(segment->p_align, 1)));

		if (segment->p_type == PT_TLS && offset < segment->p_memsz)
			return name_global(cache, query, module, offset, STORAGE_THREAD_LOCAL, out);
	}
	return nullptr;
}

/* The index of the instruction that covers the address, or -1. */
static ptrdiff_t start_tracing(struct source_cache *cache, struct code_address code,
			       bool must_access, struct tracing *tracing)
{
	*tracing = (struct tracing){ .cache = cache,
				     .module = modules_get(cache->modules, code.mapping),
				     .steps_left = MAX_TRACE_STEPS };
	/* The instructions alone can lead to an argument, which the caller may know. */
	if (!tracing->module ||
	    !(module_dwarf(tracing->module) || module_skips_dwarf(tracing->module)))
		return -1;

	u64 address = code.ip - module_bias(tracing->module, code.mapping);

	cache->converter.reads_library = is_library_module(tracing->module->path);
	if (must_access && !module_instruction_at(tracing->module, address).operand.kind)
		return -1;

	ptrdiff_t index =
		listings_get(&cache->listings, tracing->module, address, &tracing->listing)
			? listing_find(&tracing->listing, address)
			: -1;
	const struct instruction *found =
		index >= 0 ? &tracing->listing.code.items[index] : nullptr;

	/* Anything but an access there means that the file is not the code that ran. */
	if (found && must_access && (found->address != address || !found->operand.kind))
		return -1;
	return index;
}

static struct provenance trace_access(struct tracing *tracing, u32 index,
				      const struct data_query *query)
{
	const struct memory_operand *operand = &tracing->listing.code.items[index].operand;
	struct provenance found = { .argument = NO_REGISTER };

	/* The sample knows what the index register added. */
	if (query->has_base && operand->base != NO_REGISTER && operand->index != NO_REGISTER)
		found = trace_register(tracing, index, operand->base, query->base_offset);
	if (pointer_rank(&found.pointer) || (operand->shift && found.argument != NO_REGISTER))
		return found;
	return trace_operand(tracing, index);
}

/*
 * After a tail call, the caller's arguments went to another function than the one traced. A call
 * into another module goes through a stub, which has no symbol.
 */
static bool calls_other_function(const struct tracing *caller, u32 index,
				 const struct module *callee, u64 entry)
{
	u64 target = caller->listing.code.items[index].target;

	if (!callee || !target || !module_symbol(caller->module, target))
		return false;
	return caller->module != callee || target != entry;
}

/* Goes up the call chain for as long as the pointer was merely handed down. */
static struct pointer trace_through_callers(struct source_cache *cache,
					    const struct data_query *query)
{
	struct tracing tracing;
	ptrdiff_t index = start_tracing(cache, query->code, true, &tracing);
	struct provenance found = { .argument = NO_REGISTER };

	if (query->is_first_argument && arch_of_host())
		found.argument = arch_of_host()->first_argument;
	else if (index >= 0)
		found = trace_access(&tracing, index, query);

	struct pointer best = found.pointer;

	for (size_t i = 0; i < query->caller_count && pointer_rank(&best) < NAMES_RECORD &&
			   found.argument != NO_REGISTER;
	     i++) {
		const struct module *callee =
			i || !query->is_first_argument ? tracing.module : nullptr;
		u64 entry = callee ? tracing.listing.code.items->address : 0;

		index = start_tracing(cache,
				      (struct code_address){ query->callers[i].mapping,
							     query->callers[i].ip - 1 },
				      false, &tracing);
		if (index < 0 || calls_other_function(&tracing, index, callee, entry))
			break;
		found = trace_register(&tracing, index, found.argument, found.argument_offset);
		if (pointer_rank(&found.pointer) >= MAX(pointer_rank(&best), 1))
			best = found.pointer;
	}
	return best;
}

/* An instruction with the same callers follows the same pointer, whatever its address. */
static struct pointer trace_once(struct source_cache *cache, const struct data_query *query)
{
	size_t known = cache->traced.count;
	struct traced_pointer *traced =
		hashmap_get(&cache->traced,
			    {
				    .ip = query->code.ip,
				    .mapping = query->code.mapping ? query->code.mapping->id : 0,
				    .stack = query->stack,
				    .base_offset = query->base_offset,
				    .has_base = query->has_base,
				    .is_first_argument = query->is_first_argument,
			    });

	if (cache->traced.count > known)
		traced->pointer = trace_through_callers(cache, query);
	return traced->pointer;
}

/* With an unknown index, only the array's element is known, and only if there is no other array. */
static bool narrow_to_element(struct source_cache *cache, struct pointer *pointer, u32 size)
{
	struct path path;
	char *name;
	size_t length;

	type_path(pointer->type, pointer->offset, size, &path);
	while (path.count && vec_last(&path)->member)
		path.count--;
	if (!path.count || vec_last(&path)->type->has_array)
		return false;

	struct path_step element = path.items[--path.count];
	FILE *out = checked(open_memstream(&name, &length));

	fputs(pointer->is_variable || !*pointer->type->row.name ? pointer->name
								: pointer->type->row.name,
	      out);
	path_print(out, &path, 0, false);
	fclose(out);
	*pointer = (struct pointer){ .type = element.type,
				     .offset = pointer->offset - (i64)element.offset,
				     .name = pool_take(cache->strings, name),
				     .indexed = true };
	return true;
}

static bool ends_in_open_array(const struct type *type)
{
	const struct member *last = type->members.count ? vec_last(&type->members) : nullptr;

	if (last)
		return last->type->element && last->size <= last->type->element->row.size;
	return type->element && !type->row.size;
}

/* Beyond the object there may be the next of an array, if the access fits a field there. */
static bool wrap_to_element(struct pointer *pointer, u32 size)
{
	ASSUME(pointer->type);
	i64 stride = (i64)pointer->type->row.size;
	struct path path;

	if (pointer->offset >= 0 && (pointer->offset < stride || ends_in_open_array(pointer->type)))
		return true;
	if (pointer->is_variable || stride <= 0)
		return false;
	pointer->offset = (pointer->offset % stride + stride) % stride;
	pointer->indexed = true;
	type_path(pointer->type, pointer->offset, size, &path);

	const struct type *leaf = path_leaf(&path, pointer->type);

	return leaf->row.size == size || leaf->row.kind == TYPE_LOCK ||
	       !pointer->type->members.count;
}

static const struct type *find_through_pointer(struct source_cache *cache,
					       const struct data_query *query, struct datum *datum)
{
	struct data_name *out = &datum->row;
	struct pointer pointer = trace_once(cache, query);

	/* A global is known by its address, so an index must have led the pointer out of this one.
	 */
	if (!pointer_rank(&pointer) || pointer.is_global || !wrap_to_element(&pointer, query->size))
		return nullptr;
	if (pointer.indexed && pointer.type->has_array) {
		struct pointer whole = pointer;

		if (!narrow_to_element(cache, &pointer, query->size))
			return nullptr;
		if (type_is_user_record(whole.type)) {
			datum->owner = whole.type;
			out->owner_offset = whole.offset - pointer.offset;
		}
	}
	out->name = pointer.name;
	/* "*struct job.total" would read as the member, when it is what the member points to. */
	if (pointer.expression && !pointer.indexed && pointer.type->row.kind == TYPE_SCALAR)
		out->name = pointer.expression;
	out->base = query->address - pointer.offset;
	out->size = MAX(pointer.type->row.size, (u64)pointer.offset + query->size);
	if (pointer.is_variable) {
		out->storage = STORAGE_LOCAL;
		declare(cache, &pointer.variable, out);
	} else {
		out->storage = pointer.indexed ? STORAGE_ELEMENT : STORAGE_POINTEE;
	}
	return pointer.type;
}

void data_find(struct source_cache *cache, const struct data_query *query, struct datum *datum)
{
	struct data_name *out = &datum->row;
	const struct type *type = find_static(cache, query, out);

	if (!out->storage)
		type = find_thread_local(cache, query, query->code.mapping, out);
	for (size_t i = 0; !out->storage && i < query->caller_count; i++)
		type = find_thread_local(cache, query, query->callers[i].mapping, out);
	if (!out->storage)
		type = find_through_pointer(cache, query, datum);
	datum->type = type;
	out->type = type ? type->row.id : 0;
	out->owner = datum->owner ? datum->owner->row.id : 0;
}
