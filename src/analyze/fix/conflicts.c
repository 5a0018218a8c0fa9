// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/fix/conflicts.h"

#include "analyze/findings/objects.h"
#include "analyze/findings/subject.h"
#include "analyze/fix/usage.h"
#include "symbols/libraries.h"

/* One access, with the way from its object down to its bytes. */
struct side {
	const struct draft_line *line;
	const struct draft_access *access;
	struct path path;
};

/* Two accesses that disturb each other. */
struct clash {
	conflict_vec *conflicts;
	struct side a, b;    /* the lower first */
	u64 reach;	     /* see reach_of_ranges() */
	bool only_libraries; /* the finding has no access from the user's code */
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
				     .line = side->line,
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

static void add_offset(struct conflict *conflict, const struct side *side)
{
	if (side->line != conflict->line)
		return;
	vec_each (known, &conflict->parties)
		if ((*known)->value.offset == side->access->value.offset)
			return;
	vec_push(&conflict->parties, side->access);
}

static struct conflict *of_offsets(const struct clash *clash, enum conflict_kind kind,
				   const struct type *type)
{
	struct conflict *conflict = conflict_for(clash->conflicts, kind, type, &clash->a);

	add_offset(conflict, &clash->a);
	add_offset(conflict, &clash->b);
	return conflict;
}

static bool is_idioms_own(const struct side *side)
{
	return object_noun(&side->access->object, &side->path);
}

static struct conflict *of_bytes(const struct clash *clash)
{
	bool locks = clash->a.access->value.lock && clash->b.access->value.lock;

	if ((clash->only_libraries && !locks) || is_idioms_own(&clash->a) ||
	    is_idioms_own(&clash->b))
		return of_offsets(clash, CONFLICT_IN_LIBRARY, nullptr);
	if (clash->reach)
		return conflict_for(clash->conflicts, CONFLICT_RANGES, nullptr, &clash->a);
	return of_offsets(clash, CONFLICT_BYTES, nullptr);
}

/* Where each thread has a run of elements, only the start of each run needs a line. */
static struct conflict *of_elements(const struct clash *clash, const struct type *type,
				    const struct type *array)
{
	bool in_ranges = clash->reach > type->row.size && !clash->a.access->value.lock;
	struct conflict *conflict = conflict_for(
		clash->conflicts, in_ranges ? CONFLICT_RANGES : CONFLICT_ELEMENTS, type, &clash->a);

	if (array)
		conflict->array = array;
	return conflict;
}

/* The first of the user's structs on the way down from step `first`, or nullptr. */
static const struct type *user_type_below(const struct path *path, size_t first)
{
	for (size_t i = first; i < path->count; i++)
		if (type_is_user_record(path->items[i].type))
			return path->items[i].type;
	return nullptr;
}

static bool same_step(const struct path_step *a, const struct path_step *b)
{
	return a->offset == b->offset && a->member == b->member;
}

/* Within one object, the trouble is where the two paths part. nullptr if they do not. */
static struct conflict *within_object(const struct clash *clash, const struct path *a,
				      const struct path *b)
{
	size_t depth = 0, shorter = MIN(a->count, b->count);

	while (depth < shorter && same_step(&a->items[depth], &b->items[depth]))
		depth++;
	if (depth == shorter)
		return nullptr;

	const struct path_step *x = &a->items[depth], *y = &b->items[depth];

	if (!x->member)
		return of_elements(clash, x->type, x->container);
	if (!type_is_user_record(x->container)) {
		/* Aligning what a library's wrapper holds parts it from the wrapper's own data. */
		const struct type *held = user_type_below(b, depth) ?: user_type_below(a, depth);

		if (held)
			return conflict_for(clash->conflicts, CONFLICT_ALLOCATIONS, held,
					    &clash->a);
		return of_offsets(clash, CONFLICT_IN_LIBRARY, x->container);
	}

	struct conflict *conflict =
		conflict_for(clash->conflicts, CONFLICT_MEMBERS, x->container, &clash->a);
	u32 one = x->member - x->container->members.items;
	u32 other = y->member - x->container->members.items;

	vec_push(&conflict->pairs, { MIN(one, other), MAX(one, other) });
	return conflict;
}

/* The struct that an access is known to be in, though perhaps not where it starts. */
static const struct type *enclosing_type(const struct object *object)
{
	return object->datum.owner ?: object->datum.type;
}

static void path_in_enclosing_type(const struct side *side, struct path *path)
{
	const struct datum *datum = &side->access->object.datum;

	if (datum->owner)
		type_path(datum->owner, datum->row.owner_offset, side->access->value.size, path);
	else
		*path = side->path;
}

/*
 * An element of an array in a struct, beside another member of such a struct. If they come in the
 * order of their declarations they are of one struct, and else of two neighbours.
 */
static struct conflict *beside_inner_array(const struct clash *clash)
{
	const struct object *x = &clash->a.access->object, *y = &clash->b.access->object;
	const struct type *type = enclosing_type(x);
	struct path a, b;

	if (!(x->datum.owner || y->datum.owner) || type != enclosing_type(y))
		return nullptr;
	path_in_enclosing_type(&clash->a, &a);
	path_in_enclosing_type(&clash->b, &b);
	if (x->datum.owner && y->datum.owner) {
		if (equal(x->datum.row.name, y->datum.row.name))
			return nullptr;
		if (x->datum.row.owner_offset < y->datum.row.owner_offset)
			return within_object(clash, &a, &b);
	}
	return conflict_for(clash->conflicts, CONFLICT_ELEMENTS, type, &clash->a);
}

static const struct type *user_type_of(const struct side *side)
{
	size_t steps;

	return side->access->object.datum.owner
		       ?: object_user_type(&side->access->object, &side->path, &steps);
}

static bool either_is_indexed(const struct object *x, const struct object *y)
{
	return x->datum.row.storage == STORAGE_ELEMENT || y->datum.row.storage == STORAGE_ELEMENT;
}

static bool are_elements_of_one_array(const struct side *a, const struct side *b)
{
	const struct object *x = &a->access->object, *y = &b->access->object;
	u64 size = MAX(x->datum.type->row.size, 1), gap = distance(x->start, y->start);

	if (gap % size != 0)
		return false;
	if (x->allocation || either_is_indexed(x, y) || !line_is_on_heap(a->line, a->access))
		return true;
	/* malloc leaves gaps between objects, so without any it must be an array. */
	return gap == size;
}

/* Two objects of one type. nullptr unless the type is worth aligning. */
static struct conflict *between_equals(const struct clash *clash)
{
	const struct object *x = &clash->a.access->object, *y = &clash->b.access->object;
	const struct type *whole = x->datum.type;
	size_t steps;
	const struct type *type = object_user_type(x, &clash->a.path, &steps) ?: whole;
	bool plain = whole->row.kind == TYPE_SCALAR && !either_is_indexed(x, y);
	/* The user never declares what an idiom allocates, nor what only a library uses. */
	bool hidden = !whole->has_user_record &&
		      (is_idioms_own(&clash->a) ||
		       (clash->only_libraries && whole->row.kind != TYPE_LOCK));

	if (plain || hidden)
		return nullptr;
	if (are_elements_of_one_array(&clash->a, &clash->b))
		return of_elements(clash, type, nullptr);
	return conflict_for(clash->conflicts, CONFLICT_ALLOCATIONS, type, &clash->a);
}

static struct conflict *between_pointees(const struct clash *clash)
{
	const struct object *x = &clash->a.access->object, *y = &clash->b.access->object;
	struct conflict *conflict = beside_inner_array(clash);

	if (conflict)
		return conflict;
	/* Objects cannot overlap, so one of these names is wrong. */
	if (x->datum.type && y->datum.type && objects_overlap(x, y))
		return nullptr;
	if (x->datum.type && x->datum.type == y->datum.type)
		return between_equals(clash);

	/* A struct that has whole lines to itself is safe from any neighbour. */
	const struct side *side = user_type_of(&clash->b) ? &clash->b : &clash->a;

	if (user_type_of(side))
		return conflict_for(clash->conflicts, CONFLICT_ALLOCATIONS, user_type_of(side),
				    side);
	return nullptr;
}

static struct conflict *between_allocations(const struct clash *clash)
{
	const struct side *side =
		user_type_of(&clash->a) || !user_type_of(&clash->b) ? &clash->a : &clash->b;

	return conflict_for(clash->conflicts, CONFLICT_ALLOCATIONS,
			    user_type_of(side) ?: side->access->object.datum.type, side);
}

static struct conflict *between_variables(const struct clash *clash)
{
	if (clash->only_libraries && is_library_module(clash->a.line->value.region))
		return nullptr;

	struct conflict *conflict =
		conflict_for(clash->conflicts, CONFLICT_VARIABLES, nullptr, &clash->a);

	add_variable(conflict, clash->a.access);
	add_variable(conflict, clash->b.access);
	return conflict;
}

static void add_clash(const struct clash *clash)
{
	const struct object *x = &clash->a.access->object, *y = &clash->b.access->object;
	struct conflict *conflict;

	if (same_object(x, y))
		conflict = within_object(clash, &clash->a.path, &clash->b.path);
	else if (x->allocation && y->allocation && x->allocation != y->allocation)
		conflict = between_allocations(clash);
	else if (object_is_variable(x) || object_is_variable(y))
		conflict = between_variables(clash);
	else
		conflict = between_pointees(clash);

	if (!conflict)
		conflict = of_bytes(clash);
	conflict->cost += clash->a.access->value.cost + clash->b.access->value.cost;
}

static void take_side(struct side *side, const struct draft_line *line,
		      const struct draft_access *access)
{
	side->line = line;
	side->access = access;
	object_path(&access->object, access->position, access->value.size, &side->path);
}

/* Each thread's own element of one array. They will meet, even if they did not in this run. */
static bool are_own_slots(const struct report_access *a, const struct report_access *b)
{
	if (a->shared || b->shared || !(a->kind & b->kind & ACCESS_WRITE))
		return false;
	if (!*a->generic_name || a->generic_name != b->generic_name || a->name == b->name)
		return false;
	return a->tids.count == 1 && b->tids.count == 1 && a->tids.items[0] != b->tids.items[0];
}

static void add_clashes_of_line(struct clash *clash, const struct draft_line *line)
{
	vec_each (first, &line->accesses) {
		take_side(&clash->a, line, first);
		for (const struct draft_access *second = first + 1;
		     second <= vec_last(&line->accesses); second++) {
			bool clashes = (first->apart & second->fields) ||
				       are_own_slots(&first->value, &second->value);

			if (!clashes || objects_took_turns(&first->object, &second->object))
				continue;
			take_side(&clash->b, line, second);
			add_clash(clash);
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

	conflict->array = side.path.count ? vec_last(&side.path)->container : nullptr;
}

static bool has_only_libraries(const struct draft_finding *finding)
{
	vec_each (line, &finding->lines)
		vec_each (access, &line->accesses)
			if (!is_library_module(access->value.where.module))
				return false;
	return true;
}

conflict_vec find_conflicts(const struct profile *profile, const struct draft_finding *finding)
{
	conflict_vec conflicts = {};
	struct clash clash = { .conflicts = &conflicts,
			       .only_libraries = has_only_libraries(finding) };

	vec_each (line, &finding->lines) {
		clash.reach = finding->stride ? 0 : reach_of_ranges(profile, line);
		add_clashes_of_line(&clash, line);
	}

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
