// SPDX-License-Identifier: GPL-2.0-or-later
#include "unit.h"

#include "arch/blame.h"
#include "util/text.h"

#include <ctype.h>

static struct instruction decode_word(u32 word)
{
	struct instruction instruction;

	word = htole32(word);
	assert_true(arch_arm64.decode((const u8 *)&word, sizeof(word), 0x1000, true, &instruction));
	return instruction;
}

TEST(arm64_atomics_and_odd_forms_are_decoded)
{
	enum {
		R = ACCESS_READ,
		W = ACCESS_WRITE,
		A = R | W | ACCESS_ATOMIC,
		X = A | ACCESS_EXCHANGE
	};
	static const struct {
		u32 word;
		u8 kind, size;
		u64 address; /* with register n holding 0x100 * (n + 1) */
	} cases[] = {
		{ 0xf8e00020, A, 8, 0x200 },		 /* ldaddal x0, x0, [x1] */
		{ 0x38208041, X, 1, 0x300 },		 /* swpb w0, w1, [x2] */
		{ 0x88e0fc41, X, 4, 0x300 },		 /* casal w0, w1, [x2] */
		{ 0x48207c82, X, 16, 0x500 },		 /* casp x0, x1, x2, x3, [x4] */
		{ 0xc87f0440, A, 16, 0x300 },		 /* ldxp x0, x1, [x2] */
		{ 0xf8bfc020, R, 8, 0x200 },		 /* ldapr x0, [x1] */
		{ 0x991fc020, W, 4, 0x1fc },		 /* stlur w0, [x1, #-4] */
		{ 0xb862d820, R, 4, 0x200 + 4 * 0x300 }, /* ldr w0, [x1, w2, sxtw #2] */
		{ 0x58000040, R, 8, 0x1008 },		 /* ldr x0, . + 8 */
	};
	struct registers registers;

	for (size_t i = 0; i < REGISTER_COUNT; i++)
		registers.value[i] = 0x100 * (i + 1);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct instruction decoded = decode_word(cases[i].word);

		assert_int_equal(decoded.operand.kind, cases[i].kind);
		assert_int_equal(decoded.operand.size, cases[i].size);
		assert_int_equal(operand_address(&decoded.operand, &registers), cases[i].address);
	}
}

static bool has_prefix(const char *text, const char *const *prefixes)
{
	while (*prefixes && !starts_with(text, *prefixes))
		prefixes++;
	return *prefixes;
}

#define HAS_PREFIX(text, ...) has_prefix(text, (const char *const[]){ __VA_ARGS__, nullptr })

static u8 register_in(const char *text)
{
	return starts_with(text, "sp")	     ? 31
	       : starts_with(text + 1, "zr") ? NO_REGISTER
					     : strtoul(text + 1, nullptr, 10);
}

static u32 size_in(const char *mnemonic, const char *operands)
{
	static const char letters[] = "bhswdxq";
	static const u8 sizes[] = { 1, 2, 4, 4, 8, 8, 16 };
	char last = mnemonic[strlen(mnemonic) - 1];

	if (HAS_PREFIX(mnemonic, "stxr", "stlxr")) /* the status register comes first */
		operands = strchr(operands, ' ') + 1;
	if (strstr(mnemonic, "sw") && !starts_with(mnemonic, "swp"))
		return starts_with(mnemonic, "ldp") ? 8 : 4;
	if (last == 'b' || last == 'h')
		return last == 'b' ? 1 : 2;
	return sizes[strchr(letters, *operands) - letters] *
	       (last == 'p' && !starts_with(mnemonic, "swp") ? 2 : 1);
}

static void check_access(const struct instruction *decoded, const char *mnemonic,
			 const char *operands)
{
	const char *address = strrchr(operands, '[') + 1, *comma = strpbrk(address, ",]");
	const char *amount = strchr(address, '#');
	bool atomic = HAS_PREFIX(mnemonic, "cas", "swp", "ldadd", "ldset", "ldclr", "ldeor", "ldxr",
				 "ldaxr", "stxr", "stlxr");
	bool indexed = *comma == ',' && comma[2] != '#';

	assert_int_equal(decoded->operand.kind & ~ACCESS_EXCHANGE,
			 atomic		    ? ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC
			 : *mnemonic == 'l' ? ACCESS_READ
					    : ACCESS_WRITE);
	assert_int_equal(decoded->operand.base, register_in(address));
	if (decoded->operand.opaque)
		return;
	assert_int_equal(decoded->operand.index, indexed ? register_in(comma + 2) : NO_REGISTER);
	assert_int_equal(indexed ? decoded->operand.shift : decoded->operand.displacement,
			 *comma == ',' && amount ? strtol(amount + 1, nullptr, 0) : 0);
	if (strstr(address, "]!") || strstr(address, "], "))
		assert_true(operand_depends_on(&decoded->operand, decoded->written));
	if (*operands != '{')
		assert_int_equal(decoded->operand.size, size_in(mnemonic, operands));
}

static void check_instruction(u32 word, const char *mnemonic, const char *operands)
{
	struct instruction decoded = decode_word(word);
	bool accesses = HAS_PREFIX(mnemonic, "ld", "st", "cas", "swp");
	bool first_is_source = HAS_PREFIX(mnemonic, "st", "cm", "ccm", "tst", "cb", "tb", "br",
					  "blr", "ret", "swp", "ldadd", "ldset", "ldclr", "ldeor");

	assert_int_equal(decoded.flow == FLOW_CALL,
			 equal(mnemonic, "bl") || equal(mnemonic, "blr"));
	assert_int_equal(decoded.flow == FLOW_BRANCH,
			 HAS_PREFIX(mnemonic, "b.", "cbz", "cbnz", "tbz", "tbnz"));
	assert_int_equal(decoded.operand.kind != 0, accesses);
	if (accesses && strchr(operands, '['))
		check_access(&decoded, mnemonic, operands);
	if (!first_is_source && strchr("xw", *operands ?: ' ') && isdigit((u8)operands[1]) &&
	    !HAS_PREFIX(mnemonic, "cnt"))
		if (!(decoded.written & register_bit(register_in(operands))))
			assert_string_equal(mnemonic,
					    "an instruction that leaves its first register alone");
}

TEST(arm64_agrees_with_objdump_over_a_whole_libc)
{
	if (access("/usr/aarch64-linux-gnu/lib/libc.so.6", R_OK) ||
	    access("/usr/bin/aarch64-linux-gnu-objdump", X_OK))
		skip();

	FILE *listing = /* NOLINTNEXTLINE(bugprone-command-processor): the command is fixed */
		popen("aarch64-linux-gnu-objdump -d /usr/aarch64-linux-gnu/lib/libc.so.6", "r");
	AUTO_FREE char *buffer = nullptr;
	size_t capacity = 0, count = 0;

	for (char *line; (line = text_next_line(listing, &buffer, &capacity));) {
		strsep(&line, "\t");

		const char *word = strsep(&line, "\t"), *mnemonic = strsep(&line, "\t"),
			   *operands = strsep(&line, "\t") ?: "";

		/* Memory tags are not data. */
		if (!mnemonic || *mnemonic == '.' ||
		    HAS_PREFIX(mnemonic, "stg", "st2g", "stzg", "stz2g", "ldg"))
			continue;
		check_instruction(strtoul(word, nullptr, 16), mnemonic, operands);
		count++;
	}
	assert_int_equal(pclose(listing), 0);
	assert_true(count > 200000);
}
