// SPDX-License-Identifier: GPL-2.0-or-later
/* Patches for Go. It cannot align to a cache line, so they add blank fields as padding. */
#include "patch/plan/arrays.h"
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
	record->name = is_named ? name : NULL;
	record->body = keyword + 1;
	return true;
}

static bool starts_field(const struct token *token)
{
	return token_is_any(token - 1, "{ ;") || (token->fresh_line && !token_is(token - 1, ","));
}

/* The first token of the type, in `a, b T`. An embedded field has only a type. */
static const struct token *type_of_field(const struct token *start)
{
	const struct token *at = start;

	while (token_is_word(at) && token_is(at + 1, ","))
		at += 2;

	bool is_embedded = !token_is_word(at) || at[1].fresh_line || at[1].kind == TOKEN_QUOTED ||
			   token_is_any(at + 1, ". ; }");

	return is_embedded ? start : at + 1;
}

static const struct token *last_of_field(const struct token *at)
{
	while (!token_is_any(token_after(at), "; } )") && token_after(at)->kind &&
	       !starts_field(token_after(at)))
		at = token_after(at);
	return at->partner;
}

/* Gives the field's name, or an embedded field's first token. NULL if there is no such field. */
static const struct token *find_field(const struct record *record, const char *name)
{
	tokens_inside (start, record->body) {
		if (!starts_field(start))
			continue;

		const struct token *type = type_of_field(start);

		if (type == start && token_find(start, last_of_field(start) + 1, name))
			return start;
		if (token_find(start, type, name))
			return token_find(start, type, name);
	}
	return NULL;
}

static bool has_field(const struct record *record, const char *name)
{
	return find_field(record, name);
}

static const struct token *start_of_field(const struct token *at)
{
	while (at->kind && !starts_field(at))
		at = token_before(at);
	return at;
}

/* With its type in the same column as that of a neighbour, as gofmt would put it. */
static const char *padding_field(struct planner *planner, const struct token *neighbour, u64 size)
{
	const struct token *start = start_of_field(neighbour), *type = type_of_field(start);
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

	const struct token *start = start_of_field(name), *type = type_of_field(start);
	const char *padding = padding_field(planner, name, planner->fix->alignment);
	const char *indent = indent_of(planner, file, start);
	const char *sentence = apart_sentence(planner, member);

	if (name == start && start->fresh_line) {
		insert_text(
			planner, file, start->fresh_line, ORDER_CODE,
			plan_format(planner, "%s// %s\n%s%s\n", indent, sentence, indent, padding));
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
					 text_between(planner, type, last_of_field(type)), gap,
					 planner->fix->alignment, gap));
}

static void pad_end(struct planner *planner, const struct record *record)
{
	const struct token *closing = record->body->partner, *last = token_before(closing);
	const struct fix *fix = planner->fix;
	const char *padding = padding_field(planner, last, fix->new_size - fix->old_size);
	const char *indent = indent_of(planner, record->file, start_of_field(last));

	if (closing->fresh_line) {
		insert_text(planner, record->file, closing->fresh_line, ORDER_CODE,
			    plan_format(planner, "%s// " EACH_APART "\n%s%s\n", indent, indent,
					padding));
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

/* The name in `var name T`, if nothing else is declared or set there. */
static bool is_plain_variable(const struct token *name)
{
	bool in_group = name->parent && token_is(name->parent - 1, "var") && starts_field(name);

	if (!token_is(name - 1, "var") && !in_group)
		return false;
	return !token_is(name + 1, ",") && !token_find(name, last_of_field(name) + 1, "=");
}

static const struct token *find_variable(struct planner *planner, const char *name,
					 struct source **home)
{
	AUTO_VEC source_vec files = project_search(planner->project, LANGUAGE_GO, name);
	const struct token *found = NULL;
	size_t count = 0;

	vec_each (file, &files) {
		tokens_each (at, source_tokens(*file)) {
			if ((*file)->recorded_name && token_is(at, name) && is_plain_variable(at)) {
				found = at;
				*home = *file;
				count++;
			}
		}
	}
	return count == 1 ? found : NULL;
}

/* `var counts [8]int64` becomes `var counts [8]struct{ value int64; _ [56]byte }`. */
static void wrap_elements(struct planner *planner)
{
	const struct fix *fix = planner->fix;
	struct source *file;
	const struct token *name =
		find_variable(planner, bare_name(planner, fix->holder.name), &file);

	if (!name || !token_is(name + 1, "[") || token_is(name + 2, "]") ||
	    token_is(token_after(name + 1), "[")) {
		refuse_to_wrap(planner);
		return;
	}

	const char *indent = indent_of(planner, file, name);

	insert_comment(planner, file, name, EACH_APART);
	insert_text(planner, file, token_after(name + 1)->start, ORDER_CODE,
		    plan_format(planner, "struct {\n%s\t" WRAPPED_MEMBER " ", indent));
	insert_text(planner, file, last_of_field(name)->end, ORDER_CODE,
		    plan_format(planner, "\n%s\t_     [%" PRIu64 "]byte\n%s}", indent,
				fix->new_size - fix->old_size, indent));
	reach_through_wrapper(planner, file, name, !name->parent || token_is(name->parent, "("));
}

void plan_go(struct planner *planner)
{
	if (planner->fix->kind == FIX_ALIGN_VARIABLES)
		refuse(planner,
		       "Go cannot align variables, and moving them would change every use");
	else if (planner->fix->type.is_users_own)
		change_type(planner);
	else
		wrap_elements(planner);
}
