// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/view/ranges.h"

#include "output/words/phrases.h"

enum {
	/* Two elements are clearer as they are. */
	LEAST_ELEMENTS = 3
};

/* Accesses that follow one another in a line. */
struct slice {
	const struct report_access *items;
	size_t count;
};

/* The accesses from `first` on that use the same bytes. */
static struct slice field_at(const access_vec *accesses, size_t first)
{
	struct slice field = { &accesses->items[first], 1 };

	while (first + field.count < accesses->count &&
	       field.items[field.count].offset == field.items->offset &&
	       field.items[field.count].size == field.items->size)
		field.count++;
	return field;
}

static bool is_used_by(const struct slice *slice, u32 tid)
{
	vec_each (access, slice)
		if (u32_vec_has(&access->tids, tid))
			return true;
	return false;
}

static bool has_all_threads_of(const struct slice *slice, const struct slice *other)
{
	vec_each (access, other)
		vec_each (tid, &access->tids)
			if (!is_used_by(slice, *tid))
				return false;
	return true;
}

static bool is_used_at(const struct slice *slice, const struct location *where)
{
	vec_each (access, slice)
		if (same_location(&access->where, where))
			return true;
	return false;
}

static bool continues(const struct slice *range, const struct slice *field)
{
	const struct report_access *first = range->items, *next = field->items;

	if (next->size != first->size || !equal(next->generic_name, first->generic_name) ||
	    !is_used_at(range, &next->where))
		return false;
	/* Samples miss some of the threads that share an element. */
	if (first->shared && next->shared)
		return has_all_threads_of(range, field) || has_all_threads_of(field, range);
	return has_all_threads_of(range, field) && has_all_threads_of(field, range);
}

/* Empty if no range starts at `first`. */
static struct slice range_at(const access_vec *accesses, size_t first)
{
	struct slice range = field_at(accesses, first);
	size_t elements = 1;

	for (; first + range.count < accesses->count; elements++) {
		struct slice field = field_at(accesses, first + range.count);

		if (!continues(&range, &field))
			break;
		range.count += field.count;
	}
	if (elements < LEAST_ELEMENTS)
		range.count = 0;
	return range;
}

/* "cards[0..31]", or both names where they differ in more than one index. */
static char *range_name(const char *first, const char *last)
{
	static const char digits[] = "0123456789";
	int same = 0;

	if (equal(first, last))
		return format("%s", first);
	while (first[same] == last[same])
		same++;
	while (same && strchr(digits, first[same - 1]))
		same--;

	int first_end = same + (int)strspn(first + same, digits);
	int last_end = same + (int)strspn(last + same, digits);

	if (first[first_end] == ']' && equal(first + first_end, last + last_end))
		return format("%.*s..%s", first_end, first, last + same);
	return format("%s to %s", first, last);
}

static struct report_access copy_of(const struct report_access *access, char label)
{
	struct report_access copy = *access;

	copy.label = label;
	copy.by_thread = (thread_costs){};
	copy.tids = (u32_vec){};
	vec_append(&copy.tids, access->tids.items, access->tids.count);
	return copy;
}

static void absorb(struct report_access *sum, const struct report_access *access)
{
	sum->size = access->offset + access->size - sum->offset;
	sum->kind |= access->kind;
	sum->cost += access->cost;
	sum->samples += access->samples;
	sum->hits += access->hits;
	counts_add(&sum->counts, &access->counts);
	if (!sum->chain.count)
		sum->chain = access->chain;
	vec_each (tid, &access->tids)
		u32_vec_add(&sum->tids, *tid);
}

/* Of all that the place of `first` does in the range. */
static struct report_access sum_place(const struct slice *range, const struct report_access *first,
				      char label, struct pool *strings)
{
	struct report_access sum = copy_of(first, label);
	const char *last_name = first->name;

	vec_each (access, range) {
		if (access > first && same_location(&access->where, &first->where)) {
			absorb(&sum, access);
			last_name = access->name;
		}
	}
	vec_sort(&sum.tids, compare_u32);
	sum.name = pool_take(strings, range_name(first->name, last_name));
	return sum;
}

static int by_cost(const void *a, const void *b)
{
	const struct report_access *x = a, *y = b;

	if (x->cost != y->cost)
		return COMPARE(y->cost, x->cost);
	return COMPARE(x->where.offset, y->where.offset);
}

static void add_range(access_vec *out, const struct slice *range, char label, struct pool *strings)
{
	AUTO_VEC access_vec places = {};

	vec_each (access, range) {
		const struct slice earlier = { range->items, access - range->items };

		if (!is_used_at(&earlier, &access->where))
			vec_push(&places, sum_place(range, access, label, strings));
	}
	vec_sort(&places, by_cost);
	vec_append(out, places.items, places.count);
}

struct merged_line merge_ranges(const struct report *report, const struct report_line *line,
				struct pool *strings)
{
	struct merged_line merged = {};
	/* The map is drawn from the elements, so that gaps between them show. */
	struct report_line relabelled = {};

	for (size_t first = 0, number = 0; first < line->accesses.count; number++) {
		struct slice slice = range_at(&line->accesses, first);
		char label = field_label(number);

		if (slice.count) {
			add_range(&merged.accesses, &slice, label, strings);
		} else {
			slice = field_at(&line->accesses, first);
			vec_each (access, &slice)
				vec_push(&merged.accesses, copy_of(access, label));
		}
		vec_each (access, &slice)
			vec_push(&relabelled.accesses, *access)->label = label;
		first += slice.count;
	}
	merged.byte_map = pool_take(strings, byte_map(report, &relabelled));
	vec_free(&relabelled.accesses);
	return merged;
}

void merged_line_free(struct merged_line *merged)
{
	vec_each (access, &merged->accesses)
		vec_free(&access->tids);
	vec_free(&merged->accesses);
}
