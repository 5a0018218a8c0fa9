// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/contention/prober.h"

/* With traps of the usual cost, probing starts with this reserve and earns this share of CPU time.
 */
#define USUAL_TRAP_TIME (10.0 * MICROSECOND)
#define RESERVE (6.0 * MILLISECOND)
#define BUDGET_SHARE 0.001
#define MAX_BUDGET_SHARE 0.003
/* What would leave the report inconclusive may overdraw the budget, by this many reserves. */
#define URGENT_SHARE 0.03
#define OVERDRAFT 1.5
/* A program that is losing time anyway can afford more, to learn why. */
#define PING_PONG_DISCOUNT 0.15

#define WINDOW (2 * MILLISECOND)
#define COLD_WINDOW (8 * MILLISECOND)
/* How long to wait for the first hit: the line's user may be waiting for a CPU. */
#define PATIENCE (16 * MILLISECOND)
/* A line can be busy for a moment and then lie idle, as when a loop visits many in turn. */
#define SHARED_PATIENCE (128 * MILLISECOND)
#define RETRY_PAUSE (20 * MILLISECOND)

enum {
	MAX_IDLE_SITES = 4096,
	IDLE_PERIODS = 24, /* without a sample, after which a thread is not worth watching */
	DISCOUNTED_PING_PONGS = 16,
	RESOLVES_TO_GIVE_UP = 3
};

void prober_init(struct prober *prober, struct tracer *tracer, struct live_state *live,
		 struct machine machine, u32 line_size)
{
	machine.traps_yield_cpu = tracer->traps_yield_cpu;
	*prober = (struct prober){
		.tracer = tracer,
		.live = live,
		.machine = machine,
		.candidates = { .machine = &prober->machine, .line_size = line_size },
	};
}

static void set_budget(struct prober *prober)
{
	struct tracer *tracer = prober->tracer;

	if (tracer->time_traps)
		tracer->time_traps(tracer);
	sink_fact(prober->live->out, "trap_cost", nullptr, tracer->trap_cost);

	double factor = fmax((double)tracer->trap_cost / USUAL_TRAP_TIME, 1);

	prober->machine.trap_time = (double)tracer->trap_cost;
	prober->budget = prober->reserve = RESERVE * factor;
	prober->budget_share = fmin(BUDGET_SHARE * factor, MAX_BUDGET_SHARE);
}

void prober_earn(struct prober *prober, u64 cpu_time)
{
	prober->budget =
		fmin(prober->budget + (double)cpu_time * prober->budget_share, prober->reserve);
}

void prober_take(struct prober *prober, struct sample *sample, double weight)
{
	if (sample->origin == ORIGIN_WATCHPOINT || sample->origin == ORIGIN_BREAKPOINT) {
		sample->probe = prober->id;
		prober->cost += prober->machine.trap_time;
		if (sample->kind)
			vec_push(&prober->hits, *sample);
		return;
	}

	prober->period = sample->period;
	prober->sampled_time += weight;
	prober->first_sampled = prober->first_sampled ?: sample->time - sample->period;
	prober->first_cpu = prober->first_cpu ?: sample->cpu + 1U;
	prober->several_cpus |= prober->first_cpu != sample->cpu + 1U;
	candidates_count(&prober->candidates, weight);
	candidates_add(&prober->candidates, &prober->live->spaces, sample, weight);
}

/* Returns the probe's window. */
static u64 plan(struct prober *prober, const struct pick *pick, u64 time)
{
	const struct spaces *spaces = &prober->live->spaces;
	struct candidate_site *site = pick->site;
	struct candidate_line *line = pick->line;

	prober->has_site = site;
	if (site)
		prober->site = site->key;
	prober->patience = PATIENCE;
	prober->plan.active_since = time - MIN(time, IDLE_PERIODS * prober->period);
	if (!line) {
		site->resolves++;
		site->lacks_bytes = false;
		site->due = time + RETRY_PAUSE;
		plan_breakpoints(&prober->plan, spaces, site);
		return WINDOW;
	}
	prober->line = line->key;

	const struct trial_sums *sums = site ? &site->knowledge.sums : &line->knowledge.sums;

	/* Ping-pongs say nothing about the other words, so then the plan's own sweep goes on. */
	if (!sums->ping_pongs)
		line->unwatched = least_watched_words(sums);
	plan_watchpoints(&prober->plan, spaces, line, sums->ping_pongs);
	if (!prober->plan.count)
		line->due = time + RETRY_PAUSE;

	if (site && looks_shared(line))
		prober->patience = SHARED_PATIENCE;
	return site ? COLD_WINDOW : WINDOW;
}

/* Small questions must leave enough for a large one that comes up later. */
static double budget_to_keep(const struct prober *prober, const struct pick *pick)
{
	if (pick->undecided >= URGENT_SHARE)
		return -OVERDRAFT * prober->reserve;
	if (pick->undecided >= URGENT_SHARE / 3)
		return -OVERDRAFT * prober->reserve / 3;
	return prober->reserve / 4;
}

/*
 * A first probe can make every later context switch of its threads dearer. In a program that does
 * little but switch, that may cost more than the line could.
 */
static bool is_worth_the_switch_tax(struct prober *prober, const struct pick *pick, u64 time)
{
	const struct candidate_site *site = pick->site;

	if (prober->id || !prober->tracer->probe_switch_tax ||
	    !switches_often(&prober->switching, &prober->live->spaces, time))
		return true;

	double tax = switching_share(&prober->switching, prober->tracer->probe_switch_tax);
	double heat = site ? site->knowledge.heat + site->blind_heat : pick->line->knowledge.heat;
	struct range share = counted_range(heat / prober->candidates.total,
					   site ? site->samples : pick->line->samples);
	double sampled_cpus = prober->sampled_time / (double)(time - prober->first_sampled);

	return share.low * sampled_cpus > tax;
}

void prober_start(struct prober *prober, u64 time)
{
	/* On one CPU there is nothing to find. */
	if (!prober->several_cpus)
		return;
	if (prober->reserve <= 0) {
		set_budget(prober);
		return;
	}
	if (prober->deadline || !prober->tracer->trap_cost ||
	    prober->budget <= -OVERDRAFT * prober->reserve)
		return;

	struct pick pick = candidates_pick(&prober->candidates, &prober->live->spaces, time);

	if ((!pick.line && !pick.site) || prober->budget <= budget_to_keep(prober, &pick) ||
	    !is_worth_the_switch_tax(prober, &pick, time))
		return;

	u64 window = MAX(plan(prober, &pick, time),
			 prober->tracer->trap_cost * TRAPS_PER_THREAD * HIT_LIMIT);

	if (!prober->plan.count)
		return;

	struct armed_probe probe =
		prober->tracer->arm(prober->tracer, prober->plan.items, prober->plan.count, window);

	prober->id++;
	prober->armed = time;
	prober->cost = (double)probe.cost;
	prober->delay += probe.cost;
	prober->deadline = probe.deadline;
}

/* Traps that are not hit cost nothing. The waits double, since waking up does cost. */
static bool waits_longer(struct prober *prober, u64 time)
{
	u64 waited = time - prober->armed;

	if (!prober->tracer->was_hit || waited >= prober->patience)
		return false;
	if (!prober->tracer->was_hit(prober->tracer)) {
		prober->deadline = time + waited;
		return true;
	}
	return false;
}

void prober_expire(struct prober *prober, u64 time)
{
	if (!prober->deadline || time < prober->deadline || waits_longer(prober, time))
		return;

	u64 busy = clock_read(CLOCK_THREAD_CPUTIME_ID);

	prober->deadline = 0;
	prober->disarmed = now();
	prober->tracer->disarm(prober->tracer);
	prober->cost += (double)(clock_read(CLOCK_THREAD_CPUTIME_ID) - busy);
}

static void settle_breakpoints(struct prober *prober)
{
	struct candidate_site *site = hashmap_find(&prober->candidates.sites, prober->site);

	if (!site)
		return;

	double heat = site->blind_heat;
	u64 running = 0;

	vec_each (trap, &prober->plan)
		if (trap->thread_is_user)
			running += trap->running;
	if (!prober->hits.count && running < WINDOW) {
		site->resolves--;
		return;
	}
	if (prober->idle_sites.count >= MAX_IDLE_SITES)
		hashmap_free(&prober->idle_sites);
	if (!site->resolved && prober->hits.count < HIT_LIMIT / 2 &&
	    site->resolves >= RESOLVES_TO_GIVE_UP)
		hashmap_get(&prober->idle_sites, site->key);
	if (prober->hits.count >= HIT_LIMIT / 2) {
		site->resolved = true;
		site->blind_heat = 0;
	}
	vec_each (hit, &prober->hits)
		candidates_add(&prober->candidates, &prober->live->spaces, hit,
			       heat / (double)prober->hits.count);
}

static struct trial read_trial(struct prober *prober, struct candidate_line *line)
{
	CLEANUP(probe_result_free) struct probe_result result = {};
	u32 line_size = prober->candidates.line_size;
	u32 reads[MAX_LINE_WORDS] = {};

	result.eligible = prober->plan.eligible;
	result.line_is_written = line->written;
	result.end = prober->disarmed;
	vec_each (trap, &prober->plan)
		if (trap->armed)
			vec_push(&result.watches, { trap->armed, trap->running, trap->tid,
						    trap->address % line_size / WATCH_WORD,
						    trap->hit_limit, trap->writes_only });
	vec_each (hit, &prober->hits) {
		u8 word = hit->address % line_size / WATCH_WORD;

		vec_push(&result.hits,
			 { hit->time, hit->tid, hit->cpu, word,
			   word + (hit->address % WATCH_WORD + MAX(hit->size, 1) - 1) / WATCH_WORD,
			   .writes = hit->kind & ACCESS_WRITE, .ran = hit->period });
		if (!(hit->kind & ACCESS_WRITE) && ++reads[word] >= HIT_LIMIT)
			line->is_read_busily = true;
	}
	return read_probe(&result, &prober->machine);
}

static void settle_watchpoints(struct prober *prober)
{
	struct candidates *candidates = &prober->candidates;
	struct spaces *spaces = &prober->live->spaces;
	struct candidate_line *line = hashmap_find(&candidates->lines, prober->line);

	if (!line)
		return;

	if (!prober->plan.eligible) {
		line->due = prober->disarmed + RETRY_PAUSE;
		return;
	}

	struct trial trial = read_trial(prober, line);

	vec_each (hit, &prober->hits)
		line_note_access(line, hit, candidates->line_size);
	candidates_learn(candidates, line,
			 prober->has_site ? hashmap_find(&candidates->sites, prober->site)
					  : nullptr,
			 &trial);
	if (!trial.ping_pong) {
		/* It is idle, or the others are. */
		if (!trial.was_hit || (trial.exposure <= 0 && !trial.crossings))
			line->due = prober->disarmed + RETRY_PAUSE;
		return;
	}
	if (line->knowledge.sums.ping_pongs <= DISCOUNTED_PING_PONGS)
		prober->cost *= PING_PONG_DISCOUNT;
	vec_each (hit, &prober->hits) {
		struct live_thread *thread = hashmap_find(&spaces->threads, hit->tid);

		if (thread)
			live_thread_pointer(prober->live, thread);
		candidates_add(candidates, spaces, hit, 0);
	}
}

static void store_coverage(struct prober *prober)
{
	struct probe_plan *plan = &prober->plan;

	/* A thread that could not be armed has exited, or is fast asleep. */
	vec_each (trap, plan)
		if (!trap->armed && (trap == plan->items || trap->tid != trap[-1].tid))
			plan->eligible--;
	vec_each (trap, plan) {
		const struct coverage coverage = {
			.armed = trap->armed,
			.disarmed = prober->disarmed,
			.running = MAX(trap->running, 1),
			.address = trap->address,
			.probe = prober->id,
			.pid = trap->pid,
			.tid = trap->tid,
			.eligible = plan->eligible,
			.origin = trap->origin,
			.size = trap->origin == ORIGIN_WATCHPOINT ? WATCH_WORD : 0,
			.hit_limit = trap->hit_limit,
			.writes_only = trap->writes_only,
		};

		if (trap->armed)
			sink_put(prober->live->out, TABLE_COVERAGE, &coverage);
	}
}

void prober_settle(struct prober *prober)
{
	if (prober->deadline || !prober->plan.count)
		return;
	store_coverage(prober);
	if (prober->plan.items->origin == ORIGIN_BREAKPOINT)
		settle_breakpoints(prober);
	else
		settle_watchpoints(prober);
	prober->budget -= prober->cost;
	prober->plan.count = 0;
	prober->hits.count = 0;
}

void prober_free(struct prober *prober)
{
	candidates_free(&prober->candidates);
	hashmap_free(&prober->idle_sites);
	hashmap_free(&prober->switching.threads);
	vec_free(&prober->hits);
}
