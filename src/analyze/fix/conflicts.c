// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/fix/conflicts.h"

#include "analyze/findings/objects.h"
#include "analyze/findings/subject.h"
#include "analyze/fix/plan.h"
#include "util/text.h"

enum {
	MAX_REMEDIES = 3,
	MAX_NAMES = 3
};

/* One access, with the way from its object down to its bytes. */
struct side {
	const struct report_line *line;
	const struct report_access *access;
	struct path path;
};

typedef VEC(struct collision) collision_vec;

static bool same_object(const struct object *a, const struct object *b)
{
	return a->start == b->start && a->datum.type == b->datum.type && a->datum.row.storage &&
	       b->datum.row.storage;
}

static struct collision *collision_for(collision_vec *collisions, enum collision_kind kind,
				       const struct type *type, const struct side *side)
{
	vec_each (collision, collisions)
		if (collision->kind == kind && collision->type == type)
			return collision;
	return vec_push(collisions, { .kind = kind,
				      .type = type,
				      .access = side->access,
				      .on_heap = line_is_on_heap(side->line, side->access) });
}

static void note_variable(struct report *report, struct collision *collision,
			  const struct object *object)
{
	size_t known = collision->names.count;

	if (object_is_variable(object))
		string_vec_add(&collision->names, report_text(report, object->datum.row.name));
	if (collision->names.count > known)
		collision->padding += round_up(object->datum.row.size, report->profile.line_size) -
				      object->datum.row.size;
}

/* Within one object, the trouble is where the two paths part. */
static bool collide_within(collision_vec *collisions, const struct side *a, const struct side *b)
{
	size_t depth = 0;

	while (depth < MIN(a->path.count, b->path.count) &&
	       a->path.items[depth].offset == b->path.items[depth].offset &&
	       a->path.items[depth].member == b->path.items[depth].member)
		depth++;
	if (depth == MIN(a->path.count, b->path.count))
		return false;

	const struct path_step *x = &a->path.items[depth], *y = &b->path.items[depth];

	if (!x->member) {
		collision_for(collisions, COLLISION_ELEMENTS, x->type, a)->array = x->container;
		return true;
	}

	const struct member *members = x->container->members.items;

	vec_push(&collision_for(collisions, COLLISION_MEMBERS, x->container, a)->pairs,
		 { MIN(x->member - members, y->member - members),
		   MAX(x->member - members, y->member - members) });
	return true;
}

static void collide(struct report *report, collision_vec *collisions, const struct side *a,
		    const struct side *b)
{
	const struct object *x = &a->access->object, *y = &b->access->object;
	size_t steps;
	const struct type *type = object_user_type(x, &a->path, &steps) ?: x->datum.type;
	bool indexed =
		x->datum.row.storage == STORAGE_ELEMENT || y->datum.row.storage == STORAGE_ELEMENT;
	struct collision *collision;

	if (same_object(x, y) && collide_within(collisions, a, b))
		return;
	if (x->allocation != y->allocation && x->allocation && y->allocation) {
		collision_for(collisions, COLLISION_ALLOCATIONS, type, a);
	} else if (!same_object(x, y) && (object_is_variable(x) || object_is_variable(y))) {
		collision = collision_for(collisions, COLLISION_VARIABLES, NULL, a);
		note_variable(report, collision, x);
		note_variable(report, collision, y);
	} else if (!same_object(x, y) && type && y->datum.type &&
		   (x->datum.type->has_user_record || indexed) &&
		   (!x->allocation || x->datum.type == y->datum.type)) {
		u64 size = MAX(x->datum.type->row.size, 1), gap = distance(x->start, y->start);
		bool adjacent = x->datum.type == y->datum.type && gap % size == 0;
		bool known_array = x->allocation || indexed || !line_is_on_heap(a->line, a->access);

		/* malloc leaves gaps between objects, so without any it must be an array. */
		collision_for(collisions,
			      adjacent && (known_array || gap == size) ? COLLISION_ELEMENTS
								       : COLLISION_ALLOCATIONS,
			      type, a);
	} else {
		collision = collision_for(collisions, COLLISION_BYTES, NULL, a);
		u32_vec_add(&collision->offsets, a->access->offset);
		u32_vec_add(&collision->offsets, b->access->offset);
	}
}

static void take_side(struct side *side, const struct report_line *line,
		      const struct report_access *access)
{
	side->line = line;
	side->access = access;
	object_path(&access->object, access->position, access->size, &side->path);
}

/* A stride shows that threads interleave even if no line was caught with both on it. */
static void collide_by_stride(collision_vec *collisions, const struct report_line *line)
{
	struct side side;

	take_side(&side, line, line->accesses.items);
	while (side.path.count && vec_last(&side.path)->member)
		side.path.count--;
	collision_for(collisions, COLLISION_ELEMENTS,
		      path_leaf(&side.path, side.access->object.datum.type), &side)
		->array = side.path.count ? vec_last(&side.path)->container : NULL;
}

static void find_collisions(struct report *report, const struct finding *finding,
			    collision_vec *collisions)
{
	struct side a, b;

	vec_each (line, &finding->lines) {
		vec_each (first, &line->accesses) {
			take_side(&a, line, first);
			for (const struct report_access *second = first + 1;
			     second <= vec_last(&line->accesses); second++) {
				if (!(first->apart & second->fields) ||
				    objects_took_turns(&first->object, &second->object))
					continue;
				take_side(&b, line, second);
				collide(report, collisions, &a, &b);
			}
		}
	}
	if (finding->stride && finding->lines.items->accesses.count &&
	    (!collisions->count || collisions->items->kind == COLLISION_BYTES))
		collide_by_stride(collisions, finding->lines.items);
}

/* Aligning an array's element type also parts separate objects of that type. */
static bool is_covered(const collision_vec *collisions, const struct collision *collision)
{
	vec_each (other, collisions)
		if (collision->kind == COLLISION_ALLOCATIONS && other->kind == COLLISION_ELEMENTS &&
		    other->type && other->type == collision->type && other->on_heap)
			return true;
	return false;
}

static void add_remedy(struct finding *finding, struct remedy remedy)
{
	vec_each (known, &finding->remedies)
		if (equal(known->text, remedy.text))
			return;
	vec_push(&finding->remedies, remedy);
}

static void advise_parting(struct report *report, struct finding *finding)
{
	AUTO_VEC collision_vec collisions = { 0 };
	bool any_named = false;

	find_collisions(report, finding, &collisions);
	vec_each (collision, &collisions)
		any_named |= collision->kind != COLLISION_BYTES;
	vec_each (collision, &collisions) {
		if (finding->remedies.count < MAX_REMEDIES &&
		    (collision->kind != COLLISION_BYTES || !any_named) &&
		    !is_covered(&collisions, collision))
			add_remedy(finding, remedy_for(report, finding, collision));
		vec_free(&collision->pairs);
		vec_free(&collision->names);
		vec_free(&collision->offsets);
	}
}

static const char *quoted_name(struct report *report, const struct report_access *access)
{
	return *access->generic_name && access->object.datum.type
		       ? pool_format(&report->strings, "`%s`", access->generic_name)
	       : *access->name
		       ? pool_format(&report->strings, "`%s`", access->name)
		       : pool_format(&report->strings, "the data at offset %u", access->offset);
}

static void advise_sharing(struct report *report, struct finding *finding)
{
	AUTO_VEC string_vec shared = { 0 }, bystanders = { 0 };
	double removable = 0, writes = 0, reads = 0;
	bool lock = false;

	vec_each (line, &finding->lines) {
		vec_each (access, &line->accesses) {
			bool stays = access->shared || !access->apart;

			if (access->shared || !stays)
				string_vec_add(stays ? &shared : &bystanders,
					       quoted_name(report, access));
			removable += stays ? 0 : access->stake;
			lock |= access->shared && access->lock;
			*(access->kind & ACCESS_WRITE ? &writes : &reads) +=
				access->shared ? access->stake : 0;
		}
	}

	AUTO_FREE char *subject = shared.count ? text_join(&shared, ", ", " and ", MAX_NAMES)
					       : format("the same bytes");
	AUTO_FREE char *others = text_join(&bystanders, ", ", " and ", MAX_NAMES);
	const char *what_would =
		lock ? "Take the lock less often: batch the work done under it, or split the data among several locks."
		: writes >= reads
			? "Give each thread its own copy and combine them when needed, or update it in batches."
			: "Write it less often, or let the readers work from a copy that they refresh now and then.";
	AUTO_FREE char *start =
		finding->verdict == VERDICT_TRUE_SHARING
			? format("Padding will not help: the threads all need %s.", subject)
		: bystanders.count
			? format("Padding removes only the part due to %s, which stalls for %.1f%% of %s; the threads still all need %s.",
				 others, 100 * report_share(report, removable), report_unit(report),
				 subject)
			: format("Padding only stops these from disturbing each other; the threads still all need %s.",
				 subject);

	vec_push(&finding->remedies,
		 { .action = lock ? "lock-less-often" : "share-less",
		   .text = pool_format(&report->strings, "%s %s", start, what_would) });
}

void advise(struct report *report, struct finding *finding)
{
	if (finding->verdict & VERDICT_FALSE_SHARING)
		advise_parting(report, finding);
	if (finding->verdict & VERDICT_TRUE_SHARING)
		advise_sharing(report, finding);
}
