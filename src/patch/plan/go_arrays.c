// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Pads the elements of a Go array or slice: `[]int64` becomes `[]paddedCounts`, and each
 * `counts[i]` becomes `counts[i].value`.
 */
#include "patch/plan/arrays.h"
#include "patch/plan/go_syntax.h"
#include "patch/plan/languages.h"

#include <ctype.h>
#include <inttypes.h>

struct array {
	struct source *file;
	const struct token *name;    /* in its declaration */
	const struct token *bracket; /* that starts its type there */
	bool is_field;
	const char *element, *wrapper; /* the old type and the new */
};

/* The bracket of `make([]T` at this token, or nullptr. */
static const struct token *made_type(const struct token *at)
{
	return token_is(at, "make") && token_is(at + 1, "(") && token_is(at + 2, "[") ? at + 2
										      : nullptr;
}

/* The last token of the `T` in `[]T` or `[8]pkg.T`. */
static const struct token *element_name(const struct token *bracket)
{
	const struct token *first = token_after(bracket);

	return token_is(first + 1, ".") ? first + 2 : first;
}

static bool is_in_struct(const struct token *name)
{
	return name->parent && token_is(name->parent - 1, "struct") && go_starts_field(name);
}

/* The bracket that starts the type, if a field or a variable is declared here alone; or nullptr. */
static const struct token *declared_type(const struct token *name)
{
	bool in_group = name->parent && token_is(name->parent - 1, "var") && go_starts_field(name);
	bool is_variable = in_group || token_is(name - 1, "var");

	if ((is_variable || is_in_struct(name)) && token_is(name + 1, "["))
		return name + 1;
	if ((is_variable && token_is(name + 1, "=")) ||
	    (token_is(name + 1, ":=") && !token_is(name - 1, ",")))
		return made_type(name + 2);
	return nullptr;
}

static size_t find_declarations(struct planner *planner, bool in_recorded_files,
				struct array *array)
{
	const char *name = bare_name(planner, planner->fix->holder.name);
	const char *element = bare_name(planner, planner->fix->type.name);
	AUTO_VEC source_vec files = project_search(planner->project, LANGUAGE_GO, name);
	size_t count = 0;

	vec_each (file, &files) {
		if (in_recorded_files && !(*file)->recorded_name)
			continue;
		tokens_each (at, source_tokens(*file)) {
			const struct token *bracket =
				token_is(at, name) ? declared_type(at) : nullptr;

			if (!bracket || !token_is(element_name(bracket), element))
				continue;
			*array = (struct array){ *file, at, bracket, .is_field = is_in_struct(at) };
			count++;
		}
	}
	return count;
}

static bool find_array(struct planner *planner, struct array *array)
{
	size_t count = find_declarations(planner, true, array);

	if (!count) {
		explore_around_recorded_files(planner);
		count = find_declarations(planner, false, array);
	}
	if (count > 1)
		refuse(planner, "`%s` has %zu declarations that look alike",
		       text_of(planner, array->name), count);
	else if (!count)
		refuse_to_wrap(planner);
	return count == 1;
}

static void change_element_type(struct planner *planner, const struct array *array,
				const struct source *file, const struct token *bracket)
{
	const struct token *first = token_after(bracket), *last = element_name(bracket);

	/* Go does not compile a file whose import has lost its last use. */
	if (!equal(text_between(planner, first, last), array->element) ||
	    (file != array->file && first != last))
		refuse(planner, "%s names the type of the elements too",
		       place_of(planner, file, first));
	replace_text(planner, file, first->start, last->end, array->wrapper);
}

/* `for _, v := range array {` gains a first statement that unwraps `v`. */
static void reach_through_range(struct planner *planner, struct source *file,
				const struct token *use)
{
	const struct token *range = start_of_path(use) - 1, *first = use + 2;

	if (!token_is(range - 3, ",") || token_is(range - 2, "_"))
		return;

	const char *value = text_of(planner, range - 2);

	if (!token_is(range - 1, ":="))
		refuse_whole_use(planner, file, use);
	if (first->fresh_line)
		insert_text(planner, file, first->fresh_line, ORDER_DEFINITION,
			    plan_format(planner, "%s%s := %s." WRAPPED_MEMBER "\n",
					indent_of(planner, file, first), value, value));
	else
		insert_text(planner, file, first->start, ORDER_DEFINITION,
			    plan_format(planner, "%s := %s." WRAPPED_MEMBER "; ", value, value));
}

/* A declaration of something else, such as a parameter, also reads `name[`. */
static bool is_followed_by_type(const struct token *name)
{
	const struct token *after = token_after(name + 1);

	return token_is(name + 2, "]") || (!after->fresh_line && token_is_word(after));
}

static void reach_through(struct planner *planner, const struct array *array, struct source *file,
			  const struct token *use)
{
	const struct token *before = start_of_path(use) - 1;

	if (token_is(use + 1, "[") && !has_inside(use + 1, ":") && !is_followed_by_type(use))
		insert_text(planner, file, use[1].partner->end, ORDER_CODE, "." WRAPPED_MEMBER);
	else if (token_is_any(use + 1, "= :") && made_type(use + 2))
		change_element_type(planner, array, file, made_type(use + 2));
	else if (token_is(before, "range") && token_is(use + 1, "{"))
		reach_through_range(planner, file, use);
	else if (!token_is(before, "(") || !token_is_any(before - 1, "len cap"))
		refuse_whole_use(planner, file, use);
}

/* A field and a variable of one name do not get in each other's way. */
static bool is_use(const struct array *array, const struct token *at)
{
	ASSUME(at);
	bool is_key = token_is(at + 1, ":") && at->parent && token_is(at->parent, "{") &&
		      token_is_any(at - 1, "{ ,");
	bool names_field = is_key || token_is(at - 1, ".") || is_in_struct(at);

	return at != array->name && tokens_equal(at, array->name) && names_field == array->is_field;
}

static bool is_in_same_package(const struct source *a, const struct source *b)
{
	size_t folder = path_basename(a->path) - a->path;

	return b->path + folder == path_basename(b->path) && strncmp(a->path, b->path, folder) == 0;
}

static void reach_through_package(struct planner *planner, const struct array *array)
{
	const char *name = text_of(planner, array->name);
	AUTO_VEC source_vec files = search_around(planner, array->file, name);
	bool is_exported = isupper((u8)*name);

	vec_each (file, &files) {
		bool is_inside = is_in_same_package(array->file, *file);

		tokens_each (at, source_tokens(*file)) {
			if (is_inside && is_use(array, at))
				reach_through(planner, array, *file, at);
			else if (!is_inside && is_exported && token_is(at, name))
				refuse(planner, "%s uses `%s` too", path_basename((*file)->path),
				       name);
		}
	}
	if (is_exported)
		warn_that(planner,
			  "%s is exported; other modules and encoders will see its new type", name);
}

/* The block that holds a local variable, or nullptr. */
static const struct token *scope_of(const struct array *array)
{
	const struct token *block = array->name->parent;

	if (block && token_is(block, "("))
		block = block->parent;
	return array->is_field ? nullptr : block;
}

static void define_wrapper(struct planner *planner, const struct array *array)
{
	const struct fix *fix = planner->fix;
	AUTO_VEC source_vec namesakes = search_around(planner, array->file, array->wrapper);

	if (namesakes.count)
		refuse(planner, "the name %s is taken", array->wrapper);
	insert_text(planner, array->file, strchr(array->file->text, '\0'), ORDER_DEFINITION,
		    plan_format(planner,
				"\n// " EACH_APART "\ntype %s struct {\n\t" WRAPPED_MEMBER
				" %s\n\t_     [%" PRIu64 "]byte\n}\n",
				array->wrapper, array->element, fix->new_size - fix->old_size));
}

void wrap_go_elements(struct planner *planner)
{
	struct array array;

	if (!find_array(planner, &array))
		return;

	const char *name = text_of(planner, array.name);
	const struct token *after = element_name(array.bracket) + 1, *scope = scope_of(&array);

	array.element = text_between(planner, token_after(array.bracket), after - 1);
	array.wrapper = plan_format(planner, "padded%c%s", toupper((u8)*name), name + 1);
	define_wrapper(planner, &array);
	change_element_type(planner, &array, array.file, array.bracket);
	/* Values, type arguments or a tag for an encoder would follow. */
	if (!after->fresh_line && after->kind && !token_is_any(after, ", ; } )"))
		refuse_whole_use(planner, array.file, array.name);
	if (array.is_field)
		check_go_literals(planner, array.file, array.name->parent - 1);
	if (!scope)
		reach_through_package(planner, &array);
	for (const struct token *at = array.name; scope && at < scope->partner; at++)
		if (is_use(&array, at))
			reach_through(planner, &array, array.file, at);
}
