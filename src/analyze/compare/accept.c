// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/compare/accept.h"

#include "analyze/findings/subject.h"

/* What a line is compared with, for one finding. All of it is without spacing. */
struct target {
	struct set_finding *entry;
	const char *key;
	string_vec aliases, key_names, names;
};

typedef VEC(struct target) target_vec;

/* The length of the space or quotation mark at the start of the text, or 0. */
static size_t filler_length(const char *text)
{
	/* Text from a web page, or from files put together, brings the invisible ones along. */
	static const char *const fillers[] = { " ",	 "\t",	   "\f",     "\v",     "\"",
					       "`",	 "'",	   "\u00a0", "\u200b", "\u202f",
					       "\u3000", "\ufeff", "\u201c", "\u201d" };

	for (size_t i = 0; i < ARRAY_SIZE(fillers); i++)
		if (starts_with(text, fillers[i]))
			return strlen(fillers[i]);
	return 0;
}

static const char *without_spacing(struct pool *strings, const char *text)
{
	char *bare = allocate(strlen(text) + 1, 1), *end = bare;

	while (*text) {
		size_t filler = filler_length(text);

		if (filler)
			text += filler;
		else
			*end++ = *text++;
	}
	return pool_take(strings, bare);
}

/* A finding's name ends in "and 3 more" if it has many fields. That is no part of the last one. */
static void cut_count_of_rest(char *list)
{
	for (char *at = list; (at = strstr(at, "and")); at++) {
		size_t digits = strspn(at + strlen("and"), "0123456789");

		if (digits && equal(at + strlen("and") + digits, "more"))
			*at = '\0';
	}
}

static string_vec split_names(struct pool *strings, const char *text)
{
	AUTO_FREE char *list = format("%s", without_spacing(strings, text));
	string_vec names = {};

	cut_count_of_rest(list);
	for (const char *at = list; *at; at += *at == ',') {
		size_t length = list_item_length(at);

		if (length)
			vec_push(&names, pool_take(strings, checked(strndup(at, length))));
		at += length;
	}
	return names;
}

/* The strings are of one pool, so equal ones have equal addresses. */
static size_t count_common(const string_vec *sought, const string_vec *among)
{
	size_t count = 0;

	vec_each (name, sought) {
		bool found = false;

		vec_each (other, among)
			found |= *other == *name;
		count += found;
	}
	return count;
}

static bool has_all(const string_vec *sought, const string_vec *among)
{
	return sought->count && count_common(sought, among) == sought->count;
}

/* A line holds a key, or a finding's name, from which a rare field may be missing. */
static bool line_matches(const string_vec *names, const struct target *target)
{
	return count_common(&target->aliases, names) || has_all(&target->key_names, names) ||
	       has_all(&target->names, names);
}

/* A # within a word is part of a name, as in "{lambda()#1}". */
static void cut_comment(char *line)
{
	bool after_space = true;

	for (char *at = line; *at; at += filler_length(at) ?: 1) {
		if (*at == '#' && (after_space || !at[1] || filler_length(at + 1))) {
			*at = '\0';
			return;
		}
		after_space = filler_length(at);
	}
}

/* People paste the whole of the line that `check` printed. */
static char *skip_label(char *line)
{
	return starts_with(line, "FAILED:") ? line + strlen("FAILED:") : line;
}

static size_t count_common_pairs(const char *a, const char *b)
{
	size_t count = 0;

	for (; a[0] && a[1]; a++)
		count += strcasestr(b, (char[]){ a[0], a[1], '\0' }) != nullptr;
	return count;
}

/* By the pairs of letters in common, which also ranks names that are too far apart for a typo. */
static const char *find_nearest_key(const target_vec *targets, const char *bare_line)
{
	const char *nearest = nullptr;
	double best = -1;

	vec_each (target, targets) {
		size_t common = count_common_pairs(bare_line, target->key) +
				count_common_pairs(target->key, bare_line);
		double likeness =
			(double)common / (double)(strlen(bare_line) + strlen(target->key));

		if (!target->entry->accepted && likeness > best) {
			best = likeness;
			nearest = target->entry->finding->key;
		}
	}
	return nearest;
}

static struct target target_of(struct pool *strings, struct set_finding *entry)
{
	const struct finding *finding = entry->finding;
	struct target target = {
		.entry = entry,
		.key = without_spacing(strings, finding->key),
		.key_names = split_names(strings, finding->key_name),
		.names = split_names(strings, finding->name),
	};

	vec_each (alias, &finding->aliases)
		vec_push(&target.aliases, without_spacing(strings, *alias));
	return target;
}

static void apply_line(const target_vec *targets, char *line, u32 number,
		       struct unmatched_lines *unmatched)
{
	cut_comment(line);
	line = text_trim(skip_label(text_trim(line)));

	AUTO_VEC string_vec names = split_names(&unmatched->strings, line);
	bool matched = false;

	if (!names.count)
		return;
	vec_each (target, targets) {
		if (line_matches(&names, target)) {
			target->entry->accepted = true;
			matched = true;
		}
	}
	if (!matched)
		vec_push(&unmatched->lines,
			 { .number = number,
			   .text = pool_take(&unmatched->strings, text_printable(line)) });
}

void accept_findings(struct report_set *set, const char *text, struct unmatched_lines *unmatched)
{
	struct pool *strings = &unmatched->strings;
	AUTO_VEC target_vec targets = {};

	vec_each (entry, &set->findings)
		vec_push(&targets, target_of(strings, entry));
	for (u32 number = 1; *text; number++) {
		size_t length = strcspn(text, "\r\n");
		AUTO_FREE char *line = checked(strndup(text, length));

		apply_line(&targets, line, number, unmatched);
		text += length;
		text += *text == '\r';
		text += *text == '\n';
	}
	vec_each (line, &unmatched->lines)
		line->nearest_key =
			find_nearest_key(&targets, without_spacing(strings, line->text));
	vec_each (target, &targets) {
		vec_free(&target->aliases);
		vec_free(&target->key_names);
		vec_free(&target->names);
	}
}
