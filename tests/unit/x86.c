// SPDX-License-Identifier: GPL-2.0-or-later
#include "unit.h"

#include "arch/blame.h"
#include "symbols/listing.h"

enum {
	START = 0x1000,
	R = ACCESS_READ,
	W = ACCESS_WRITE,
	A = R | W | ACCESS_ATOMIC,
	X = A | ACCESS_EXCHANGE
};

#define CODE(bytes) (const u8 *)(bytes), sizeof(bytes) - 1

TEST(x86_accesses_are_decoded)
{
	static const struct {
		const u8 *code;
		size_t length;
		u8 kind, size;
		u64 address; /* with register n holding 0x100 * (n + 1) */
	} cases[] = {
		{ CODE("\x48\x8b\x47\x08"), R, 8, 0x608 }, /* mov 8(%rdi),%rax */
		{ CODE("\x89\x44\x8e\xfc"), W, 4,
		  0x500 + 4 * 0x300 - 4 },	       /* mov %eax,-4(%rsi,%rcx,4) */
		{ CODE("\xfe\x03"), R | W, 1, 0x400 }, /* incb (%rbx) */
		{ CODE("\xf0\x48\x83\x05\x10\x00\x00\x00\x01"), A, 8,
		  START + 9 + 0x10 },				/* lock addq */
		{ CODE("\x87\x07"), X, 4, 0x600 },		/* xchg %eax,(%rdi) */
		{ CODE("\xf0\x48\x0f\xc7\x0f"), X, 16, 0x600 }, /* lock cmpxchg16b (%rdi) */
		{ CODE("\xc5\xfe\x7f\x02"), W, 32, 0x200 },	/* vmovdqu %ymm0,(%rdx) */
		{ CODE("\x62\xf1\xfe\x48\x6f\x47\x01"), R, 64,
		  0x640 },				   /* vmovdqu64 0x40(%rdi),%zmm0 */
		{ CODE("\x41\x83\x38\x00"), R, 4, 0x900 }, /* cmpl $0,(%r8) */
		{ CODE("\xff\x50\x10"), R, 8, 0x110 },	   /* call *0x10(%rax) */
		{ CODE("\x48\x8d\x47\x08"), 0, 0, 0 },	   /* lea */
		{ CODE("\x0f\x1f\x40\x00"), 0, 0, 0 },	   /* nopl 0(%rax) */
		{ CODE("\x0f\x18\x0f"), 0, 0, 0 },	   /* prefetcht0 */
		{ CODE("\x50"), 0, 0, 0 },		   /* push */
	};
	struct registers registers;
	struct instruction decoded;

	for (size_t i = 0; i < REGISTER_COUNT; i++)
		registers.value[i] = 0x100 * (i + 1);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_true(
			arch_x86_64.decode(cases[i].code, cases[i].length, START, true, &decoded));
		assert_int_equal(decoded.length, cases[i].length);
		assert_int_equal(decoded.operand.kind, cases[i].kind);
		if (!cases[i].kind)
			continue;
		assert_int_equal(decoded.operand.size, cases[i].size);
		assert_int_equal(operand_address(&decoded.operand, &registers), cases[i].address);
	}
}

static struct blame blame_in(const u8 *code, size_t size, u64 offset)
{
	struct code_window window = { .address = START, .size = size };
	struct blame blame;

	memcpy(window.bytes, code, size);
	blame_find(&arch_x86_64, &window, START + offset, &blame);
	return blame;
}

static void assert_blamed(struct blame blame, u64 offset, bool registers_fit)
{
	assert_int_equal(blame.stalled.instruction.address, START + offset);
	assert_int_equal(blame.stalled.registers_fit, registers_fit);
}

TEST(a_sample_blames_the_instruction_before)
{
	assert_blamed(blame_in(CODE("\x90\xf0\xff\x07\x90"), 4), 1, true);
	assert_int_equal(blame_in(CODE("\x48\x01\xc0\x8b\x07"), 3).stalled.instruction.length, 0);
}

TEST(registers_mislead_after_an_overwritten_base)
{
	assert_blamed(blame_in(CODE("\x48\x8b\x00\x90"), 3), 0, false); /* mov (%rax),%rax */
}

TEST(registers_mislead_at_a_label)
{
	assert_blamed(blame_in(CODE("\x74\x03\xf0\xff\x07\x90"), 5), 2,
		      false); /* je past the access */
}

TEST(an_else_arm_that_jumps_back_makes_no_loop)
{
	/* incl (%rdi); nop; ret; the other arm: nop; jmp to the first nop */
	assert_blamed(blame_in(CODE("\xff\x07\x90\xc3\x90\xeb\xfb"), 2), 0, false);
}

TEST(at_a_join_both_paths_are_suspect_and_neither_address_is_known)
{
	/* cmpl $0,(%rax); je to the nop; mov %ecx,(%rax); nop */
	struct blame blame = blame_in(CODE("\x83\x38\x00\x74\x02\x89\x08\x90"), 7);

	assert_blamed(blame, 5, false);
	assert_int_equal(blame.alternative.instruction.address, START);
	assert_false(blame.alternative.registers_fit);
}

TEST(a_load_that_is_stored_back_is_known_as_such)
{
	/* mov (%rdi),%eax; inc %eax; mov %eax to (%rdi), or to (%rsi) */
	assert_true(blame_in(CODE("\x8b\x07\xff\xc0\x89\x07"), 2).stalled.stored_back);
	assert_false(blame_in(CODE("\x8b\x07\xff\xc0\x89\x06"), 2).stalled.stored_back);
}

TEST(registers_fit_at_the_way_into_a_loop)
{
	/* jmp to the test; lock inc; the test; jne to the access */
	assert_blamed(blame_in(CODE("\xeb\x03\xf0\xff\x07\x85\xc9\x75\xf9"), 5), 2, true);
}

TEST(a_fused_compare_is_blamed_on_both_sides_of_its_branch)
{
	assert_blamed(blame_in(CODE("\x90\x83\x3f\x00\x74\xfa\x90"), 0), 1, true);
	assert_blamed(blame_in(CODE("\x90\x83\x3f\x00\x74\xfa\x90"), 6), 1, true);
}

TEST(a_loop_head_does_not_blame_what_precedes_the_loop)
{
	assert_blamed(blame_in(CODE("\x8b\x0e\x89\x07\xff\xc9\x75\xfa"), 2), 2, true);
}

TEST(a_fence_blames_the_store_that_it_waits_for)
{
	assert_blamed(blame_in(CODE("\x89\x07\xf0\x83\x44\x24\xc0\x00\x90"), 8), 0, true);
	assert_blamed(blame_in(CODE("\x89\x07\x0f\xae\xf0\x90"), 5), 0, true);
}

/* Against decoding each function of this very program from its symbol. */
TEST(boundaries_are_found_without_symbols)
{
	CLEANUP(modules_free) struct modules modules = {};
	struct module *module = modules_get(
		&modules, &(struct mapping){ .path = "/proc/self/exe", .identity = "" });
	size_t checked_count = 0, wrong = 0;

	if (arch_of_host() != &arch_x86_64)
		skip();
	module_symbol(module, 0);
	vec_each (symbol, &module->symbols) {
		CLEANUP(listing_free) struct listing listing = {};
		GElf_Phdr *text = nullptr;

		vec_each (segment, &module->segments)
			if ((segment->p_flags & PF_X) &&
			    symbol->address - segment->p_vaddr < segment->p_filesz)
				text = segment;
		if (!text || checked_count > 5000 ||
		    !listing_load(&listing, module, symbol->address))
			continue;
		for (size_t i = 1; i < listing.code.count; i += 7, checked_count++) {
			struct code_window window = { .address = listing.code.items[i].address -
								 CODE_BEFORE };
			struct blame blame;

			window.size = module_read(module, window.address, window.bytes,
						  sizeof(window.bytes));
			blame_find(&arch_x86_64, &window, listing.code.items[i].address, &blame);
			wrong += blame.before.address != listing.code.items[i - 1].address;
		}
	}
	assert_true(checked_count > 1000);
	assert_true(wrong * 1000 <= checked_count);
}
