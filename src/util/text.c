// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/text.h"

#include <locale.h>
#include <wchar.h>
#include <wctype.h>

void string_vec_add(string_vec *strings, const char *text)
{
	vec_each (other, strings)
		if (equal(*other, text))
			return;
	vec_push(strings, text);
}

bool is_one_of(const char *word, const char *const *list)
{
	while (word && *list && !equal(word, *list))
		list++;
	return word && *list;
}

int compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

char *text_join(const string_vec *strings, const char *separator, const char *last_separator,
		size_t limit)
{
	char *text;
	size_t size;
	FILE *out = checked(open_memstream(&text, &size));

	for (size_t i = 0; i < MIN(strings->count, limit); i++) {
		if (i > 0)
			fputs(i + 1 == strings->count ? last_separator : separator, out);
		fputs(strings->items[i], out);
	}
	if (strings->count > limit)
		fprintf(out, " and %zu more", strings->count - limit);
	fclose(out);
	return text;
}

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
		if (*bytes >= ' ' && *bytes <= '~') {
			*end++ = *bytes++;
			left--;
			continue;
		}

		wchar_t character;
		size_t length = mbrtowc(&character, bytes, left, &(mbstate_t){});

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

char *text_trim(char *text)
{
	static const char space[] = " \t\r\n";

	text += strspn(text, space);
	for (char *end = strchr(text, '\0'); end > text && strchr(space, end[-1]);)
		*--end = '\0';
	return text;
}

char *text_hex(const void *bytes, size_t size)
{
	char *hex = allocate(size + 1, 2);

	for (size_t i = 0; i < size; i++)
		sprintf(hex + 2 * i, "%02x", ((const u8 *)bytes)[i]);
	return hex;
}

char *text_next_line(FILE *file, char **buffer, size_t *capacity)
{
	static const char order_mark[] = "\xef\xbb\xbf";

	while (getline(buffer, capacity, file) > 0) {
		char *line = text_trim(*buffer +
				       (starts_with(*buffer, order_mark) ? strlen(order_mark) : 0));

		if (*line)
			return line;
	}
	return nullptr;
}

char *short_name(const char *name)
{
	const size_t long_name = 32;
	char *brief = checked(strdup(name)), *end = brief;
	int depth = 0;

	if (strlen(name) <= long_name || name[0] == '<' || strstr(name, "operator<") ||
	    strstr(name, "operator>"))
		return brief;
	for (const char *at = name; *at; at++) {
		depth -= *at == '>' && depth && at[-1] != '-';
		if (!depth)
			*end++ = *at;
		depth += *at == '<';
	}
	*end = '\0';
	return brief;
}

const char *path_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *text_read_file(const char *path, size_t limit, struct error *error)
{
	static const char mark[] = "\xef\xbb\xbf";
	AUTO_FCLOSE FILE *file = fopen(path, "re");
	AUTO_FREE char *text = allocate(limit + 2, 1);
	size_t size = file ? fread(text, 1, limit + 1, file) : 0;

	if (!file || ferror(file))
		error_set_errno(error, "cannot read %s", path);
	else if (size > limit)
		error_set(error, 0, "%s is larger than the limit of %zu bytes", path, limit);
	else if (strlen(text) < size)
		error_set(error, 0, "%s is not UTF-8 text; save it as UTF-8", path);
	else
		return checked(strdup(text + (starts_with(text, mark) ? strlen(mark) : 0)));
	return nullptr;
}
