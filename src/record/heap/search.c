// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/heap/search.h"

#include "os/procfs.h"
#include "util/clock.h"

enum {
	EXTENTS_AT_ONCE = 256,
	MAX_MEGABYTES = 1 << 16,
	COARSE_TICK_MS = 10
};

struct search {
	const struct shadow *shadow;
	u64 address;
	u32 time;
	struct heap_object best;   /* among notes and extents */
	struct heap_object marked; /* the best among marks */
};

static bool fetch(const struct shadow *shadow, u64 where, void *buffer, size_t size)
{
	return where && process_read(shadow->pid, where, buffer, size) == size;
}

static u32 current_time(void)
{
	return now() / MILLISECOND;
}

static u64 locate_entry(const struct shadow *shadow, enum shadow_array array, u64 address)
{
	u64 directory = shadow->root + offsetof(struct shadow_root, directory);
	u64 tag = shadow_tag(array, address), slot = 1, entry = 0;

	for (unsigned probe = 0; probe < SHADOW_MAX_PROBES && slot && !entry; probe++) {
		if (!fetch(shadow, directory + shadow_slot(tag, probe) * sizeof(slot), &slot,
			   sizeof(slot)))
			break;
		entry = shadow_entry(slot, array, address);
	}
	return entry;
}

static struct heap_object object_of_kind(u64 start, u64 kind)
{
	return (struct heap_object){ .start = start,
				     .size = kind >> SHADOW_SITE_BITS,
				     .site = kind % (1ULL << SHADOW_SITE_BITS) };
}

static bool covers(const struct heap_object *object, u64 address)
{
	return address - object->start < object->size;
}

/* Nothing is erased, so of the objects that cover the address at that time, the latest is right. */
static void consider(struct search *search, struct heap_object object)
{
	i32 later_by = (i32)(object.life.born - search->best.life.born);

	if (!covers(&object, search->address) || (i32)(search->time - object.life.born) < 0)
		return;
	if (object.life.died && (i32)(search->time - object.life.died) > COARSE_TICK_MS)
		return;
	if (!search->best.where || later_by > 0 || (later_by == 0 && !object.life.died))
		search->best = object;
}

/* `base` is the address that the row's first note stands for. */
static void scan_row(struct search *search, u64 base, u16 row)
{
	struct shadow_note notes[SHADOW_GRANULES];
	u64 where = search->shadow->root + offsetof(struct shadow_root, rows) +
		    (row - 1) * sizeof(notes);

	if (!fetch(search->shadow, where, notes, sizeof(notes)))
		return;
	for (size_t i = 0; i < SHADOW_GRANULES; i++) {
		struct heap_object object =
			object_of_kind(base + i * SHADOW_GRANULE, notes[i].kind);

		object.life = notes[i].life;
		object.where = where + i * sizeof(*notes) + offsetof(struct shadow_note, life);
		consider(search, object);
	}
}

/* The kind that a mark stands for, or 0. */
static u64 read_kind(const struct shadow *shadow, u64 start, const u8 *mark)
{
	u64 code = mark[0] & MARK_CODE, number, table, kind;

	if (!(mark[0] & MARK_START))
		return 0;
	if (code < FIRST_TWO_BYTE_CODE) {
		number = code;
		table = locate_entry(shadow, SHADOW_REGIONS, start);
	} else if (code < FIRST_THREE_BYTE_CODE && mark[1] < MARK_BASE) {
		number = (code - FIRST_TWO_BYTE_CODE) * MARK_BASE + mark[1];
		table = shadow->root + offsetof(struct shadow_root, two_byte_kinds);
	} else if (mark[1] < MARK_BASE && mark[2] < MARK_BASE) {
		number = ((code - FIRST_THREE_BYTE_CODE) * MARK_BASE + mark[1]) * MARK_BASE +
			 mark[2];
		table = shadow->root + offsetof(struct shadow_root, three_byte_kinds);
	} else {
		return 0; /* a later object has begun inside this one */
	}
	return fetch(shadow, table + number * sizeof(kind), &kind, sizeof(kind)) ? kind : 0;
}

/*
 * Goes down from the address. Living objects do not overlap, so the first one ends the search, and
 * then this returns true. Of the dead, only the nearest is considered.
 */
static bool scan_marks(struct search *search, u64 base, const struct shadow_page *page, u64 where)
{
	bool seen_dead = search->marked.where;

	for (size_t i = SHADOW_GRANULES; i-- > 0;) {
		const u8 *mark = &page->marks[i];
		u64 start = base + i * SHADOW_GRANULE;
		bool dead = *mark & MARK_DEAD;

		if (start > search->address || !(*mark & MARK_START) || (dead && seen_dead))
			continue;

		struct heap_object object =
			object_of_kind(start, read_kind(search->shadow, start, mark));

		object.life = (struct shadow_life){ page->first_use, dead ? current_time() : 0 };
		object.marked = true;
		object.where = where + offsetof(struct shadow_page, marks) + i;
		if (covers(&object, search->address) && (!dead || !search->marked.where))
			search->marked = object;
		if (!dead)
			return true;
		seen_dead = true;
	}
	return false;
}

/* A small object starts in the address's own page or in the one before. */
static void scan_pages(struct search *search, enum shadow_array array)
{
	const u64 page_size = 1 << SHADOW_PAGE_BITS;
	u64 base = search->address / page_size * page_size + (array == SHADOW_ODD_PAGES ? 8 : 0);
	bool marks_done = false;

	for (int i = 0; i < 2; i++, base -= page_size) {
		u64 where = locate_entry(search->shadow, array, base);
		struct shadow_page page;

		if (!fetch(search->shadow, where, &page, sizeof(page)) || !page.row)
			continue;
		if (page.row <= SHADOW_ROWS)
			scan_row(search, base, page.row);
		if (!marks_done)
			marks_done = scan_marks(search, base, &page, where);
	}
}

/* Looks at up to `reach` extents, from the address's own downwards. */
static void scan_extents(struct search *search, enum shadow_array array, u64 reach)
{
	struct shadow_extent extents[EXTENTS_AT_ONCE];
	unsigned shift = shadow_arrays[array].shift;
	u64 end = (search->address >> shift) + 1;

	while (reach && end) {
		u64 left_in_leaf = (end - 1) % (1U << SHADOW_LEAF_BITS) + 1;
		u64 count = MIN(MIN(reach, EXTENTS_AT_ONCE), left_in_leaf);
		u64 where = locate_entry(search->shadow, array, (end - count) << shift);
		bool fetched = fetch(search->shadow, where, extents, count * sizeof(*extents));

		for (size_t i = 0; fetched && i < count; i++)
			consider(search, (struct heap_object){
						 .start = extents[i].start,
						 .size = extents[i].size,
						 .site = extents[i].site,
						 .life = extents[i].life,
						 .where = where + i * sizeof(*extents) +
							  offsetof(struct shadow_extent, life),
					 });
		if (search->best.where)
			return;
		end -= count;
		reach -= count;
	}
}

bool shadow_find(const struct shadow *shadow, u64 address, u64 lowest, u32 time,
		 struct heap_object *object)
{
	struct search search = { .shadow = shadow, .address = address, .time = time };
	u64 megabytes = (address - lowest) >> shadow_arrays[SHADOW_HUGE_EXTENTS].shift;

	scan_pages(&search, SHADOW_ODD_PAGES);
	scan_pages(&search, SHADOW_PAGES);
	scan_extents(&search, SHADOW_EXTENTS, EXTENTS_AT_ONCE + 1);

	bool living_mark = search.marked.where && !search.marked.life.died;

	if (!search.best.where && !living_mark)
		scan_extents(&search, SHADOW_HUGE_EXTENTS,
			     MIN(megabytes + EXTENTS_AT_ONCE, MAX_MEGABYTES));
	*object = search.best.where ? search.best : search.marked;
	return object->where;
}

u32 shadow_time_of_death(const struct shadow *shadow, const struct heap_object *object)
{
	struct shadow_life life;
	u8 mark[MARK_MAX_LENGTH];

	if (!object->marked) {
		if (!fetch(shadow, object->where, &life, sizeof(life)))
			return 0;
		return life.born != object->life.born ? life.born : life.died;
	}
	if (!fetch(shadow, object->where, mark, sizeof(mark)))
		return 0;

	struct heap_object present =
		object_of_kind(object->start, read_kind(shadow, object->start, mark));
	bool same = present.site == object->site && present.size == object->size;

	return same && !(mark[0] & MARK_DEAD) ? 0 : current_time();
}

bool shadow_is_in_use(const struct shadow *shadow)
{
	u32 rows;

	return !fetch(shadow, shadow->root + offsetof(struct shadow_root, rows_used), &rows,
		      sizeof(rows)) ||
	       rows;
}
