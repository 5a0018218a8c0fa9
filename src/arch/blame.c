// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/blame.h"

enum {
	MAX_LOOK_AHEAD = 4,
	MAX_LOOK_BACK = 16,
	MAX_FENCE_DISTANCE = 6
};

struct sweep {
	const struct arch *arch;
	const struct code_window *code;
	u64 ip;
	u64 before[MAX_LOOK_BACK]; /* addresses of the instructions that precede ip, nearest first
				    */
	u64 before_jump;	   /* of the instruction that precedes a branch to ip */
	u64 last_entry;		   /* of the nearest branch from above to ip, or 0 */
	u64 loop_start;		   /* of the innermost loop that has ip in it, or 0 */
	bool loop_head;
	bool entered_from_below; /* by a jump that may be the way back from an else arm */
};

static bool decode_at(const struct sweep *sweep, u64 address, bool detailed,
		      struct instruction *out)
{
	const struct code_window *code = sweep->code;
	u64 offset = address - code->address;

	if (offset < code->size &&
	    sweep->arch->decode(code->bytes + offset, code->size - offset, address, detailed, out))
		return true;
	*out = (struct instruction){};
	return false;
}

static void note_entry(struct sweep *sweep, const struct instruction *jump, u64 before_jump)
{
	if (jump->address < sweep->ip)
		sweep->last_entry = jump->address;
	else if (jump->flow == FLOW_JUMP)
		sweep->entered_from_below = true;
	else
		sweep->loop_head = true;
	sweep->before_jump = before_jump;
}

/* False if decoding from `start` steps over ip. */
static bool sweep_from(struct sweep *sweep, u64 start)
{
	struct instruction instruction;
	u64 last = 0;

	*sweep = (struct sweep){ .arch = sweep->arch, .code = sweep->code, .ip = sweep->ip };
	for (u64 at = start; at - sweep->code->address < sweep->code->size;) {
		bool valid = decode_at(sweep, at, false, &instruction);
		u64 next = at + (valid ? instruction.length : sweep->arch->instruction_alignment);

		if (at < sweep->ip && next > sweep->ip)
			return false;
		if (at < sweep->ip) {
			memmove(sweep->before + 1, sweep->before,
				(MAX_LOOK_BACK - 1) * sizeof(u64));
			sweep->before[0] = valid ? at : 0;
		}
		if (instruction.target == sweep->ip && instruction.flow != FLOW_CALL)
			note_entry(sweep, &instruction, last);
		if (at >= sweep->ip && instruction.target < sweep->ip &&
		    instruction.flow != FLOW_CALL)
			sweep->loop_start = MAX(sweep->loop_start, instruction.target);
		last = valid ? at : 0;
		at = next;
	}
	return true;
}

static bool same_place(const struct memory_operand *a, const struct memory_operand *b)
{
	return a->base == b->base && a->index == b->index && a->displacement == b->displacement;
}

/* In `count += n` it is the load that stalls, so samples alone would show only readers. */
static bool is_stored_back(const struct sweep *sweep, const struct instruction *load)
{
	struct instruction next = *load;

	for (int i = 0; i < MAX_LOOK_AHEAD && next.flow == FLOW_NEXT; i++) {
		if (operand_depends_on(&load->operand, next.written) ||
		    !decode_at(sweep, next.address + next.length, true, &next))
			return false;
		if (next.operand.kind == ACCESS_WRITE && same_place(&next.operand, &load->operand))
			return true;
	}
	return false;
}

/* `changed` has the registers that may have changed since. False if it touches no memory. */
static bool suspect(const struct sweep *sweep, const struct instruction *instruction, u32 changed,
		    struct suspect *out)
{
	const struct memory_operand *operand = &instruction->operand;

	if (!operand->kind)
		return false;
	*out = (struct suspect){
		.instruction = *instruction,
		.registers_fit = !operand->opaque && !operand_depends_on(operand, changed),
		.stored_back = operand->kind == ACCESS_READ && is_stored_back(sweep, instruction),
	};
	return true;
}

/* A compare and the branch after it retire as one, so the interrupt lands beyond the branch. */
static bool suspect_fused_compare(const struct sweep *sweep, u64 address, u32 changed,
				  struct suspect *out)
{
	struct instruction compare, branch;

	return decode_at(sweep, address, true, &compare) && compare.fuses_with_branch &&
	       decode_at(sweep, address + compare.length, false, &branch) &&
	       branch.flow == FLOW_BRANCH && suspect(sweep, &compare, changed, out);
}

static bool stores_off_stack(const struct sweep *sweep, const struct instruction *instruction)
{
	return (instruction->operand.kind & ACCESS_WRITE) &&
	       instruction->operand.base != sweep->arch->stack_pointer;
}

/* A store that misses retires at once, and the fence after it does the waiting. */
static bool suspect_fenced_store(const struct sweep *sweep, struct suspect *out)
{
	struct instruction earlier;
	u32 changed = 0;

	for (int i = 1; i < MAX_FENCE_DISTANCE; i++) {
		if (!decode_at(sweep, sweep->before[i], true, &earlier) ||
		    earlier.flow != FLOW_NEXT)
			break;
		changed |= earlier.written;
		if (stores_off_stack(sweep, &earlier))
			return suspect(sweep, &earlier, changed, out);
	}
	return false;
}

/* Emulators interrupt only between blocks, and a full store buffer stalls a loop as a whole. */
static bool suspect_loop_start(const struct sweep *sweep, struct instruction next,
			       struct suspect *out)
{
	u32 changed = 0;

	for (int i = 0; i < MAX_LOOK_AHEAD && next.length && next.flow == FLOW_NEXT; i++) {
		if (suspect(sweep, &next, changed, out))
			return true;
		changed |= next.written;
		decode_at(sweep, next.address + next.length, true, &next);
	}
	return false;
}

static bool suspect_previous(const struct sweep *sweep, const struct instruction *before,
			     u32 changed, struct suspect *out)
{
	return suspect_fused_compare(sweep, sweep->before[1], changed, out) ||
	       (before->flow == FLOW_NEXT &&
		suspect(sweep, before, changed | before->written, out));
}

/* What precedes a loop runs only once, which matters only if it is as slow as an atomic. */
static void blame_at_loop_head(const struct sweep *sweep, struct blame *blame)
{
	if (!suspect_fused_compare(sweep, sweep->before_jump, 0, &blame->stalled))
		suspect_loop_start(sweep, blame->at, &blame->stalled);
	if (blame->before.operand.kind & ACCESS_ATOMIC) {
		blame->alternative = blame->stalled;
		suspect(sweep, &blame->before, UINT32_MAX, &blame->stalled);
	}
}

/* The thread may have come either way, so its registers say nothing about either path's access. */
static void blame_at_join(const struct sweep *sweep, struct blame *blame)
{
	bool falls_through = blame->before.flow != FLOW_JUMP && blame->before.flow != FLOW_RETURN;

	if (falls_through && suspect_previous(sweep, &blame->before, UINT32_MAX, &blame->stalled))
		suspect_fused_compare(sweep, sweep->before_jump, UINT32_MAX, &blame->alternative);
	else if (!suspect_fused_compare(sweep, sweep->before_jump, falls_through ? UINT32_MAX : 0,
					&blame->stalled) &&
		 sweep->entered_from_below)
		suspect_loop_start(sweep, blame->at, &blame->stalled);
}

static void note_store(const struct sweep *sweep, const struct instruction *instruction,
		       struct blame *blame)
{
	if (stores_off_stack(sweep, instruction) && !instruction->operand.opaque &&
	    instruction->address != blame->stalled.instruction.address &&
	    blame->store_count < MAX_NEARBY_STORES)
		blame->stores[blame->store_count++] = instruction->operand;
}

static void find_nearby_stores(const struct sweep *sweep, struct blame *blame)
{
	struct instruction earlier, later = blame->at;

	for (int i = 0; i < MAX_LOOK_BACK; i++) {
		if (decode_at(sweep, sweep->before[i], true, &earlier))
			note_store(sweep, &earlier, blame);
		note_store(sweep, &later, blame);
		if (later.length)
			decode_at(sweep, later.address + later.length, true, &later);
	}
}

static void find_stalled(const struct sweep *sweep, struct blame *blame)
{
	/* A jump that is only the way into a loop is taken once. */
	bool entered_from_above = sweep->last_entry && sweep->last_entry >= sweep->loop_start;

	if (blame->at.repeats && suspect(sweep, &blame->at, 0, &blame->stalled))
		return;
	if (blame->before.fence && suspect_fenced_store(sweep, &blame->stalled))
		return;
	if (sweep->loop_head)
		blame_at_loop_head(sweep, blame);
	else if (entered_from_above || sweep->entered_from_below)
		blame_at_join(sweep, blame);
	else if (!suspect_previous(sweep, &blame->before, 0, &blame->stalled))
		suspect_fused_compare(sweep, sweep->before_jump, 0, &blame->stalled);
	if (!blame->stalled.instruction.length && !sweep->arch->interrupts_after_access)
		suspect_loop_start(sweep, blame->at, &blame->stalled);
}

void blame_find(const struct arch *arch, const struct code_window *code, u64 ip, struct blame *out)
{
	struct sweep sweep = { .arch = arch, .code = code, .ip = ip };

	*out = (struct blame){};
	for (u64 start = code->address; start <= ip && !sweep_from(&sweep, start);)
		start += arch->instruction_alignment;
	decode_at(&sweep, sweep.before[0], true, &out->before);
	decode_at(&sweep, ip, true, &out->at);
	find_stalled(&sweep, out);
	if (out->stalled.instruction.operand.kind & ACCESS_WRITE)
		find_nearby_stores(&sweep, out);
}
