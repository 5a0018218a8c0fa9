// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Pads the atomics or locks in a Rust array or collection: `Vec<AtomicU64>` becomes
 * `Vec<Padded<AtomicU64>>`. They are used through methods, which Deref passes on, so only their
 * types and constructors change.
 */
#include "patch/plan/arrays.h"
#include "patch/plan/languages.h"

#define WRAPPER "Padded"
#define HARMLESS_METHODS "iter iter_mut len is_empty get first last"

struct collection {
	struct planner *planner;
	struct source *file;
	const char *element; /* "Atomic" stands for each of those types */
	string_vec names;    /* its own, and those of references to it */
};

static bool is_element(const struct collection *collection, const struct token *token)
{
	return token_is_word(token) && starts_with(token->start, collection->element) &&
	       (equal(collection->element, "Atomic") || token_is(token, collection->element));
}

/* The token after a type or an expression. Only in a type do angle brackets pair. */
static const struct token *end_of(const struct token *at, bool is_type)
{
	bool in_closure_head = false;

	while (at->kind && !token_is_any(at, "; ) ] }")) {
		if ((token_is(at, ",") && !in_closure_head) ||
		    (is_type && token_is_any(at, "= | {")))
			break;
		in_closure_head ^= token_is(at, "|");
		if (token_is(at, "<") && (is_type || token_is(at - 1, "::")) &&
		    token_after_angles(at) != at)
			at = token_after_angles(at);
		else
			at = token_after(at);
	}
	return at;
}

/* Wraps each `Element` and each `Element::new(..)` in [from, to), and counts them. */
static size_t wrap_mentions(const struct collection *collection, const struct token *from,
			    const struct token *to)
{
	struct planner *planner = collection->planner;
	size_t count = 0;

	for (const struct token *at = from; at < to; at++) {
		if (!is_element(collection, at))
			continue;

		const struct token *after = token_after_angles(at + 1);
		bool is_call = token_is(after, "::");

		if (is_call &&
		    !(token_is_any(after + 1, "new default from") && token_is(after + 2, "(")))
			refuse(planner, "%s makes the elements in an unknown way",
			       place_of(planner, collection->file, at));
		if (is_call)
			after = token_after(after + 2);
		insert_text(planner, collection->file, start_of_path(at)->start, ORDER_ATTRIBUTE,
			    is_call ? WRAPPER "(" : WRAPPER "<");
		insert_text(planner, collection->file, after[-1].end, ORDER_CODE,
			    is_call ? ")" : ">");
		at = after - 1;
		count++;
	}
	return count;
}

/* A value without a constructor must be empty, a default, or the collection again. */
static void wrap_value(const struct collection *collection, const struct token *name,
		       const struct token *from)
{
	const struct token *to = end_of(from, false);

	if (wrap_mentions(collection, from, to))
		return;
	for (const struct token *at = from; at < to; at++)
		if (token_is_among(at, &collection->names) ||
		    token_is_any(at, "default with_capacity") ||
		    (token_is(at, "Vec") && token_is(at + 2, "new")))
			return;
	refuse(collection->planner, "%s fills `%s` with elements that are not padded",
	       place_of(collection->planner, collection->file, name),
	       text_of(collection->planner, name));
}

/* The `let` of `let name` or `let mut name`, or nullptr. */
static const struct token *let_before(const struct token *name)
{
	const struct token *before = name - 1 - token_is(name - 1, "mut");

	return token_is_any(before, "let static") ? before : nullptr;
}

/* What a `let` calls this use, in `let other = &use;` or `= Arc::clone(&use);`. Else nullptr. */
static const struct token *alias_of(const struct token *use)
{
	const struct token *before = start_of_path(use) - 1, *after = use + 1;

	if (token_is(after, ".") && token_is(after + 1, "clone"))
		after = token_after(after + 2);
	while (token_is_any(before, "& mut *"))
		before--;
	if (token_is(before, "(") && token_is_any(before - 3, "Arc Rc") &&
	    before->partner == after) {
		before = start_of_path(before - 1) - 1;
		after++;
	}
	return token_is(before, "=") && token_is(after, ";") && let_before(before - 1) ? before - 1
										       : nullptr;
}

static bool is_harmless(const struct token *use)
{
	const struct token *before = start_of_path(use) - 1;

	if (token_is(use + 1, "["))
		return !has_inside(use + 1, "..");
	if (token_is(use + 1, "."))
		return token_is_any(use + 2, HARMLESS_METHODS);
	if (token_is(use + 1, "{"))
		return token_is_any(before, "in &");
	/* Short for `name: name`, in a struct's literal. */
	return use->parent && token_is(use->parent, "{") && token_is_any(use - 1, "{ ,") &&
	       token_is_any(use + 1, ", }");
}

/* After the colon, a declaration has a type, and a struct's literal has a value. */
static bool has_type(const struct token *name)
{
	const struct token *owner = name->parent;

	if (!token_is(name + 1, ":"))
		return false;
	if (let_before(name) || !owner || token_is(owner, "("))
		return true;
	while (owner[-1].kind && !token_is_any(owner - 1, "; { }") && !token_is(owner, "struct"))
		owner--;
	return token_find(owner, name->parent, "struct");
}

static void wrap_use(struct collection *collection, const struct token *use)
{
	const struct token *next = use + 1;

	if (has_type(use)) {
		next = end_of(use + 2, true);
		wrap_mentions(collection, use + 2, next);
		if (token_is(next, "="))
			wrap_value(collection, use, next + 1);
	} else if (token_is_any(next, ": =")) {
		wrap_value(collection, use, next + 1);
	} else if (token_is(next, ".") && token_is(next + 1, "push")) {
		wrap_value(collection, use, next + 3);
	} else if (alias_of(use)) {
		string_vec_add(&collection->names, text_of(collection->planner, alias_of(use)));
	} else if (!is_harmless(use)) {
		refuse_whole_use(collection->planner, collection->file, use);
	}
}

static bool declares(const struct collection *collection, const struct token *name)
{
	if (!token_is(name, collection->names.items[0]) || !(has_type(name) || let_before(name)))
		return false;

	const struct token *end = end_of(name + 2, has_type(name));

	if (token_is(end, "="))
		end = end_of(end + 1, false);
	for (const struct token *at = name + 2; at < end; at++)
		if (is_element(collection, at))
			return true;
	return false;
}

/* Sets the collection's file. nullptr unless just one file declares it. */
static const struct token *find_declaration(struct collection *collection)
{
	explore_around_recorded_files(collection->planner);

	AUTO_VEC source_vec files = project_search(collection->planner->project, LANGUAGE_RUST,
						   collection->names.items[0]);
	const struct token *found = nullptr;

	vec_each (file, &files) {
		tokens_each (at, source_tokens(*file)) {
			if (*file == collection->file || !(*file)->recorded_name ||
			    !declares(collection, at))
				continue;
			if (found)
				return nullptr;
			found = at;
			collection->file = *file;
		}
	}
	return found;
}

/* The wrapper is private to its file, so no other may reach the collection. */
static void check_other_users(const struct collection *collection, const struct token *declared)
{
	struct planner *planner = collection->planner;
	const char *name = collection->names.items[0];
	AUTO_VEC source_vec files = project_search(planner->project, LANGUAGE_RUST, name);

	for (const struct token *block = declared->parent; block; block = block->parent)
		if (token_is(block - 2, "mod"))
			refuse(planner, "`%s` is declared in an inner module", name);
	if (let_before(declared) && token_is(let_before(declared), "let"))
		return;
	vec_each (file, &files)
		tokens_each (at, source_tokens(*file))
			if (*file != collection->file && token_is(at, name))
				refuse(planner, "%s may use `%s` too", path_basename((*file)->path),
				       name);
	if (strstr(collection->file->text, "Serialize"))
		refuse(planner, "%s serializes its data, and would need to for the wrapper too",
		       path_basename(collection->file->path));
}

static void define_wrapper(struct planner *planner, struct source *file)
{
	const char *step = indent_step(planner, file), *debug = "";

	if (token_find(file->tokens.first, file->tokens.end, WRAPPER))
		refuse(planner, "the name " WRAPPER " is taken");
	if (strstr(file->text, "Debug") || strstr(file->text, "?}"))
		debug = plan_format(
			planner,
			"\nimpl<T: std::fmt::Debug> std::fmt::Debug for " WRAPPER "<T> {\n"
			"%sfn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {\n"
			"%s%sself.0.fmt(f)\n%s}\n}\n",
			step, step, step, step);
	insert_text(planner, file, strchr(file->text, '\0'), ORDER_DEFINITION,
		    plan_format(planner,
				"\n/// " EACH_APART "\n#[derive(Default)]\n#[repr(align(%u))]\n"
				"pub struct " WRAPPER "<T>(T);\n\n"
				"impl<T> std::ops::Deref for " WRAPPER
				"<T> {\n%stype Target = T;\n\n"
				"%sfn deref(&self) -> &T {\n%s%s&self.0\n%s}\n}\n%s",
				planner->fix->alignment, step, step, step, step, step, debug));
}

static void wrap_uses(struct collection *collection)
{
	const struct tokens *tokens = source_tokens(collection->file);

	/* The list grows as references turn up. */
	for (size_t i = 0; i < collection->names.count; i++)
		tokens_each (at, tokens)
			if (token_is(at, collection->names.items[i]) &&
			    !token_is_any(at + 1, "( ::"))
				wrap_use(collection, at);
	tokens_each (at, tokens)
		if (token_is_any(at, "into_inner get_mut"))
			refuse(collection->planner,
			       "%s calls %s, which a wrapper would not pass on",
			       place_of(collection->planner, collection->file, at),
			       text_of(collection->planner, at));
}

void wrap_rust_elements(struct planner *planner)
{
	const char *type = bare_name(planner, planner->fix->type.name);
	struct collection collection = { .planner = planner,
					 .element = starts_with(type, "Atomic") ? "Atomic" : type };
	const struct token *declared = nullptr;

	vec_push(&collection.names, bare_name(planner, planner->fix->holder.name));
	if (is_one_of(collection.element,
		      (const char *const[]){ "Atomic", "Mutex", "RwLock", nullptr }))
		declared = find_declaration(&collection);
	if (declared) {
		check_other_users(&collection, declared);
		wrap_uses(&collection);
		define_wrapper(planner, collection.file);
	} else {
		refuse_to_wrap(planner);
	}
	vec_free(&collection.names);
}
