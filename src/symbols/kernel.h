// SPDX-License-Identifier: GPL-2.0-or-later
/* The running kernel, as a source of names. */
#pragma once

#include "symbols/module.h"

/* The mapping that covers all of it. False if its addresses are hidden from us. */
bool kernel_describe(struct modules *modules, struct mapping *mapping);
/* Its symbols, from /proc/kallsyms. nullptr if they are hidden, or if `identity` is another
 * kernel's.
 */
struct module *kernel_module(struct modules *modules, const char *identity);
/* Appends the symbols of a kallsyms listing. Their names live in the pool. */
void kernel_read_symbols(FILE *listing, struct pool *strings, symbol_vec *symbols);
