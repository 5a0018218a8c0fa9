// SPDX-License-Identifier: GPL-2.0-or-later
#include "patch/plan/arrays.h"

#include "patch/plan/c_syntax.h"

void refuse_to_wrap(struct planner *planner)
{
	const char *name = planner->fix->type.name;

	refuse(planner, "%s is not your own struct, and wrapping it would change every use",
	       *name ? name : "the type");
}

void refuse_whole_use(struct planner *planner, const struct source *file, const struct token *use)
{
	refuse(planner, "%s uses `%s` as a whole, so its elements cannot be padded",
	       place_of(planner, file, use), text_of(planner, use));
}

bool has_inside(const struct token *bracket, const char *text)
{
	tokens_inside (at, bracket)
		if (token_is(at, text))
			return true;
	return false;
}

/* Another array of the same name also reads `name[`. */
static bool is_declared_again(const struct token *name)
{
	const struct token *before = name - 1, *after = token_after(name + 1);

	if (token_is(before, "*"))
		return token_is_word(before - 1) && token_is_any(after, "; = ,") &&
		       c_read_declaration(name, &(struct declaration){}) &&
		       c_statement_start(name) >= before - 2;
	return token_is_word(before) && !token_is_any(before, "return else do sizeof");
}

const struct token *start_of_path(const struct token *use)
{
	while (token_is_any(use - 1, ". -> ::") && use[-2].kind) {
		use = token_before(use - 1);
		while (token_is(use, "[") && use[-1].kind)
			use = token_before(use);
	}
	return use;
}

/* As in `sizeof a[0]`, which must go on giving the distance between elements. */
static bool is_measured(const struct token *use)
{
	const struct token *start = start_of_path(use);

	return token_is(start - 1, "sizeof") || token_is(start - 2, "sizeof");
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
		token_is(index, "0") && !strstr(file->text, plan_format(planner, "%s[1]", name));

	if (takes_one)
		return;
	if (is_start || !token_is(index + 1, "]"))
		refuse(planner, "%s may use a pointer to step through `%s`",
		       place_of(planner, file, use), name);
	warn_that(planner, "a pointer into `%s` can no longer step to the next element", name);
}

/* One argument may also be a vector to copy. */
static bool may_be_vector(const struct source *file, const struct token *word)
{
	if (token_is(word + 1, "("))
		return !token_is_any(word, "size hardware_concurrency omp_get_max_threads");
	if (token_is_any(word + 1, ". -> ::"))
		return false;
	tokens_each (other, &file->tokens)
		if (tokens_equal(other, word) &&
		    token_is(other - 1 - token_is(other - 1, "&"), ">"))
			return true;
	return false;
}

void check_only_count_is_given(struct planner *planner, const struct source *file,
			       const struct token *arguments)
{
	const struct token *end = arguments->partner;

	if (token_is(end - 2, ",") && token_is_any(end - 1, "0 0L 0UL 0u 0.0 0.0f")) {
		replace_text(planner, file, end[-2].start, end[-1].end, "");
		return;
	}
	tokens_inside (at, arguments)
		if (token_is_any(at, ", {") || (token_is_word(at) && may_be_vector(file, at)))
			refuse(planner, "%s fills the vector with values that are not padded",
			       place_of(planner, file, at));
}

/* Handles what a C++ container does whatever its elements are. False for any other use. */
static bool reach_through_container(struct planner *planner, struct source *file,
				    const struct token *use)
{
	const struct token *method = use + 2;
	bool is_constructed =
		token_is_any(use - 1, ": ,") && token_is_any(token_after(use + 1), ", {");

	if (is_constructed && token_is(use + 1, "{"))
		return token_is(use + 2, "}");
	if (is_constructed && token_is(use + 1, "(")) {
		check_only_count_is_given(planner, file, use + 1);
		return true;
	}
	if (!token_is(use + 1, ".") || !token_is(method + 1, "("))
		return false;
	if (token_is(method, "at"))
		insert_text(planner, file, method[1].partner->end, ORDER_CODE, "." WRAPPED_MEMBER);
	if (token_is(method, "resize"))
		check_only_count_is_given(planner, file, method + 1);
	return token_is_any(method, "at resize size empty reserve clear");
}

static void reach_through(struct planner *planner, struct source *file, const struct token *use)
{
	if (planner->fix->language == LANGUAGE_CXX && reach_through_container(planner, file, use))
		return;
	if (!token_is(use + 1, "[") || is_declared_again(use) || is_measured(use)) {
		refuse_whole_use(planner, file, use);
		return;
	}
	insert_text(planner, file, use[1].partner->end, ORDER_CODE, "." WRAPPED_MEMBER);
	if (token_is(start_of_path(use) - 1, "&"))
		check_address(planner, file, use);
}

static void check_macros(struct planner *planner, struct source *file, const char *name)
{
	vec_each (directive, &source_tokens(file)->directives) {
		CLEANUP(tokens_free) struct tokens words = {};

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

static bool declares_extern(const struct tokens *tokens, const char *name)
{
	tokens_each (at, tokens)
		if (token_is(at, name) && token_is(c_statement_start(at), "extern"))
			return true;
	return false;
}

void reach_through_wrapper(struct planner *planner, struct source *file,
			   const struct token *declared, bool is_seen_by_other_files)
{
	const char *name = text_of(planner, declared);
	const struct token *block = declared->parent;
	const struct token *from = source_tokens(file)->first, *to = file->tokens.end;
	AUTO_VEC source_vec others = {};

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
	vec_each (other, &others)
		if (*other != file && declares_extern(source_tokens(*other), name))
			refuse(planner, "%s uses `%s` too", path_basename((*other)->path), name);
}

void reach_through_member(struct planner *planner, struct source *file,
			  const struct token *declared)
{
	const char *name = text_of(planner, declared);
	AUTO_VEC source_vec files = search_around(planner, file, name);

	vec_each (other, &files) {
		if (*other != file && !source_is_header(file))
			continue;
		tokens_each (use, source_tokens(*other))
			if (use != declared && token_is(use, name))
				reach_through(planner, *other, use);
		check_macros(planner, *other, name);
	}
}
