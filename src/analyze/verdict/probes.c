// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/verdict/probes.h"

#include "model/transfers.h"

/* Far more than a probe can have, unless the file is made up. */
enum {
	MAX_HITS = 4096
};

struct word_use {
	struct {
		u32 tid, word;
	} key;
	u32 hits, writes;
};

static u8 word_of(const struct profile *profile, const struct access *access)
{
	return access_offset(profile, access) / WATCH_WORD;
}

/* Format version 1 did not say, so a thread is taken to have run if the program ran in parallel. */
static u64 running_time(const struct profile *profile, const struct coverage *row)
{
	/* The step in which threads start is only partly parallel, so the next may speak for it. */
	double parallel =
		fmax(parallelism_share(&profile->parallelism, row->armed),
		     parallelism_share(&profile->parallelism, row->armed + PARALLELISM_STEP));

	if (row->running)
		return row->running;
	return parallel > 0.5 ? row->disarmed - MIN(row->armed, row->disarmed) : 0;
}

static void find_hits(const struct line *line, u32 probe, struct line_trial *out)
{
	size_t first = vec_partition_point(line, access, access->sample->probe < probe);
	size_t end = vec_partition_point(line, access, access->sample->probe <= probe);

	out->items = line->items + first;
	out->count = probe ? MIN(end - first, MAX_HITS) : 0;
}

/* A thread that traps on the line is found there, however rarely it would be otherwise. */
static void mark_samples_amid_traps(const struct profile *profile, const struct line *line,
				    const struct line_trial *trial)
{
	const struct line samples = { .items = line->items, .count = line->samples };
	u64 end = vec_last(trial)->sample->time + (u64)profile->machine.trap_time;
	size_t at = vec_partition_point(&samples, other, other->sample->time < trial->time);

	for (; at < samples.count && samples.items[at].sample->time <= end; at++)
		samples.items[at].amid_traps = true;
}

static bool was_sampled_around(const struct line *line, const struct coverage *row)
{
	const struct line samples = { .items = line->items, .count = line->samples };
	size_t at = vec_partition_point(&samples, other,
					other->sample->time + other->sample->period < row->armed);

	return at < samples.count &&
	       samples.items[at].sample->time <= row->disarmed + samples.items[at].sample->period;
}

static struct line_trial read_one(const struct profile *profile, const struct line *line,
				  const struct placed_watch *first, const struct placed_watch *end,
				  bool is_written)
{
	CLEANUP(probe_result_free) struct probe_result probe = {};
	struct line_trial out = { .time = first->row->armed };

	probe.eligible = first->row->eligible;
	probe.line_is_written = is_written;
	probe.end = first->row->disarmed;
	for (const struct placed_watch *watch = first; watch < end; watch++) {
		const struct coverage *row = watch->row;

		vec_push(&probe.watches, { row->armed, running_time(profile, row), row->tid,
					   row->address % profile->line_size / WATCH_WORD,
					   row->hit_limit, row->writes_only });
	}
	find_hits(line, first->row->probe, &out);
	vec_each (access, &out) {
		const struct sample *hit = access->sample;

		vec_push(&probe.hits,
			 { hit->time, hit->tid, hit->cpu, word_of(profile, access),
			   (access_offset(profile, access) + access->size - 1) / WATCH_WORD,
			   .writes = hit->kind & ACCESS_WRITE, .ran = hit->period });
	}
	out.trial = read_probe(&probe, &profile->machine);
	for (size_t i = 0; i < out.count; i++)
		out.items[i].busy = probe.hits.items[i].weight;
	out.line_in_use = out.count || was_sampled_around(line, first->row);
	if (out.count)
		mark_samples_amid_traps(profile, line, &out);
	return out;
}

/* The load may stall where the store that follows it is too far off for the recorder to see. */
static void find_updates(const struct profile *profile, const struct line *line)
{
	AUTO_HASHMAP HASHMAP(struct word_use) uses = {};

	for (size_t i = line->samples; i < line->count; i++) {
		const struct access *hit = &line->items[i];
		struct word_use *use =
			hashmap_get(&uses, { hit->sample->tid, word_of(profile, hit) });

		use->hits++;
		if (hit->sample->kind & ACCESS_WRITE)
			use->writes++;
	}
	for (size_t i = 0; uses.count && i < line->samples; i++) {
		struct access *access = &line->items[i];
		const struct word_use *use =
			hashmap_find(&uses, { access->sample->tid, word_of(profile, access) });

		access->updates =
			use && use->writes >= PING_PONG_TRANSFERS && 3 * use->writes >= use->hits;
	}
}

static bool is_on(const struct profile *profile, size_t watch, const struct line *line)
{
	return watch < profile->watches.count &&
	       !memcmp(&profile->watches.items[watch].line, &line->place, sizeof(line->place));
}

void read_line_probes(const struct profile *profile, const struct line *line, trial_vec *trials)
{
	const struct placed_watch *watches = profile->watches.items;
	size_t first = profile_first_watch(profile, line->place), end = first;
	bool is_written = false;

	if (!line->items || !is_on(profile, first, line))
		return;
	vec_each (access, line)
		is_written |= access->sample->kind & ACCESS_WRITE;
	while (is_on(profile, end, line)) {
		end++;
		if (is_on(profile, end, line) &&
		    watches[end].row->probe == watches[first].row->probe)
			continue;
		vec_push(trials,
			 read_one(profile, line, watches + first, watches + end, is_written));
		first = end;
	}
	if (!profile->by_latency)
		find_updates(profile, line);
}
