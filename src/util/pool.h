// SPDX-License-Identifier: GPL-2.0-or-later
/* Strings that live as long as their pool. Equal strings of one pool have equal addresses. */
#pragma once

#include "util/hashmap.h"

struct pooled_string {
	u64 key;
	char *text;
};

struct pool {
	HASHMAP(struct pooled_string) strings;
};

/* nullptr counts as the empty string. */
const char *pool_add(struct pool *pool, const char *text) __attribute__((returns_nonnull));
/* As pool_add(), and frees the argument. */
const char *pool_take(struct pool *pool, char *text) __attribute__((returns_nonnull));
#define pool_format(pool, ...) pool_take(pool, format(__VA_ARGS__))
void pool_free(struct pool *pool);
