// SPDX-License-Identifier: GPL-2.0-or-later
#include "patch/plan/c_heap.h"

#include <inttypes.h>

#define ZEROING_FUNCTION "calloc_cache_aligned"

/* A call of an allocator. */
struct call {
	struct source *file;
	const struct token *name;
	const struct token *alignment;	     /* that argument's first token, or nullptr */
	const struct token *size, *size_end; /* for calloc, both arguments */
};

static const struct token *argument_end(const struct token *at)
{
	while (at->kind && !token_is_any(at, ", )"))
		at = token_after(at);
	return at;
}

static const struct token *next_argument(const struct token *at)
{
	at = argument_end(at);
	return at + token_is(at, ",");
}

static bool is_call(const struct token *name)
{
	bool is_declared = token_is_word(name - 1) && !token_is(name - 1, "return");

	return token_is_word(name) && token_is(name + 1, "(") && name[1].partner->kind &&
	       !is_declared && !token_is_any(name - 1, ". -> *");
}

/* False unless it is one of the C library's allocators that can be made to align. */
static bool read_call(struct source *file, const struct token *name, struct call *call)
{
	*call = (struct call){ file, name, nullptr, name + 2, name[1].partner };
	if (!is_call(name))
		return false;
	if (token_is_any(name, "aligned_alloc memalign"))
		call->alignment = name + 2;
	else if (token_is(name, "posix_memalign"))
		call->alignment = next_argument(name + 2);
	else if (!token_is_any(name, "malloc calloc"))
		return false;
	if (call->alignment)
		call->size = next_argument(call->alignment);
	return call->size < call->size_end;
}

/* C99 has no aligned_alloc(). */
static const char *aligning_function(struct planner *planner, const struct call *call)
{
	u32 year = c_standard_year(planner, call->file);
	bool is_old = planner->fix->language == LANGUAGE_C && year && year < 2011;

	if (is_old)
		c_include(planner, call->file, call->name, "malloc.h");
	return is_old ? "memalign" : "aligned_alloc";
}

/* There is no aligned calloc(), so the file gets one. */
static void define_zeroing_function(struct planner *planner, const struct call *call)
{
	const struct token *first = token_find(call->file->tokens.first, call->name + 1, "calloc");
	const struct token *top = c_top_level_start(first);
	const char *step = indent_step(planner, call->file);
	u32 line = planner->fix->alignment;
	struct call earliest = { .file = call->file, .name = top };

	if (token_find(call->file->tokens.first, call->file->tokens.end, ZEROING_FUNCTION))
		return;
	if (source_is_header(call->file) || !top->fresh_line ||
	    !c_is_seen_from(call->file, top, call->name)) {
		refuse(planner, "calloc() at %s cannot align; use aligned_alloc() and memset()",
		       place_of(planner, call->file, call->name));
		return;
	}
	c_include(planner, call->file, top, "stdlib.h");
	c_include(planner, call->file, top, "string.h");

	const char *lines[] = {
		plan_format(planner, "size_t bytes = (count * size + %u) / %u * %u;", line - 1,
			    line, line),
		plan_format(planner, "int fits = !size || count <= ((size_t)-1 - %u) / size;",
			    line),
		plan_format(planner, "void *memory = fits ? %s(%u, bytes) : NULL;",
			    aligning_function(planner, &earliest), line),
	};
	const char *text = plan_format(
		planner,
		"/* As calloc(), in cache lines that hold nothing else. */\n"
		"static void *" ZEROING_FUNCTION "(size_t count, size_t size)\n"
		"{\n%s%s\n%s%s\n%s%s\n\n%sreturn memory ? memset(memory, 0, bytes) : NULL;\n}\n",
		step, lines[0], step, lines[1], step, lines[2], step);

	c_insert_definition(planner, call->file, top, text);
}

static bool has_operator(const struct call *call, const char *operators)
{
	for (const struct token *at = call->size; at < call->size_end; at = token_after(at))
		if (token_is_any(at, operators))
			return true;
	return false;
}

static void round_size_up(struct planner *planner, const struct call *call)
{
	u32 line = planner->fix->alignment;
	bool binds_loosely = has_operator(call, "< > ? & | ^ =");

	insert_text(planner, call->file, call->size->start, ORDER_CODE, binds_loosely ? "((" : "(");
	insert_text(planner, call->file, call->size_end[-1].end, ORDER_CODE,
		    plan_format(planner, "%s + %u) / %u * %u", binds_loosely ? ")" : "", line - 1,
				line, line));
}

static u64 number_in(const struct token *first, const struct token *end)
{
	return first->kind == TOKEN_NUMBER && first + 1 == end ? strtoull(first->start, nullptr, 0)
							       : 0;
}

static void raise_alignment(struct planner *planner, const struct call *call)
{
	const struct token *argument = call->alignment, *end = argument_end(argument);
	u64 asked = number_in(argument, end);

	if (asked && asked < planner->fix->alignment)
		replace_text(planner, call->file, argument->start, argument->end,
			     plan_format(planner, "%u", planner->fix->alignment));
	else if (!asked && !token_is_any(argument, "alignof _Alignof __alignof__"))
		warn_that(planner, "the alignment at %s must be at least %u",
			  place_of(planner, call->file, argument), planner->fix->alignment);
}

static void align_call(struct planner *planner, const struct call *call, bool rounds_size)
{
	const struct token *name = call->name, *first = name;

	if (token_is(name - 1, "::"))
		first = token_is(name - 2, "std") ? name - 2 : name - 1;
	if (token_is(name, "calloc")) {
		define_zeroing_function(planner, call);
		replace_text(planner, call->file, first->start, name->end, ZEROING_FUNCTION);
		return;
	}
	if (call->alignment)
		raise_alignment(planner, call);
	else
		replace_text(planner, call->file, first->start, name[1].end,
			     plan_format(planner, "%s(%u, ", aligning_function(planner, call),
					 planner->fix->alignment));
	if (rounds_size)
		round_size_up(planner, call);
}

/* Whether the size comes from a sizeof of the type, directly or through a variable. */
static bool size_follows_type(const struct type_uses *uses, const struct token *from,
			      const struct token *to)
{
	if (find_size_of(uses, from, to))
		return true;
	for (const struct token *word = from; word < to; word++) {
		const struct token *at = word - 1;

		if (!token_is_word(word) || token_is_any(word - 1, ". -> *"))
			continue;
		while (at->kind && !(tokens_equal(at, word) && token_is(at + 1, "=")))
			at--;
		if (at->kind && !token_is(at - 1, "*") &&
		    find_size_of(uses, at, c_statement_end(at)))
			return true;
	}
	return false;
}

/* Whether the result is cast to a pointer to the type, or stored in one. */
static bool result_has_type(const struct type_uses *uses, const struct token *name)
{
	const struct token *at = name - 1;

	if (token_is(name, "posix_memalign"))
		return points_to_type(uses, argument_end(name + 2) - 1);
	if (token_is(at, "::"))
		at -= token_is(at - 1, "std") ? 2 : 1;
	if (token_is(at, "(") && token_is(at - 1, ">"))
		at--;
	if (token_is_any(at, ") >") && token_is(at - 1, "*"))
		return token_is_among(at - 2, &uses->names);
	return token_is(at, "=") && points_to_type(uses, at - 1);
}

/* A size that is written as a number must still hold as many objects as it did. */
static void scale_size(struct planner *planner, const struct type_uses *uses,
		       const struct call *call)
{
	const struct fix *fix = planner->fix;
	const char *place = place_of(planner, call->file, call->name);
	u64 size = number_in(call->size, call->size_end);

	if (!size || !fix->old_size || !fix->type.is_users_own || uses->has_holders) {
		refuse(planner, "the size that %s allocates does not come from sizeof", place);
		return;
	}

	u64 needed = size / fix->old_size * fix->new_size;

	if (call->alignment)
		needed = round_up(needed, MAX(number_in(call->alignment, call->size - 1), 1));
	if (needed <= size)
		return;
	replace_text(planner, call->file, call->size->start, call->size->end,
		     plan_format(planner, "%" PRIu64, needed));
	warn_that(planner,
		  "the size at %s grows from %" PRIu64 " to %" PRIu64
		  " bytes; check other uses of that number",
		  place, size, needed);
}

/* Such as realloc(), xmalloc(), or a macro that is given the type: g_new(struct job, 1). */
static bool is_other_allocator(const struct type_uses *uses, const struct token *name)
{
	if (!is_call(name) || !name->parent || token_is(name, "new") ||
	    !(token_contains(name, "alloc") || token_contains(name, "new")))
		return false;
	tokens_inside (at, name + 1)
		if (token_is_among(at, &uses->names) && token_is_any(at + 1, ", )") &&
		    (token_is_capitals(name) || token_is(at - 1, "struct") ||
		     starts_with(name->start, "g_")))
			return true;
	return find_size_of(uses, name + 1, name[1].partner);
}

static bool allocates_type(const struct type_uses *uses, const struct call *call)
{
	return size_follows_type(uses, call->size, call->size_end) ||
	       result_has_type(uses, call->name);
}

static bool is_at_site(struct planner *planner, const struct call *call)
{
	const struct fix *fix = planner->fix;

	return fix->has_site && call->name->line == fix->site.line &&
	       project_find(planner->project, fix->site.file) == call->file;
}

static void align_allocation(struct planner *planner, const struct type_uses *uses,
			     const struct call *call)
{
	bool follows = size_follows_type(uses, call->size, call->size_end);

	if (!follows)
		scale_size(planner, uses, call);
	align_call(planner, call, follows && has_operator(call, "+ -"));
}

size_t align_allocations_of(struct planner *planner, const struct type_uses *uses)
{
	const struct fix *fix = planner->fix;
	bool is_site_covered = false;
	size_t count = 0;

	vec_each (file, &uses->files) {
		tokens_each (name, source_tokens(*file)) {
			struct call call;
			bool is_known = read_call(*file, name, &call);

			if (!is_known && is_other_allocator(uses, name))
				refuse(planner, "%s() at %s may not give aligned memory",
				       text_of(planner, name), place_of(planner, *file, name));
			if (!is_known || !allocates_type(uses, &call))
				continue;
			align_allocation(planner, uses, &call);
			is_site_covered |= is_at_site(planner, &call);
			count++;
		}
	}
	/* In C++ the site may be a `new` or a container, which follow the type by themselves. */
	if (fix->has_site && !is_site_covered && fix->language == LANGUAGE_C)
		refuse(planner,
		       "the data comes from %s:%u, which is not a plain allocation of the type",
		       path_basename(fix->site.file), fix->site.line);
	return count;
}

void align_allocation_at_site(struct planner *planner)
{
	const struct location *site = &planner->fix->site;
	struct source *file = open_for_change(planner, site->file);
	struct call call, found;
	size_t count = 0;

	if (!file)
		return;
	tokens_each (name, source_tokens(file)) {
		if (name->line == site->line && read_call(file, name, &call)) {
			found = call;
			count++;
		}
	}
	if (count != 1) {
		refuse(planner, "%s:%u is not one plain call of malloc() or calloc()",
		       path_basename(file->path), site->line);
		return;
	}
	insert_comment(planner, file, c_statement_start(found.name), EACH_APART);
	align_call(planner, &found, true);
}
