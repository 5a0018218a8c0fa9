// SPDX-License-Identifier: GPL-2.0-or-later
/* Users' bytes as text. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

typedef VEC(const char *) string_vec;

/* Appends the string unless an equal one is there. For short lists. */
void string_vec_add(string_vec *strings, const char *text);
/* The list ends with nullptr. The word may be nullptr too. */
bool is_one_of(const char *word, const char *const *list);
int compare_strings(const void *a, const void *b);
/* "a, b and c", or beyond `limit` "a, b and 3 more". The caller frees it. */
char *text_join(const string_vec *strings, const char *separator, const char *last_separator,
		size_t limit);

/* Makes the C library read multibyte text as UTF-8, whatever the user's locale. */
void text_init(void);
/* Valid, printable UTF-8: any other byte becomes \xNN. The caller frees it. */
char *text_printable(const char *bytes);
/* The words joined by spaces and quoted where a shell would need it. The caller frees it. */
char *text_command_line(char *const *words);
/* Cuts white space off both ends, in place. */
char *text_trim(char *text);
/* Two digits for each byte. The caller frees it. */
char *text_hex(const void *bytes, size_t size);
/* The next line that is not blank, without a byte-order mark or surrounding space; as getline(). */
char *text_next_line(FILE *file, char **buffer, size_t *capacity);
/* The whole of a file that a user wrote, without a byte-order mark, or nullptr. The caller frees
 * it.
 */
char *text_read_file(const char *path, size_t limit, struct error *error);
/* Leaves out template arguments, if the name is long. The caller frees it. */
char *short_name(const char *name);
const char *path_basename(const char *path);

static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}
