// SPDX-License-Identifier: GPL-2.0-or-later
/* From an instruction's address to its function and source line, through inlined calls. */
#pragma once

#include "symbols/dwarf_types.h"
#include "symbols/globals.h"
#include "symbols/jit.h"
#include "symbols/listing.h"
#include "symbols/source_files.h"

/* The innermost first. There is always one; its strings are empty where nothing is known. */
typedef VEC(struct code_name) code_frames;

/* What has been read so far from the program's files. */
struct source_cache {
	struct modules *modules;
	struct pool *strings;
	struct units units;
	struct globals globals;
	struct type_converter converter;
	struct jit_maps jit;
	listing_map listings;
	HASHMAP(struct traced_pointer) traced; /* see data.c */
	struct source_files files;
};

void source_cache_init(struct source_cache *cache, struct modules *modules, struct pool *strings,
		       struct types *types);
/* Appends at least one frame. `mapping` may be nullptr. */
void source_find(struct source_cache *cache, const struct mapping *mapping, u64 ip,
		 code_frames *frames);
/* From the symbols alone, or a JIT's map. "" if unknown. */
const char *source_find_function(struct source_cache *cache, const struct mapping *mapping, u64 ip);
/* The type of the variable that covers `address`, or nullptr. The unit of `code` is tried first. */
const struct type *source_find_global(struct source_cache *cache, struct module *module, u64 code,
				      u64 address, bool is_thread_local, struct global *out);
void source_cache_free(struct source_cache *cache);
