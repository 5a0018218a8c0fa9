// SPDX-License-Identifier: GPL-2.0-or-later
/* x86-64 instructions, through Zydis. */
#include "arch/arch.h"

#include <Zydis/Zydis.h>
#include <elf.h>

enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	RETURN_ADDRESS
};

static u8 dwarf_number(ZydisRegister name)
{
	static const u8 by_encoding[] = { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI,
					  R8,  R9,  R10, R11, R12, R13, R14, R15 };
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return NO_REGISTER;
	return by_encoding[whole - ZYDIS_REGISTER_RAX];
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return FLOW_BRANCH;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return FLOW_JUMP;
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_RET:
		return FLOW_RETURN;
	default:
		return decoded->mnemonic == ZYDIS_MNEMONIC_UD2 ||
				       decoded->mnemonic == ZYDIS_MNEMONIC_INT3
			       ? FLOW_RETURN
			       : FLOW_NEXT;
	}
}

static bool is_only_a_hint(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
	case ZYDIS_CATEGORY_PREFETCH:
	case ZYDIS_CATEGORY_PREFETCHWT1:
	case ZYDIS_CATEGORY_CLFLUSHOPT:
	case ZYDIS_CATEGORY_CLWB:
	case ZYDIS_CATEGORY_CLDEMOTE:
		return true;
	default:
		return decoded->mnemonic == ZYDIS_MNEMONIC_CLFLUSH;
	}
}

static u8 kind_of(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand)
{
	u8 kind = 0;

	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
		kind |= ACCESS_READ;
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		kind |= ACCESS_WRITE;
	if (decoded->mnemonic == ZYDIS_MNEMONIC_XCHG) /* locks without a prefix */
		return kind | ACCESS_ATOMIC | ACCESS_EXCHANGE;
	if (!(decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK))
		return kind;
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_CMPXCHG:
	case ZYDIS_MNEMONIC_CMPXCHG8B:
	case ZYDIS_MNEMONIC_CMPXCHG16B:
	case ZYDIS_MNEMONIC_BTS:
		return kind | ACCESS_ATOMIC | ACCESS_EXCHANGE;
	default:
		return kind | ACCESS_ATOMIC;
	}
}

static void take_memory_operand(const ZydisDecodedInstruction *decoded,
				const ZydisDecodedOperand *operand, struct instruction *out)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	bool next_relative = memory->base == ZYDIS_REGISTER_RIP;
	bool accessed =
		memory->type == ZYDIS_MEMOP_TYPE_MEM || memory->type == ZYDIS_MEMOP_TYPE_VSIB;

	out->operand = (struct memory_operand){
		.displacement = (i64)(memory->disp.value +
				      (next_relative ? out->address + out->length : 0)),
		.base = dwarf_number(memory->base),
		.index = dwarf_number(memory->index),
		.shift = memory->scale ? __builtin_ctz(memory->scale) : 0,
		.kind = accessed ? kind_of(decoded, operand) : 0,
		.size = MIN(operand->size / 8, 64),
		.thread_relative = memory->segment == ZYDIS_REGISTER_FS,
		.opaque = memory->type == ZYDIS_MEMOP_TYPE_VSIB ||
			  memory->segment == ZYDIS_REGISTER_GS || decoded->address_width != 64 ||
			  decoded->mnemonic == ZYDIS_MNEMONIC_XLAT,
	};
}

static void find_assignment(const ZydisDecodedInstruction *decoded,
			    const ZydisDecodedOperand *operands, struct instruction *out)
{
	const ZydisDecodedOperand *source = &operands[1];
	bool from_memory = source->type == ZYDIS_OPERAND_TYPE_MEMORY;
	bool constant = source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	ZydisMnemonic mnemonic = decoded->mnemonic;

	out->stores_constant =
		out->operand.kind == ACCESS_WRITE && mnemonic == ZYDIS_MNEMONIC_MOV && constant;
	if (mnemonic == ZYDIS_MNEMONIC_MOV && out->operand.kind == ACCESS_WRITE && !constant &&
	    source->size == 64) {
		out->assignment = ASSIGN_STORE;
		out->destination = dwarf_number(source->reg.value);
	}
	if (decoded->operand_count_visible != 2 || operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER)
		return;
	out->destination = dwarf_number(operands[0].reg.value);
	if (out->destination == NO_REGISTER ||
	    operands[0].size < (constant && mnemonic == ZYDIS_MNEMONIC_MOV ? 32 : 64))
		return;
	if (from_memory) {
		if (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_LEA)
			out->assignment =
				mnemonic == ZYDIS_MNEMONIC_MOV ? ASSIGN_LOAD : ASSIGN_ADDRESS;
		return;
	}

	bool subtracts = mnemonic == ZYDIS_MNEMONIC_SUB && constant;
	u8 other = constant ? NO_REGISTER : dwarf_number(source->reg.value);

	if (mnemonic != ZYDIS_MNEMONIC_MOV && mnemonic != ZYDIS_MNEMONIC_ADD && !subtracts)
		return;
	if (!constant && other == NO_REGISTER)
		return;
	out->assignment = ASSIGN_ADDRESS;
	out->operand.base = mnemonic == ZYDIS_MNEMONIC_MOV ? other : out->destination;
	out->operand.index = mnemonic == ZYDIS_MNEMONIC_MOV ? NO_REGISTER : other;
	if (constant)
		out->operand.displacement = subtracts ? -source->imm.value.s : source->imm.value.s;
}

static void note_inputs(const ZydisDecodedOperand *operand, struct instruction *out)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		out->read |= register_bit(dwarf_number(operand->mem.base)) |
			     register_bit(dwarf_number(operand->mem.index));
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return;

	ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);

	out->uses_vectors |= class >= ZYDIS_REGCLASS_X87 && class <= ZYDIS_REGCLASS_ZMM;
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
		out->read |= register_bit(dwarf_number(operand->reg.value));
}

static bool clears_register(const ZydisDecodedInstruction *decoded,
			    const ZydisDecodedOperand *operands)
{
	return decoded->mnemonic == ZYDIS_MNEMONIC_XOR &&
	       operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       operands[0].reg.value == operands[1].reg.value;
}

static void take_operands(const ZydisDecodedInstruction *decoded,
			  const ZydisDecodedOperand *operands, struct instruction *out)
{
	bool hint = is_only_a_hint(decoded), has_memory = false;

	for (const ZydisDecodedOperand *operand = operands;
	     operand < operands + decoded->operand_count; operand++) {
		if (!hint && !clears_register(decoded, operands))
			note_inputs(operand, out);
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			out->written |= register_bit(dwarf_number(operand->reg.value));
		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || hint || has_memory)
			continue;
		/* Pushes, pops, calls and returns touch the thread's own stack only. */
		if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
		    (operand->mem.base == ZYDIS_REGISTER_RSP ||
		     operand->mem.base == ZYDIS_REGISTER_RBP))
			continue;
		take_memory_operand(decoded, operand, out);
		has_memory = true;
	}
	if (decoded->meta.category == ZYDIS_CATEGORY_STRINGOP)
		out->written |= register_bit(RSI) | register_bit(RDI);
}

static bool decode(const u8 *code, size_t size, u64 address, bool detailed, struct instruction *out)
{
	ZydisDecoder decoder;
	ZydisDecoderContext context;
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, &context, code, size, &decoded)))
		return false;
	*out = (struct instruction){
		.address = address,
		.length = decoded.length,
		.flow = flow_of(&decoded),
		.operand = { .base = NO_REGISTER, .index = NO_REGISTER },
		.destination = NO_REGISTER,
		.fuses_with_branch = decoded.mnemonic == ZYDIS_MNEMONIC_CMP ||
				     decoded.mnemonic == ZYDIS_MNEMONIC_TEST,
		.pauses = decoded.mnemonic == ZYDIS_MNEMONIC_PAUSE,
		.enters_kernel = decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL,
		.repeats = decoded.attributes &
			   (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE),
	};
	if (decoded.raw.imm[0].is_relative)
		out->target = address + decoded.length + decoded.raw.imm[0].value.s;
	if (!detailed)
		return true;
	if (ZYAN_FAILED(ZydisDecoderDecodeOperands(&decoder, &context, &decoded, operands,
						   ZYDIS_MAX_OPERAND_COUNT)))
		return false;
	take_operands(&decoded, operands, out);
	find_assignment(&decoded, operands, out);
	/* A locked `add $0` or `or $0` on the stack is how compilers spell a cheaper mfence. */
	out->fence = decoded.mnemonic == ZYDIS_MNEMONIC_MFENCE ||
		     ((out->operand.kind & ACCESS_ATOMIC) && out->operand.base == RSP &&
		      decoded.raw.imm[0].size && !decoded.raw.imm[0].value.u);
	return true;
}

#define NONE NO_REGISTER
static const u8 perf_registers[] = {
	RAX,  RBX,  RCX,  RDX,	RSI, RDI, RBP, RSP, REGISTER_IP, NONE, NONE, NONE,
	NONE, NONE, NONE, NONE, R8,  R9,  R10, R11, R12,	 R13,  R14,  R15,
};

static const u8 ptrace_registers[] = {
	R15, R14, R13, R12, RBP, RBX,  R11,	    R10,  R9,	R8,
	RAX, RCX, RDX, RSI, RDI, NONE, REGISTER_IP, NONE, NONE, RSP,
};

const struct arch arch_x86_64 = {
	.name = "x86_64",
	.elf_machine = EM_X86_64,
	.instruction_alignment = 1,
	.interrupts_after_access = true,
	.stack_pointer = RSP,
	.frame_pointer = RBP,
	.return_address = RETURN_ADDRESS,
	.first_argument = RDI,
	.address_mask = ~0ULL,
	.call_clobbered = 1U << RAX | 1U << RDX | 1U << RCX | 1U << RSI | 1U << RDI | 0xfU << R8,
	.perf_registers = perf_registers,
	.perf_register_count = ARRAY_SIZE(perf_registers),
	.ptrace_registers = ptrace_registers,
	.ptrace_register_count = ARRAY_SIZE(ptrace_registers),
	.decode = decode,
};
