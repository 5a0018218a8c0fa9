// SPDX-License-Identifier: GPL-2.0-or-later
/* Patches for Go. It cannot align to a cache line, so they add blank fields as padding. */
#include "patch/plan/go_syntax.h"
#include "patch/plan/languages.h"

#include <inttypes.h>

static bool read_record(const struct token *keyword, struct record *record)
{
	if (!token_is(keyword, "struct") || !token_is(keyword + 1, "{") ||
	    !keyword[1].partner->kind)
		return false;

	const struct token *name = token_before(keyword), *group = keyword->parent;

	if (token_is(name, "[")) /* of type parameters */
		name--;

	bool is_named = token_is_word(name) &&
			(token_is(name - 1, "type") || (group && token_is(group - 1, "type")));

	record->keyword = keyword;
	record->name = is_named ? name : nullptr;
	record->body = keyword + 1;
	return true;
}

/* Gives the field's name, or an embedded field's first token. nullptr if there is no such field. */
static const struct token *find_field(const struct record *record, const char *name)
{
	tokens_inside (start, record->body) {
		if (!go_starts_field(start))
			continue;

		const struct token *type = go_type_of_field(start);

		if (type == start && token_find(start, go_last_of_field(start) + 1, name))
			return start;
		if (token_find(start, type, name))
			return token_find(start, type, name);
	}
	return nullptr;
}

static bool has_field(const struct record *record, const char *name)
{
	return find_field(record, name);
}

/*
 * With its type in the same column as that of a neighbour, as gofmt would put it. Its comment goes
 * after it, since one on a line of its own would end the column.
 */
static const char *padding_field(struct planner *planner, const struct token *neighbour, u64 size)
{
	const struct token *start = go_start_of_field(neighbour), *type = go_type_of_field(start);
	bool is_in_column = start->fresh_line && type->line == start->line && type > start;
	int width = is_in_column ? (int)(type->start - start->start) : 2;

	return plan_format(planner, "%-*s[%" PRIu64 "]byte", width, "_", size);
}

static void pad_before(struct planner *planner, const struct record *record, const char *member)
{
	const struct source *file = record->file;
	const struct token *name = find_field(record, member);

	if (!name) {
		refuse(planner, "a field that must move has no name");
		return;
	}

	const struct token *start = go_start_of_field(name), *type = go_type_of_field(start);
	/* A comment or an empty line above the field parts it from the new one. */
	bool is_parted = start->fresh_line && count_breaks(start->fresh_line, start->start) &&
			 start - 1 != record->body;
	const char *padding = padding_field(planner, is_parted ? token_before(start) : name,
					    planner->fix->alignment);
	const char *indent = indent_of(planner, file, start);
	const char *sentence = apart_sentence(planner, member);

	if (name == start && start->fresh_line) {
		insert_text(planner, file, start->fresh_line, ORDER_CODE,
			    plan_format(planner, "%s%s // %s\n", indent, padding, sentence));
		return;
	}

	const char *gap = start->fresh_line ? gap_before(planner, file, start) : "; ";

	insert_comment(planner, file, start, sentence);
	if (name == start)
		insert_text(planner, file, name->start, ORDER_CODE,
			    plan_format(planner, "%s; ", padding));
	else
		replace_text(planner, file, name[-1].start, name->start,
			     plan_format(planner, " %s%s_ [%u]byte%s",
					 text_between(planner, type, go_last_of_field(type)), gap,
					 planner->fix->alignment, gap));
}

static void pad_end(struct planner *planner, const struct record *record)
{
	const struct token *closing = record->body->partner, *last = token_before(closing);
	const struct fix *fix = planner->fix;
	const char *padding = padding_field(planner, last, fix->new_size - fix->old_size);
	const char *indent = indent_of(planner, record->file, go_start_of_field(last));

	if (closing->fresh_line) {
		insert_text(planner, record->file, closing->fresh_line, ORDER_CODE,
			    plan_format(planner, "%s%s // " EACH_APART "\n", indent, padding));
		return;
	}
	insert_comment(planner, record->file, record->keyword, EACH_APART);
	insert_text(planner, record->file, closing[-1].end, ORDER_CODE,
		    plan_format(planner, token_is(last, ";") ? " %s" : "; %s", padding));
}

/* `depth` counts the arrays, slices and maps around the struct, whose literals omit its name. */
static bool lists_values_in_order(const struct token *brace, size_t depth)
{
	if (!depth)
		return brace + 1 < brace->partner && !token_is(brace + 2, ":");
	tokens_inside (at, brace)
		if (token_is(at, "{") && token_is_any(at - 1, "{ , :") &&
		    lists_values_in_order(at, depth - 1))
			return true;
	return false;
}

/* The type runs from `first` to just before `after`. */
static void check_literal(struct planner *planner, const struct source *file,
			  const struct token *first, const struct token *after)
{
	size_t depth = 0;

	if (token_is(after, "["))
		after = token_after(after);
	if (token_is(first - 1, "."))
		first -= 2;
	while (token_is_any(first - 1, "* ]")) {
		depth += token_is(first - 1, "]");
		first = token_before(first);
	}
	first -= token_is(first - 1, "map");
	/* After a parenthesis it is a function's result, and the brace starts the body. */
	if (token_is(after, "{") && !token_is(first - 1, ")") &&
	    lists_values_in_order(after, depth))
		refuse(planner,
		       "the literal at %s lists the fields in order; name them there first",
		       place_of(planner, file, after));
}

static void check_literals(struct planner *planner, const struct record *record)
{
	check_literal(planner, record->file, record->keyword, record->body->partner + 1);
	if (!record->name)
		return;

	AUTO_VEC source_vec files =
		search_around(planner, record->file, text_of(planner, record->name));

	vec_each (file, &files) {
		if (defines_namesake(*file, read_record, record))
			continue;
		tokens_each (at, source_tokens(*file))
			if (at != record->name && tokens_equal(at, record->name))
				check_literal(planner, *file, at, at + 1);
	}
}

void check_go_literals(struct planner *planner, struct source *file, const struct token *keyword)
{
	struct record record = { .file = file };

	if (read_record(keyword, &record))
		check_literals(planner, &record);
}

static void change_type(struct planner *planner)
{
	struct record record;

	if (!find_record_by_name(planner, read_record, has_field, &record))
		return;
	check_literals(planner, &record);
	if (planner->fix->kind != FIX_ALIGN_MEMBERS)
		pad_end(planner, &record);
	else
		vec_each (part, &planner->fix->parts)
			pad_before(planner, &record, part->name);
}

void plan_go(struct planner *planner)
{
	if (planner->fix->kind == FIX_ALIGN_VARIABLES)
		refuse(planner,
		       "Go cannot align variables, and moving them would change every use");
	else if (planner->fix->type.is_users_own)
		change_type(planner);
	else
		wrap_go_elements(planner);
}
