// SPDX-License-Identifier: GPL-2.0-or-later
/* What every JSON output shares. memc2c-json(5) documents the keys. */
#pragma once

#include "core/vec.h"

#include <jansson.h>

enum {
	JSON_SCHEMA = 1
};

/* Null for an empty string. */
json_t *json_text(const char *text);
json_t *json_address(u64 address);
json_t *json_numbers(const u32_vec *numbers);
/* Prints and releases the value. */
void json_print(FILE *out, json_t *value);
