// SPDX-License-Identifier: GPL-2.0-or-later
/* What every JSON output shares. memc2c-json(5) documents the keys. */
#pragma once

#include "util/vec.h"

#include <jansson.h>

enum {
	JSON_SCHEMA = 1
};

#define SET(object, key, value) json_object_set_new(object, key, value)
#define SET_NUMBER(object, key, value) SET(object, key, json_integer((json_int_t)(value)))

/* Null for an empty string. */
json_t *json_text(const char *text);
json_t *json_address(u64 address);
json_t *json_numbers(const u32_vec *numbers);
/* Prints and releases the value. */
void json_print(FILE *out, json_t *value);
/* The same, on one line. */
void json_print_line(FILE *out, json_t *value);
