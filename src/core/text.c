// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/text.h"

#include <locale.h>
#include <wchar.h>
#include <wctype.h>

void text_init(void)
{
	setlocale(LC_CTYPE, "C.UTF-8");
}

/* These count as printable, yet reorder the text around them. */
static bool changes_direction(wchar_t character)
{
	return (character >= 0x202a && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

char *text_printable(const char *bytes)
{
	size_t left = strlen(bytes);
	char *text = allocate(left + 1, strlen("\\xNN")), *end = text;

	while (left) {
		wchar_t character;
		size_t length = mbrtowc(&character, bytes, left, &(mbstate_t){ 0 });

		if (length <= left && iswprint(character) && !changes_direction(character)) {
			end = mempcpy(end, bytes, length);
		} else {
			end += sprintf(end, "\\x%02x", (u8)*bytes);
			length = 1;
		}
		bytes += length;
		left -= length;
	}
	return text;
}

char *text_command_line(char *const *words)
{
	char *text;
	size_t size;
	FILE *out = checked(open_memstream(&text, &size));

	for (char *const *word = words; *word; word++) {
		const char *quote = !**word || strpbrk(*word, " \t\n\"'\\$`;&|<>()*?") ? "'" : "";

		fprintf(out, "%s%s", word == words ? "" : " ", quote);
		for (const char *at = *word; *at; at++) {
			if (*at == '\'')
				fputs("'\\'", out);
			fputc(*at, out);
		}
		fputs(quote, out);
	}
	fclose(out);
	return text;
}

const char *path_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
