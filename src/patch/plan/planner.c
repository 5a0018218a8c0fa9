// SPDX-License-Identifier: GPL-2.0-or-later
#include "patch/plan/planner.h"

const char *text_between(struct planner *planner, const struct token *first,
			 const struct token *last)
{
	return plan_format(planner, "%.*s", (int)MAX(last->end - first->start, 0), first->start);
}

const char *text_of(struct planner *planner, const struct token *token)
{
	return text_between(planner, token, token);
}

const char *place_of(struct planner *planner, const struct source *file, const struct token *token)
{
	return plan_format(planner, "%s:%u", path_basename(file->path), token->line);
}

const char *bare_name(struct planner *planner, const char *name)
{
	const char *end = name + strcspn(name, "<[{"), *start = end;

	while (start > name && !strchr(" .:", start[-1]))
		start--;
	return plan_format(planner, "%.*s", (int)(end - start), start);
}

void refuse(struct planner *planner, const char *pattern, ...)
{
	if (!planner->refusal)
		planner->refusal = pool_take(&planner->project->strings, FORMAT_ARGUMENTS(pattern));
}

void warn_that(struct planner *planner, const char *pattern, ...)
{
	string_vec_add(&planner->warnings,
		       pool_take(&planner->project->strings, FORMAT_ARGUMENTS(pattern)));
}

static bool may_change(struct planner *planner, const struct source *file)
{
	if (file->state == SOURCE_UNCHANGED)
		return true;
	if (file->state == SOURCE_EDITED_AFTER_BUILD)
		refuse(planner, "%s was edited after the build; build and record again",
		       file->path);
	else if (file->state == SOURCE_UNREADABLE)
		refuse(planner, "%s cannot be read", file->path);
	else
		refuse(planner, "%s has changed since the recording; build and record again",
		       file->path);
	return false;
}

struct source *open_for_change(struct planner *planner, const char *name)
{
	struct source *file = project_find(planner->project, name);

	if (!*name)
		refuse(planner, "the debug information names no source file; build with -g");
	else if (!file)
		refuse(planner, "the recording has no checksum of %s; record where the sources are",
		       name);
	return file && may_change(planner, file) ? file : nullptr;
}

source_vec search_around(struct planner *planner, const struct source *home, const char *text)
{
	project_explore(planner->project, home);
	if (planner->project->is_partial)
		warn_that(planner, "there are too many files around %s to look at all of them",
			  home->path);
	return project_search(planner->project, home->language, text);
}

void explore_around_recorded_files(struct planner *planner)
{
	AUTO_VEC source_vec known = project_search(planner->project, planner->fix->language, "");

	vec_each (file, &known)
		if ((*file)->recorded_name)
			project_explore(planner->project, *file);
}

/* The file's endings may be mixed, so the line of the edit decides, or else the one before it. */
static bool ends_lines_with_return(const struct source *file, const char *at)
{
	const char *end = strchr(at, '\n');

	if (!end)
		end = strrchr(file->text, '\n');
	return end && end > file->text && end[-1] == '\r';
}

static void add_edit(struct planner *planner, struct edit edit)
{
	if (!may_change(planner, edit.file))
		return;

	AUTO_VEC byte_vec text = {};
	bool with_return = ends_lines_with_return(edit.file, edit.start);

	for (const char *at = edit.text; *at; at++) {
		if (*at == '\n' && with_return && (at == edit.text || at[-1] != '\r'))
			vec_push(&text, '\r');
		vec_push(&text, *at);
	}
	vec_push(&text, '\0');
	edit.text = pool_add(&planner->project->strings, (char *)text.items);
	if (!edits_add(&planner->edits, edit))
		refuse(planner, "two changes to %s would overlap", edit.file->path);
}

void replace_text(struct planner *planner, const struct source *file, const char *start,
		  const char *end, const char *text)
{
	add_edit(planner, (struct edit){ file, start, end, text, ORDER_CODE });
}

void insert_text(struct planner *planner, const struct source *file, const char *at,
		 enum edit_order order, const char *text)
{
	add_edit(planner, (struct edit){ file, at, at, text, order });
}

const char *indent_of(struct planner *planner, const struct source *file, const struct token *token)
{
	const char *line = after_byte_order_mark(start_of_line(file->text, token->start));

	return plan_format(planner, "%.*s", (int)strspn(line, " \t"), line);
}

const char *indent_step(struct planner *planner, struct source *file)
{
	tokens_each (token, source_tokens(file)) {
		if (!token->fresh_line || !token_is(token - 1, "{"))
			continue;

		const char *outer = indent_of(planner, file, token - 1);
		const char *inner = indent_of(planner, file, token);

		if (!*outer && *inner)
			return inner;
	}
	return file->language == LANGUAGE_GO ? "\t" : "    ";
}

const char *gap_before(struct planner *planner, const struct source *file,
		       const struct token *token)
{
	if (!token->fresh_line)
		return " ";
	return plan_format(planner, "\n%s", indent_of(planner, file, token));
}

void insert_comment(struct planner *planner, const struct source *file, const struct token *token,
		    const char *sentence)
{
	while (token->kind && !token->fresh_line)
		token--;
	insert_text(planner, file, token->start, ORDER_COMMENT,
		    plan_format(planner, file->language == LANGUAGE_C ? "/* %s */%s" : "// %s%s",
				sentence, gap_before(planner, file, token)));
}

const char *apart_sentence(struct planner *planner, const char *name)
{
	return plan_format(planner, "A new cache line for %s, to avoid false sharing.", name);
}

static bool has_all_members(const struct fix *fix, const struct record *record,
			    member_test *has_member)
{
	vec_each (member, &fix->type.members)
		if (**member && !has_member(record, *member))
			return false;
	return true;
}

struct record_search {
	record_reader *read;
	member_test *has_member;
	const char *name;
	bool in_recorded_files;
	struct record found;
	size_t count;
};

static void search_for_record(struct planner *planner, struct record_search *search)
{
	AUTO_VEC source_vec files =
		project_search(planner->project, planner->fix->language, search->name);

	vec_each (file, &files) {
		if (search->in_recorded_files && !(*file)->recorded_name)
			continue;
		tokens_each (token, source_tokens(*file)) {
			struct record record = { .file = *file };

			if (!search->read(token, &record))
				continue;

			bool fits =
				record.name ? token_is(record.name, search->name) : !*search->name;

			if (fits && has_all_members(planner->fix, &record, search->has_member)) {
				search->found = record;
				search->count++;
			}
		}
	}
}

bool find_record_by_name(struct planner *planner, record_reader *read, member_test *has_member,
			 struct record *found)
{
	const char *name = planner->fix->type.name;
	struct record_search search = { .read = read,
					.has_member = has_member,
					.name = bare_name(planner, name),
					.in_recorded_files = true };

	search_for_record(planner, &search);
	if (!search.count) {
		explore_around_recorded_files(planner);
		search.in_recorded_files = false;
		search_for_record(planner, &search);
	}
	if (!search.count) {
		refuse(planner, "no definition of %s was found; a macro may make it", name);
		return false;
	}
	if (search.count > 1) {
		refuse(planner, "%s has %zu definitions that look alike", name, search.count);
		return false;
	}
	*found = search.found;
	return may_change(planner, found->file);
}

bool defines_namesake(struct source *file, record_reader *read, const struct record *record)
{
	if (file == record->file || !record->name)
		return false;
	tokens_each (token, source_tokens(file)) {
		struct record other = { .file = file };

		if (read(token, &other) && other.name && tokens_equal(other.name, record->name))
			return true;
	}
	return false;
}
