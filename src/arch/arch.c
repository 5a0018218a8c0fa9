// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/arch.h"

static const struct arch *const architectures[] = { &arch_x86_64, &arch_arm64 };

const struct arch *arch_by_elf_machine(u16 machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++)
		if (architectures[i]->elf_machine == machine)
			return architectures[i];
	return nullptr;
}

const struct arch *arch_of_host(void)
{
#if defined(__x86_64__)
	return &arch_x86_64;
#elif defined(__aarch64__)
	return &arch_arm64;
#else
	return nullptr;
#endif
}

u64 arch_perf_register_mask(const struct arch *arch)
{
	u64 mask = 0;

	for (unsigned bit = 0; bit < arch->perf_register_count; bit++)
		mask |= (u64)(arch->perf_registers[bit] != NO_REGISTER) << bit;
	return mask;
}

void arch_registers_from_perf(const struct arch *arch, const void *words, struct registers *out)
{
	const u8 *word = words;

	for (unsigned bit = 0; bit < arch->perf_register_count; bit++) {
		u8 number = arch->perf_registers[bit];

		if (number == NO_REGISTER)
			continue;
		memcpy(number == REGISTER_IP ? &out->ip : &out->value[number], word, sizeof(u64));
		word += sizeof(u64);
	}
}

void arch_registers_from_ptrace(const struct arch *arch, const u64 *words, struct registers *out)
{
	for (unsigned i = 0; i < arch->ptrace_register_count; i++) {
		u8 number = arch->ptrace_registers[i];

		if (number == REGISTER_IP)
			out->ip = words[i];
		else if (number != NO_REGISTER)
			out->value[number] = words[i];
	}
}

u64 operand_address(const struct memory_operand *operand, const struct registers *registers)
{
	u64 base = operand->base == NO_REGISTER ? 0 : registers->value[operand->base];
	u64 index = operand->index == NO_REGISTER ? 0 : registers->value[operand->index];

	if (operand->index_width == INDEX_UNSIGNED_32)
		index = (u32)index;
	else if (operand->index_width == INDEX_SIGNED_32)
		index = (i32)index;
	return base + (index << operand->shift) + operand->displacement;
}

bool operand_depends_on(const struct memory_operand *operand, u32 written)
{
	return written & (register_bit(operand->base) | register_bit(operand->index));
}
