// SPDX-License-Identifier: GPL-2.0-or-later
#include "patch/plan/c_uses.h"

enum {
	MAX_NAMES = 200
};

static const struct token *after_qualifiers(const struct token *at)
{
	while (token_is_any(at, "const volatile restrict __restrict"))
		at++;
	return at;
}

/* The names that `typedef struct { ... } a, *b;` gives. Pointer types do not count. */
static void add_typedef_names(struct planner *planner, const struct token *after, string_vec *names)
{
	for (const struct token *at = after; at < c_statement_end(after); at = token_after(at)) {
		bool is_attribute = token_is(at + 1, "(") || starts_with(at->start, "__");

		if (token_is_word(at) && !is_attribute && !token_is_any(at - 1, "* &") &&
		    after_qualifiers(at) == at)
			string_vec_add(names, text_of(planner, at));
	}
}

static void add_record_names(struct planner *planner, const struct record *record,
			     string_vec *names)
{
	struct record outer = *record;

	/* A type without a name is known only by what holds it. */
	while (!outer.name && !token_is(c_statement_start(outer.keyword), "typedef"))
		if (!outer.keyword->parent || !c_record_of_body(outer.keyword->parent, &outer))
			return;
	if (outer.name)
		string_vec_add(names, text_of(planner, outer.name));
	if (token_is(c_statement_start(outer.keyword), "typedef"))
		add_typedef_names(planner, outer.body->partner + 1, names);
}

/* Whether the mention of a type declares a member of it, or makes it a base class. */
static bool is_held_at(const struct token *mention, const struct token *next, struct record *holder)
{
	struct declaration member;

	if (token_is_any(mention - 1, ": public protected private virtual") && token_is(next, "{"))
		return c_record_of_body(next, holder);
	if (!mention->parent || !c_record_of_body(mention->parent, holder))
		return false;
	return token_is(next, "{") || (token_is_word(next) && !token_is(next + 1, "(") &&
				       c_read_declaration(next, &member));
}

/* Follows one mention of a known name to an alias of it, or to a type that holds it. */
static void follow_mention(struct planner *planner, const struct token *mention,
			   struct type_uses *uses)
{
	const struct token *next = after_qualifiers(token_after_angles(mention + 1));
	const struct token *start = c_statement_start(mention);
	struct record holder;

	if (token_is(start, "typedef") && token_is_word(next)) {
		add_typedef_names(planner, next, &uses->names);
	} else if (token_is(start, "using") && token_is(start + 2, "=") && token_is(next, ";")) {
		string_vec_add(&uses->names, text_of(planner, start + 1));
	} else if (is_held_at(mention, next, &holder)) {
		add_record_names(planner, &holder, &uses->names);
		uses->has_holders = true;
	}
}

static bool may_use(struct source *file, const struct record *record)
{
	const char *home = path_basename(record->file->path);

	if (file == record->file)
		return true;
	if (!source_is_header(record->file) && !strstr(file->text, home))
		return false;
	return !defines_namesake(file, c_read_record, record);
}

static void add_file(source_vec *files, struct source *file)
{
	vec_each (known, files)
		if (*known == file)
			return;
	vec_push(files, file);
}

static void follow_names(struct planner *planner, const struct record *record,
			 struct type_uses *uses)
{
	for (size_t i = 0; i < MIN(uses->names.count, MAX_NAMES); i++) {
		const char *name = uses->names.items[i];
		AUTO_VEC source_vec files = search_around(planner, record->file, name);

		vec_each (file, &files) {
			if (!may_use(*file, record))
				continue;
			add_file(&uses->files, *file);
			tokens_each (token, source_tokens(*file))
				if (token_is(token, name))
					follow_mention(planner, token, uses);
		}
	}
}

void find_type_uses(struct planner *planner, const struct record *record, struct type_uses *uses)
{
	const struct token *closing = record->body->partner;

	*uses = (struct type_uses){};
	add_file(&uses->files, record->file);
	add_record_names(planner, record, &uses->names);
	uses->has_holders = !record->name && record->keyword->parent;
	follow_names(planner, record, uses);
	for (const struct token *at = closing + 1; at < c_statement_end(closing + 1);
	     at = token_after(at))
		if (token_is(at - 1, "*") && token_is_word(at))
			string_vec_add(&uses->pointers, text_of(planner, at));
}

void type_uses_free(struct type_uses *uses)
{
	vec_free(&uses->names);
	vec_free(&uses->pointers);
	vec_free(&uses->files);
}

/* For `T *name` and `T *other, *name`, the T. nullptr if the name is not being declared so. */
static const struct token *pointee_of(const struct token *name)
{
	const struct token *star = name - 1;
	struct declaration declaration;

	while (token_is_any(star, "const restrict __restrict"))
		star--;
	if (!token_is(star, "*"))
		return nullptr;

	const struct token *type = star - 1;

	if (token_is(type, ",") && c_read_declaration(name, &declaration) &&
	    declaration.after_specifiers)
		type = declaration.after_specifiers - 1;
	while (token_is_any(type, "const volatile"))
		type--;
	if (token_is_any(type, "* }"))
		return token_is(type - 1, "(") || token_is(type - 1, "sizeof") ? nullptr : type;
	return token_is_word(type) && !token_is_any(type, "sizeof return else") ? type : nullptr;
}

static bool is_in_scope(const struct token *declared, const struct token *use)
{
	const struct token *scope = declared->parent;

	if (scope && token_is(scope, "("))
		scope = token_after(scope);
	return !scope || (scope < use && use < scope->partner);
}

static bool is_declared_pointer_in(const struct type_uses *uses, struct source *file,
				   const struct token *name)
{
	tokens_each (token, source_tokens(file)) {
		const struct token *type = tokens_equal(token, name) ? pointee_of(token) : nullptr;

		if (type && token_is_among(type, &uses->names))
			return true;
	}
	return false;
}

bool points_to_type(const struct type_uses *uses, const struct token *name)
{
	bool is_member = token_is_any(name - 1, ". ->");

	if (!token_is_word(name))
		return false;
	if (token_is_among(name, &uses->pointers))
		return true;
	for (const struct token *at = name; !is_member && at->kind; at--) {
		const struct token *type = tokens_equal(at, name) ? pointee_of(at) : nullptr;

		if (type && is_in_scope(at, name))
			return token_is_among(type, &uses->names);
	}
	vec_each (file, &uses->files)
		if (is_declared_pointer_in(uses, *file, name))
			return true;
	return false;
}

/* The last name of `a.b->c`. */
static const struct token *last_of_path(const struct token *at)
{
	while (token_is_any(at + 1, ". -> ::") && token_is_word(at + 2))
		at += 2;
	return at;
}

static bool measures_type(const struct type_uses *uses, const struct token *size_of)
{
	const struct token *at = size_of + 1 + token_is(size_of + 1, "(");

	if (token_is(at, "*"))
		return points_to_type(uses, last_of_path(at + 1 + token_is(at + 1, "(")));
	while (token_is_any(at, "struct class union const volatile"))
		at++;
	at = last_of_path(at);
	if (token_is_among(at, &uses->names))
		return !token_is(after_qualifiers(token_after_angles(at + 1)), "*");
	return token_is(at + 1, "[") && !token_is_any(token_after(at + 1), ". ->") &&
	       points_to_type(uses, at);
}

const struct token *find_size_of(const struct type_uses *uses, const struct token *from,
				 const struct token *to)
{
	for (; from < to; from++)
		if (token_is(from, "sizeof") && measures_type(uses, from))
			return from;
	return nullptr;
}

static bool mentions_layout(const struct type_uses *uses, const struct token *arguments)
{
	for (const struct token *at = arguments; at < arguments->partner; at++) {
		const struct token *type = at + 2 + token_is(at + 2, "struct");

		if (token_is_any(at, "offsetof alignof _Alignof") &&
		    token_is_among(type, &uses->names))
			return true;
	}
	return find_size_of(uses, arguments, arguments->partner);
}

static void check_call(struct planner *planner, const struct type_uses *uses,
		       const struct source *file, const struct token *call)
{
	bool asserts = token_contains(call, "assert") || token_contains(call, "BUG_ON");
	bool transfers = token_is_any(call, "read write pread pwrite fread fwrite send recv sendto "
					    "recvfrom");

	if (asserts && mentions_layout(uses, call + 1))
		refuse(planner, "%s asserts the layout of %s", place_of(planner, file, call),
		       uses->names.count ? uses->names.items[0] : "the type");
	if (transfers && mentions_layout(uses, call + 1))
		warn_that(planner, "%s passes the type to %s(), so that format changes too",
			  place_of(planner, file, call), text_of(planner, call));
}

void check_layout_is_free(struct planner *planner, const struct type_uses *uses)
{
	vec_each (file, &uses->files)
		tokens_each (token, source_tokens(*file))
			if (token_is_word(token) && token_is(token + 1, "("))
				check_call(planner, uses, *file, token);
}

/* `at` follows a type, and may lead to a variable's initialiser or to a compound literal. */
static void check_initialiser(struct planner *planner, const struct source *file,
			      const struct token *at)
{
	const struct token *end = c_statement_end(at + token_is(at, ")"));

	for (; at < end; at = token_after(at)) {
		if (!token_is(at, "{"))
			continue;
		/* With a semicolon inside, it is the body of a function or a type. */
		if (token_find(at + 1, at->partner, "{") && !token_find(at, at->partner, ";"))
			refuse(planner, "the initialiser at %s depends on the layout",
			       place_of(planner, file, at));
		return;
	}
}

void check_no_nested_initialisers(struct planner *planner, const struct record *record,
				  const struct type_uses *uses)
{
	check_initialiser(planner, record->file, record->body->partner + 1);
	vec_each (file, &uses->files)
		tokens_each (token, source_tokens(*file))
			if (token_is_among(token, &uses->names))
				check_initialiser(planner, *file, token + 1);
}
