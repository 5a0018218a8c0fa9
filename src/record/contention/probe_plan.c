// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/contention/probe_plan.h"

#include <sched.h>

enum {
	STACK_NEIGHBOURHOOD = 8192
};

struct chosen_thread {
	const struct live_thread *thread;
	const struct user *user; /* nullptr if it was not seen on the line or the instruction */
	u64 address;
	u64 rank;
};

typedef VEC(struct chosen_thread) thread_vec;

static int by_rank(const void *a, const void *b)
{
	const struct chosen_thread *x = a, *y = b;

	return COMPARE(y->rank, x->rank);
}

/* Each watched thread costs as much as a dozen hits. But a probe needs two. */
static void drop_idle_threads(const struct probe_plan *plan, thread_vec *threads)
{
	AUTO_VEC thread_vec active = {};

	vec_each (each, threads) {
		const struct live_thread *thread = each->thread;
		/* A main thread often starts the others and then only waits. */
		u64 seen = thread->key == thread->pid ? thread->sampled
						      : MAX(thread->sampled, thread->started);

		if (each->user || seen >= plan->active_since)
			vec_push(&active, *each);
	}
	if (active.count < 2)
		return;
	threads->count = 0;
	vec_append(threads, active.items, active.count);
}

/* Keeps the known users, then the threads that ran last, and a rotating few of the rest. */
static void limit_threads(struct probe_plan *plan, thread_vec *threads)
{
	const size_t kept = MAX_PROBE_THREADS * 3 / 4;
	int cpu = sched_getcpu();

	drop_idle_threads(plan, threads);
	plan->eligible = threads->count;
	vec_each (each, threads) {
		each->rank = MAX(each->thread->sampled, each->thread->started);
		if (each->user)
			each->rank |= 1ULL << 63;
	}
	vec_sort(threads, by_rank);
	if (threads->count > MAX_PROBE_THREADS) {
		struct chosen_thread chosen[MAX_PROBE_THREADS - kept];

		for (size_t i = 0; i < ARRAY_SIZE(chosen); i++)
			chosen[i] =
				threads->items[kept + plan->rotation++ % (threads->count - kept)];
		memcpy(threads->items + kept, chosen, sizeof(chosen));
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

static struct trap *add_trap(struct probe_plan *plan, const struct chosen_thread *chosen, u8 origin,
			     u64 address)
{
	struct trap *trap = &plan->items[plan->count++];

	*trap = (struct trap){
		.address = address,
		.pid = chosen->thread->pid,
		.tid = chosen->thread->key,
		.origin = origin,
		.hit_limit = HIT_LIMIT,
		.thread_is_user = chosen->user,
		.on_own_stack =
			distance(address, chosen->thread->stack_pointer) < STACK_NEIGHBOURHOOD,
	};
	return trap;
}

void plan_breakpoints(struct probe_plan *plan, const struct spaces *spaces,
		      const struct candidate_site *site)
{
	AUTO_VEC thread_vec threads = {};

	vec_each (thread, &spaces->threads) {
		const struct process *process = hashmap_find(&spaces->processes, thread->pid);
		const struct mapping *code =
			process ? process_mapping(process, site->key.ip) : nullptr;

		if (code && code->id == site->key.mapping)
			vec_push(&threads,
				 { thread, .user = find_user(&site->users, thread->key) });
	}
	limit_threads(plan, &threads);
	vec_each (thread, &threads)
		add_trap(plan, thread, ORIGIN_BREAKPOINT, site->key.ip);
}

/* Adds up to `most` words from `choices`, different ones for each `turn`, while traps are left. */
static u32 add_words(u32 words, u32 choices, int most, u32 turn)
{
	for (; most && __builtin_popcount(words) < TRAPS_PER_THREAD; most--) {
		u32 left = choices & ~words;

		if (!left)
			break;

		u64 skip = hash_bytes(&(u32[]){ turn, words }, 2 * sizeof(u32)) %
			   __builtin_popcount(left);

		while (skip--)
			left &= left - 1;
		words |= left & -left;
	}
	return words;
}

/*
 * Fills up with words that this sweep has not covered. Other users are likeliest to be close by.
 * Lines with one probe each are judged together, so next come words that other lines left out.
 */
static u32 add_unwatched(const struct probe_plan *plan, u32 words,
			 const struct candidate_line *line)
{
	u32 near = line->used | line->used << 1 | line->used >> 1;

	words = add_words(words, line->unwatched & near, TRAPS_PER_THREAD, line->turn);
	words = add_words(words, line->unwatched & ~plan->swept, TRAPS_PER_THREAD, line->turn);
	return add_words(words, line->unwatched, TRAPS_PER_THREAD, line->turn);
}

/* Only if all threads are watched on the same words can a word be told to be one thread's own. */
static u32 choose_common_words(const struct probe_plan *plan, const struct candidate_line *line)
{
	/* The order of the hits on a lock's word shows what the lock guards. */
	u32 words = add_words(0, line->exchanged ?: line->written, 1, line->turn);

	vec_each (user, &line->users)
		if (!(user->words & words) || user == line->users.items + 1)
			words = add_words(words, user->words, 1, line->turn);
	if (line->turn % 2)
		words = add_words(words, line->unwatched & ~line->used, 1, line->turn);
	words = add_words(words, line->used & line->unwatched, TRAPS_PER_THREAD, line->turn);
	words = add_words(words, line->used, TRAPS_PER_THREAD, line->turn);
	return add_unwatched(plan, words, line);
}

static u32 words_for(const struct chosen_thread *chosen, const struct candidate_line *line,
		     u32 common, bool symmetric)
{
	const struct user *user = chosen->user;

	if (!user || (symmetric && (user->words & common)))
		return common;

	u32 own = add_words(0, (user->words & line->written) ?: user->words, 1, line->turn);

	/* A lone user needs just one trap, to show that the line is in use. */
	return symmetric ? add_words(own, common, TRAPS_PER_THREAD, line->turn) : own;
}

static void find_threads(const struct spaces *spaces, const struct candidate_line *line,
			 thread_vec *threads)
{
	vec_each (thread, &spaces->threads) {
		const struct process *process = hashmap_find(&spaces->processes, thread->pid);
		const struct user *user = find_user(&line->users, thread->key);
		u64 address = process ? process_address_of(process, line->key, line->turn / 2) : 0;

		/* A process can map a line twice, and a watchpoint sees one address only. */
		if (address)
			vec_push(threads,
				 { thread, user, .address = user ? user->address : address });
	}
}

/*
 * Reads can use up a trap before a rarer write comes. So every other probe counts the reads of one
 * thread only, or of none. Returns that thread, or 0 if all reads count.
 */
static u32 choose_reader(const struct candidate_line *line)
{
	const u32 nobody = UINT32_MAX;
	const struct trial_sums *sums = &line->knowledge.sums;

	if (line->users.count < 2 || !line->is_read_busily || line->turn % 2 == 0 ||
	    2 * sums->ping_pongs > sums->trials)
		return 0;
	if (line->turn % 4 == 1)
		return nobody;
	return line->users.items[line->turn / 4 % line->users.count].tid;
}

void plan_watchpoints(struct probe_plan *plan, const struct spaces *spaces,
		      struct candidate_line *line, bool expects_others)
{
	AUTO_VEC thread_vec threads = {};
	bool symmetric = expects_others || line->users.count > 1;

	find_threads(spaces, line, &threads);
	if (threads.count < 2)
		return;
	limit_threads(plan, &threads);

	u32 all_words = (1ULL << line->knowledge.sums.words) - 1;

	if (!line->unwatched)
		line->unwatched = all_words;
	if (plan->swept == all_words)
		plan->swept = 0;

	u32 common = symmetric ? choose_common_words(plan, line) : add_unwatched(plan, 0, line);
	u32 reader = choose_reader(line);

	if (!line->turn)
		plan->swept |= common;
	line->unwatched &= ~common;
	line->turn++;
	vec_each (thread, &threads) {
		for (u32 left = words_for(thread, line, common, symmetric); left;
		     left &= left - 1) {
			u32 word = __builtin_ctz(left);
			struct trap *trap = add_trap(plan, thread, ORIGIN_WATCHPOINT,
						     thread->address + (u64)word * WATCH_WORD);

			trap->writes_only = reader && trap->tid != reader;
		}
	}
}
