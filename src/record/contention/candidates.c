// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/contention/candidates.h"

enum {
	MAX_CANDIDATES = 4096,
	FADE_SAMPLES = 512, /* heat halves after this many */
	SPREAD_LINES = 8,
	FIRST_SPREAD_ROUNDS = 3,
};

/* Half of what a report would show, so that lines near the limit get their evidence too. */
#define MIN_SHARE 0.005
#define MIN_SAMPLES 2

/* True if the thread was not among them. */
static bool users_add(struct users *users, u32 tid, u32 word, u64 address)
{
	size_t at = 0;

	while (at < users->count && users->items[at].tid != tid)
		at++;

	bool added = at == users->count;

	word |= added ? 0 : users->items[at].words;
	users->count += added && users->count < MAX_USERS;
	memmove(users->items + 1, users->items, MIN(at, MAX_USERS - 1) * sizeof(struct user));
	users->items[0] = (struct user){ tid, word, address };
	return added;
}

void line_note_access(struct candidate_line *line, const struct sample *sample, u32 line_size)
{
	u32 word = 1U << sample->address % line_size / WATCH_WORD;

	line->active_words |= word;
	line->written_words |= sample->kind & ACCESS_WRITE ? word : 0;
	/* A newcomer can make a quiet line contended, so it is looked at as if for the first time.
	 */
	if (users_add(&line->users, sample->tid, word, sample->address & -(u64)line_size) &&
	    !line->contended && sample->period)
		line->rounds = 0;
}

void candidates_count(struct candidates *candidates, double weight)
{
	candidates->total += weight;
	if (++candidates->since_fade < FADE_SAMPLES)
		return;
	candidates->since_fade = 0;
	candidates->total /= 2;
	vec_each (line, &candidates->lines) {
		line->heat /= 2;
		line->credit /= 2;
		line->samples /= 2;
	}
	vec_each (site, &candidates->sites) {
		site->blind_credit /= 2;
		site->spread_credit /= 2;
		site->samples /= 2;
	}
	hashmap_remove_if(&candidates->lines, line, line->samples < (line->rounds ? 0.01 : 0.2));
	hashmap_remove_if(&candidates->sites, site, site->samples < 0.2);
}

void candidates_add(struct candidates *candidates, struct spaces *spaces,
		    const struct sample *sample, double weight)
{
	const struct process *process = spaces_process(spaces, sample->pid);
	const struct mapping *code = process_mapping(process, sample->ip);

	if (!sample->kind || !code ||
	    MAX(candidates->lines.count, candidates->sites.count) >= MAX_CANDIDATES)
		return;

	struct candidate_site *site = hashmap_get(&candidates->sites, { code->id, sample->ip });

	site->samples++;
	users_add(&site->users, sample->tid, 0, 0);
	if (!sample->address) {
		site->blind_credit += weight;
		return;
	}
	if (sample->origin == ORIGIN_WATCHPOINT) {
		site->blocks_verdict |= (sample->flags & SAMPLE_WORD_ONLY) && !site->resolves;
		return;
	}

	struct place place =
		process_place(process, process_mapping(process, sample->address), sample->address);
	struct candidate_line *line =
		hashmap_get(&candidates->lines, place_of_line(place, candidates->line_size));

	line->heat += weight;
	line->credit += weight;
	line->samples++;
	line_note_access(line, sample, candidates->line_size);
	line->sparse = line->samples * SPREAD_LINES <= site->samples;
	if (line->sparse) {
		site->spread_credit += weight;
		site->last_line = line->key;
	}
}

/* A line that only one thread can see needs no probe. */
static bool may_be_shared(const struct candidate_line *line, const struct spaces *spaces)
{
	if (place_is_shared(line->key))
		return spaces->threads.count > 1;
	vec_each (process, &spaces->processes)
		if (process->space == line->key.backing)
			return process->threads > 1;
	return false;
}

static bool site_may_be_shared(const struct candidate_site *site, const struct spaces *spaces)
{
	const struct live_thread *thread = hashmap_find(&spaces->threads, site->users.items[0].tid);
	const struct process *process =
		thread ? hashmap_find(&spaces->processes, thread->pid) : NULL;

	if (!process || process->threads > 1)
		return spaces->threads.count > 1;
	vec_each (mapping, &process->mappings)
		if ((mapping->flags & MAPPING_SHARED) && (mapping->flags & MAPPING_WRITABLE))
			return spaces->threads.count > 1;
	return false;
}

static double line_priority(const struct candidate_line *line)
{
	bool fought_over = line->users.count > 1 && line->written_words && !line->contended;

	return line->credit * (fought_over ? 4 : 1);
}

struct pick candidates_pick(struct candidates *candidates, const struct spaces *spaces, u64 time,
			    bool again)
{
	double floor = candidates->total * MIN_SHARE, best = 0;
	struct candidate_site *spread = NULL;
	struct pick pick = { 0 };

	vec_each (line, &candidates->lines) {
		if (line->heat < floor || line->samples < MIN_SAMPLES || line->sparse ||
		    line_priority(line) <= best || time < line->due || (line->rounds && !again) ||
		    !may_be_shared(line, spaces))
			continue;
		best = line_priority(line);
		pick.line = line;
	}
	vec_each (site, &candidates->sites) {
		if (site->blocks_verdict)
			return (struct pick){ .site = site };
		if (site->samples < MIN_SAMPLES)
			continue;
		if (site->blind_credit > MAX(best, floor) && time >= site->due &&
		    (again || !site->resolves) && site_may_be_shared(site, spaces)) {
			best = site->blind_credit;
			pick = (struct pick){ .site = site };
			spread = NULL;
		}

		struct candidate_line *line = hashmap_find(&candidates->lines, site->last_line);

		if (site->spread_credit > MAX(best, 4 * floor) && line && time >= line->due &&
		    (again || site->spread_rounds < FIRST_SPREAD_ROUNDS) &&
		    may_be_shared(line, spaces)) {
			best = site->spread_credit;
			pick = (struct pick){ .line = line };
			spread = site;
		}
	}
	if (spread) {
		spread->spread_credit /= 2;
		spread->spread_rounds++;
	}
	return pick;
}

void candidates_free(struct candidates *candidates)
{
	hashmap_free(&candidates->lines);
	hashmap_free(&candidates->sites);
}
