// SPDX-License-Identifier: GPL-2.0-or-later
/* Names of generated code, from the /tmp/perf-PID.map that its runtime writes. */
#pragma once

#include "util/pool.h"

struct jit_symbol {
	u64 start, size;
	const char *name;
};

struct jit_map {
	u32 key;			/* pid */
	VEC(struct jit_symbol) symbols; /* in the file's order */
};

struct jit_maps {
	HASHMAP(struct jit_map) maps;
	u64 not_before; /* wall-clock time; an older file is from another process with that pid */
};

/* nullptr if there is none. */
const char *jit_name(struct jit_maps *maps, struct pool *strings, u32 pid, u64 ip);
void jit_maps_free(struct jit_maps *maps);
/* Appends the entries of a map file. */
void jit_map_parse(struct jit_map *map, struct pool *strings, FILE *file);
