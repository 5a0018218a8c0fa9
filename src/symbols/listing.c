// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/listing.h"

enum {
	MAX_FUNCTION_SIZE = 1 << 18
};

static int by_target(const void *a, const void *b)
{
	return COMPARE(((const struct jump *)a)->target, ((const struct jump *)b)->target);
}

struct instruction module_instruction_at(const struct module *module, u64 address)
{
	const struct arch *arch = arch_by_elf_machine(module->header.e_machine);
	struct instruction instruction;
	u8 bytes[16];
	size_t size = module_read(module, address, bytes, sizeof(bytes));

	if (arch && arch->decode(bytes, size, address, true, &instruction))
		return instruction;
	return (struct instruction){};
}

bool listing_load(struct listing *listing, struct module *module, u64 address)
{
	const struct symbol *function = module_symbol(module, address);

	*listing = (struct listing){ .arch = arch_by_elf_machine(module->header.e_machine) };
	if (!listing->arch || !function || function->size > MAX_FUNCTION_SIZE)
		return false;

	AUTO_FREE u8 *bytes = allocate(function->size, 1);
	size_t size = module_read(module, function->address, bytes, function->size);
	struct instruction instruction;

	listing->starts_at_entry = !strstr(function->name, ".cold");
	for (size_t at = 0;
	     at < size && listing->arch->decode(bytes + at, size - at, function->address + at, true,
						&instruction);
	     at += instruction.length) {
		if (instruction.flow == FLOW_JUMP || instruction.flow == FLOW_BRANCH)
			vec_push(&listing->jumps, { instruction.target, listing->code.count });
		vec_push(&listing->code, instruction);
	}
	vec_sort(&listing->jumps, by_target);
	return true;
}

ptrdiff_t listing_find(const struct listing *listing, u64 address)
{
	size_t at = vec_partition_point(&listing->code, instruction,
					instruction->address + instruction->length <= address);

	return at < listing->code.count && listing->code.items[at].address <= address
		       ? (ptrdiff_t)at
		       : -1;
}

static size_t first_jump_to(const struct listing *listing, u64 address)
{
	return vec_partition_point(&listing->jumps, jump, jump->target < address);
}

static bool is_jump_target(const struct listing *listing, u32 index)
{
	u64 address = listing->code.items[index].address;
	size_t at = first_jump_to(listing, address);

	return at < listing->jumps.count && listing->jumps.items[at].target == address;
}

/* The no-ops that align a label after a jump or a return never run. */
static bool runs_on_into(const struct listing *listing, u32 index)
{
	while (index--) {
		const struct instruction *before = &listing->code.items[index];

		if (before->flow == FLOW_JUMP || before->flow == FLOW_RETURN)
			return false;
		if (before->flow != FLOW_NEXT || before->written || before->operand.kind ||
		    !index || is_jump_target(listing, index))
			return true;
	}
	return false;
}

void listing_predecessors(const struct listing *listing, u32 index, u32_vec *predecessors)
{
	u64 target = listing->code.items[index].address;
	bool runs_on = runs_on_into(listing, index);

	if (runs_on)
		vec_push(predecessors, index - 1);
	/* What nothing leads to is a case of a switch. Indirect jumps have target 0. */
	if (index && !runs_on && !is_jump_target(listing, index))
		target = 0;
	for (size_t at = first_jump_to(listing, target);
	     at < listing->jumps.count && listing->jumps.items[at].target == target; at++)
		vec_push(predecessors, listing->jumps.items[at].from);
}

ptrdiff_t listing_only_store(const struct listing *listing, const struct instruction *load)
{
	const struct memory_operand *slot = &load->operand;
	ptrdiff_t found = -1;

	if (slot->index != NO_REGISTER || (slot->base != listing->arch->stack_pointer &&
					   slot->base != listing->arch->frame_pointer))
		return -1;
	vec_each (other, &listing->code) {
		bool takes_address =
			other->assignment == ASSIGN_ADDRESS && other->destination != slot->base;

		if (other->operand.base != slot->base ||
		    other->operand.displacement != slot->displacement ||
		    !(takes_address || (other->operand.kind & ACCESS_WRITE)))
			continue;
		if (found >= 0 || other->assignment != ASSIGN_STORE)
			return -1;
		found = other - listing->code.items;
	}
	return found;
}

bool listings_get(listing_map *listings, struct module *module, u64 address,
		  struct listing *listing)
{
	struct kept_listing *kept = hashmap_get(listings, module_symbol(module, address));

	if (kept->key && !kept->listing.arch)
		listing_load(&kept->listing, module, address);
	*listing = kept->listing;
	return listing->code.count;
}

void listings_free(listing_map *listings)
{
	vec_each (kept, listings)
		listing_free(&kept->listing);
	hashmap_free(listings);
}

void listing_free(struct listing *listing)
{
	vec_free(&listing->code);
	vec_free(&listing->jumps);
}
