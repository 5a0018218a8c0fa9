// SPDX-License-Identifier: GPL-2.0-or-later
#include "patch/plan/c_syntax.h"

#define ATTRIBUTES "__attribute__ __attribute alignas _Alignas __declspec"
#define QUALIFIERS                                                                                 \
	"const volatile restrict __restrict _Atomic static extern mutable inline constexpr "       \
	"constinit thread_local _Thread_local __thread"
#define BUILT_IN_TYPES "void char short int long float double signed unsigned _Bool bool __int128"

static bool opens_attribute_list(const struct token *token)
{
	return token_is(token, "[") && token_is(token + 1, "[");
}

static bool is_attribute_or_macro(const struct token *token)
{
	return token_is_any(token, ATTRIBUTES) || token_is_capitals(token);
}

bool c_read_record(const struct token *keyword, struct record *record)
{
	const struct token *at = keyword + 1, *name = nullptr;

	if (!token_is_any(keyword, "struct class union") || token_is(keyword - 1, "enum"))
		return false;
	while (token_is_word(at) || opens_attribute_list(at) || token_is(at, "::")) {
		bool is_call = token_is(at + 1, "(") && !opens_attribute_list(at);

		/* Two ordinary words are a type and a variable, or a type and a function. */
		if (is_call && !is_attribute_or_macro(at))
			return false;
		if (token_is_word(at) && !is_call && !token_is(at, "final")) {
			bool is_second = name && !token_is(at - 1, "::") &&
					 !token_is_capitals(name) && *name->start != '_';

			if (is_second)
				return false;
			name = at;
		}
		at = token_after_angles(token_after(is_call ? at + 1 : at));
	}
	if (token_is(at, ":"))
		while (at->kind && !token_is_any(at, "{ ; ) }"))
			at = token_after(at);
	if (!token_is(at, "{") || !at->partner->kind)
		return false;
	record->keyword = keyword;
	record->name = name;
	record->body = at;
	return true;
}

bool c_record_of_body(const struct token *body, struct record *record)
{
	for (const struct token *at = token_before(body); at->kind && !token_is_any(at, "; {");
	     at = token_before(at))
		if (c_read_record(at, record) && record->body == body)
			return true;
	return false;
}

static bool is_enum_body(const struct token *body)
{
	const struct token *at = body - 1;

	while ((token_is_word(at) && !token_is(at, "enum")) || token_is_any(at, ": ::"))
		at--;
	return token_is(at, "enum");
}

/* A brace that ends a function, a block or a namespace, and not a part of a declaration. */
static bool ends_block(const struct token *token)
{
	struct record record;

	return token_is(token, "}") && !token_is(token + 1, ",") &&
	       !c_record_of_body(token->partner, &record) && !is_enum_body(token->partner);
}

static bool ends_access_label(const struct token *token)
{
	return token_is(token, ":") && token_is_any(token - 1, "public private protected");
}

const struct token *c_statement_start(const struct token *token)
{
	while (token[-1].kind && !token_is_any(token - 1, "; ( [ {") && !ends_block(token - 1) &&
	       !ends_access_label(token - 1))
		token = token_before(token);
	return token;
}

const struct token *c_statement_end(const struct token *token)
{
	while (token->kind && !token_is_any(token, "; ) ] }"))
		token = token_after(token);
	return token;
}

const struct token *c_top_level_start(const struct token *token)
{
	while (token->parent)
		token = token->parent;
	return c_statement_start(token);
}

/* Steps over what must stay in front of the specifiers. */
static const struct token *after_preamble(const struct token *at)
{
	for (;;) {
		if (token_is(at, "template"))
			at = token_after_angles(at + 1);
		else if (token_is(at, "extern") && at[1].kind == TOKEN_QUOTED)
			at += 2;
		else if (token_is(at, "__extension__") || opens_attribute_list(at))
			at = token_after(at);
		else
			return at;
	}
}

static const struct token *after_type_name(const struct token *at)
{
	do
		at = token_after_angles(token_after(at + token_is(at, "::")));
	while (token_is(at, "::"));
	return at;
}

static const struct token *find_first_declarator(const struct token *at)
{
	for (bool has_type = false; token_is_word(at) || token_is(at, "::");) {
		if (token_is_any(at, QUALIFIERS)) {
			at++;
		} else if (token_is_any(at, BUILT_IN_TYPES)) {
			has_type = true;
			at++;
		} else if (has_type) {
			return token_is_any(at + 1, ", ; = [ {") ? at : nullptr;
		} else if (token_is_any(at, "auto " ATTRIBUTES)) {
			return nullptr;
		} else {
			at += token_is_any(at, "struct class union enum");
			if (token_is(at, "{"))
				return nullptr;
			has_type = true;
			at = after_type_name(at);
		}
	}
	return token_is_any(at, "* &") ? at : nullptr;
}

/* A macro on a line of its own may be a whole declaration, as PyObject_HEAD is. */
static bool has_unclear_start(const struct token *start, const struct token *name)
{
	bool has_body = token_find(start, name, "{");

	for (const struct token *at = start; at < name;) {
		bool is_macro_call = token_is_capitals(at) && token_is(at + 1, "(");

		if (token_is(at, ":") && !has_body)
			return true;
		at = token_after(at);
		if (is_macro_call || at->follows_directive || (at->fresh_line && !has_body))
			return true;
	}
	return false;
}

/* Notes the commas around the name. False if it is in an initialiser, where nothing is declared. */
static bool find_commas(struct declaration *declaration)
{
	const struct token *name = declaration->name;
	bool in_initialiser = false;

	for (const struct token *at = declaration->start; at < declaration->end;
	     at = token_after(at)) {
		if (!in_initialiser && token_after_angles(at) != at) {
			if (at < name && name < token_after_angles(at))
				return false;
			at = token_after_angles(at) - 1;
		}
		if (in_initialiser && at <= name && name < token_after(at))
			return false;
		/* Here it may compare, or hide commas that part no declarators. */
		if (in_initialiser && token_is(at, "<"))
			declaration->after_specifiers = nullptr;
		/* A constructor's initialisers look like declarators. */
		if (at < name && token_is(at, ":") && token_is_any(at - 1, ") noexcept"))
			return false;
		if (token_is_any(at, "= ,"))
			in_initialiser = token_is(at, "=");
		if (token_is(at, ",") && at < name)
			declaration->comma_before = at;
		else if (token_is(at, ",") && !declaration->comma_after)
			declaration->comma_after = at;
	}
	return true;
}

bool c_read_declaration(const struct token *name, struct declaration *declaration)
{
	const struct token *before = name - 1, *after = name + 1, *outer = name;

	if (!token_is_word(before) && !token_is_any(before, "* & > , } ) ] ::"))
		return false;
	if (token_is_any(before, "struct class union enum"))
		return false;
	/* A pointer to a function or to an array. */
	if (name->parent && token_is(name->parent, "(") && token_is(name->parent + 1, "*")) {
		outer = name->parent;
		if (!token_is_any(token_after(outer), "( ["))
			return false;
		after = token_after(token_after(outer));
	}
	if (outer->parent && !token_is(outer->parent, "{"))
		return false;
	after = token_after_angles(after);
	while (token_is(after, "["))
		after = token_after(after);
	if (!token_is_any(after, "; , = { ( :") && !is_attribute_or_macro(after))
		return false;

	const struct token *start = after_preamble(c_statement_start(outer));

	if (start >= outer || token_is_any(start, "typedef using friend return goto register else"))
		return false;
	*declaration = (struct declaration){ .name = name,
					     .start = start,
					     .end = c_statement_end(outer),
					     .after_declarator = after,
					     .after_specifiers = find_first_declarator(start) };
	if (!token_is(declaration->end, ";") || !find_commas(declaration))
		return false;
	declaration->has_unclear_start = has_unclear_start(start, outer);
	return true;
}

static bool is_under_pragma_pack(const struct record *record)
{
	AUTO_VEC byte_vec saved = {};
	bool packs = false;

	vec_each (directive, &source_tokens(record->file)->directives) {
		AUTO_FREE char *line =
			format("%.*s", (int)(directive->end - directive->words), directive->words);
		char arguments[64] = "", opening = 0;

		if (directive->start > record->body->partner->start)
			break;
		if (sscanf(line, "pragma pack %c%63[^)]", &opening, arguments) < 1)
			continue;
		if (strstr(arguments, "push"))
			vec_push(&saved, packs);
		if (strstr(arguments, "pop"))
			packs = saved.count ? saved.items[--saved.count] : false;
		else if (!equal(text_trim(arguments), "push"))
			packs = *text_trim(arguments) != '\0';
	}
	return packs;
}

static bool asks_for_packing(const struct token *token)
{
	return token_is_any(token, "packed __packed __packed__") ||
	       (token_is_capitals(token) && token_contains(token, "pack") &&
		!token_contains(token, "packet"));
}

bool c_is_packed(const struct record *record)
{
	const struct token *closing = record->body->partner, *end = c_statement_end(closing + 1);

	for (const struct token *at = c_statement_start(record->keyword); at < record->body; at++)
		if (at != record->name && asks_for_packing(at))
			return true;
	for (const struct token *at = closing; at < end && !token_is(at, "="); at++)
		if (asks_for_packing(at))
			return true;
	return is_under_pragma_pack(record);
}

/* After an #include that is in effect, so that _GNU_SOURCE and the like still come first. */
void c_include(struct planner *planner, struct source *file, const struct token *use,
	       const char *header)
{
	const char *wanted = plan_format(planner, "<%s>", header);
	const struct directive *last = nullptr, *last_of_system = nullptr;

	vec_each (directive, &source_tokens(file)->directives) {
		size_t length = directive->end - directive->start;

		if (directive->end > use->start || directive->branch_end < use->start ||
		    !starts_with(directive->words, "include"))
			continue;
		if (memmem(directive->start, length, wanted, strlen(wanted)))
			return;
		if (directive->in_brackets)
			continue;
		last = directive;
		if (memchr(directive->start, '<', length))
			last_of_system = directive;
	}
	if (last_of_system)
		last = last_of_system;

	const struct token *first = file->tokens.first, *top = c_top_level_start(use);
	const char *line = plan_format(planner, "#include %s\n", wanted);

	if (last) {
		insert_text(planner, file, last->end, ORDER_INCLUDE, line);
		return;
	}
	while (top > first && !top->fresh_line)
		top = c_top_level_start(top - 1);
	insert_text(planner, file, top->start, ORDER_INCLUDE, line);
}

bool c_is_seen_from(const struct source *file, const struct token *place, const struct token *use)
{
	vec_each (directive, &file->tokens.directives)
		if (directive->end <= place->start && directive->branch_end > place->start &&
		    directive->branch_end < use->start)
			return false;
	return true;
}

void c_insert_definition(struct planner *planner, const struct source *file,
			 const struct token *top, const char *text)
{
	const char *at = top->fresh_line;

	vec_each (directive, &file->tokens.directives)
		if (top->follows_directive && directive->end <= top->start)
			at = directive->end;
	insert_text(planner, file, at, ORDER_DEFINITION,
		    plan_format(planner, "\n%s%s", text, at == top->start ? "\n" : ""));
}

static u32 year_of(const char *dialect)
{
	u32 year = strtoul(dialect + strcspn(dialect, "0123456789"), nullptr, 10);

	if (!year)
		return 0;
	return year >= 89 ? 1900 + year : 2000 + year;
}

u32 c_standard_year(const struct planner *planner, const struct source *file)
{
	bool wants_cxx = planner->fix->language == LANGUAGE_CXX;
	u32 oldest = 0;

	if (*file->dialect && !source_is_header(file))
		return year_of(file->dialect);
	vec_each (entry, &planner->project->files) {
		const char *dialect = entry->source->dialect;
		u32 year = year_of(dialect);

		if (year && starts_with(dialect, "C++") == wants_cxx && (!oldest || year < oldest))
			oldest = year;
	}
	return oldest;
}
