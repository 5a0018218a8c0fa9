// SPDX-License-Identifier: GPL-2.0-or-later
/* From an instruction's address to its function and source line, through inlined calls. */
#pragma once

#include "symbols/names.h"
#include "symbols/units.h"

struct source_cache {
	struct modules *modules;
	struct pool *strings;
	struct units units;
};

struct source_cache *source_cache_new(struct modules *modules, struct pool *strings);
/* Appends at least one frame. `mapping` may be NULL. */
void source_find(struct source_cache *cache, const struct mapping *mapping, u64 ip,
		 code_frames *frames);
void source_cache_free(struct source_cache *cache);

/* Whether a source file is a system header, or part of a language's own library. */
bool is_library_source(const char *file);
