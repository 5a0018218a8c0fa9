// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/blame.h"

enum {
	MAX_LOOK_AHEAD = 4,
	MAX_LOOK_BACK = 6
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
};

static bool decode_at(const struct sweep *sweep, u64 address, bool detailed,
		      struct instruction *out)
{
	const struct code_window *code = sweep->code;
	u64 offset = address - code->address;

	if (offset < code->size &&
	    sweep->arch->decode(code->bytes + offset, code->size - offset, address, detailed, out))
		return true;
	*out = (struct instruction){ 0 };
	return false;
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
		if (instruction.target == sweep->ip && instruction.flow != FLOW_CALL) {
			sweep->last_entry = at < sweep->ip ? at : sweep->last_entry;
			sweep->loop_head |= at >= sweep->ip;
			sweep->before_jump = last;
		}
		if (at >= sweep->ip && instruction.target < sweep->ip &&
		    instruction.flow != FLOW_CALL)
			sweep->loop_start = MAX(sweep->loop_start, instruction.target);
		last = valid ? at : 0;
		at = next;
	}
	return true;
}

static bool blame_access(struct blame *blame, const struct instruction *instruction, u32 changed)
{
	const struct memory_operand *operand = &instruction->operand;

	if (!operand->kind)
		return false;
	blame->stalled = *instruction;
	blame->registers_fit = !operand->opaque && !operand_depends_on(operand, changed);
	return true;
}

/* A compare and the branch after it retire as one, so the interrupt lands beyond the branch. */
static bool blame_fused_compare(const struct sweep *sweep, u64 address, struct blame *blame)
{
	struct instruction compare, branch;

	return decode_at(sweep, address, true, &compare) && compare.fuses_with_branch &&
	       decode_at(sweep, address + compare.length, false, &branch) &&
	       branch.flow == FLOW_BRANCH && blame_access(blame, &compare, 0);
}

/* A store that misses retires at once, and the fence after it does the waiting. */
static bool blame_fenced_store(const struct sweep *sweep, struct blame *blame)
{
	struct instruction earlier;
	u32 changed = 0;

	for (int i = 1; i < MAX_LOOK_BACK && decode_at(sweep, sweep->before[i], true, &earlier) &&
			earlier.flow == FLOW_NEXT;
	     i++) {
		changed |= earlier.written;
		if ((earlier.operand.kind & ACCESS_WRITE) &&
		    earlier.operand.base != sweep->arch->stack_pointer)
			return blame_access(blame, &earlier, changed);
	}
	return false;
}

/* Emulators interrupt only between blocks, and a full store buffer stalls a loop as a whole. */
static void blame_loop_start(const struct sweep *sweep, struct blame *blame)
{
	struct instruction next = blame->at;
	u32 changed = 0;

	for (int i = 0; i < MAX_LOOK_AHEAD && next.length && next.flow == FLOW_NEXT; i++) {
		if (blame_access(blame, &next, changed))
			return;
		changed |= next.written;
		decode_at(sweep, next.address + next.length, true, &next);
	}
}

void blame_find(const struct arch *arch, const struct code_window *code, u64 ip, struct blame *out)
{
	struct sweep sweep = { .arch = arch, .code = code, .ip = ip };
	const struct instruction *before = &out->before;

	*out = (struct blame){ 0 };
	for (u64 start = code->address; start <= ip && !sweep_from(&sweep, start);)
		start += arch->instruction_alignment;
	decode_at(&sweep, sweep.before[0], true, &out->before);
	decode_at(&sweep, ip, true, &out->at);

	if ((out->at.repeats && blame_access(out, &out->at, 0)) ||
	    (before->fence && blame_fenced_store(&sweep, out)))
		return;
	if (blame_fused_compare(&sweep, sweep.before_jump, out) ||
	    (!sweep.loop_head && blame_fused_compare(&sweep, sweep.before[1], out)))
		return;
	/*
	 * What precedes a loop runs once. What precedes a label may have been skipped, unless the
	 * jump there is only the way into a loop.
	 */
	if (!sweep.loop_head && before->flow == FLOW_NEXT &&
	    blame_access(out, before, before->written))
		out->registers_fit &= !sweep.last_entry || sweep.last_entry < sweep.loop_start;
	else if (sweep.loop_head || !arch->interrupts_after_access)
		blame_loop_start(&sweep, out);
}
