// SPDX-License-Identifier: GPL-2.0-or-later
#include "patch/plan/arrays.h"

#include "patch/plan/c_syntax.h"

void refuse_to_wrap(struct planner *planner)
{
	const char *name = planner->fix->type.name;

	refuse(planner, "%s is not your own struct, and wrapping it would change every use",
	       *name ? name : "the type");
}

/* Another array of the same name also reads `name[`. */
static bool is_declared_again(const struct source *file, const struct token *name)
{
	const struct token *before = name - 1, *after = token_after(name + 1);

	if (file->language == LANGUAGE_GO)
		return !after->fresh_line && (token_is_word(after) || token_is(after, "["));
	if (token_is(before, "*"))
		return token_is_word(before - 1) && token_is_any(after, "; = ,") &&
		       c_read_declaration(name, &(struct declaration){ 0 }) &&
		       c_statement_start(name) >= before - 2;
	return token_is_word(before) && !token_is_any(before, "return else do sizeof");
}

static bool is_slice(const struct token *bracket)
{
	tokens_inside (at, bracket)
		if (token_is(at, ":"))
			return true;
	return false;
}

/* What gets the address of an element may step from it to the next, which will have moved. */
static void check_address(struct planner *planner, const struct source *file,
			  const struct token *use)
{
	const struct token *callee = use->parent ? use->parent - 1 : use, *index = use + 2;
	const char *name = text_of(planner, use);
	bool takes_one = token_contains(callee, "atomic") || token_contains(callee, "__sync") ||
			 token_contains(callee, "lock") || token_contains(callee, "mutex");
	bool is_start =
		token_is(index, "0") && !strstr(file->text, plan_format(planner, "&%s[1]", name));

	if (takes_one)
		return;
	if (is_start || !token_is(index + 1, "]"))
		refuse(planner, "%s may use a pointer to step through `%s`",
		       place_of(planner, file, use), name);
	warn_that(planner, "a pointer into `%s` can no longer step to the next element", name);
}

static void reach_through(struct planner *planner, struct source *file, const struct token *use)
{
	if (file->language == LANGUAGE_GO && token_is(use - 2, "len"))
		return;
	if (!token_is(use + 1, "[") || is_declared_again(file, use) ||
	    (file->language == LANGUAGE_GO && is_slice(use + 1)) || token_is(use - 1, "sizeof") ||
	    token_is(use - 2, "sizeof")) {
		refuse(planner, "%s uses `%s` as a whole, so its elements cannot be padded",
		       place_of(planner, file, use), text_of(planner, use));
		return;
	}
	insert_text(planner, file, use[1].partner->end, ORDER_CODE, "." WRAPPED_MEMBER);
	if (token_is(use - 1, "&") && file->language != LANGUAGE_GO)
		check_address(planner, file, use);
}

static void check_macros(struct planner *planner, struct source *file, const char *name)
{
	vec_each (directive, &source_tokens(file)->directives) {
		CLEANUP(tokens_free) struct tokens words = { 0 };

		if (!starts_with(directive->words, "define") &&
		    !memmem(directive->start, directive->end - directive->start, "reduction",
			    strlen("reduction")))
			continue;
		lex(&words,
		    plan_format(planner, "%.*s", (int)(directive->end - directive->words),
				directive->words),
		    file->language);
		if (token_find(words.first, words.end, name))
			refuse(planner, "a macro or pragma in %s uses `%s`",
			       path_basename(file->path), name);
	}
}

static bool shares_scope(const struct source *other, const struct source *file, const char *name)
{
	if (file->language != LANGUAGE_GO) {
		for (const struct token *at =
			     token_find(other->tokens.first, other->tokens.end, name);
		     at; at = token_find(at + 1, other->tokens.end, name))
			if (token_is(c_statement_start(at), "extern"))
				return true;
		return false;
	}

	size_t folder = path_basename(file->path) - file->path;

	return token_find(other->tokens.first, other->tokens.end, name) &&
	       strncmp(other->path, file->path, folder) == 0;
}

void reach_through_wrapper(struct planner *planner, struct source *file,
			   const struct token *declared, bool is_seen_by_other_files)
{
	const char *name = text_of(planner, declared);
	const struct token *block = declared->parent;
	const struct token *from = source_tokens(file)->first, *to = file->tokens.end;
	AUTO_VEC source_vec others = { 0 };

	if (block && token_is(block, "{") && !token_is(block - 1, "namespace") &&
	    !token_is(block - 2, "namespace")) {
		from = declared;
		to = block->partner;
	}
	for (const struct token *use = from; use < to; use++)
		if (use != declared && token_is(use, name) && !token_is_any(use - 1, ". ->"))
			reach_through(planner, file, use);
	check_macros(planner, file, name);
	if (is_seen_by_other_files && from != declared)
		others = search_around(planner, file, name);
	vec_each (other, &others) {
		source_tokens(*other);
		if (*other != file && shares_scope(*other, file, name))
			refuse(planner, "%s uses `%s` too", path_basename((*other)->path), name);
	}
}
