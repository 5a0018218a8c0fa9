// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads what the heap shim keeps in another process. See shadow.h. */
#pragma once

#include "inject/heap/shadow.h"
#include "util/base.h"

struct shadow {
	u32 pid;
	u64 root; /* the address of its shadow_root */
};

struct heap_object {
	u64 start, size, site;
	/* For a marked object, these are bounds: its page's first use, and when we saw it dead. */
	struct shadow_life life;
	bool marked;
	u64 where; /* the address of its life, or of its mark */
};

/* False if the shim has seen no small object. */
bool shadow_is_in_use(const struct shadow *shadow);
/* The object that held `address` at `time`, in milliseconds. `lowest` starts its mapping. */
bool shadow_find(const struct shadow *shadow, u64 address, u64 lowest, u32 time,
		 struct heap_object *object);
/* When an object that was found earlier died, or 0 if it has not. */
u32 shadow_time_of_death(const struct shadow *shadow, const struct heap_object *object);
