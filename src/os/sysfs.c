// SPDX-License-Identifier: GPL-2.0-or-later
#include "os/sysfs.h"

#include <ctype.h>
char *sysfs_read(const char *pattern, ...)
{
	AUTO_FREE char *path = FORMAT_ARGUMENTS(pattern);
	char *text = nullptr;
	size_t capacity = 0;
	AUTO_FCLOSE FILE *file = fopen(path, "re");
	ssize_t length = file ? getdelim(&text, &capacity, '\0', file) : -1;

	if (length < 0) {
		free(text);
		return nullptr;
	}
	while (length && isspace((u8)text[length - 1]))
		text[--length] = '\0';
	return text;
}

long sysfs_number(long fallback, const char *pattern, ...)
{
	AUTO_FREE char *path = FORMAT_ARGUMENTS(pattern), *text = sysfs_read("%s", path);
	char *end = nullptr;
	long number = text ? strtol(text, &end, 0) : 0;
	return end == text ? fallback : number;
}

void parse_numbers(const char *text, u32_vec *numbers)
{
	for (char *end;; text = end) {
		u32 number = strtoul(text, &end, 10);

		if (end == text)
			return;
		vec_push(numbers, number);
	}
}

static bool parse_cpu(const char **text, u32 *cpu)
{
	char *end;
	unsigned long number = strtoul(*text, &end, 10);
	bool valid = end != *text && number < MAX_CPUS;

	*cpu = number;
	*text = end + strspn(end, " ");
	return valid;
}

bool parse_cpu_list(const char *text, u32_vec *members)
{
	while (is_set(text)) {
		u32 first, last;

		if (!parse_cpu(&text, &first))
			return false;
		last = first;
		if (*text == '-') {
			text++;
			if (!parse_cpu(&text, &last))
				return false;
		}
		if (last < first || (*text && *text != ',') || members->count > MAX_CPUS)
			return false;
		if (*text)
			text++;
		for (u32 cpu = first; cpu <= last; cpu++)
			vec_push(members, cpu);
	}
	return text != nullptr;
}
