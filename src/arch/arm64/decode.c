// SPDX-License-Identifier: GPL-2.0-or-later
/* A64 instructions: all loads and stores, and as much of the rest as following pointers needs. */
#include "arch/arch.h"

#include <elf.h>
#include <endian.h>

enum {
	FRAME_POINTER = 29,
	LINK = 30,
	SP = 31,
	READ_WRITE_ATOMIC = ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC
};

#define BITS(high, low) ((word >> (low)) & ((1U << ((high) - (low) + 1)) - 1))
#define BIT(number) BITS(number, number)
#define SIGNED_BITS(high, low) ((i64)((i32)(word << (31 - (high))) >> (31 - (high) + (low))))
#define RT BITS(4, 0)
#define RN BITS(9, 5)
#define RT2 BITS(14, 10)
#define RM BITS(20, 16)

/* Outside an address, register 31 is the constant zero. */
static u32 data_register(u32 number)
{
	return number == SP ? 0 : register_bit(number);
}

static void access_at(struct instruction *out, u32 word, u8 kind, u32 size, i64 displacement)
{
	out->operand.base = RN;
	out->operand.kind = kind;
	out->operand.size = size;
	out->operand.displacement = displacement;
}

static void exclusive_or_ordered(u32 word, struct instruction *out)
{
	bool load = BIT(22), ordered = BIT(23), pair = BIT(21) && !ordered,
	     swaps = BIT(21) && (ordered || !BIT(31));
	u32 size = pair ? 8U << BIT(30) : 1U << BITS(31, 30);

	if (swaps) {
		access_at(out, word, READ_WRITE_ATOMIC | ACCESS_EXCHANGE, size, 0);
		out->written = data_register(RM) | (pair ? data_register(RM + 1) : 0);
		return;
	}
	/* A load-exclusive takes the line for writing, and its store may never be seen. */
	out->exclusive = !ordered;
	u8 plain_kind = load ? ACCESS_READ : ACCESS_WRITE;

	access_at(out, word, out->exclusive ? READ_WRITE_ATOMIC : plain_kind, size, 0);
	if (load)
		out->written = data_register(RT) | (pair ? data_register(RT2) : 0);
	else
		out->written = out->exclusive ? data_register(RM) : 0;
}

static void literal(u32 word, struct instruction *out)
{
	bool vector = BIT(26);

	if (!vector && BITS(31, 30) == 3) /* prefetch */
		return;
	out->operand.kind = ACCESS_READ;
	out->operand.size = vector ? 4 << BITS(31, 30) : 4 << BIT(30);
	out->operand.displacement = (i64)out->address + SIGNED_BITS(23, 5) * 4;
	out->written = vector ? 0 : data_register(RT);
}

static void pair(u32 word, struct instruction *out)
{
	bool vector = BIT(26), load = BIT(22), writes_back = BIT(23), after = BITS(24, 23) == 1;
	bool with_tag = !vector && BITS(31, 30) == 1 && !load;
	u32 each = 4U << BIT(31);

	if (vector)
		each = 4U << BITS(31, 30);
	else if (with_tag)
		each = 8;

	i64 displacement = SIGNED_BITS(21, 15) * (with_tag ? 16 : each);

	access_at(out, word, load ? ACCESS_READ : ACCESS_WRITE, 2 * each, after ? 0 : displacement);
	out->written = writes_back ? register_bit(RN) : 0;
	if (load && !vector)
		out->written |= data_register(RT) | data_register(RT2);
}

/* What the forms that move one register share. Returns the base-2 logarithm of the size. */
static u32 single(u32 word, struct instruction *out)
{
	bool vector = BIT(26), load = vector ? BIT(22) : BITS(23, 22);
	u32 scale = vector && BIT(23) ? 4 : BITS(31, 30);

	if (!vector && scale == 3 && BITS(23, 22) == 2) /* prefetch */
		return scale;
	access_at(out, word, load ? ACCESS_READ : ACCESS_WRITE, 1U << scale, 0);
	out->written = load && !vector ? data_register(RT) : 0;
	out->stores_constant = !load && !vector && RT == SP; /* here, the zero register */
	if (!vector && scale == 3 && RT != SP) {
		out->assignment = load ? ASSIGN_LOAD : ASSIGN_STORE;
		out->destination = RT;
	}
	return scale;
}

static void single_scaled(u32 word, struct instruction *out)
{
	u32 scale = single(word, out);

	out->operand.displacement = (i64)BITS(21, 10) << scale;
}

static void single_unscaled(u32 word, struct instruction *out)
{
	single(word, out);
	out->operand.displacement = BITS(11, 10) == 1 ? 0 : SIGNED_BITS(20, 12);
	out->written |= BIT(10) ? register_bit(RN) : 0;
}

static void single_indexed(u32 word, struct instruction *out)
{
	u32 scale = single(word, out);

	out->operand.index = RM == SP ? NO_REGISTER : RM;
	out->operand.shift = BIT(12) ? scale : 0;
	if (BIT(13))
		out->operand.index_width = INDEX_64;
	else
		out->operand.index_width = BIT(15) ? INDEX_SIGNED_32 : INDEX_UNSIGNED_32;
}

static void atomic(u32 word, struct instruction *out)
{
	bool swaps = BITS(15, 12) == 8, only_loads = BITS(15, 12) == 12;
	u8 update = READ_WRITE_ATOMIC | (swaps ? ACCESS_EXCHANGE : 0);

	access_at(out, word, only_loads ? ACCESS_READ : update, 1U << BITS(31, 30), 0);
	out->written = data_register(RT);
}

static void authenticated(u32 word, struct instruction *out)
{
	access_at(out, word, ACCESS_READ, 8, 0);
	out->operand.opaque = true;
	out->written = data_register(RT) | (BIT(11) ? register_bit(RN) : 0);
}

static void structures(u32 word, struct instruction *out)
{
	static const u8 registers_by_opcode[16] = { 4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2 };
	u32 scale = BITS(15, 14), lanes = (BIT(13) << 1 | BIT(21)) + 1;
	u32 lane_size = scale == 3 ? 1U << BITS(11, 10) : scale == 2 ? 4U << BIT(10) : 1U << scale;

	access_at(out, word, BIT(22) ? ACCESS_READ : ACCESS_WRITE,
		  BIT(24) ? lanes * lane_size : registers_by_opcode[BITS(15, 12)] * (8U << BIT(30)),
		  0);
	out->written = BIT(23) ? register_bit(RN) : 0;
}

/* How far these reach depends on the CPU's vector length, and on a predicate. */
static void scalable(u32 word, struct instruction *out)
{
	access_at(out, word, BITS(31, 29) == 7 ? ACCESS_WRITE : ACCESS_READ, 16, 0);
	out->operand.opaque = true;
}

static void assign_address(struct instruction *out, u32 destination, u8 base, i64 displacement)
{
	out->assignment = ASSIGN_ADDRESS;
	out->destination = destination;
	out->operand.base = base;
	out->operand.displacement = displacement;
	out->written = register_bit(destination);
}

static void relative_address(u32 word, struct instruction *out)
{
	i64 offset = SIGNED_BITS(23, 5) * 4 + BITS(30, 29);

	assign_address(out, RT, NO_REGISTER,
		       BIT(31) ? (i64)(out->address & ~0xfffULL) + offset * 0x1000
			       : (i64)out->address + offset);
}

static void add_constant(u32 word, struct instruction *out)
{
	i64 amount = (i64)BITS(21, 10) << (BIT(22) ? 12 : 0);

	assign_address(out, RT, RN, BIT(30) ? -amount : amount);
}

static void add_register(u32 word, struct instruction *out)
{
	assign_address(out, RT, RN, 0);
	out->operand.index = RM;
	out->operand.shift = BIT(21) ? BITS(12, 10) : BITS(15, 10);
}

static void copy(u32 word, struct instruction *out)
{
	assign_address(out, RT, RM, 0);
	out->assignment = RM == SP ? ASSIGN_OTHER : ASSIGN_ADDRESS;
}

static void computes(u32 word, struct instruction *out)
{
	bool takes_registers = BITS(27, 25) == 5;

	out->written = data_register(RT);
	if (BITS(28, 23) != 0x25) /* movz and its kin have a constant in those bits */
		out->read = data_register(RN) | (takes_registers ? data_register(RM) : 0);
}

static void touches_nothing(u32 word, struct instruction *out)
{
	out->fence = (word & 0xfffff0df) == 0xd503309f; /* dmb, dsb */
	out->pauses = word == 0xd503203f || word == 0xd503205f ||
		      word == 0xd5033fdf; /* yield, wfe, isb */
}

static void jump(u32 word, struct instruction *out)
{
	out->flow = BIT(31) ? FLOW_CALL : FLOW_JUMP;
	out->target = out->address + SIGNED_BITS(25, 0) * 4;
}

static void branch(u32 word, struct instruction *out)
{
	out->flow = FLOW_BRANCH;
	out->target =
		out->address + (BITS(30, 25) == 0x1b ? SIGNED_BITS(18, 5) : SIGNED_BITS(23, 5)) * 4;
}

static void jump_to_register(u32 word, struct instruction *out)
{
	out->flow = BITS(22, 21) == 0 ? FLOW_JUMP : BITS(22, 21) == 1 ? FLOW_CALL : FLOW_RETURN;
}

/* The first match wins. */
static const struct {
	u32 mask, value;
	void (*decode)(u32 word, struct instruction *out);
} classes[] = {
	{ 0x3f000000, 0x08000000, exclusive_or_ordered },
	{ 0x3f200c00, 0x19000000, single_unscaled }, /* ldapur, stlur */
	{ 0x3b000000, 0x18000000, literal },
	{ 0x3a000000, 0x28000000, pair },
	{ 0x3b000000, 0x39000000, single_scaled },
	{ 0x3b200000, 0x38000000, single_unscaled },
	{ 0x3b200c00, 0x38200800, single_indexed },
	{ 0x3f200c00, 0x38200000, atomic },
	{ 0xff200400, 0xf8200400, authenticated },
	{ 0xbe000000, 0x0c000000, structures },
	{ 0x9e000000, 0x84000000, scalable },
	{ 0x1f000000, 0x10000000, relative_address },
	{ 0xbf800000, 0x91000000, add_constant },
	{ 0xffc00000, 0x8b000000, add_register },
	{ 0xffe0ffe0, 0xaa0003e0, copy },
	{ 0x7c000000, 0x14000000, jump },
	{ 0x7c000000, 0x34000000, branch }, /* cbz, tbz */
	{ 0xff000000, 0x54000000, branch },
	{ 0xfe000000, 0xd6000000, jump_to_register },
	{ 0x1fe00000, 0x1a400000, touches_nothing }, /* conditional compare */
	{ 0x1c000000, 0x10000000, computes },
	{ 0x0e000000, 0x0a000000, computes },
	{ 0xfff00000, 0xd5300000, computes }, /* mrs */
	{ 0x5f20fc00, 0x1e200000, computes }, /* from floating point */
	{ 0x5f200000, 0x1e000000, computes }, /* to fixed point */
	{ 0xbfe0ec00, 0x0e002c00, computes }, /* umov, smov */
	{ 0, 0, touches_nothing },
};

static bool decode(const u8 *code, size_t size, u64 address, [[maybe_unused]] bool detailed,
		   struct instruction *out)
{
	size_t class = 0;
	u32 word;

	if (size < sizeof(word))
		return false;
	memcpy(&word, code, sizeof(word));
	word = le32toh(word);
	*out = (struct instruction){
		.address = address,
		.length = sizeof(word),
		.operand = { .base = NO_REGISTER, .index = NO_REGISTER },
		.destination = NO_REGISTER,
	};
	while ((word & classes[class].mask) != classes[class].value)
		class++;
	classes[class].decode(word, out);
	out->read |= register_bit(out->operand.base) | register_bit(out->operand.index);
	out->enters_kernel = (word & 0xffe0001f) == 0xd4000001; /* svc */
	out->uses_vectors = BITS(27, 25) == 7;
	return true;
}

static const u8 registers[] = {
	0,    1,  2,	       3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14,
	15,   16, 17,	       18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FRAME_POINTER,
	LINK, SP, REGISTER_IP,
};

const struct arch arch_arm64 = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.instruction_alignment = 4,
	.address_mask = ~0ULL >> 8, /* the top byte is a tag */
	.traps_before_access = true,
	.stack_pointer = SP,
	.frame_pointer = FRAME_POINTER,
	.return_address = LINK,
	.call_clobbered = 0x7ffff | 1U << LINK,
	.perf_registers = registers,
	.perf_register_count = ARRAY_SIZE(registers),
	.ptrace_registers = registers,
	.ptrace_register_count = ARRAY_SIZE(registers),
	.decode = decode,
};
