// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/location.h"

#include "util/text.h"

#include <inttypes.h>

bool is_generated_code(const struct location *where)
{
	return equal(where->module, "//anon");
}

bool same_location(const struct location *a, const struct location *b)
{
	return a->function == b->function && a->file == b->file && a->line == b->line &&
	       a->module == b->module && (*a->function || a->offset == b->offset);
}

char *site_name(const struct location *where)
{
	AUTO_FREE char *function = short_name(where->function);

	if (*where->file)
		return format("%s, %s:%u", function, path_basename(where->file), where->line);
	if (*where->function)
		return format("%s", where->function);
	return format("%s+%#" PRIx64, path_basename(where->module), where->offset);
}
