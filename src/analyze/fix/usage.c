// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/fix/usage.h"

enum {
	NEARBY_LINES = 4,
	/* With fewer, threads that use an array at random could seem to keep to their own sides. */
	MIN_NEARBY_SAMPLES = 4
};

/* The part of a line that one thread uses. */
struct extent {
	u32 tid;
	u64 start, end;
};

struct nearby {
	u64 samples, reach;
	bool has_intruder;
};

static bool is_evidence(const struct access *access)
{
	return access->contended && !access->borrowed;
}

bool has_single_writer(const struct profile *profile, const struct draft_line *line,
		       const struct draft_access *row)
{
	AUTO_VEC u32_vec writers = {}, users = {};

	vec_each (access, line->judged->line) {
		if (!is_evidence(access) ||
		    access_offset(profile, access) - row->value.offset >= row->value.size)
			continue;
		u32_vec_add(&users, access->sample->tid);
		if (access_kind(access) & ACCESS_WRITE)
			u32_vec_add(&writers, access->sample->tid);
	}
	return writers.count <= 1 && users.count > writers.count;
}

/* False unless just two threads use the line, one of them wholly below the other. */
static bool find_extents(const struct line *line, struct extent *low, struct extent *high)
{
	struct extent first = {}, second = {};

	vec_each (access, line) {
		u32 tid = access->sample->tid;
		struct extent *own = !first.tid || first.tid == tid ? &first : &second;

		if (!is_evidence(access))
			continue;
		if (!own->tid)
			*own = (struct extent){ .tid = tid, .start = UINT64_MAX };
		if (own->tid != tid)
			return false;
		own->start = MIN(own->start, access->place.position);
		own->end = MAX(own->end, access->place.position + access->size);
	}
	*low = first.start < second.start ? first : second;
	*high = first.start < second.start ? second : first;
	return second.tid && low->end <= high->start;
}

/* Looks below the line if `direction` is -1, and above it if 1. */
static void look_nearby(const struct profile *profile, const struct line *line, int direction,
			struct nearby *nearby, const struct extent *owner,
			const struct extent *other)
{
	AUTO_HASHMAP HASHMAP(struct { u64 key; }) code = {};
	struct place place = line->place;
	u64 border = MAX(owner->start, other->start);

	vec_each (access, line)
		if (is_evidence(access))
			hashmap_get(&code, access->sample->ip);
	for (int i = 0; i < NEARBY_LINES; i++) {
		place.position += direction * (i64)profile->line_size;

		const struct line *next = profile_line(profile, place);

		if (!next)
			continue;
		vec_each (access, next) {
			if (access->borrowed || !hashmap_find(&code, access->sample->ip))
				continue;
			nearby->has_intruder |= access->sample->tid == other->tid;
			if (access->sample->tid != owner->tid)
				continue;
			nearby->samples++;
			nearby->reach =
				MAX(nearby->reach, distance(access->place.position, border));
		}
	}
}

u64 reach_of_ranges(const struct profile *profile, const struct draft_line *line)
{
	struct extent low, high;
	struct nearby nearby = {};

	if (!find_extents(line->judged->line, &low, &high))
		return 0;
	look_nearby(profile, line->judged->line, -1, &nearby, &low, &high);
	look_nearby(profile, line->judged->line, 1, &nearby, &high, &low);
	if (nearby.has_intruder || nearby.samples < MIN_NEARBY_SAMPLES)
		return 0;
	return nearby.reach;
}

static bool continues_run(const struct draft_access *row, const struct draft_access *next)
{
	return next->value.offset == row->value.offset + row->value.size &&
	       next->value.generic_name == row->value.generic_name && row->fields && next->fields &&
	       !(row->apart & next->fields) && (row->value.kind & next->value.kind & ACCESS_WRITE);
}

bool has_runs_of_elements(const struct draft_line *line, const struct draft_access *row)
{
	vec_each (first, &line->accesses)
		vec_each (next, &line->accesses)
			if (first->value.generic_name == row->value.generic_name &&
			    continues_run(first, next))
				return true;
	return false;
}

bool is_interleaved(const struct draft_line *line)
{
	const struct draft_access *last = nullptr;
	u32 changes = 0;

	vec_each (row, &line->accesses) {
		if (!(row->value.kind & ACCESS_WRITE))
			continue;
		if (row->value.tids.count != 1 || (row->value.kind & ACCESS_ATOMIC) ||
		    (last && row->value.generic_name != last->value.generic_name))
			return false;
		if (last && row->value.tids.items[0] != last->value.tids.items[0]) {
			if (rows_overlap(row, last))
				return false;
			changes++;
		}
		last = row;
	}
	return changes > 1;
}
