// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/sha256.h"

#include "core/text.h"

#include <endian.h>

enum {
	BLOCK_SIZE = 64,
	ROUNDS = 64,
	STATE_WORDS = 8
};

/* The fractions of the cube roots of the first primes. */
static const u32 round_constants[ROUNDS] = {
	0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4,
	0xab1c5ed5, 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe,
	0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f,
	0x4a7484aa, 0x5cb0a9dc, 0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7,
	0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc,
	0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b,
	0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070, 0x19a4c116,
	0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
	0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7,
	0xc67178f2,
};

static u32 rotate(u32 word, int bits)
{
	return word >> bits | word << (32 - bits);
}

static void expand_block(const u8 *block, u32 *schedule)
{
	memcpy(schedule, block, BLOCK_SIZE);
	for (size_t i = 0; i < 16; i++)
		schedule[i] = be32toh(schedule[i]);
	for (size_t i = 16; i < ROUNDS; i++) {
		u32 far = schedule[i - 15], near = schedule[i - 2];

		schedule[i] = schedule[i - 16] + schedule[i - 7] +
			      (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) +
			      (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
	}
}

static void add_block(u32 *state, const u8 *block)
{
	u32 schedule[ROUNDS], work[STATE_WORDS];

	expand_block(block, schedule);
	memcpy(work, state, sizeof(work));
	for (size_t i = 0; i < ROUNDS; i++) {
		u32 a = work[0], e = work[4];
		u32 choice = (e & work[5]) ^ (~e & work[6]);
		u32 majority = (a & work[1]) ^ (a & work[2]) ^ (work[1] & work[2]);
		u32 sum = work[7] + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + choice +
			  round_constants[i] + schedule[i];

		memmove(work + 1, work, sizeof(work) - sizeof(*work));
		work[4] += sum;
		work[0] = sum + (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + majority;
	}
	for (size_t i = 0; i < STATE_WORDS; i++)
		state[i] += work[i];
}

char *sha256_hex(const void *bytes, size_t size)
{
	/* The fractions of the square roots of the first primes. */
	u32 state[STATE_WORDS] = { 0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
				   0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19 };
	size_t left = size % BLOCK_SIZE, whole = size - left;
	u64 bits = htobe64((u64)size * 8);
	u8 tail[2 * BLOCK_SIZE] = { 0 };
	size_t tail_size = round_up(left + 1 + sizeof(bits), BLOCK_SIZE);

	memcpy(tail, (const u8 *)bytes + whole, left);
	tail[left] = 0x80;
	memcpy(tail + tail_size - sizeof(bits), &bits, sizeof(bits));
	for (size_t at = 0; at < whole; at += BLOCK_SIZE)
		add_block(state, (const u8 *)bytes + at);
	for (size_t at = 0; at < tail_size; at += BLOCK_SIZE)
		add_block(state, tail + at);
	for (size_t i = 0; i < STATE_WORDS; i++)
		state[i] = htobe32(state[i]);
	return text_hex(state, sizeof(state));
}
