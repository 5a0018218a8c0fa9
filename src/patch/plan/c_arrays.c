// SPDX-License-Identifier: GPL-2.0-or-later
/* Wraps the elements of an array, a std::array or a std::vector in an aligned struct. */
#include "patch/plan/arrays.h"
#include "patch/plan/c.h"

static bool is_zero_initialised(const struct declaration *declaration)
{
	for (const struct token *at = token_find(declaration->name, declaration->end, "{");
	     at && at < declaration->end; at++)
		if (!token_is_any(at, "{ } 0"))
			return false;
	return !token_find(declaration->name, declaration->end, "=") ||
	       token_is(declaration->end - 1, "}");
}

/* Whether the words from `type` to the name are the elements' type, and nothing else. */
static bool is_plain_array(const struct declaration *array, const struct token *type)
{
	const struct token *name = array->name;

	for (const struct token *at = type; at < name; at++)
		if (token_is_any(at, "static extern inline constexpr constinit thread_local") ||
		    token_is_any(at, "alignas { ("))
			return false;
	if (token_is_capitals(type) && token_is_word(type + 1) && type + 1 != name)
		return false;
	return token_is(name + 1, "[") && token_after(name + 1) == array->after_declarator;
}

/* `long counts[8]` becomes `struct { alignas(64) long value; } counts[8]`. */
static void wrap_in_place(struct planner *planner, struct source *file,
			  const struct declaration *array, const struct token *type)
{
	ASSUME(type);
	c_raise_existing(planner, file, array->start, type);
	insert_text(
		planner, file, type->start, ORDER_CODE,
		plan_format(planner, "struct { %s ", c_alignment_specifier(planner, file, type)));
	insert_text(planner, file, array->name->start, ORDER_CODE, WRAPPED_MEMBER "; } ");
}

/* The `<` of `std::vector<T> name` or `std::array<T, N> name`, or nullptr. */
static const struct token *container_arguments(const struct token *type, const struct token *name)
{
	if (token_is(type, "std"))
		type += 2;
	if (!token_is_any(type, "vector array") || token_after_angles(type + 1) != name ||
	    token_is(name + 1, "["))
		return nullptr;
	return type + 1;
}

/* `std::vector<long> counts` becomes `std::vector<padded_counts<long>> counts`. */
static void wrap_in_template(struct planner *planner, struct source *file,
			     const struct declaration *array, const struct token *opening)
{
	const struct token *name = array->name, *end = opening + 1;
	const struct token *top = c_top_level_start(name);
	const char *wrapper = plan_format(planner, "padded_%s", text_of(planner, name));
	bool is_vector = token_is(opening - 1, "vector");

	while (end < name - 1 && !token_is(end, ","))
		end = token_is(end + 1, "<") ? token_after_angles(end + 1) : token_after(end);
	if ((is_vector && end != name - 1) || !top->fresh_line ||
	    !c_is_seen_from(file, top, name) || strstr(file->text, wrapper))
		refuse_to_wrap(planner);
	if (is_vector)
		c_check_new_aligns(planner, file);
	if (token_is(name + 1, "("))
		check_only_count_is_given(planner, file, name + 1);
	if (planner->refusal)
		return;
	c_insert_definition(
		planner, file, top,
		plan_format(planner, "template <class T> struct %s %s { T " WRAPPED_MEMBER "; };\n",
			    c_alignment_specifier(planner, file, top), wrapper));
	insert_text(planner, file, opening[1].start, ORDER_CODE,
		    plan_format(planner, "%s<", wrapper));
	insert_text(planner, file, end[-1].end, ORDER_CODE, ">");
}

/* The debug information places only variables that have an address of their own. */
static bool find_only_declaration(struct planner *planner, struct source **home,
				  struct declaration *found)
{
	const char *name = bare_name(planner, planner->fix->holder.name);
	AUTO_VEC source_vec files = project_search(planner->project, LANGUAGE_C, name);
	size_t count = 0;

	vec_each (file, &files) {
		if (!(*file)->recorded_name)
			continue;
		tokens_each (token, source_tokens(*file)) {
			struct declaration declaration;

			if (token_is(token, name) && c_read_declaration(token, &declaration)) {
				*found = declaration;
				*home = *file;
				count++;
			}
		}
	}
	if (count != 1)
		refuse_to_wrap(planner);
	return count == 1;
}

static bool find_holder(struct planner *planner, struct source **file, struct declaration *found)
{
	if (*planner->fix->holder.file)
		return c_find_variable(planner, &planner->fix->holder, file, found);
	return find_only_declaration(planner, file, found);
}

/* `{ 0 }` would now lack braces. In a vector it is an element, and not just a way to say zero. */
static void empty_initialiser(struct planner *planner, const struct source *file,
			      const struct declaration *array, bool is_vector)
{
	const struct token *opening = token_before(array->end);

	if (!token_is(opening, "{") || opening->partner == opening + 1)
		return;
	if (is_vector)
		refuse_to_wrap(planner);
	replace_text(planner, file, opening->end, opening->partner->start, "");
}

void c_wrap_elements(struct planner *planner)
{
	struct declaration array;
	struct record owner;

	if (!find_holder(planner, &owner.file, &array))
		return;

	struct source *file = owner.file;
	const struct token *name = array.name, *type = array.start;
	bool is_member = name->parent && c_record_of_body(name->parent, &owner);

	while (token_is_any(type,
			    "static mutable thread_local _Thread_local __thread alignas _Alignas"))
		type = token_after(type + token_is(type + 1, "("));

	const struct token *arguments = container_arguments(type, name);
	bool is_vector = arguments && token_is(arguments - 1, "vector");
	bool is_static = token_find(array.start, name, "static");
	bool is_alone = !array.comma_before && !array.comma_after && !array.has_unclear_start;
	bool may_be_defined_elsewhere =
		token_is(name - 1, "::") || (is_member ? is_static : source_is_header(file));
	bool can_wrap = is_alone && !may_be_defined_elsewhere && is_zero_initialised(&array);

	if (can_wrap && arguments)
		wrap_in_template(planner, file, &array, arguments);
	else if (can_wrap && is_plain_array(&array, type))
		wrap_in_place(planner, file, &array, type);
	else
		refuse_to_wrap(planner);
	if (planner->refusal)
		return;
	insert_comment(planner, file, array.start, EACH_APART);
	if (planner->fix->language == LANGUAGE_CXX)
		empty_initialiser(planner, file, &array, is_vector);
	if (is_member && !is_vector)
		c_follow_new_layout(planner, &owner);
	if (is_member)
		reach_through_member(planner, file, name);
	else
		reach_through_wrapper(planner, file, name, !is_static);
}
