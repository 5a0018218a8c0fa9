// SPDX-License-Identifier: GPL-2.0-or-later
/* Unit tests register themselves, so adding one takes nothing but its definition. */
#pragma once

#include "util/base.h"

#include <setjmp.h>

#include <cmocka.h>

/* cmocka has a macro of this name too. */
#undef fail

void register_test(const char *name, CMUnitTestFunction function);

#define TEST(name)                                                                                 \
	static void name(void **state);                                                            \
	static __attribute__((constructor)) void register_##name(void)                             \
	{                                                                                          \
		register_test(#name, name);                                                        \
	}                                                                                          \
	static void name([[maybe_unused]] void **state)

#define assert_contains(text, part)                                                                \
	do {                                                                                       \
		const char *text_ = (text);                                                        \
		if (!strstr(text_, part)) {                                                        \
			print_error("\"%s\" lacks \"%s\"\n", text_, part);                         \
			_fail(__FILE__, __LINE__);                                                 \
		}                                                                                  \
	} while (0)

/* The same numbers in every run of a test. */
u64 random_number(void);

static inline u64 random_below(u64 limit)
{
	return random_number() % limit;
}

/* A folder that is emptied after the test. */
const char *scratch(void);
/* Writes a file in it, with any folders above. */
void scratch_file(const char *path, const char *contents);
/* A readable file with these bytes. The caller closes it. */
int file_holding(const void *bytes, size_t size);
