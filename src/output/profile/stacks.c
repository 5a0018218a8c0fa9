// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/profile/stacks.h"

#include "output/words/phrases.h"

static void add_code(struct stack_profile *profile, struct weighted_stack *stack,
		     const struct location *where)
{
	const char *name = where->function;

	if (!*name)
		name = pool_take(&profile->strings, location_phrase(where));
	vec_push(&stack->frames, { name, where->file, where->line });
}

static void add_stack(struct stack_profile *profile, const struct report *report,
		      const struct finding *finding, const struct report_access *access,
		      struct thread_cost part)
{
	struct weighted_stack *stack =
		vec_push(&profile->stacks, { .weight = part.cost,
					     .thread = thread_name(&report->threads, part.key),
					     .tid = part.key,
					     .verdict = verdict_keyword(finding->verdict),
					     .finding = finding->key });

	vec_push(&stack->frames,
		 { *access->generic_name ? access->generic_name : finding->key, "", 0 });
	vec_each (frame, &access->chain)
		add_code(profile, stack, frame);
	if (access->chain.count)
		return;
	if (*access->where.via)
		vec_push(&stack->frames, { access->where.via, "", 0 });
	add_code(profile, stack, &access->where);
}

static double listed_cost(const struct finding *finding)
{
	double cost = 0;

	vec_each (line, &finding->lines)
		vec_each (access, &line->accesses)
			cost += access->cost;
	return cost;
}

/* A finding lists only some of its lines, and these stand for the rest. */
static void add_sampled(struct stack_profile *profile, const struct report *report,
			const struct finding *finding)
{
	double scale = finding->cost.best / listed_cost(finding);

	vec_each (line, &finding->lines)
		vec_each (access, &line->accesses)
			vec_each (part, &access->by_thread)
				add_stack(profile, report, finding, access,
					  (struct thread_cost){ part->key, part->cost * scale });
}

/* A line that is only stored to may have no samples. Its users then get equal parts. */
static void add_unsampled(struct stack_profile *profile, const struct report *report,
			  const struct finding *finding)
{
	size_t first = profile->stacks.count;

	vec_each (line, &finding->lines)
		vec_each (access, &line->accesses)
			vec_each (tid, &access->tids)
				add_stack(profile, report, finding, access,
					  (struct thread_cost){ .key = *tid });
	for (size_t i = first; i < profile->stacks.count; i++)
		profile->stacks.items[i].weight =
			finding->cost.best / (double)(profile->stacks.count - first);
}

struct stack_profile contention_stacks(const struct report_set *set)
{
	const struct summary *first = &set->reports.items->summary;
	struct stack_profile profile = { .measure = "contention",
					 .in_cycles = first->by_latency,
					 .command = first->command };

	vec_each (report, &set->reports) {
		profile.duration = MAX(profile.duration, report->summary.duration);
		vec_each (finding, &report->findings) {
			if (listed_cost(finding) > 0)
				add_sampled(&profile, report, finding);
			else
				add_unsampled(&profile, report, finding);
		}
	}
	return profile;
}

static void add_sleeper(struct stack_profile *profile, const struct sleep_report *report,
			const struct sleep *sleep, const struct sleeper *sleeper)
{
	struct weighted_stack *stack = vec_push(
		&profile->stacks, { .weight = sleeper->time,
				    .thread = thread_name(&report->all_threads, sleeper->key),
				    .tid = sleeper->key });

	if (*sleep->object)
		vec_push(&stack->frames, { sleep->object, "", 0 });
	vec_each (frame, &sleep->frames)
		vec_push(&stack->frames, { frame->function, frame->file, frame->line });
	if (!sleep->frames.count)
		vec_push(&stack->frames, { "[not seen]", "", 0 });
}

struct stack_profile sleep_stacks(const struct sleep_report *report)
{
	struct stack_profile profile = { .measure = "sleep",
					 .command = report->command,
					 .duration = report->duration };

	vec_each (sleep, &report->sleeps)
		vec_each (sleeper, &sleep->threads)
			add_sleeper(&profile, report, sleep, sleeper);
	return profile;
}

void stack_profile_free(struct stack_profile *profile)
{
	vec_each (stack, &profile->stacks)
		vec_free(&stack->frames);
	vec_free(&profile->stacks);
	pool_free(&profile->strings);
}
