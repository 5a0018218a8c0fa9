// SPDX-License-Identifier: GPL-2.0-or-later
#include "unit.h"

#include "arch/waiting.h"

enum {
	START = 0x1000
};

#define CODE(bytes) bytes, sizeof(bytes) - 1

struct waiting_case {
	const char *code;
	size_t size;
	u64 stop; /* an offset into the code */
	enum activity expected;
	u64 first_register;
};

static void check_cases(const struct arch *arch, const struct waiting_case *cases, size_t count)
{
	for (const struct waiting_case *each = cases; each < cases + count; each++) {
		struct code_window code = { .address = START, .size = each->size };
		const struct registers registers = { .value = { each->first_register } };
		struct blame blame;

		memcpy(code.bytes, each->code, each->size);
		blame_find(arch, &code, START + each->stop, &blame);

		struct waiting waiting =
			find_waiting(arch, &code, START + each->stop, &blame.before);

		assert_int_equal(waiting_activity(&waiting, &registers), each->expected);
	}
}

TEST(x86_spins_are_told_from_work)
{
	static const struct waiting_case cases[] = {
		/* mov (%rdi),%eax; test %eax,%eax; jne */
		{ CODE("\x8b\x07\x85\xc0\x75\xfa"), 2, ACTIVITY_SPINNING, 0 },
		/* The same, and then xchg %eax,(%rdi). */
		{ CODE("\x8b\x07\x85\xc0\x75\xfa\x87\x07"), 2, ACTIVITY_SPINNING_ON_LOCK, 0 },
		/* pause; dec %ecx; jne */
		{ CODE("\xf3\x90\xff\xc9\x75\xfa"), 2, ACTIVITY_SPINNING, 0 },
		/* add (%rdi),%eax; dec %ecx; jne */
		{ CODE("\x03\x07\xff\xc9\x75\xfa"), 2, ACTIVITY_WORKING, 0 },
		/* Along a list: mov (%rax),%rax; test %rax,%rax; jne */
		{ CODE("\x48\x8b\x00\x48\x85\xc0\x75\xf8"), 3, ACTIVITY_WORKING, 0 },
		/* mulsd (%rdi),%xmm0; comisd %xmm1,%xmm0; ja */
		{ CODE("\xf2\x0f\x59\x07\x66\x0f\x2f\xc1\x77\xf6"), 4, ACTIVITY_WORKING, 0 },
		/* incl (%rsi); cmpl $0,(%rdi); jne */
		{ CODE("\xff\x06\x83\x3f\x00\x75\xf9"), 2, ACTIVITY_WORKING, 0 },
		/* mov %edx,%eax; xchg %eax,(%rdi); test %eax,%eax; jne: it failed, and it did not.
		 */
		{ CODE("\x89\xd0\x87\x07\x85\xc0\x75\xf8"), 4, ACTIVITY_SPINNING_ON_LOCK, 1 },
		{ CODE("\x89\xd0\x87\x07\x85\xc0\x75\xf8"), 4, ACTIVITY_WORKING, 0 },
		/* An add: lea 1(%rax),%edx; lock cmpxchg %edx,(%rdi); jne */
		{ CODE("\x8d\x50\x01\xf0\x0f\xb1\x17\x75\xf7"), 7, ACTIVITY_WORKING, 1 },
		/* syscall; ret */
		{ CODE("\x0f\x05\xc3"), 2, ACTIVITY_AFTER_CALL, 0 },
	};

	check_cases(&arch_x86_64, cases, ARRAY_SIZE(cases));
}

TEST(arm64_spins_are_told_from_work)
{
	static const struct waiting_case cases[] = {
		/* ldar w1,[x0]; cbnz w1 */
		{ CODE("\x01\xfc\xdf\x88\xe1\xff\xff\x35"), 4, ACTIVITY_SPINNING, 0 },
		/* yield; subs w2,w2,#1; b.ne */
		{ CODE("\x3f\x20\x03\xd5\x42\x04\x00\x71\xc1\xff\xff\x54"), 4, ACTIVITY_SPINNING,
		  0 },
		/* ldr w1,[x0]; subs w2,w2,#1; b.ne */
		{ CODE("\x01\x00\x40\xb9\x42\x04\x00\x71\xc1\xff\xff\x54"), 4, ACTIVITY_WORKING,
		  0 },
		/* svc #0; ret */
		{ CODE("\x01\x00\x00\xd4\xc0\x03\x5f\xd6"), 4, ACTIVITY_AFTER_CALL, 0 },
	};

	check_cases(&arch_arm64, cases, ARRAY_SIZE(cases));
}
