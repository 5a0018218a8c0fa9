// SPDX-License-Identifier: GPL-2.0-or-later
#include "patch/source/edits.h"

static int by_place(const struct edit *a, const struct edit *b)
{
	if (a->file != b->file)
		return strcmp(a->file->path, b->file->path);
	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	if (a->end != b->end)
		return COMPARE(a->end, b->end);
	return COMPARE(a->order, b->order);
}

/* One comment is enough for a place. */
static bool is_repeat(const struct edit *a, const struct edit *b)
{
	return by_place(a, b) == 0 && (a->order == ORDER_COMMENT || equal(a->text, b->text));
}

bool edits_add(edit_vec *edits, struct edit edit)
{
	vec_each (other, edits) {
		if (is_repeat(other, &edit))
			return true;
		if (other->file == edit.file && other->start < edit.end && edit.start < other->end)
			return false;
	}

	size_t at = vec_partition_point(edits, other, by_place(other, &edit) <= 0);

	vec_extend(edits, 1);
	memmove(edits->items + at + 1, edits->items + at, (edits->count - 1 - at) * sizeof(edit));
	edits->items[at] = edit;
	return true;
}

bool edits_merge(edit_vec *edits, const edit_vec *more)
{
	edit_vec merged = {};

	vec_append(&merged, edits->items, edits->count);
	vec_each (edit, more) {
		if (!edits_add(&merged, *edit)) {
			vec_free(&merged);
			return false;
		}
	}
	vec_free(edits);
	*edits = merged;
	return true;
}

bool edits_next_file(const edit_vec *edits, struct file_edits *current)
{
	const struct edit *first = current->file ? current->end : edits->items;

	if (!edits->count || first > vec_last(edits))
		return false;
	*current = (struct file_edits){ first->file, first, first };
	while (current->end <= vec_last(edits) && current->end->file == first->file)
		current->end++;
	return true;
}

char *edited_range(struct file_edits edits, const char *start, const char *end)
{
	char *text;
	size_t size;
	FILE *out = checked(open_memstream(&text, &size));

	for (const struct edit *edit = edits.first; edit < edits.end; edit++) {
		fwrite(start, 1, edit->start - start, out);
		fputs(edit->text, out);
		start = edit->end;
	}
	fwrite(start, 1, end - start, out);
	fclose(out);
	return text;
}

char *edited_text(struct file_edits edits)
{
	return edited_range(edits, edits.file->text, strchr(edits.file->text, '\0'));
}

const char *start_of_line(const char *text, const char *at)
{
	while (at > text && at[-1] != '\n')
		at--;
	return at;
}

size_t count_breaks(const char *start, const char *end)
{
	size_t count = 0;

	for (; start < end; start++)
		count += *start == '\n';
	return count;
}
