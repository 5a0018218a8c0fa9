// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/contention/prober.h"

#include "model/transfers.h"

#include <sched.h>

enum {
	HIT_LIMIT = 8,
	STACK_NEIGHBOURHOOD = 8192,
	MAX_ROUND_PROBES = 12,
	SETTLING_PING_PONGS = 5,
	SHARED_PROBES_TO_GIVE_UP = 6,
	PATIENT_ROUND_PROBES = 22,
};

/* With traps of the usual cost, probing starts with this reserve and earns this share of CPU time.
 */
#define USUAL_TRAP_COST (10.0 * MICROSECOND)
#define RESERVE (6.0 * MILLISECOND)
#define BUDGET_SHARE 0.001
#define MAX_BUDGET_SHARE 0.003
#define WINDOW (2 * MILLISECOND)
#define SPARSE_WINDOW (8 * MILLISECOND)
#define ROUND_SPACING (50 * MILLISECOND)
#define PATIENCE_SHARE 0.1

struct watched_thread {
	const struct live_thread *thread;
	u64 address;
	u64 rank;
	bool is_user;
};

typedef VEC(struct watched_thread) thread_vec;

void prober_init(struct prober *prober, struct tracer *tracer, struct live_state *live,
		 u32 line_size)
{
	double dearness = MAX((double)tracer->trap_cost / USUAL_TRAP_COST, 1);

	*prober = (struct prober){
		.tracer = tracer,
		.live = live,
		.candidates = { .line_size = line_size },
		.budget = RESERVE * dearness,
		.reserve = RESERVE * dearness,
		.budget_share = MIN(BUDGET_SHARE * dearness, MAX_BUDGET_SHARE),
	};
}

void prober_earn(struct prober *prober, u64 cpu_time)
{
	prober->budget =
		MIN(prober->budget + (double)cpu_time * prober->budget_share, prober->reserve);
}

void prober_take(struct prober *prober, struct sample *sample, double weight)
{
	if (sample->origin == ORIGIN_WATCHPOINT || sample->origin == ORIGIN_BREAKPOINT) {
		sample->probe = prober->id;
		prober->budget -= (double)prober->tracer->trap_cost;
		if (sample->kind)
			vec_push(&prober->hits, *sample);
		return;
	}

	prober->first_cpu = prober->first_cpu ?: sample->cpu + 1U;
	prober->several_cpus |= prober->first_cpu != sample->cpu + 1U;
	candidates_count(&prober->candidates, weight);
	candidates_add(&prober->candidates, &prober->live->spaces, sample, weight);
}

static int by_rank(const void *a, const void *b)
{
	return COMPARE(((const struct watched_thread *)b)->rank,
		       ((const struct watched_thread *)a)->rank);
}

static const struct user *find_user(const struct users *users, u32 tid)
{
	vec_each (user, users)
		if (user->tid == tid)
			return user;
	return NULL;
}

/* Keeps the known users, then the threads that ran last, and a rotating few of the rest. */
static void limit_threads(struct prober *prober, thread_vec *threads, const struct users *users)
{
	const size_t kept = MAX_PROBE_THREADS * 3 / 4;
	int cpu = sched_getcpu();

	prober->eligible = threads->count;
	vec_each (each, threads) {
		each->is_user = find_user(users, each->thread->key);
		each->rank = MAX(each->thread->sampled, each->thread->started) | (u64)each->is_user
											 << 63;
	}
	vec_sort(threads, by_rank);
	if (threads->count > MAX_PROBE_THREADS) {
		size_t rest = threads->count - kept, first = prober->rotation % rest;
		struct watched_thread chosen[MAX_PROBE_THREADS];

		for (size_t i = kept; i < MAX_PROBE_THREADS; i++, prober->rotation++)
			chosen[i] = threads->items[kept + (first + i - kept) % rest];
		memcpy(threads->items + kept, chosen + kept,
		       (MAX_PROBE_THREADS - kept) * sizeof(*chosen));
		threads->count = MAX_PROBE_THREADS;
	}
	/*
	 * A thread that runs elsewhere uses up its hits as soon as it is armed, while the one that
	 * we displaced waits for us to sleep. So those come last.
	 */
	vec_each (each, threads)
		each->rank = each->thread->cpu == cpu ? UINT64_MAX : ~each->thread->sampled;
	vec_sort(threads, by_rank);
}

static void add_trap(struct prober *prober, const struct watched_thread *watched, u8 origin,
		     u64 offset)
{
	prober->traps[prober->trap_count++] = (struct trap){
		.address = watched->address + offset,
		.pid = watched->thread->pid,
		.tid = watched->thread->key,
		.origin = origin,
		.hit_limit = HIT_LIMIT,
		.thread_is_user = watched->is_user,
		.on_own_stack = distance(watched->address, watched->thread->stack_pointer) <
				STACK_NEIGHBOURHOOD,
	};
}

static void plan_resolve(struct prober *prober, struct candidate_site *site, u64 time)
{
	const struct spaces *spaces = &prober->live->spaces;
	AUTO_VEC thread_vec threads = { 0 };

	site->resolves++;
	site->blocks_verdict = false;
	site->due = time + ROUND_SPACING;
	prober->site = site->key;
	vec_each (thread, &spaces->threads) {
		const struct process *process = hashmap_find(&spaces->processes, thread->pid);
		const struct mapping *code =
			process ? process_mapping(process, site->key.ip) : NULL;

		if (code && code->id == site->key.mapping)
			vec_push(&threads, { .thread = thread, .address = site->key.ip });
	}
	limit_threads(prober, &threads, &site->users);
	vec_each (thread, &threads)
		add_trap(prober, thread, ORIGIN_BREAKPOINT, 0);
}

/* Adds words from `choices`, starting at a place that moves with `turn`, up to `limit` in all. */
static u32 add_words(u32 words, u32 choices, u32 turn, int limit)
{
	u32 left = choices & ~words;

	while (left && __builtin_popcount(words) < limit) {
		u32 rest = left;

		for (u32 skip = hash_bytes(&(u32[]){ turn, words }, 2 * sizeof(u32)) %
				__builtin_popcount(left);
		     skip--;)
			rest &= rest - 1;
		words |= rest & -rest;
		left &= ~words;
	}
	return words;
}

static u32 choose_words(const struct prober *prober, struct candidate_line *line)
{
	u32 turn = line->turn++;
	u32 unwatched = prober->round.unwatched_words;
	bool few_active = __builtin_popcount(line->active_words) <= TRAPS_PER_THREAD;
	u32 words = 0;

	/* A ping-pong shows only if a written word is watched together with the others. */
	if (!unwatched || line->sparse)
		words = add_words(words, line->written_words, turn,
				  unwatched    ? 1
				  : few_active ? TRAPS_PER_THREAD
					       : 2);
	words = add_words(words, line->active_words & (unwatched ?: ~0U), turn, TRAPS_PER_THREAD);
	return add_words(words, unwatched, turn, TRAPS_PER_THREAD);
}

static void plan_watch(struct prober *prober, struct candidate_line *line)
{
	const struct spaces *spaces = &prober->live->spaces;
	AUTO_VEC thread_vec threads = { 0 };
	u32 common = choose_words(prober, line);
	bool discovering = prober->round.unwatched_words;

	vec_each (thread, &spaces->threads) {
		const struct process *process = hashmap_find(&spaces->processes, thread->pid);
		const struct user *user = find_user(&line->users, thread->key);
		u64 address = process ? process_address_of(process, line->key,
							   line->rounds + line->turn / 2)
				      : 0;

		/* A process can map a line twice, and a watchpoint sees one address only. */
		if (address)
			vec_push(&threads,
				 { .thread = thread, .address = user ? user->address : address });
	}
	if (threads.count < 2)
		return;

	limit_threads(prober, &threads, &line->users);
	prober->round.unwatched_words &= ~common;
	vec_each (thread, &threads) {
		const struct user *user = find_user(&line->users, thread->thread->key);
		u32 words = common;

		/* Each thread has its own debug registers, so each can watch what it uses. */
		if (user && !discovering && __builtin_popcount(user->words) <= TRAPS_PER_THREAD)
			words = add_words(user->words, common, line->turn, TRAPS_PER_THREAD);
		/* Busy words come last, so that their hits are not spent before the rest is armed.
		 */
		for (u32 left = words & ~line->active_words; left; left &= left - 1)
			add_trap(prober, thread, ORIGIN_WATCHPOINT,
				 (u64)__builtin_ctz(left) * WATCH_WORD);
		for (u32 left = words & line->active_words; left; left &= left - 1)
			add_trap(prober, thread, ORIGIN_WATCHPOINT,
				 (u64)__builtin_ctz(left) * WATCH_WORD);
	}
}

static void open_round(struct prober *prober, struct candidate_line *line)
{
	u32 words = prober->candidates.line_size / WATCH_WORD;

	line->credit = 0;
	prober->round = (struct round){ .open = true,
					.line = line->key,
					.unwatched_words = (1ULL << words) - 1,
					.patient = !line->had_patience && !line->sparse &&
						   line->heat >= PATIENCE_SHARE *
									 prober->candidates.total };
}

static void close_round(struct prober *prober, struct candidate_line *line, u64 time)
{
	prober->round.open = false;
	if (!line)
		return;
	/* A long round must leave something for the lines that have had none. */
	if (prober->round.probes > MAX_ROUND_PROBES) {
		line->had_patience = true;
		prober->budget = MAX(prober->budget, prober->reserve / 4);
	}
	line->contended = prober->round.ping_pongs >= (line->contended ? 1 : 3);
	line->rounds++;
	line->due = time + ROUND_SPACING * (line->contended ? MIN(2 * line->rounds, 20) : 1);
}

static bool round_is_settled(const struct round *round, const struct candidate_line *line)
{
	bool fought_over = line->users.count > 1 && line->written_words;
	bool many_words = __builtin_popcount(line->active_words) > TRAPS_PER_THREAD;
	u32 wanted = line->sparse || line->contended ? 2 : SETTLING_PING_PONGS + 3 * many_words;

	if (round->unwatched_words)
		return false;
	/* Threads that run in step for microseconds at a time are seldom caught together. */
	if (round->patient && round->ping_pongs < wanted &&
	    (round->ping_pongs || 2 * round->shared_probes > round->probes))
		return round->probes >= PATIENT_ROUND_PROBES;
	if (round->ping_pongs >= wanted || round->probes >= (line->sparse ? 3 : MAX_ROUND_PROBES))
		return true;
	if (round->ping_pongs)
		return false;
	if (round->shared_probes)
		return round->shared_probes >= SHARED_PROBES_TO_GIVE_UP ||
		       round->probes >= 2 * round->shared_probes + 4;
	return !fought_over || round->probes >= (line->rounds ? 3 : 6);
}

void prober_start(struct prober *prober, u64 time)
{
	/* On one CPU there is nothing to find, and a thread that has been probed switches more
	 * slowly. */
	if (prober->deadline || !prober->tracer->trap_cost || !prober->several_cpus)
		return;

	struct candidate_line *line =
		prober->round.open ? hashmap_find(&prober->candidates.lines, prober->round.line)
				   : NULL;

	if (!line && prober->budget > 0) {
		struct pick pick = candidates_pick(&prober->candidates, &prober->live->spaces, time,
						   prober->budget > prober->reserve / 2);

		if (pick.site)
			plan_resolve(prober, pick.site, time);
		if ((line = pick.line))
			open_round(prober, line);
	}
	if (line)
		plan_watch(prober, line);
	if (!line || !prober->trap_count)
		close_round(prober, line, time);
	if (!prober->trap_count)
		return;

	u64 window = MAX(line && line->sparse ? SPARSE_WINDOW : WINDOW,
			 prober->tracer->trap_cost * 8 * HIT_LIMIT);
	struct armed_probe probe =
		prober->tracer->arm(prober->tracer, prober->traps, prober->trap_count, window);

	prober->id++;
	prober->budget -= (double)probe.cost;
	prober->deadline = probe.deadline;
}

void prober_expire(struct prober *prober, u64 time)
{
	if (!prober->deadline || time < prober->deadline)
		return;

	u64 busy = clock_read(CLOCK_THREAD_CPUTIME_ID);

	prober->deadline = 0;
	prober->disarmed = now();
	prober->tracer->disarm(prober->tracer);
	prober->budget -= (double)(clock_read(CLOCK_THREAD_CPUTIME_ID) - busy);
}

static void settle_resolve(struct prober *prober)
{
	struct candidate_site *site = hashmap_find(&prober->candidates.sites, prober->site);
	double credit = site ? site->blind_credit : 0;

	if (site)
		site->blind_credit = 0;
	vec_each (hit, &prober->hits)
		candidates_add(&prober->candidates, &prober->live->spaces, hit,
			       credit / (double)prober->hits.count);
}

static void settle_watch(struct prober *prober)
{
	struct candidate_line *line = hashmap_find(&prober->candidates.lines, prober->round.line);
	struct transfer_counter transfers = { 0 };
	struct round *round = &prober->round;

	vec_each (hit, &prober->hits)
		count_transfer(&transfers, hit, hit->kind);
	round->probes++;
	round->shared_probes += transfers.count > 0;
	round->ping_pongs += transfers.count >= PING_PONG_TRANSFERS;
	if (!line)
		return;
	vec_each (hit, &prober->hits) {
		line_note_access(line, hit, prober->candidates.line_size);
		if (!transfers.count)
			continue;
		candidates_add(&prober->candidates, &prober->live->spaces, hit, 0);
		struct live_thread *thread = hashmap_find(&prober->live->spaces.threads, hit->tid);

		if (thread)
			live_thread_pointer(prober->live, thread);
	}
	if (round_is_settled(round, line))
		close_round(prober, line, prober->disarmed);
}

void prober_settle(struct prober *prober)
{
	if (prober->deadline || !prober->trap_count)
		return;
	/* A thread that could not be armed has exited, or is fast asleep. */
	for (size_t i = 0; i < prober->trap_count; i++)
		prober->eligible -= !prober->traps[i].armed &&
				    (!i || prober->traps[i].tid != prober->traps[i - 1].tid);
	for (const struct trap *trap = prober->traps; trap < prober->traps + prober->trap_count;
	     trap++) {
		const struct coverage coverage = {
			.armed = trap->armed,
			.disarmed = prober->disarmed,
			.address = trap->address,
			.probe = prober->id,
			.pid = trap->pid,
			.tid = trap->tid,
			.eligible = prober->eligible,
			.origin = trap->origin,
			.size = trap->origin == ORIGIN_WATCHPOINT ? WATCH_WORD : 0,
			.hit_limit = trap->hit_limit,
		};

		if (trap->armed)
			sink_put(prober->live->out, TABLE_COVERAGE, &coverage);
	}
	if (prober->traps[0].origin == ORIGIN_BREAKPOINT)
		settle_resolve(prober);
	else
		settle_watch(prober);
	prober->trap_count = prober->hits.count = 0;
}

void prober_free(struct prober *prober)
{
	candidates_free(&prober->candidates);
	vec_free(&prober->hits);
}
