// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/unwind.h"
#include "os/procfs.h"

#include <dwarf.h>

enum {
	MAX_CACHED = 1 << 15
};

static i32 saved_offset(Dwarf_Frame *frame, int number)
{
	Dwarf_Op storage[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, storage, &ops, &count) == 0 && count == 2 &&
	    ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst)
		return (i32)ops[1].number;
	return 0;
}

static void find_rule(const struct unwinder *unwinder, const struct mapping *mapping,
		      struct frame_rule *rule)
{
	const struct arch *arch = unwinder->arch;
	struct module *module = modules_get(unwinder->modules, mapping);
	Dwarf_CFI *cfi = module ? module_cfi(module) : nullptr;
	AUTO_FREE Dwarf_Frame *frame = nullptr;
	Dwarf_Op *ops;
	size_t count;

	if (!cfi || dwarf_cfi_addrframe(cfi, rule->key.ip - module_bias(module, mapping), &frame)) {
		/* Go and JIT code chain their frame pointers: the saved one, then the return
		 * address. */
		*rule = (struct frame_rule){ rule->key, 16, -8, -16,
					     .frame_register = arch->frame_pointer };
		return;
	}
	rule->frame_register = NO_REGISTER;
	if (dwarf_frame_cfa(frame, &ops, &count) || count != 1 || ops[0].atom != DW_OP_bregx ||
	    (ops[0].number != arch->stack_pointer && ops[0].number != arch->frame_pointer))
		return;
	Dwarf_Addr start;

	dwarf_frame_info(frame, &start, nullptr, nullptr);
	rule->since = rule->key.ip - module_bias(module, mapping) - start;
	rule->frame_register = ops[0].number;
	rule->frame_offset = (i32)ops[0].number2;
	rule->return_offset = saved_offset(frame, arch->return_address);
	rule->pointer_offset = saved_offset(frame, arch->frame_pointer);
}

static struct frame_rule *rule_at(struct unwinder *unwinder, const struct process *process, u64 ip)
{
	const struct mapping *mapping = process_mapping(process, ip);

	if (!mapping || !(mapping->flags & MAPPING_EXECUTABLE))
		return nullptr;
	if (unwinder->rules.count >= MAX_CACHED)
		hashmap_free(&unwinder->rules);

	size_t known = unwinder->rules.count;
	struct frame_rule *rule = hashmap_get(&unwinder->rules, { mapping->id, ip });

	if (unwinder->rules.count > known)
		find_rule(unwinder, mapping, rule);
	return rule;
}

static u64 stack_word(const struct stack_copy *stack, u64 offset)
{
	u64 word = 0;

	if (offset < stack->size && stack->size - offset >= sizeof(word))
		memcpy(&word, stack->bytes + offset, sizeof(word));
	return word;
}

/* What an x86-64 prologue subtracts from rsp. Stale return addresses can lie in that space. */
static i32 size_of_locals(u32 tid, const struct frame_rule *rule)
{
	u8 code[64] = {};
	size_t size = process_read(tid, rule->key.ip - rule->since - 8, code,
				   MIN(sizeof(code) - 8, rule->since + 8));
	i64 total = 0;

	for (size_t i = 0; i + 4 <= size; i++) {
		i32 wide;

		memcpy(&wide, code + i + 3, sizeof(wide));
		if (!memcmp(code + i, "\x48\x81\xec", 3))
			total += wide;
		else if (!memcmp(code + i, "\x48\x83\xec", 3) ||
			 !memcmp(code + i, "\x48\x83\xc4\x80", 4))
			total += abs((int8_t)code[i + 3]);
	}
	return (i32)MIN(MAX(total, 0), INT32_MAX - 1);
}

/* Finds the frame of a function that keeps it in the frame pointer: the first return address above
 * its locals. */
static u64 recover_frame_pointer(const struct process *process, const struct stack_copy *stack,
				 u64 top, u64 sp, struct frame_rule *rule)
{
	rule->locals = rule->locals ?: size_of_locals(stack->sleeper, rule) + 1;
	for (u64 offset = sp - top + (rule->locals - 1); offset < stack->size;
	     offset += sizeof(u64)) {
		const struct mapping *code =
			process_mapping(process, stack_word(stack, offset + sizeof(u64)));

		if (code && (code->flags & MAPPING_EXECUTABLE))
			return top + offset;
	}
	return 0;
}

size_t unwind(struct unwinder *unwinder, const struct process *process,
	      const struct stack_copy *stack, u64 *callers)
{
	const struct arch *arch = unwinder->arch;
	const u64 *values = stack->registers->value, top = values[arch->stack_pointer];
	struct frame_rule *rule = rule_at(unwinder, process, stack->registers->ip);
	u64 sp = top, fp = values[arch->frame_pointer];
	size_t depth = 0;

	while (rule && rule->frame_register != NO_REGISTER && depth < MAX_STACK_DEPTH) {
		if (stack->sleeper && !fp && rule->frame_register == arch->frame_pointer)
			fp = recover_frame_pointer(process, stack, top, sp, rule);
		u64 frame = (rule->frame_register == arch->stack_pointer ? sp : fp) +
			    rule->frame_offset;
		u64 caller = 0;

		if (rule->return_offset && frame > sp)
			caller = stack_word(stack, frame + rule->return_offset - top);

		else if (!rule->return_offset && !depth) /* still in the link register */
			caller = values[arch->return_address];
		if (rule->pointer_offset && frame + rule->pointer_offset >= top)
			fp = stack_word(stack, frame + rule->pointer_offset - top);
		sp = frame;
		caller &= (1ULL << 48) - 1; /* arm64 signs return addresses in the bits above */
		/* The call may be its function's last instruction, so look just before the return.
		 */
		rule = rule_at(unwinder, process, caller - 1);
		if (rule)
			callers[depth++] = caller;
	}
	return depth;
}

void unwinder_free(struct unwinder *unwinder)
{
	hashmap_free(&unwinder->rules);
}
