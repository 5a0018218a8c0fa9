// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/verdict/fields.h"

#include "analyze/verdict/locks.h"

/* How a field was used. */
struct usage_notes {
	const struct window *first_window;
	bool several_windows;
	u32 first_user, first_exchanger;
	bool several_users, several_exchangers;
	bool in_lock_code, atomic, named_exchange, plain_write;
	u64 exchange_ip, other_write_ip;
	u32 inside, outside; /* hits while their thread held a lock of the line, and while not */
	u32 without_lock;    /* windows in which a thread used it but no lock of the line */
	u32 windows;
};

struct known_role {
	struct {
		u64 ip, mapping;
	} key;
	enum lock_role role;
};

struct finder {
	HASHMAP(struct known_role) roles;
	struct fields *fields;
	const struct profile *profile;
	struct names *names;
	struct usage_notes notes[MAX_FIELDS];
	u64 lock_words; /* those that several threads take */
};

int field_of(const struct fields *fields, const struct profile *profile,
	     const struct access *access)
{
	vec_each (field, fields)
		if (field->offset == access_offset(profile, access) && field->size == access->size)
			return (int)(field - fields->items);
	return -1;
}

static enum lock_role role_of(struct finder *finder, const struct access *access)
{
	size_t known = finder->roles.count;
	struct known_role *entry =
		hashmap_get(&finder->roles, { access->sample->ip, access->code_mapping });

	if (finder->roles.count > known)
		entry->role = lock_role_of_access(finder->profile, finder->names, access);
	return entry->role;
}

static void note_thread(u32 *first, bool *several, u32 tid)
{
	*first = *first ?: tid;
	*several |= *first != tid;
}

static void note_access(struct finder *finder, struct usage_notes *notes,
			const struct access *access)
{
	const struct sample *sample = access->sample;
	enum lock_role role = role_of(finder, access);

	note_thread(&notes->first_user, &notes->several_users, sample->tid);
	if (sample->kind & ACCESS_EXCHANGE)
		note_thread(&notes->first_exchanger, &notes->several_exchangers, sample->tid);
	notes->in_lock_code |= role >= LOCK_TAKING;
	notes->atomic |= sample->kind & ACCESS_ATOMIC;
	if ((sample->kind & ACCESS_EXCHANGE) && !notes->exchange_ip) {
		notes->exchange_ip = sample->ip;
		notes->named_exchange = role != LOCK_UNKNOWN;
	} else if ((sample->kind & ACCESS_WRITE) && sample->ip != notes->exchange_ip) {
		notes->other_write_ip = sample->ip;
		notes->plain_write |= !(sample->kind & ACCESS_ATOMIC);
	}
}

static void list_fields(struct finder *finder, const struct window *window)
{
	struct fields *fields = finder->fields;

	vec_each (access, window) {
		if (!access->contended || access->borrowed)
			continue;

		int field = field_of(fields, finder->profile, access);

		if (field < 0 && fields->count < MAX_FIELDS) {
			field = (int)fields->count++;
			fields->items[field] =
				(struct field){ access_offset(finder->profile, access),
						access->size, access, .unit = field };
		}
		if (field < 0)
			continue;

		struct usage_notes *notes = &finder->notes[field];

		notes->first_window = notes->first_window ?: window;
		notes->several_windows |= notes->first_window != window;
		fields->items[field].written |= access_kind(access) & ACCESS_WRITE;
		note_access(finder, notes, access);
	}
}

/* Threads take a lock by an exchange and release it by another instruction. A counter has one. */
static bool is_lock(const struct usage_notes *notes)
{
	return notes->in_lock_code || (notes->several_exchangers && notes->other_write_ip &&
				       (notes->plain_write || !notes->named_exchange));
}

static void unite(struct fields *fields, size_t x, size_t y)
{
	u8 kept = fields->items[x].unit, dropped = fields->items[y].unit;

	vec_each (field, fields)
		if (field->unit == dropped)
			field->unit = kept;
}

/* Lock code reaches every part of a lock through one pointer. */
static bool in_same_lock(const struct finder *finder, size_t x, size_t y)
{
	const struct access *a = finder->fields->items[x].example;
	const struct access *b = finder->fields->items[y].example;

	return finder->notes[x].in_lock_code && finder->notes[y].in_lock_code &&
	       (a->sample->flags & b->sample->flags & SAMPLE_HAS_BASE) &&
	       a->place.position - (i32)a->sample->base_offset ==
		       b->place.position - (i32)b->sample->base_offset;
}

static bool overlap(const struct field *a, const struct field *b)
{
	return a->offset < b->offset + b->size && b->offset < a->offset + a->size;
}

static bool is_lock_access(const struct finder *finder, const struct access *access)
{
	int field = field_of(finder->fields, finder->profile, access);

	return field >= 0 && (finder->lock_words & FIELD_BIT(field));
}

static bool releases_lock(struct finder *finder, const struct access *access)
{
	enum lock_role role = role_of(finder, access);

	return role == LOCK_RELEASING ||
	       (role != LOCK_TAKING && access->sample->kind == ACCESS_WRITE);
}

/* The thread's nearest access to a lock, earlier or later. */
static const struct access *nearest_lock_access(const struct finder *finder,
						const struct window *window, size_t from,
						int direction)
{
	for (size_t at = from + direction; at < window->count; at += direction) {
		const struct access *access = &window->items[at];

		if (access->sample->tid == window->items[from].sample->tid &&
		    is_lock_access(finder, access))
			return access;
	}
	return nullptr;
}

static bool watched_a_lock(const struct finder *finder, const struct window *window)
{
	vec_each (field, finder->fields)
		if ((finder->lock_words & FIELD_BIT(field - finder->fields->items)) &&
		    (window->probe->trial.common_words >> field->offset / WATCH_WORD & 1))
			return true;
	return false;
}

static void note_guarding(struct finder *finder, const struct window *window, size_t at)
{
	int field = field_of(finder->fields, finder->profile, &window->items[at]);
	const struct access *before = nearest_lock_access(finder, window, at, -1);
	const struct access *after = nearest_lock_access(finder, window, at, 1);

	if (field < 0)
		return;

	struct usage_notes *notes = &finder->notes[field];

	if (!window->probe) {
		notes->windows++;
		notes->without_lock += !before && !after;
	} else if (!after) {
		/* After a hit on the lock, its watchpoint may simply have been used up. */
		notes->outside += !before && watched_a_lock(finder, window);
	} else if (!releases_lock(finder, after) && (role_of(finder, after) == LOCK_TAKING ||
						     (before && releases_lock(finder, before)))) {
		notes->outside++;
	} else if (before || releases_lock(finder, after)) {
		/* A lock whose code has no names may be released by an atomic that looks like
		 * taking it. */
		notes->inside++;
	}
}

/* Data used only under a lock travels with it for free, so it counts as part of the lock. */
static bool is_guarded(const struct usage_notes *notes)
{
	const u32 few = 3;

	if (notes->in_lock_code)
		return !notes->atomic;
	if (notes->inside || notes->outside >= few)
		return notes->outside < few || few * notes->outside < notes->inside;
	return notes->several_users && 2 * notes->without_lock <= notes->windows;
}

/* The last lock word that starts before the field, or else the first. */
static size_t nearest_lock_word(const struct finder *finder, const struct field *field)
{
	const struct field *best = nullptr;

	vec_each (lock, finder->fields) {
		if (!(finder->lock_words & FIELD_BIT(lock - finder->fields->items)))
			continue;
		/* Unsigned, so that a lock after the field is further than any before it. */
		if (!best || field->offset - lock->offset < field->offset - best->offset)
			best = lock;
	}
	ASSUME(best);
	return best - finder->fields->items;
}

static bool is_with_a_lock_word(const struct finder *finder, const struct field *field)
{
	vec_each (other, finder->fields)
		if (other->unit == field->unit && other->lock &&
		    finder->notes[other - finder->fields->items].atomic)
			return true;
	return false;
}

void find_fields(struct fields *fields, const struct profile *profile, struct names *names,
		 const window_vec *windows)
{
	struct finder finder = { .fields = fields, .profile = profile, .names = names };

	fields->count = 0;
	vec_each (window, windows)
		list_fields(&finder, window);
	for (size_t x = 0; x < fields->count; x++) {
		const struct usage_notes *notes = &finder.notes[x];

		fields->items[x].lock = is_lock(notes);
		if (notes->several_windows && !notes->several_users)
			fields->items[x].owner = notes->first_user;
		if (fields->items[x].lock && notes->several_users &&
		    (notes->atomic || profile->by_latency))
			finder.lock_words |= FIELD_BIT(x);
		for (size_t y = 0; y < x; y++)
			if (overlap(&fields->items[x], &fields->items[y]) ||
			    in_same_lock(&finder, x, y))
				unite(fields, y, x);
	}
	if (finder.lock_words) {
		vec_each (window, windows)
			for (size_t at = 0; at < window->count; at++)
				note_guarding(&finder, window, at);
		vec_each (field, fields)
			if (!is_with_a_lock_word(&finder, field) &&
			    is_guarded(&finder.notes[field - fields->items]))
				unite(fields, nearest_lock_word(&finder, field),
				      field - fields->items);
	}
	hashmap_free(&finder.roles);
}
