// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/waiting.h"

enum {
	MAX_LOOP_BYTES = 64
};

struct loop {
	u64 start, end; /* both 0 if there is no short loop */
	u32 written;
	u32 loads, stores, exchanges;
	bool pauses;
	bool progresses; /* a round leaves something for the next, such as a count */
	struct memory_operand watched;
};

static bool decode_at(const struct arch *arch, const struct code_window *code, u64 address,
		      struct instruction *out)
{
	u64 offset = address - code->address;

	return offset < code->size &&
	       arch->decode(code->bytes + offset, code->size - offset, address, true, out);
}

/* The first jump back over `ip` closes the innermost loop. */
static struct loop find_bounds(const struct arch *arch, const struct code_window *code, u64 ip)
{
	struct instruction next;

	for (u64 at = ip; at < ip + MAX_LOOP_BYTES && decode_at(arch, code, at, &next);
	     at += next.length) {
		bool jumps = next.flow == FLOW_BRANCH || next.flow == FLOW_JUMP;

		if (jumps && next.target <= ip && at - next.target < MAX_LOOP_BYTES)
			return (struct loop){ .start = next.target, .end = at + next.length };
		if (next.flow != FLOW_NEXT && next.flow != FLOW_BRANCH)
			break;
	}
	return (struct loop){};
}

static void add_access(struct loop *loop, const struct memory_operand *operand)
{
	if (operand->kind & ACCESS_EXCHANGE)
		loop->exchanges++;
	else if (operand->kind & ACCESS_WRITE)
		loop->stores++;
	else
		loop->loads++;
	if (!(loop->watched.kind & ACCESS_EXCHANGE))
		loop->watched = *operand;
}

static struct loop find_loop(const struct arch *arch, const struct code_window *code, u64 ip)
{
	struct loop loop = find_bounds(arch, code, ip);
	struct instruction next;
	u32 inputs = 0;

	for (u64 at = loop.start; at < loop.end; at += next.length) {
		if (!decode_at(arch, code, at, &next) || next.flow == FLOW_CALL)
			return (struct loop){};
		inputs |= next.read & ~loop.written;
		loop.written |= next.written;
		loop.pauses |= next.pauses;
		loop.progresses |= next.uses_vectors;
		if (next.operand.kind)
			add_access(&loop, &next.operand);
	}
	loop.progresses |= (inputs & loop.written) != 0;
	return loop;
}

static bool same_operand(const struct memory_operand *a, const struct memory_operand *b)
{
	return a->base == b->base && a->index == b->index && a->displacement == b->displacement;
}

/* A lock's waiter goes on to swap the word that it watched. A barrier's does not. */
static bool is_exchanged_nearby(const struct arch *arch, const struct code_window *code,
				const struct memory_operand *watched)
{
	struct instruction next;

	for (u64 at = code->address; watched->kind && at < code->address + code->size;) {
		if (!decode_at(arch, code, at, &next)) {
			at += arch->instruction_alignment;
			continue;
		}
		if ((next.operand.kind & ACCESS_EXCHANGE) && same_operand(&next.operand, watched))
			return true;
		at += next.length;
	}
	return false;
}

static bool only_watches(const struct loop *loop)
{
	if (loop->stores || loop->exchanges)
		return false;
	return loop->pauses || (loop->loads && !loop->progresses);
}

/* An uncontended exchange is slow too, so only its result tells whether the thread is waiting. */
static bool only_exchanges(const struct loop *loop)
{
	return loop->exchanges == 1 && !loop->loads && !loop->stores && !loop->progresses;
}

struct waiting find_waiting(const struct arch *arch, const struct code_window *code, u64 ip,
			    const struct instruction *before)
{
	if (before->enters_kernel)
		return (struct waiting){ .activity = ACTIVITY_AFTER_CALL };

	struct loop loop = find_loop(arch, code, ip);
	struct waiting waiting = { .activity = ACTIVITY_WORKING };
	bool retries = (before->operand.kind & ACCESS_EXCHANGE) && before->written &&
		       only_exchanges(&loop);

	if (!before->pauses && !retries && !only_watches(&loop))
		return waiting;
	waiting.activity = is_exchanged_nearby(arch, code, &loop.watched)
				   ? ACTIVITY_SPINNING_ON_LOCK
				   : ACTIVITY_SPINNING;
	if (retries)
		waiting.failure_registers = before->written;
	if (!loop.watched.opaque && !loop.watched.thread_relative &&
	    !operand_depends_on(&loop.watched, loop.written))
		waiting.watched = loop.watched;
	return waiting;
}

enum activity waiting_activity(const struct waiting *waiting, const struct registers *registers)
{
	if (!waiting->failure_registers)
		return waiting->activity;
	for (int number = 0; number < REGISTER_COUNT; number++)
		if ((waiting->failure_registers & register_bit(number)) &&
		    (u8)registers->value[number])
			return waiting->activity;
	return ACTIVITY_WORKING;
}
