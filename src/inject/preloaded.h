// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * For one source file of each library that preload_library() loads.
 *
 * AddressSanitizer refuses to start unless its runtime is the first library. preload_library()
 * turns that check off in ASAN_OPTIONS, but a script may replace the variable. So the library also
 * turns it off in the defaults, which the runtime asks for before it reads the variable.
 */
#pragma once

#include <dlfcn.h>
#include <stddef.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the runtime's name
__attribute__((visibility("default"))) const char *__asan_default_options(void)
{
	static char options[4096] = "verify_asan_link_order=0:";
	const char *(*next)(void) = dlsym(RTLD_NEXT, "__asan_default_options");
	const char *theirs = next ? next() : nullptr;
	/* The runtime intercepts the string functions, and is not ready for calls to them. */
	volatile char *end = options + sizeof("verify_asan_link_order=0:") - 1;

	while (theirs && *theirs && end < options + sizeof(options) - 1)
		*end++ = *theirs++;
	return options;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
