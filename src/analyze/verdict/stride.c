// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/verdict/stride.h"

enum {
	/* Unrelated addresses share a factor of two with a chance of 2 to the minus this. */
	MIN_TRACK_SAMPLES = 12,
	MAX_TRACKS = 64,
	/* Further apart than this, a line has left one thread's cache when the other arrives. */
	CACHE_REACH = 1 << 20,
};

/* One thread's samples at one instruction, in order of time. All lie `step` apart. */
struct track {
	struct access **items;
	size_t count;
	u64 step, low, high;
};

static u64 gcd(u64 a, u64 b)
{
	return b ? gcd(b, a % b) : a;
}

static int compare_tracks(const struct access *x, const struct access *y)
{
	if (x->place.backing != y->place.backing)
		return COMPARE(x->place.backing, y->place.backing);
	return COMPARE(x->sample->tid, y->sample->tid) ?: COMPARE(x->sample->ip, y->sample->ip);
}

static int by_track_and_time(const void *a, const void *b)
{
	const struct access *x = *(struct access *const *)a, *y = *(struct access *const *)b;

	return compare_tracks(x, y) ?: COMPARE(x->sample->time, y->sample->time);
}

static int by_length(const void *a, const void *b)
{
	return COMPARE(((const struct track *)b)->count, ((const struct track *)a)->count);
}

static struct track measure_track(struct access **items, size_t count)
{
	struct track track = { items, count, 0, UINT64_MAX, 0 };

	vec_each (access, &track) {
		u64 position = (*access)->place.position;

		track.step = gcd(track.step, distance(position, items[0]->place.position));
		track.low = MIN(track.low, position);
		track.high = MAX(track.high, position);
	}
	return track;
}

/* Whether the other track can use a's lines without ever using a's bytes. */
static bool tracks_mesh(const struct track *a, const struct track *b, u64 period, u32 line_size)
{
	u64 ahead = (b->low % period + period - a->low % period) % period;
	size_t neighbours = 0;

	if (ahead < a->items[0]->size || period - ahead < b->items[0]->size)
		return false;
	vec_each (access, a) {
		u64 position = (*access)->place.position, offset = position % line_size;

		neighbours += position + line_size > b->low && position < b->high + line_size &&
			      (offset + ahead < line_size || offset >= period - ahead);
	}
	return neighbours * 3 >= a->count;
}

/* Whether b was typically near a's addresses, on another CPU, when a used them. */
static bool tracks_run_together(const struct profile *profile, const struct track *a,
				const struct track *b)
{
	size_t near = 0;

	vec_each (access, a) {
		const struct sample *sample = (*access)->sample;
		size_t next = vec_partition_point(b, other, (*other)->sample->time <= sample->time);

		if (!next || next == b->count ||
		    !parallelism_share(&profile->parallelism, sample->time))
			continue;

		const struct access *before = b->items[next - 1], *after = b->items[next];
		double progress = (double)(sample->time - before->sample->time) /
				  (double)MAX(after->sample->time - before->sample->time, 1);
		double moved = (double)(i64)(after->place.position - before->place.position);

		near += before->sample->cpu != sample->cpu &&
			after->sample->time - before->sample->time <= PARALLELISM_STEP &&
			distance(before->place.position + (i64)(progress * moved),
				 (*access)->place.position) <= CACHE_REACH;
	}
	return near * 2 >= a->count;
}

static bool may_contend(const struct track *a, const struct track *b)
{
	const struct access *x = a->items[0], *y = b->items[0];

	return x->place.backing == y->place.backing && x->sample->tid != y->sample->tid;
}

/* Samples land on a loop's load, so its store may show only in another track or a probe's hits. */
static bool is_written(const struct profile *profile, const struct track *track)
{
	vec_each (sampled, track)
		vec_each (access, profile_line(profile, place_of_line((*sampled)->place,
								      profile->line_size)))
			if (access->sample->kind & ACCESS_WRITE)
				return true;
	return false;
}

u64 find_interleaving(const struct profile *profile, access_refs *accesses)
{
	AUTO_VEC VEC(struct track) tracks = {};

	vec_sort(accesses, by_track_and_time);
	for (size_t first = 0, end = 0; first < accesses->count; first = end) {
		while (end < accesses->count &&
		       !compare_tracks(accesses->items[first], accesses->items[end]))
			end++;
		if (end - first >= MIN_TRACK_SAMPLES)
			vec_push(&tracks, measure_track(accesses->items + first, end - first));
	}
	vec_sort(&tracks, by_length);
	tracks.count = MIN(tracks.count, MAX_TRACKS);
	vec_each (a, &tracks) {
		if (!a->step || !is_written(profile, a))
			continue;
		vec_each (b, &tracks) {
			u64 period = gcd(a->step, b->step);

			if (!b->step || !may_contend(a, b) ||
			    !tracks_mesh(a, b, period, profile->line_size) ||
			    !tracks_run_together(profile, a, b))
				continue;
			return period;
		}
	}
	return 0;
}
