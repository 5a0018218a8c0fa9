// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/demangle.h"

#include "util/base.h"

#define HAVE_DECL_BASENAME 1
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

char *demangle(const char *symbol)
{
	AUTO_FREE char *unversioned = checked(strndup(symbol, strcspn(symbol, "@")));

	/* Rust's older scheme is also valid C++, with a hash at the end, so Rust goes first. */
	char *name = rust_demangle(unversioned, 0);

	if (!name)
		name = cplus_demangle_v3(unversioned, DMGL_ANSI);
	return name ?: checked(strdup(unversioned));
}
