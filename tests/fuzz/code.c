// SPDX-License-Identifier: GPL-2.0-or-later
/* A program's machine code, and the head of its file. */
#include "fuzzer.h"

#include "arch/waiting.h"
#include "tracer/preload/program.h"

#define CODE_ADDRESS 0x400000

void fuzz_arm64(const u8 *bytes, size_t size)
{
	for (size_t at = 0; at < size; at += 4)
		arch_arm64.decode(bytes + at, size - at, CODE_ADDRESS + at, true,
				  &(struct instruction){});
}

static void stop_in(const struct arch *arch, const struct code_window *code, u64 ip)
{
	const struct registers registers = { .ip = ip };
	struct blame blame;

	blame_find(arch, code, ip, &blame);

	struct waiting waiting = find_waiting(arch, code, ip, &blame.before);

	waiting_activity(&waiting, &registers);
	if (blame.stalled.registers_fit)
		operand_address(&blame.stalled.instruction.operand, &registers);
	for (size_t i = 0; i < blame.store_count; i++)
		operand_address(&blame.stores[i], &registers);
	if (waiting.watched.kind)
		operand_address(&waiting.watched, &registers);
}

/* The first byte says where the thread stopped in the code that follows. */
void fuzz_code(const u8 *bytes, size_t size)
{
	if (size < 2)
		return;

	struct code_window code = { CODE_ADDRESS, MIN(size - 1, sizeof(code.bytes)), {} };
	u64 ip = CODE_ADDRESS + bytes[0] % code.size;

	memcpy(code.bytes, bytes + 1, code.size);
	stop_in(&arch_x86_64, &code, ip);
	stop_in(&arch_arm64, &code, ip - ip % arch_arm64.instruction_alignment);
}

/* An ELF file or a script. The latter may name an interpreter among the fake files. */
void fuzz_program(const u8 *bytes, size_t size)
{
	AUTO_CLOSE int fd = file_holding(bytes, size);
	AUTO_FREE char *path = path_of_fd(fd);

	use_fake_files(bytes, size);
	obstacle_to_preloading(path);
	use_real_files();
}
