// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/fix/conflicts.h"

#include "analyze/findings/objects.h"
#include "analyze/findings/subject.h"

/* One access, with the way from its object down to its bytes. */
struct side {
	const struct draft_line *line;
	const struct draft_access *access;
	struct path path;
};

static bool same_object(const struct object *a, const struct object *b)
{
	return a->start == b->start && a->datum.type == b->datum.type && a->datum.row.storage &&
	       b->datum.row.storage;
}

static struct conflict *conflict_for(conflict_vec *conflicts, enum conflict_kind kind,
				     const struct type *type, const struct side *side)
{
	vec_each (conflict, conflicts)
		if (conflict->kind == kind && conflict->type == type)
			return conflict;
	return vec_push(conflicts, { .kind = kind,
				     .type = type,
				     .access = side->access,
				     .on_heap = line_is_on_heap(side->line, side->access) });
}

static void add_variable(struct conflict *conflict, const struct draft_access *access)
{
	if (!object_is_variable(&access->object))
		return;
	vec_each (known, &conflict->parties)
		if (equal((*known)->object.datum.row.name, access->object.datum.row.name))
			return;
	vec_push(&conflict->parties, access);
}

static void add_offset(struct conflict *conflict, const struct draft_access *access)
{
	vec_each (known, &conflict->parties)
		if ((*known)->value.offset == access->value.offset)
			return;
	vec_push(&conflict->parties, access);
}

static bool same_step(const struct path_step *a, const struct path_step *b)
{
	return a->offset == b->offset && a->member == b->member;
}

/* Within one object, the trouble is where the two paths part. False if they do not. */
static bool add_conflict_within(conflict_vec *conflicts, const struct side *a, const struct side *b)
{
	size_t depth = 0, shorter = MIN(a->path.count, b->path.count);

	while (depth < shorter && same_step(&a->path.items[depth], &b->path.items[depth]))
		depth++;
	if (depth == shorter)
		return false;

	const struct path_step *x = &a->path.items[depth], *y = &b->path.items[depth];

	if (!x->member) {
		conflict_for(conflicts, CONFLICT_ELEMENTS, x->type, a)->array = x->container;
		return true;
	}

	struct conflict *conflict = conflict_for(conflicts, CONFLICT_MEMBERS, x->container, a);
	u32 one = x->member - x->container->members.items;
	u32 other = y->member - x->container->members.items;

	vec_push(&conflict->pairs, { MIN(one, other), MAX(one, other) });
	return true;
}

static bool either_is_indexed(const struct object *x, const struct object *y)
{
	return x->datum.row.storage == STORAGE_ELEMENT || y->datum.row.storage == STORAGE_ELEMENT;
}

/* Whether enough is known of two objects that pointers led to for their type to be the fix. */
static bool types_can_be_parted(const struct object *x, const struct object *y)
{
	if (!x->datum.type || !y->datum.type)
		return false;
	if (x->allocation && x->datum.type != y->datum.type)
		return false;
	return x->datum.type->has_user_record || either_is_indexed(x, y);
}

static bool are_elements_of_one_array(const struct side *a, const struct side *b)
{
	const struct object *x = &a->access->object, *y = &b->access->object;
	u64 size = MAX(x->datum.type->row.size, 1), gap = distance(x->start, y->start);

	if (x->datum.type != y->datum.type || gap % size != 0)
		return false;
	if (x->allocation || either_is_indexed(x, y) || !line_is_on_heap(a->line, a->access))
		return true;
	/* malloc leaves gaps between objects, so without any it must be an array. */
	return gap == size;
}

static void add_conflict(conflict_vec *conflicts, const struct side *a, const struct side *b)
{
	const struct object *x = &a->access->object, *y = &b->access->object;
	size_t steps;
	const struct type *type = object_user_type(x, &a->path, &steps) ?: x->datum.type;
	bool same = same_object(x, y);

	if (same && add_conflict_within(conflicts, a, b))
		return;
	if (x->allocation && y->allocation && x->allocation != y->allocation) {
		conflict_for(conflicts, CONFLICT_ALLOCATIONS, type, a);
	} else if (!same && (object_is_variable(x) || object_is_variable(y))) {
		struct conflict *conflict = conflict_for(conflicts, CONFLICT_VARIABLES, NULL, a);

		add_variable(conflict, a->access);
		add_variable(conflict, b->access);
	} else if (!same && types_can_be_parted(x, y)) {
		bool in_array = are_elements_of_one_array(a, b);

		conflict_for(conflicts, in_array ? CONFLICT_ELEMENTS : CONFLICT_ALLOCATIONS, type,
			     a);
	} else {
		struct conflict *conflict = conflict_for(conflicts, CONFLICT_BYTES, NULL, a);

		add_offset(conflict, a->access);
		add_offset(conflict, b->access);
	}
}

static void take_side(struct side *side, const struct draft_line *line,
		      const struct draft_access *access)
{
	side->line = line;
	side->access = access;
	object_path(&access->object, access->position, access->value.size, &side->path);
}

static void add_conflicts_of_line(conflict_vec *conflicts, const struct draft_line *line)
{
	struct side a, b;

	vec_each (first, &line->accesses) {
		take_side(&a, line, first);
		for (const struct draft_access *second = first + 1;
		     second <= vec_last(&line->accesses); second++) {
			if (!(first->apart & second->fields) ||
			    objects_took_turns(&first->object, &second->object))
				continue;
			take_side(&b, line, second);
			add_conflict(conflicts, &a, &b);
		}
	}
}

/* A stride shows that threads interleave even if no line was caught with both on it. */
static void add_conflict_of_stride(conflict_vec *conflicts, const struct draft_line *line)
{
	struct side side;

	take_side(&side, line, line->accesses.items);
	while (side.path.count && vec_last(&side.path)->member)
		side.path.count--;

	const struct type *element = path_leaf(&side.path, side.access->object.datum.type);
	struct conflict *conflict = conflict_for(conflicts, CONFLICT_ELEMENTS, element, &side);

	conflict->array = side.path.count ? vec_last(&side.path)->container : NULL;
}

conflict_vec find_conflicts(const struct draft_finding *finding)
{
	conflict_vec conflicts = { 0 };

	vec_each (line, &finding->lines)
		add_conflicts_of_line(&conflicts, line);

	bool unexplained = !conflicts.count || conflicts.items->kind == CONFLICT_BYTES;

	if (unexplained && finding->stride && finding->lines.items->accesses.count)
		add_conflict_of_stride(&conflicts, finding->lines.items);
	return conflicts;
}

void conflicts_free(conflict_vec *conflicts)
{
	vec_each (conflict, conflicts) {
		vec_free(&conflict->pairs);
		vec_free(&conflict->parties);
	}
	vec_free(conflicts);
}
