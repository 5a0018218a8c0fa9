// SPDX-License-Identifier: GPL-2.0-or-later
/* Users' bytes as text. */
#pragma once

#include "core/base.h"

/* Makes the C library read multibyte text as UTF-8, whatever the user's locale. */
void text_init(void);
/* Valid, printable UTF-8: any other byte becomes \xNN. The caller frees it. */
char *text_printable(const char *bytes);
/* The words joined by spaces and quoted where a shell would need it. The caller frees it. */
char *text_command_line(char *const *words);
const char *path_basename(const char *path);

static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}
