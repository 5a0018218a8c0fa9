// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Patches for Rust. Fields are parted by empty, aligned fields between them, so that every field
 * keeps its type and only the struct's literals change.
 */
#include "patch/plan/languages.h"

#define STANDARD_TRAITS "Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd"

struct field {
	const struct token *start; /* of its attributes */
	const struct token *visibility, *name;
};

typedef VEC(struct field) field_vec;

static bool read_record(const struct token *keyword, struct record *record)
{
	if (!token_is(keyword, "struct") || !token_is_word(keyword + 1))
		return false;

	const struct token *at = token_after_angles(keyword + 2);

	if (token_is(at, "where"))
		while (at->kind && !token_is_any(at, "{ ;"))
			at = token_after(at);
	record->keyword = keyword;
	record->name = keyword + 1;
	record->body = at;
	return token_is_any(at, "{ (") && at->partner->kind;
}

static bool starts_attribute(const struct token *token)
{
	return token_is(token, "#") && token_is(token + 1, "[");
}

/* The `pub` or `pub(crate)` before this token, or else the token. */
static const struct token *with_visibility(const struct token *token)
{
	const struct token *before = token_before(token);

	if (token_is(before, "(") && token_is(before - 1, "pub"))
		return before - 1;
	return token_is(before, "pub") ? before : token;
}

static const struct token *with_attributes(const struct token *token)
{
	while (token_is(token - 1, "]") && starts_attribute(token_before(token) - 1))
		token = token_before(token) - 1;
	return token;
}

static field_vec fields_of(const struct record *record)
{
	field_vec fields = {};

	tokens_inside (at, record->body)
		if (token_is_word(at) && token_is(at + 1, ":"))
			vec_push(&fields,
				 { with_attributes(with_visibility(at)), with_visibility(at), at });
	return fields;
}

static bool has_field(const struct record *record, const char *name)
{
	AUTO_VEC field_vec fields = fields_of(record);

	vec_each (field, &fields)
		if (token_is(field->name, name))
			return true;
	return token_is(record->body, "(");
}

/* The word inside one of the struct's attributes with this name, such as the C of #[repr(C)]. */
static const struct token *find_in_attribute(const struct record *record, const char *attribute,
					     const char *word)
{
	for (const struct token *at = with_attributes(with_visibility(record->keyword));
	     at < record->keyword; at++) {
		const struct token *found =
			token_is(at, attribute) ? token_find(at, at[1].partner, word) : nullptr;

		if (found)
			return found;
	}
	return nullptr;
}

static void add_attribute(struct planner *planner, const struct record *record, const char *text)
{
	const struct token *start = with_visibility(record->keyword);

	insert_text(planner, record->file, start->start, ORDER_ATTRIBUTE,
		    plan_format(planner, "%s%s", text, gap_before(planner, record->file, start)));
}

/* Of several, the largest alignment holds. */
static void align_record(struct planner *planner, const struct record *record)
{
	insert_comment(planner, record->file, with_visibility(record->keyword), EACH_APART);
	add_attribute(planner, record,
		      plan_format(planner, "#[repr(align(%u))]", planner->fix->alignment));
}

/* The traits that the struct derives, which its new fields need too. */
static const char *derived_traits(struct planner *planner, const struct record *record)
{
	AUTO_VEC string_vec traits = {};

	for (const struct token *at = with_attributes(with_visibility(record->keyword));
	     at < record->keyword; at++) {
		if (!token_is(at, "derive"))
			continue;
		tokens_inside (trait, at + 1) {
			if (token_is_any(trait, STANDARD_TRAITS))
				string_vec_add(&traits, text_of(planner, trait));
			else if (token_is_word(trait) && !token_is(trait + 1, "::"))
				refuse(planner, "%s derives %s, which would see a new field",
				       text_of(planner, record->name), text_of(planner, trait));
		}
	}
	return pool_take(&planner->project->strings, text_join(&traits, ", ", ", ", SIZE_MAX));
}

static void define_marker(struct planner *planner, const struct record *record, const char *marker)
{
	const struct token *closing = record->body->partner;
	const struct token *visibility = with_visibility(record->keyword);
	const char *indent = indent_of(planner, record->file, record->keyword);
	const char *traits = derived_traits(planner, record);
	const char *derive =
		*traits ? plan_format(planner, "%s#[derive(%s)]\n", indent, traits) : "";

	if (token_find(record->file->tokens.first, record->file->tokens.end, marker))
		refuse(planner, "the name %s is taken", marker);
	insert_text(planner, record->file, closing->end, ORDER_DEFINITION,
		    plan_format(planner,
				"\n\n%s/// An empty array of these starts a new cache line, to "
				"avoid false sharing.\n%s%s#[repr(align(%u))]\n%s%.*sstruct %s;",
				indent, derive, indent, planner->fix->alignment, indent,
				(int)(record->keyword->start - visibility->start),
				visibility->start, marker));
}

/* Which of the planned lines a field goes to. The plan is in the compiler's order of fields. */
static size_t line_of_field(const struct fix *fix, const struct token *name)
{
	size_t line = 0;

	vec_each (member, &fix->type.members) {
		vec_each (part, &fix->parts)
			line += equal(part->name, *member);
		if (token_is(name, *member))
			return line;
	}
	return SIZE_MAX;
}

/* Puts an entry into a list in braces, above any comment on the entry that follows. */
static void insert_entry(struct planner *planner, const struct source *file,
			 const struct token *next, const char *entry)
{
	if (next->fresh_line)
		insert_text(planner, file, next->fresh_line, ORDER_CODE,
			    plan_format(planner, "%s%s,\n", indent_of(planner, file, next), entry));
	else
		insert_text(planner, file, next->start, ORDER_CODE,
			    plan_format(planner, "%s, ", entry));
}

static bool is_in_impl_of(const struct token *token, const struct token *name)
{
	for (const struct token *block = token->parent; block; block = block->parent) {
		bool names_it = false;

		for (const struct token *at = block - 1; at->kind && !token_is_any(at, "; { }");
		     at--) {
			if (token_is_any(at, "where for"))
				names_it &= token_is(at, "for");
			if (token_is(at, "impl") && !token_is_any(at - 1, "-> : & ( , <"))
				return names_it;
			names_it |= tokens_equal(at, name);
		}
	}
	return false;
}

/* The brace of a literal or a pattern that starts at this token, or nullptr. */
static const struct token *literal_at(const struct token *at, const struct record *record)
{
	const struct token *brace = at + 1, *path = at;

	if (!tokens_equal(at, record->name) && !token_is(at, "Self"))
		return nullptr;
	if (token_is(brace, "::"))
		brace = token_after_angles(brace + 1);
	while (token_is(path - 1, "::") && token_is_word(path - 2))
		path -= 2;
	while (token_is_any(path - 1, "& mut") || path[-1].kind == TOKEN_QUOTED)
		path--;
	if (!token_is(brace, "{") || token_is_any(path - 1, "-> struct enum"))
		return nullptr;
	return !token_is(at, "Self") || is_in_impl_of(at, record->name) ? brace : nullptr;
}

/* The first token of the entry for this field, or nullptr. */
static const struct token *entry_for(const struct token *brace, const struct token *field)
{
	tokens_inside (at, brace) {
		const struct token *start = at;

		if (!tokens_equal(at, field) || !token_is_any(at + 1, ": , }"))
			continue;
		while (token_is_any(start - 1, "ref mut"))
			start--;
		start = with_attributes(start);
		if (start - 1 == brace || token_is(start - 1, ","))
			return start;
	}
	return nullptr;
}

/* A literal that ends in `..rest`, or a pattern that ends in `..`, needs no new entry. */
static bool has_rest(const struct token *brace)
{
	tokens_inside (at, brace)
		if (token_is(at, "..") && token_is_any(at - 1, "{ ,"))
			return true;
	return false;
}

static void complete_literals(struct planner *planner, struct source *file,
			      const struct record *record, const struct token *field,
			      const char *entry)
{
	tokens_each (at, source_tokens(file)) {
		bool is_aliased =
			token_is(at + 1, "as") ||
			(token_is(at - 1, "=") && token_is(at - 3, "type") && !at->parent);

		if (tokens_equal(at, record->name) && is_aliased)
			refuse(planner, "%s gives %s another name, so its literals may be missed",
			       place_of(planner, file, at), text_of(planner, at));

		const struct token *brace = literal_at(at, record);

		if (!brace || has_rest(brace))
			continue;
		if (entry_for(brace, field))
			insert_entry(planner, file, entry_for(brace, field), entry);
		else if (token_is(brace + 1, "$"))
			refuse(planner, "a macro at %s builds %s", place_of(planner, file, at),
			       text_of(planner, record->name));
	}
}

static bool may_be_library(struct planner *planner)
{
	AUTO_VEC source_vec files = project_search(planner->project, LANGUAGE_RUST, "");
	bool has_main = false;

	vec_each (file, &files) {
		if (equal(path_basename((*file)->path), "lib.rs"))
			return true;
		has_main |= equal(path_basename((*file)->path), "main.rs");
	}
	return !has_main;
}

static void start_line_at(struct planner *planner, const struct record *record,
			  const struct field *field, const char *marker)
{
	const char *name = plan_format(planner, "_before_%s", text_of(planner, field->name));
	const char *entry = plan_format(planner, "%s: []", name);
	int visibility = (int)(field->name->start - field->visibility->start);
	AUTO_VEC source_vec files =
		search_around(planner, record->file, text_of(planner, record->name));

	if (token_find(field->start, field->name, "cfg"))
		refuse(planner, "`%s` exists only in some builds", text_of(planner, field->name));
	insert_entry(planner, record->file, field->start,
		     plan_format(planner, "%.*s%s: [%s; 0]", visibility, field->visibility->start,
				 name, marker));
	vec_each (file, &files)
		if (!defines_namesake(*file, read_record, record))
			complete_literals(planner, *file, record, field->name, entry);
	if (token_is(field->name - 1, "pub") && token_is(record->keyword - 1, "pub") &&
	    may_be_library(planner))
		warn_that(planner,
			  "%s is public, and its literals in other crates need the new fields",
			  text_of(planner, record->name));
}

static void part_fields(struct planner *planner, const struct record *record)
{
	AUTO_VEC field_vec fields = fields_of(record);
	const char *marker = plan_format(planner, "%sLine", text_of(planner, record->name));
	size_t current = SIZE_MAX;

	if (token_is(record->body, "(")) {
		refuse(planner, "a new field would renumber the fields of %s",
		       text_of(planner, record->name));
		return;
	}
	if (!find_in_attribute(record, "repr", "C"))
		add_attribute(planner, record, "#[repr(C)]");
	if (find_in_attribute(record, "derive", "Debug"))
		warn_that(planner, "%s derives Debug, so {:?} will print its new fields too",
			  text_of(planner, record->name));
	define_marker(planner, record, marker);
	vec_each (field, &fields) {
		size_t line = line_of_field(planner->fix, field->name);

		if (line == SIZE_MAX)
			continue;
		if (current != SIZE_MAX && line != current)
			start_line_at(planner, record, field, marker);
		current = line;
	}
}

static void check_assertions(struct planner *planner, const struct record *record)
{
	AUTO_VEC source_vec files =
		search_around(planner, record->file, text_of(planner, record->name));

	vec_each (file, &files) {
		tokens_each (at, source_tokens(*file)) {
			const struct token *outer = at->parent;
			bool measures = token_is_any(at, "size_of align_of") && outer &&
					token_contains(outer - 2, "assert");

			if ((measures || token_is(at, "transmute")) &&
			    tokens_equal(at + 3, record->name))
				refuse(planner, "%s depends on the size of %s",
				       place_of(planner, *file, at), text_of(planner, at + 3));
		}
	}
}

static void change_type(struct planner *planner)
{
	struct record record;

	if (!find_record_by_name(planner, read_record, has_field, &record))
		return;
	if (find_in_attribute(&record, "repr", "packed") ||
	    find_in_attribute(&record, "repr", "transparent"))
		refuse(planner, "the repr of %s fixes its layout", text_of(planner, record.name));
	check_assertions(planner, &record);
	if (planner->fix->kind == FIX_ALIGN_MEMBERS)
		part_fields(planner, &record);
	else
		align_record(planner, &record);
}

static bool is_in_use_declaration(const struct token *token)
{
	while (token->kind && !token_is_any(token, "; } use"))
		token--;
	return token_is(token, "use");
}

static void reach_into_static(struct planner *planner, struct source *file,
			      const struct token *declared)
{
	const char *name = text_of(planner, declared);
	const char *in_format = plan_format(planner, "{%s", name);

	tokens_each (at, source_tokens(file)) {
		if (at->kind == TOKEN_QUOTED && token_contains(at, in_format))
			refuse(planner, "%s names `%s` in a string", place_of(planner, file, at),
			       name);
		if (at == declared || !token_is(at, name) || token_is(at - 1, "."))
			continue;
		if (token_is_any(at - 1, "static const") || token_is(at + 1, "as"))
			refuse(planner, "%s has another `%s`", place_of(planner, file, at), name);
		if (!is_in_use_declaration(at))
			insert_text(planner, file, at->end, ORDER_CODE, ".0");
	}
}

/* `static A: T = x;` becomes `static A: OwnLine<T> = OwnLine(x);`, and each `A` becomes `A.0`. */
static void wrap_static(struct planner *planner, struct source *file, const struct token *name)
{
	const struct token *start = with_attributes(with_visibility(name - 1)), *equals = name;
	AUTO_VEC source_vec files = search_around(planner, file, text_of(planner, name));

	while (equals->kind && !token_is(equals, "="))
		equals = token_after(equals);

	const struct token *end = equals;

	while (end->kind && !token_is(end, ";"))
		end = token_after(end);
	if (!end->kind || start != name - 1 || name->parent ||
	    token_find(file->tokens.first, file->tokens.end, "OwnLine")) {
		refuse(planner, "`%s` is not a plain private static", text_of(planner, name));
		return;
	}
	insert_text(planner, file, file->tokens.end[-1].end, ORDER_DEFINITION,
		    plan_format(planner,
				"\n\n/// Gives a value its own cache lines, to avoid false "
				"sharing.\n#[repr(align(%u))]\nstruct OwnLine<T>(T);",
				planner->fix->alignment));
	insert_text(planner, file, name[2].start, ORDER_ATTRIBUTE, "OwnLine<");
	insert_text(planner, file, equals[-1].end, ORDER_CODE, ">");
	insert_text(planner, file, equals[1].start, ORDER_ATTRIBUTE, "OwnLine(");
	insert_text(planner, file, end->start, ORDER_CODE, ")");
	reach_into_static(planner, file, name);
	vec_each (other, &files)
		if (*other != file &&
		    (strstr((*other)->text, "super::") || strstr((*other)->text, "crate::")))
			refuse(planner, "%s may use `%s` too", path_basename((*other)->path),
			       text_of(planner, name));
}

static void wrap_variable(struct planner *planner, const struct fix_part *variable)
{
	struct source *file = open_for_change(planner, variable->file);
	const char *name = bare_name(planner, variable->name);

	if (!file)
		return;
	tokens_each (at, source_tokens(file)) {
		if (at->line == variable->line && token_is(at, name) &&
		    token_is(at - 1, "static") && token_is(at + 1, ":")) {
			wrap_static(planner, file, at);
			return;
		}
	}
	refuse(planner, "`%s` is not a plain private static", name);
}

void plan_rust(struct planner *planner)
{
	if (planner->fix->kind == FIX_ALIGN_VARIABLES)
		vec_each (variable, &planner->fix->parts)
			wrap_variable(planner, variable);
	else if (planner->fix->type.is_users_own)
		change_type(planner);
	else
		wrap_rust_elements(planner);
}
