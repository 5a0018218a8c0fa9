// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/contention/candidates.h"

enum {
	MAX_CANDIDATES = 4096,
	FADE_SAMPLES = 512, /* heat halves after this many */
	COLD_LINES = 6,	    /* a line is cold if its instruction has this many like it */
	MIN_SAMPLES = 2,
	ENOUGH_PING_PONGS = 6,
	REVISIT_SAMPLES =
		12, /* for each trial so far, after which a contended line is probed again */
};

/* Half of what a report would show, so that lines near the limit get their evidence too. */
#define MIN_SHARE 0.005
/* What is decided can change. So new heat counts for this much, beside undecided heat. */
#define REVISIT_WEIGHT 0.03
#define FOLLOW_UP_WORTH 0.05
/* Most registers point at harmless lines. */
#define HINT_WEIGHT 0.25
/* Threads that were sampled on one line may meet on it only now and then. */
#define SHARED_CALM_WEIGHT 0.34

const struct user *find_user(const struct users *users, u32 tid)
{
	vec_each (user, users)
		if (user->tid == tid)
			return user;
	return nullptr;
}

/* True if the thread was not among them. */
static bool users_add(struct users *users, u32 tid, u32 words, u64 address)
{
	size_t at = 0;

	while (at < users->count && users->items[at].tid != tid)
		at++;

	bool added = at == users->count;

	if (!added)
		words |= users->items[at].words;
	else if (users->count < MAX_USERS)
		users->count++;
	memmove(users->items + 1, users->items, MIN(at, MAX_USERS - 1) * sizeof(struct user));
	users->items[0] = (struct user){ tid, words, address };
	return added;
}

static void forget_trials(struct knowledge *knowledge, u32 line_size)
{
	knowledge->sums = (struct trial_sums){ .words = line_size / WATCH_WORD };
}

void line_note_access(struct candidate_line *line, const struct sample *sample, u32 line_size)
{
	u32 word = 1U << sample->address % line_size / WATCH_WORD;
	const struct user *user = find_user(&line->users, sample->tid);
	bool new_word = !((user ? user->words : line->used) & word);
	bool new_user =
		users_add(&line->users, sample->tid, word, sample->address & -(u64)line_size);

	line->used |= word;
	if (sample->kind & ACCESS_WRITE)
		line->written |= word;
	if (sample->kind & ACCESS_EXCHANGE)
		line->exchanged |= word;
	/* The program has moved on to something that the probes so far say nothing about. */
	if (!sample->probe && (new_word || (new_user && !line->knowledge.sums.ping_pongs)))
		forget_trials(&line->knowledge, line_size);
}

static void add_heat(struct knowledge *knowledge, double weight)
{
	knowledge->heat += weight;
	knowledge->recent_heat += weight;
}

static void fade(struct knowledge *knowledge)
{
	knowledge->heat /= 2;
	knowledge->recent_heat /= 2;
}

void candidates_count(struct candidates *candidates, double weight)
{
	const double forgotten = 0.2, probed_and_forgotten = 0.01; /* samples */

	candidates->total += weight;
	if (++candidates->samples % FADE_SAMPLES)
		return;
	candidates->total /= 2;
	vec_each (line, &candidates->lines) {
		fade(&line->knowledge);
		line->samples /= 2;
	}
	vec_each (site, &candidates->sites) {
		fade(&site->knowledge);
		site->blind_heat /= 2;
		site->samples /= 2;
	}
	hashmap_remove_if(&candidates->lines, line,
			  line->samples < (line->turn ? probed_and_forgotten : forgotten));
	hashmap_remove_if(&candidates->sites, site, site->samples < forgotten);
	hashmap_free(&candidates->hints);
}

static struct place line_of(const struct candidates *candidates, const struct process *process,
			    u64 address)
{
	struct place place = process_place(process, process_mapping(process, address), address);

	return place_of_line(place, candidates->line_size);
}

static struct candidate_line *get_line(struct candidates *candidates, struct place place)
{
	struct candidate_line *line = hashmap_get(&candidates->lines, place);

	line->knowledge.sums.words = candidates->line_size / WATCH_WORD;
	return line;
}

static struct candidate_site *get_site(struct candidates *candidates, struct site_key key)
{
	struct candidate_site *site = hashmap_get(&candidates->sites, key);

	site->knowledge.sums.words = candidates->line_size / WATCH_WORD;
	site->samples++;
	return site;
}

/* Taking the latest line picks lines in proportion to their heat. */
static void add_cold_line(struct candidates *candidates, struct candidate_site *site,
			  const struct candidate_line *line, double weight)
{
	const struct candidate_line *waiting = hashmap_find(&candidates->lines, site->next_line);

	add_heat(&site->knowledge, weight);
	if (!waiting || looks_shared(line) || !looks_shared(waiting))
		site->next_line = line->key;
}

void candidates_add(struct candidates *candidates, struct spaces *spaces,
		    const struct sample *sample, double weight)
{
	const struct process *process = spaces_process(spaces, sample->pid);
	const struct mapping *code = process_mapping(process, sample->ip);

	if (!sample->kind || !code ||
	    MAX(candidates->lines.count, candidates->sites.count) >= MAX_CANDIDATES)
		return;

	struct candidate_site *site =
		get_site(candidates, (struct site_key){ code->id, sample->ip });

	users_add(&site->users, sample->tid, 0, 0);
	if (!sample->address) {
		site->blind_heat += weight;
		return;
	}
	if (sample->origin == ORIGIN_WATCHPOINT) {
		site->lacks_bytes |= (sample->flags & SAMPLE_WORD_ONLY) && !site->resolves;
		return;
	}

	struct candidate_line *line =
		get_line(candidates, line_of(candidates, process, sample->address));

	add_heat(&line->knowledge, weight);
	line->samples++;
	line_note_access(line, sample, candidates->line_size);
	line->cold = line->samples * COLD_LINES <= site->samples;
	if (line->cold)
		add_cold_line(candidates, site, line, weight);
	else if (looks_shared(line) && line->knowledge.heat < 4 * MIN_SHARE * candidates->total)
		add_cold_line(candidates, get_site(candidates, (struct site_key){}), line, weight);
}

void candidates_hint(struct candidates *candidates, struct spaces *spaces,
		     const struct sample *guess, double weight)
{
	if (MAX(candidates->hints.count, candidates->lines.count) >= MAX_CANDIDATES)
		return;

	struct place place =
		line_of(candidates, spaces_process(spaces, guess->pid), guess->address);
	struct hint *hint = hashmap_get(&candidates->hints, place);

	if (!hint->first.tid)
		hint->first = *guess;
	if (hint->first.tid == guess->tid) {
		hint->heat += weight;
		return;
	}
	/* Threads hold the same pointer to much that they only read. */
	if (hint->heat <= 0 || (hint->first.address == guess->address && !guess->kind))
		return;

	struct candidate_line *line = get_line(candidates, place);

	hint->heat -= weight;
	add_heat(&line->knowledge, 2 * HINT_WEIGHT * weight);
	line->samples++;
	line->cold = false;
	line_note_access(line, &hint->first, candidates->line_size);
	line_note_access(line, guess, candidates->line_size);
}

static void learn(const struct candidates *candidates, struct knowledge *knowledge,
		  const struct candidate_line *line, const struct trial *trial)
{
	const double least_parallelism = 2;
	struct trial_context context = {
		.machine = candidates->machine,
		.heat_rate = least_parallelism * line->knowledge.heat / candidates->total,
		.weight = looks_shared(line) && !trial->ping_pong ? SHARED_CALM_WEIGHT : 1,
	};

	if (line->cold)
		context.heat_rate = 0;
	knowledge->recent_heat = 0;
	knowledge->last_probed = candidates->samples;
	/* A hot line that nobody touched was probed at the wrong time. */
	if (trial->was_hit || (line->cold && !looks_shared(line)))
		trial_sums_add(&knowledge->sums, trial, &context);
	else
		knowledge->sums.trials++;
}

void candidates_learn(struct candidates *candidates, struct candidate_line *line,
		      struct candidate_site *site, const struct trial *trial)
{
	learn(candidates, &line->knowledge, line, trial);
	if (trial->ping_pong && site && site->knowledge.sums.calm > site->knowledge.sums.contended)
		line->stands_out = true;
	if (site) {
		learn(candidates, &site->knowledge, line, trial);
		site->next_line = (struct place){};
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
		thread ? hashmap_find(&spaces->processes, thread->pid) : nullptr;

	if (!process || process->threads > 1)
		return spaces->threads.count > 1;
	vec_each (mapping, &process->mappings)
		if ((mapping->flags & MAPPING_SHARED) && (mapping->flags & MAPPING_WRITABLE))
			return spaces->threads.count > 1;
	return false;
}

/* A line that is only stored to can cost far more than its heat. So a ping-pong is followed up. */
static bool needs_follow_up(const struct trial_sums *sums)
{
	return sums->contended >= 0.5 && sums->contended < ENOUGH_PING_PONGS &&
	       sums->trials < 3 * ENOUGH_PING_PONGS;
}

/* Takes the pick if it is worth more than the best so far. Each further probe decides less. */
static void consider(const struct candidates *candidates, const struct knowledge *knowledge,
		     struct pick pick, struct pick *best)
{
	const double halving_trials = 4;
	const struct trial_sums *sums = &knowledge->sums;
	struct range part = contended_part(sums, candidates->machine);
	double heat = knowledge->heat / candidates->total;

	pick.worth = heat * (part.high - part.low);
	if (part.low <= 0)
		pick.undecided = heat * part.high;
	if (needs_follow_up(sums)) {
		pick.undecided = fmax(pick.undecided, FOLLOW_UP_WORTH);
		pick.worth = fmax(2 * pick.worth, FOLLOW_UP_WORTH);
	}
	pick.worth /= 1 + pow(sums->trials / halving_trials, 2);
	pick.worth = fmax(pick.worth, REVISIT_WEIGHT * knowledge->recent_heat / candidates->total);
	if (sums->contended >= 1 &&
	    candidates->samples - knowledge->last_probed > REVISIT_SAMPLES * sums->trials)
		pick.worth = fmax(pick.worth, MIN_SHARE);
	if (pick.worth > best->worth)
		*best = pick;
}

static void consider_site(struct candidates *candidates, struct candidate_site *site,
			  const struct spaces *spaces, u64 time, struct pick *best)
{
	struct candidate_line *line = hashmap_find(&candidates->lines, site->next_line);
	double blind = site->blind_heat / candidates->total;
	struct pick resolve = { .site = site, .worth = REVISIT_WEIGHT * blind };

	if (!site->resolved) {
		resolve.undecided = blind;
		resolve.worth = blind / (1 + site->resolves);
	}
	if (resolve.worth > best->worth && time >= site->due && site_may_be_shared(site, spaces))
		*best = resolve;
	if (line && site->knowledge.heat >= MIN_SHARE * candidates->total && time >= line->due &&
	    may_be_shared(line, spaces))
		consider(candidates, &site->knowledge, (struct pick){ .line = line, .site = site },
			 best);
}

/* Among like lines that were calm, it has no group to be proven with. */
static bool is_lone_suspect(const struct candidate_line *line)
{
	return line->stands_out && needs_follow_up(&line->knowledge.sums);
}

struct pick candidates_pick(struct candidates *candidates, const struct spaces *spaces, u64 time)
{
	struct pick best = { .worth = MIN_SHARE / 2 };

	vec_each (line, &candidates->lines) {
		bool is_warm = line->knowledge.heat >= MIN_SHARE * candidates->total &&
			       line->samples >= MIN_SAMPLES && !line->cold;

		if (time < line->due || !(is_warm || is_lone_suspect(line)))
			continue;
		if (may_be_shared(line, spaces))
			consider(candidates, &line->knowledge, (struct pick){ .line = line },
				 &best);
	}
	vec_each (site, &candidates->sites) {
		/* A ping-pong was seen, and only the bytes can tell false sharing from true. */
		if (site->lacks_bytes)
			return (struct pick){ .site = site, .undecided = 1, .worth = 1 };
		if (site->samples >= MIN_SAMPLES)
			consider_site(candidates, site, spaces, time, &best);
	}
	return best;
}

void candidates_free(struct candidates *candidates)
{
	hashmap_free(&candidates->lines);
	hashmap_free(&candidates->sites);
	hashmap_free(&candidates->hints);
}
