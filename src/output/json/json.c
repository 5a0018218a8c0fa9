// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/json/json.h"

#include <inttypes.h>

json_t *json_text(const char *text)
{
	return is_set(text) ? json_string(text) : json_null();
}

json_t *json_address(u64 address)
{
	return json_sprintf("0x%" PRIx64, address);
}

json_t *json_numbers(const u32_vec *numbers)
{
	json_t *array = json_array();

	vec_each (number, numbers)
		json_array_append_new(array, json_integer(*number));
	return array;
}

static void print_laid_out(FILE *out, json_t *value, size_t layout)
{
	json_dumpf(checked(value), out, layout | JSON_REAL_PRECISION(6));
	fputc('\n', out);
	json_decref(value);
}

void json_print(FILE *out, json_t *value)
{
	print_laid_out(out, value, JSON_INDENT(2));
}

void json_print_line(FILE *out, json_t *value)
{
	print_laid_out(out, value, JSON_COMPACT);
}
