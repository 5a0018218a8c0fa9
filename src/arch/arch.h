// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What memc2c knows of an instruction set. Every architecture is built on every host.
 * To add one: write its decoder, fill in a `struct arch`, and list it in arch.c.
 */
#pragma once

#include "format/rows.h"

/* Registers go by their DWARF numbers. */
enum {
	REGISTER_COUNT = 32,
	NO_REGISTER = 0xff,
	REGISTER_IP = 0xfe
};

struct registers {
	u64 ip;
	u64 value[REGISTER_COUNT];
};

enum index_width {
	INDEX_64,
	INDEX_UNSIGNED_32,
	INDEX_SIGNED_32
};

/* The address is base + (index << shift) + displacement. */
struct memory_operand {
	i64 displacement;
	u8 base, index, shift;
	u8 index_width;
	u8 kind; /* enum access_kind; 0 if the instruction touches no memory */
	u8 size;
	bool thread_relative; /* the thread pointer is added too */
	bool opaque;	      /* the general registers do not give the address */
};

enum flow {
	FLOW_NEXT,
	FLOW_BRANCH,
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_RETURN
};

/* What an instruction puts in `destination`, as far as following pointers needs to know. */
enum assignment {
	ASSIGN_OTHER,
	ASSIGN_ADDRESS, /* the operand's address: also a copy, a sum or a constant */
	ASSIGN_LOAD,	/* the 64 bits at the operand's address */
	ASSIGN_STORE,	/* the other way round: `destination` is what goes there */
};

struct instruction {
	u64 address;
	u64 target; /* of a direct branch, jump or call; else 0 */
	struct memory_operand operand;
	u32 written; /* a bit for each register that changes */
	u32 read;    /* likewise for those that it uses; on arm64 there may be too many */
	u8 length;
	u8 flow, assignment, destination;
	bool fuses_with_branch;
	bool stores_constant;
	bool pauses; /* it tells the CPU that the thread is spinning */
	bool enters_kernel;
	bool uses_vectors; /* or floating point */
	bool fence;	   /* it waits for earlier stores, and has no data of its own */
	bool repeats;	   /* it can be interrupted halfway */
	bool exclusive;	   /* half of a load-linked, store-conditional pair */
};

struct arch {
	const char *name; /* as in uname */
	u16 elf_machine;
	u8 instruction_alignment;
	u64 address_mask;
	/* A watchpoint reports the accessing instruction, not the one after it. */
	bool traps_before_access;
	/* A timer interrupt is known to land after a stalled access, never on it. */
	bool interrupts_after_access;
	u8 stack_pointer, frame_pointer, return_address, first_argument;

	u32 call_clobbered;
	/* The register at each bit of perf's sample_regs_user, and in each word of NT_PRSTATUS. */
	const u8 *perf_registers, *ptrace_registers;
	u8 perf_register_count, ptrace_register_count;
	/* With `detailed` false only address, length, flow and target need be right. */
	bool (*decode)(const u8 *code, size_t size, u64 address, bool detailed,
		       struct instruction *out);
};

extern const struct arch arch_x86_64, arch_arm64;

/* These give nullptr for an architecture without a decoder. */

const struct arch *arch_by_elf_machine(u16 machine);
const struct arch *arch_of_host(void);

u64 arch_perf_register_mask(const struct arch *arch);
void arch_registers_from_perf(const struct arch *arch, const void *words, struct registers *out);

void arch_registers_from_ptrace(const struct arch *arch, const u64 *words, struct registers *out);

u64 operand_address(const struct memory_operand *operand, const struct registers *registers);
/* Whether changing the `written` registers changes operand_address(). */
bool operand_depends_on(const struct memory_operand *operand, u32 written);

static inline u32 register_bit(u8 number)
{
	return number < REGISTER_COUNT ? 1U << number : 0;
}
