// SPDX-License-Identifier: GPL-2.0-or-later
/* Patches for C and C++. They align and never reorder, so initialisers keep their meaning. */
#include "patch/plan/c.h"

#include "patch/plan/c_heap.h"
#include "patch/plan/languages.h"

static const char *gnu_attribute(struct planner *planner)
{
	return plan_format(planner, "__attribute__((aligned(%u)))", planner->fix->alignment);
}

/* A header that C++ sees may be meant for C as well. */
static bool may_be_c(const struct planner *planner, const struct source *file)
{
	return planner->fix->language == LANGUAGE_C ||
	       (file->language == LANGUAGE_C &&
		(strstr(file->text, "__cplusplus") || strstr(file->text, "typedef struct")));
}

const char *c_alignment_specifier(struct planner *planner, struct source *file,
				  const struct token *use)
{
	u32 year = c_standard_year(planner, file);

	if (year && year < 2011)
		return gnu_attribute(planner);

	/* It is a keyword from C23 on, but older code may include a header too. */
	bool is_keyword =
		planner->fix->language == LANGUAGE_C && year >= 2023 && !source_is_header(file);

	if (may_be_c(planner, file) && !is_keyword)
		c_include(planner, file, use, "stdalign.h");
	return plan_format(planner, "alignas(%u)", planner->fix->alignment);
}

bool c_raise_existing(struct planner *planner, const struct source *file, const struct token *from,
		      const struct token *to)
{
	for (const struct token *at = from; at < to;
	     at = token_is(at, "{") ? at->partner : at + 1) {
		const struct token *number = at + 2;

		if (!token_is_any(at, "alignas _Alignas aligned __aligned__") ||
		    number->kind != TOKEN_NUMBER || !token_is(number + 1, ")"))
			continue;
		if (strtoul(number->start, nullptr, 0) < planner->fix->alignment)
			replace_text(planner, file, number->start, number->end,
				     plan_format(planner, "%u", planner->fix->alignment));
		return true;
	}
	return false;
}

/* Makes `int a, b` into `int a; int b`. */
static void split_at(struct planner *planner, const struct source *file,
		     const struct declaration *declaration, const struct token *comma)
{
	const struct token *start = declaration->start, *next = comma + 1;
	bool is_bare_gap = comma->end + strspn(comma->end, " \t\r\n") == next->start;
	const char *type = text_between(planner, start, declaration->after_specifiers - 1);

	if (is_bare_gap)
		replace_text(planner, file, comma->start, next->start,
			     plan_format(planner, ";%s", gap_before(planner, file, start)));
	else
		replace_text(planner, file, comma->start, comma->end, ";");
	insert_text(planner, file, next->start, ORDER_CODE, plan_format(planner, "%s ", type));
}

static bool has_directive_inside(const struct declaration *declaration)
{
	for (const struct token *at = declaration->start + 1; at <= declaration->end; at++)
		if (at->follows_directive)
			return true;
	return false;
}

static void align_declaration(struct planner *planner, struct source *file,
			      const struct declaration *declaration)
{
	const struct token *before = declaration->comma_before, *after = declaration->comma_after;
	const struct token *start = before ? before + 1 : declaration->start;
	bool can_split = declaration->after_specifiers && !has_directive_inside(declaration) &&
			 c_statement_start(declaration->start) == declaration->start;

	if (!before && !after && c_raise_existing(planner, file, start, declaration->end))
		return;
	/* An attribute after the name belongs to that name alone, whatever stands around it. */
	if (declaration->has_unclear_start || ((before || after) && !can_split)) {
		insert_text(planner, file, declaration->after_declarator[-1].end, ORDER_ATTRIBUTE,
			    plan_format(planner, " %s", gnu_attribute(planner)));
		return;
	}
	if (before)
		split_at(planner, file, declaration, before);
	if (after)
		split_at(planner, file, declaration, after);
	insert_text(planner, file, start->start, ORDER_ATTRIBUTE,
		    plan_format(planner, "%s ", c_alignment_specifier(planner, file, start)));
}

typedef VEC(struct declaration) declaration_vec;

/* The branches of an #if may each declare it. */
static declaration_vec find_member(const struct record *record, const char *name)
{
	declaration_vec found = {};

	for (const struct token *at = record->body; at < record->body->partner; at++) {
		struct declaration declaration;

		if (token_is(at, name) && c_read_declaration(at, &declaration) &&
		    declaration.start->parent == record->body &&
		    !token_is(declaration.after_declarator, "("))
			vec_push(&found, declaration);
	}
	return found;
}

static bool is_bit_field(const struct declaration *declaration)
{
	return token_is(declaration->after_declarator, ":");
}

static void align_member(struct planner *planner, const struct record *record, const char *name)
{
	AUTO_VEC declaration_vec found = find_member(record, name);
	const char *place = place_of(planner, record->file, record->keyword);

	if (!*name)
		refuse(planner, "a part of the type at %s that must move has no name", place);
	else if (!found.count)
		refuse(planner, "a macro declares `%s` in the type at %s", name, place);
	vec_each (declaration, &found) {
		if (is_bit_field(declaration))
			refuse(planner, "`%s` is a bit-field, which cannot be aligned", name);
		insert_comment(planner, record->file,
			       declaration->comma_before ? declaration->start : declaration->name,
			       apart_sentence(planner, name));
		align_declaration(planner, record->file, declaration);
	}
}

/* C cannot put alignas on a type, but a struct is as aligned as its first member. */
static void align_record(struct planner *planner, const struct record *record)
{
	const struct token *keyword = record->keyword, *next = keyword + 1;
	AUTO_VEC declaration_vec first = find_member(record, planner->fix->type.first_member);
	bool is_c = may_be_c(planner, record->file);
	bool has_gnu_attribute = token_is_word(next) && next != record->name &&
				 !token_is(next, "alignas") && !token_is(next + 1, "::");
	const char *specifier = gnu_attribute(planner);

	insert_comment(planner, record->file, c_statement_start(keyword), EACH_APART);
	if (c_raise_existing(planner, record->file, keyword, record->body))
		return;
	if ((is_c || has_gnu_attribute) && first.count == 1 && !is_bit_field(first.items)) {
		align_declaration(planner, record->file, first.items);
		return;
	}
	/* Compilers reject a mix of both kinds of attribute here. */
	if (!is_c && !has_gnu_attribute)
		specifier = c_alignment_specifier(planner, record->file, keyword);
	insert_text(planner, record->file, keyword->end, ORDER_ATTRIBUTE,
		    plan_format(planner, " %s", specifier));
}

/* One line may define several types. The name and the first member tell them apart. */
static int likeness(struct planner *planner, const struct record *record)
{
	const struct fix_type *type = &planner->fix->type;
	AUTO_VEC declaration_vec first = find_member(record, type->first_member);
	bool has_name = record->name && token_is(record->name, bare_name(planner, type->name));

	if (type->line < c_statement_start(record->keyword)->line ||
	    type->line > record->body->line)
		return 0;
	return 2 * has_name + (first.count > 0);
}

static bool find_record(struct planner *planner, struct record *found)
{
	const struct fix_type *type = &planner->fix->type;
	struct source *file = open_for_change(planner, type->file);
	int best = 0, equals = 0;

	if (!file)
		return false;
	tokens_each (token, source_tokens(file)) {
		struct record record = { .file = file };
		int score = c_read_record(token, &record) ? likeness(planner, &record) : 0;

		if (score > best) {
			*found = record;
			best = score;
			equals = 0;
		}
		equals += score == best;
	}
	if (!best) {
		refuse(planner, "a macro defines the type at %s:%u", path_basename(file->path),
		       type->line);
		return false;
	}
	if (equals > 1) {
		refuse(planner, "%s defines several types that look alike",
		       place_of(planner, file, found->keyword));
		return false;
	}
	return true;
}

void c_check_new_aligns(struct planner *planner, const struct source *file)
{
	u32 year = c_standard_year(planner, file);

	if (year && year < 2017)
		refuse(planner, "before C++17, `new` ignores alignment; build with -std=c++17");
	else if (!year)
		warn_that(planner, "`new` and containers honour the alignment only from C++17 on");
}

/* Whether objects on the heap will be as aligned as the type says, once the patch is in. */
static void check_heap(struct planner *planner, const struct record *record, size_t allocations)
{
	if (!planner->fix->needs_aligned_allocator || allocations)
		return;
	if (planner->fix->language == LANGUAGE_C)
		refuse(planner, "the type is on the heap, and no allocation of it was found");
	else
		c_check_new_aligns(planner, record->file);
	tokens_inside (at, record->body)
		if (token_is(at, "operator") && token_is(at + 1, "new"))
			refuse(planner, "the operator new at %s may not give aligned memory",
			       place_of(planner, record->file, at));
}

void c_follow_new_layout(struct planner *planner, const struct record *record)
{
	CLEANUP(type_uses_free) struct type_uses uses;

	if (c_is_packed(record))
		refuse(planner, "the type at %s is packed, so something depends on its layout",
		       place_of(planner, record->file, record->keyword));
	find_type_uses(planner, record, &uses);
	check_layout_is_free(planner, &uses);
	if (!planner->fix->type.is_users_own)
		check_no_nested_initialisers(planner, record, &uses);
	check_heap(planner, record, align_allocations_of(planner, &uses));
}

static void change_type(struct planner *planner)
{
	struct record record;

	if (!find_record(planner, &record))
		return;
	c_follow_new_layout(planner, &record);
	if (planner->fix->kind != FIX_ALIGN_MEMBERS)
		align_record(planner, &record);
	else if (token_is(record.keyword, "union"))
		refuse(planner, "the members of a union cannot be parted");
	else
		vec_each (part, &planner->fix->parts)
			align_member(planner, &record, part->name);
}

bool c_find_variable(struct planner *planner, const struct fix_part *variable, struct source **file,
		     struct declaration *found)
{
	const char *name = bare_name(planner, variable->name);

	*file = open_for_change(planner, variable->file);
	if (!*file)
		return false;
	tokens_each (token, source_tokens(*file))
		if (token->line == variable->line && token_is(token, name) &&
		    c_read_declaration(token, found))
			return true;
	refuse(planner, "%s:%u is not a plain declaration of `%s`; a macro may make it",
	       path_basename((*file)->path), variable->line, name);
	return false;
}

static void align_variables(struct planner *planner)
{
	vec_each (variable, &planner->fix->parts) {
		struct declaration declaration;
		struct source *file;

		if (!c_find_variable(planner, variable, &file, &declaration))
			return;
		insert_comment(planner, file, c_statement_start(declaration.start), EACH_APART);
		align_declaration(planner, file, &declaration);
	}
}

/* Without a site, the allocations are found through the type, which must then be aligned too. */
static void allocate_aligned(struct planner *planner)
{
	if (planner->fix->has_site)
		align_allocation_at_site(planner);
	else if (planner->fix->type.is_users_own)
		change_type(planner);
	else
		refuse(planner, "it is not known where the data is allocated; record with --heap");
}

void plan_c(struct planner *planner)
{
	if (planner->fix->kind == FIX_ALIGN_VARIABLES)
		align_variables(planner);
	else if (planner->fix->kind == FIX_ALLOCATE_ALIGNED)
		allocate_aligned(planner);
	else if (planner->fix->type.is_users_own)
		change_type(planner);
	else
		c_wrap_elements(planner);
}
