// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the global, static or thread-local variable at an address. */
#pragma once

#include "symbols/units.h"

struct global {
	u64 address; /* for a thread-local, its offset in the module's block */
	bool is_thread_local;
	Dwarf_Die die;
};

struct unit_globals {
	const void *key;
	VEC(struct global) list; /* the thread-locals last, each part by address */
};

struct found_global {
	struct {
		const struct module *module;
		u64 address;
	} key;
	struct global global; /* its die is zeroed if there is none */
};

struct globals {
	HASHMAP(struct unit_globals) units;
	HASHMAP(struct found_global) searched;
};

/* The unit's last variable that starts at or before the address. It may end before it too. */
const struct global *globals_in_unit(struct globals *globals, Dwarf_Die *unit, u64 address,
				     bool is_thread_local);
/* The variable that starts exactly at the address, in any unit. */
const struct global *globals_search(struct globals *globals, struct module *module, u64 address);
void globals_free(struct globals *globals);
