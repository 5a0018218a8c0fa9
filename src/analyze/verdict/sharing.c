// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/verdict/sharing.h"

#include "analyze/verdict/locks.h"

enum {
	MAX_EPISODES = 64,
	MANY_SHARED_FIELDS = 3,
	CROSSINGS_AMONG_MANY = 4,
	MIN_OUTSIDE_HITS = 3
};

#define BIT(number) (1ULL << (number))
#define each_bit(number, set)                                                                      \
	for (u64 left_##number = (set), number;                                                    \
	     left_##number && (number = __builtin_ctzll(left_##number), true);                     \
	     left_##number &= left_##number - 1)

/* Counts are of episodes, unless they say otherwise. */
struct tally {
	u64 overlapping;
	u32 seen, written, shared;
	u32 without_lock;	 /* a thread used the field but not the line's lock */
	u32 inside, outside;	 /* hits between taking a lock and releasing it, and after that */
	u32 crossed[MAX_FIELDS]; /* one thread wrote this field, and another used that one */
	u32 same_writer[MAX_FIELDS], both_written[MAX_FIELDS];
	u64 exchange_ip, other_write_ip;
	bool in_lock_code, named_exchange, plain_write;
};

struct known_role {
	struct {
		u64 ip, mapping;
	} key;
	enum lock_role role;
};

struct trial {
	HASHMAP(struct known_role) roles;
	struct sharing *sharing;
	const struct profile *profile;
	struct names *names;
	struct tally tallies[MAX_FIELDS];
	u64 lock_words;
};

/* Who used each field in one episode, as bits that index `tids`. */
struct usage_map {
	u32 tids[64];
	size_t thread_count;
	u64 present;
	u64 users[MAX_FIELDS], writers[MAX_FIELDS];
};

const struct field *sharing_field(const struct sharing *sharing, const struct profile *profile,
				  const struct access *access)
{
	vec_each (field, sharing)
		if (field->offset == access_offset(profile, access) && field->size == access->size)
			return field;
	return NULL;
}

static int field_number(const struct trial *trial, const struct access *access)
{
	const struct field *field =
		access->borrowed ? NULL : sharing_field(trial->sharing, trial->profile, access);

	return field ? (int)(field - trial->sharing->items) : -1;
}

static enum lock_role role_of(struct trial *trial, const struct access *access)
{
	size_t known = trial->roles.count;
	struct known_role *entry =
		hashmap_get(&trial->roles, { access->sample->ip, access->code_mapping });

	if (trial->roles.count > known)
		entry->role = lock_role_of_access(trial->profile, trial->names, access);
	return entry->role;
}

static void note_instruction(struct trial *trial, struct tally *tally, const struct access *access)
{
	const struct sample *sample = access->sample;
	enum lock_role role = role_of(trial, access);

	tally->in_lock_code |= role >= LOCK_TAKING;
	if ((sample->kind & ACCESS_EXCHANGE) && !tally->exchange_ip) {
		tally->exchange_ip = sample->ip;
		tally->named_exchange = role != LOCK_UNKNOWN;
	} else if ((sample->kind & ACCESS_WRITE) && sample->ip != tally->exchange_ip) {
		tally->other_write_ip = sample->ip;
		tally->plain_write |= !(sample->kind & ACCESS_ATOMIC);
	}
}

static void find_fields(struct trial *trial, const struct episode *episode)
{
	struct sharing *sharing = trial->sharing;

	vec_each (access, episode) {
		if (!access->counts || access->borrowed)
			continue;
		if (field_number(trial, access) < 0 && sharing->count < MAX_FIELDS)
			sharing->items[sharing->count++] =
				(struct field){ .offset = access_offset(trial->profile, access),
						.size = access->size,
						.example = access };
		if (field_number(trial, access) >= 0)
			note_instruction(trial, &trial->tallies[field_number(trial, access)],
					 access);
	}
}

static void find_overlaps(struct trial *trial)
{
	const struct field *fields = trial->sharing->items;

	for (size_t x = 0; x < trial->sharing->count; x++)
		for (size_t y = 0; y < trial->sharing->count; y++)
			if (fields[x].offset < fields[y].offset + fields[y].size &&
			    fields[y].offset < fields[x].offset + fields[x].size)
				trial->tallies[x].overlapping |= BIT(y);
}

static u64 thread_bit(struct usage_map *map, u32 tid)
{
	size_t at = 0;

	while (at < map->thread_count && map->tids[at] != tid)
		at++;
	if (at == ARRAY_SIZE(map->tids))
		return 0;
	map->tids[at] = tid;
	map->thread_count = MAX(map->thread_count, at + 1);
	return BIT(at);
}

static void map_usage(const struct trial *trial, const struct episode *episode,
		      struct usage_map *map)
{
	*map = (struct usage_map){ 0 };
	vec_each (access, episode) {
		int field = access->counts ? field_number(trial, access) : -1;

		if (field < 0)
			continue;
		map->present |= BIT(field);
		map->users[field] |= thread_bit(map, access->sample->tid);
		if (access_kind(access) & ACCESS_WRITE)
			map->writers[field] |= thread_bit(map, access->sample->tid);
	}
}

/* Whether one of `writers` and a different thread among `users` were alive together. */
static bool threads_clash(const struct trial *trial, const struct usage_map *map, u64 writers,
			  u64 users)
{
	each_bit (writer, writers)
		each_bit (user, users & ~BIT(writer))
			if (profile_threads_coexist(trial->profile, map->tids[writer],
						    map->tids[user]))
				return true;
	return false;
}

static void tally_field(struct trial *trial, const struct usage_map *map, size_t x)
{
	struct tally *tally = &trial->tallies[x];
	bool shared = false;

	each_bit (y, map->present) {
		bool crossed = threads_clash(trial, map, map->writers[x], map->users[y]);

		if (tally->overlapping & BIT(y)) {
			shared |= crossed ||
				  threads_clash(trial, map, map->writers[y], map->users[x]);
			continue;
		}
		tally->crossed[y] += crossed;
		tally->both_written[y] += map->writers[x] && map->writers[y];
		tally->same_writer[y] += !!(map->writers[x] & map->writers[y]);
	}
	tally->seen++;
	tally->written += !!map->writers[x];
	tally->shared += shared;
}

/* A lock is taken by an exchange and released by another instruction; a counter has just the one.
 */
static bool is_lock_word(const struct tally *tally)
{
	return tally->in_lock_code || (tally->exchange_ip && tally->other_write_ip &&
				       (tally->plain_write || !tally->named_exchange));
}

static void settle_fields(struct trial *trial)
{
	for (size_t x = 0; x < trial->sharing->count; x++) {
		struct field *field = &trial->sharing->items[x];
		const struct tally *tally = &trial->tallies[x];

		field->shared = tally->shared && tally->shared * 4 >= tally->seen;
		field->lock = is_lock_word(tally);
		if (field->shared && field->lock)
			trial->lock_words |= BIT(x);
	}
}

static bool releases_lock(struct trial *trial, const struct access *access)
{
	enum lock_role role = role_of(trial, access);

	return role == LOCK_RELEASING ||
	       (role != LOCK_TAKING && access->sample->kind == ACCESS_WRITE);
}

/* The thread's nearest access to the lock, earlier or later. */
static const struct access *nearest_lock_access(const struct trial *trial,
						const struct episode *episode, size_t from,
						int direction)
{
	for (size_t at = from + direction; at < episode->count; at += direction) {
		const struct access *access = &episode->items[at];
		int field = access->sample->tid == episode->items[from].sample->tid
				    ? field_number(trial, access)
				    : -1;

		if (field >= 0 && (trial->lock_words & BIT(field)))
			return access;
	}
	return NULL;
}

static void tally_guarding(struct trial *trial, const struct episode *episode)
{
	struct usage_map map;
	u64 lockers = 0;

	map_usage(trial, episode, &map);
	vec_each (access, episode) {
		int field = field_number(trial, access);

		if (field >= 0 && (trial->lock_words & BIT(field)))
			lockers |= thread_bit(&map, access->sample->tid);
	}
	each_bit (x, lockers ? map.present : 0)
		trial->tallies[x].without_lock += !!(map.users[x] & ~lockers);
	for (size_t i = 0; episode->probe && i < episode->count; i++) {
		int field = field_number(trial, &episode->items[i]);
		const struct access *before = nearest_lock_access(trial, episode, i, -1);
		const struct access *after = nearest_lock_access(trial, episode, i, 1);

		/* Without a later hit, the lock's watchpoint may simply have been used up. */
		if (field < 0 || !before || !after)
			continue;
		if (releases_lock(trial, before) && !releases_lock(trial, after))
			trial->tallies[field].outside++;
		else
			trial->tallies[field].inside++;
	}
}

/* Lock code reaches every part of a lock through one pointer. */
static bool in_same_lock(const struct trial *trial, size_t x, size_t y)
{
	const struct access *a = trial->sharing->items[x].example,
			    *b = trial->sharing->items[y].example;

	return trial->tallies[x].in_lock_code && trial->tallies[y].in_lock_code &&
	       (a->sample->flags & b->sample->flags & SAMPLE_HAS_BASE) &&
	       a->place.position - (i32)a->sample->base_offset ==
		       b->place.position - (i32)b->sample->base_offset;
}

/* Data used only under a lock travels with it for free, so it counts as part of the lock. */
static bool is_guarded(const struct trial *trial, size_t x)
{
	const struct tally *tally = &trial->tallies[x];

	each_bit (lock, trial->lock_words)
		if (in_same_lock(trial, x, lock))
			return true;
	if (!trial->lock_words || tally->without_lock * 2 > tally->seen)
		return false;
	if (tally->in_lock_code)
		return !tally->exchange_ip;
	return tally->outside < MIN_OUTSIDE_HITS || tally->outside * 3 < tally->inside;
}

static bool should_part(const struct trial *trial, size_t x, size_t y, u64 guarded)
{
	const struct field *fields = trial->sharing->items;
	const struct tally *a = &trial->tallies[x], *b = &trial->tallies[y];

	if (a->written * 4 < a->seen || in_same_lock(trial, x, y) ||
	    ((guarded & BIT(x)) && (guarded & BIT(y))))
		return false;
	/* What the same threads all write would move just as often on two lines. */
	if (fields[x].shared && fields[y].shared)
		return a->same_writer[y] * 4 < a->both_written[y];
	/* Beside shared data, a field that shows up only now and then is not worth a line. */
	return !(fields[x].shared || fields[y].shared) ||
	       MIN(a->seen, b->seen) * 8 >= MAX(a->seen, b->seen);
}

static void find_partings(struct trial *trial)
{
	struct sharing *sharing = trial->sharing;
	u64 guarded = 0;
	u32 shared_data = 0;

	for (size_t x = 0; x < sharing->count; x++)
		guarded |= (trial->lock_words & BIT(x)) || is_guarded(trial, x) ? BIT(x) : 0;
	for (size_t x = 0; x < sharing->count; x++)
		shared_data += sharing->items[x].shared && !(guarded & BIT(x));
	/* Among many fields that all use, any two may be seen apart a few times by chance. */
	u32 least_crossings = shared_data >= MANY_SHARED_FIELDS ? CROSSINGS_AMONG_MANY : 1;

	for (size_t x = 0; x < sharing->count; x++) {
		sharing->verdict |= sharing->items[x].shared ? VERDICT_TRUE_SHARING : 0;
		for (size_t y = 0; y < sharing->count; y++) {
			if (trial->tallies[x].crossed[y] < least_crossings ||
			    !should_part(trial, x, y, guarded))
				continue;
			sharing->items[x].apart |= BIT(y);
			sharing->items[y].apart |= BIT(x);
			sharing->verdict |= VERDICT_FALSE_SHARING;
		}
	}
}

void judge_sharing(struct sharing *sharing, const struct profile *profile, struct names *names,
		   const struct judged_line *judged)
{
	AUTO_FREE struct trial *trial = NEW(struct trial);
	AUTO_VEC episode_vec episodes = { 0 };
	struct usage_map map;

	sharing->verdict = sharing->count = 0;
	trial->sharing = sharing;
	trial->profile = profile;
	trial->names = names;
	for (size_t i = 0; i < judged->fights.count; i += judged->fights.count / MAX_EPISODES + 1)
		vec_push(&episodes, judged->fights.items[i]);
	if (!episodes.count)
		vec_push(&episodes, { .items = judged->line->items, .count = judged->line->count });
	vec_each (episode, &episodes)
		find_fields(trial, episode);
	find_overlaps(trial);
	vec_each (episode, &episodes) {
		map_usage(trial, episode, &map);
		each_bit (x, map.present)
			tally_field(trial, &map, x);
	}
	settle_fields(trial);
	for (size_t i = 0; trial->lock_words && i < episodes.count; i++)
		tally_guarding(trial, &episodes.items[i]);
	find_partings(trial);
	hashmap_free(&trial->roles);
	/* A stride proves disjoint bytes. Otherwise, never advise a change without evidence for it.
	 */
	if (judged->evidence == EVIDENCE_STRIDE)
		sharing->verdict = VERDICT_FALSE_SHARING;
	else if (!sharing->verdict)
		sharing->verdict = VERDICT_TRUE_SHARING;
}
