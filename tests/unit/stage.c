// SPDX-License-Identifier: GPL-2.0-or-later
#include "stage.h"

enum {
	HITS = 8
};

void stage_init(struct stage *stage)
{
	struct sink *sink = &stage->loader.sink;

	*stage = (struct stage){ .options.min_share = DEFAULT_MIN_SHARE };
	loader_init(&stage->loader);
	sink_fact(sink, "start_time", nullptr, RUN_START);
	sink_fact(sink, "end_time", nullptr, RUN_START + SECOND);
	sink_fact(sink, "trap_cost", nullptr, TRAP_COST);

	sink_put(sink, TABLE_MAPPINGS,
		 &(struct mapping){ .start = TEXT,
				    .size = TEXT,
				    .path = "/absent/app",
				    .id = 1,
				    .pid = PID,
				    .flags = MAPPING_EXECUTABLE });
}

struct sample stage_sample(const struct part *part, u64 time, u8 origin)
{
	return (struct sample){
		.time = RUN_START + time,
		.ip = part->ip ?: TEXT,
		.address = part->address,
		.period = origin == ORIGIN_TIMER ? MILLISECOND : 0,
		.pid = part->pid ?: PID,
		.tid = part->tid,
		.cpu = part->first_cpu ? 0 : part->tid % 2,
		.origin = origin,
		.kind = part->kind,
		.activity = part->waits ? ACTIVITY_SPINNING : ACTIVITY_WORKING,
		.size = part->size ?: 8,
	};
}

void stage_run(struct stage *stage, u64 from, u64 to, const struct part *parts)
{
	for (u64 tick = from; tick < to; tick++)
		for (const struct part *part = parts; part->tid; part++)
			vec_push(&stage->loader.recording.samples,
				 stage_sample(part->halftime && (tick + part->tid) % 2
						      ? &(struct part){ .tid = part->tid }
						      : part,
					      tick * MILLISECOND +
						      (part - parts) * 300 * MICROSECOND,
					      ORIGIN_TIMER));
}

static void probe_thread(struct stage *stage, u64 armed, const struct part *parts,
			 const struct part *first)
{
	const u64 window = 2 * MILLISECOND;
	u64 time = armed + first->delay + (first - parts) * MICROSECOND;

	/* More words than real threads can be watched on, so that each probe covers the line. */
	for (u64 word = 0; word < 64; word += WATCH_WORD)
		sink_put(&stage->loader.sink, TABLE_COVERAGE,
			 &(struct coverage){
				 .armed = RUN_START + armed,
				 .disarmed = RUN_START + armed + window,
				 .running = window,
				 .address = (first->address ?: parts->address) / 64 * 64 + word,
				 .probe = stage->probes,
				 .pid = first->pid ?: PID,
				 .tid = first->tid,
				 .eligible = 2,
				 .origin = ORIGIN_WATCHPOINT,
				 .size = WATCH_WORD,
				 .hit_limit = HITS });
	for (int hit = 0; hit < HITS; hit++) {
		for (const struct part *part = first; part->tid == first->tid; part++) {
			time += TRAP_COST + part->pause;
			if (part->kind && time < armed + window)
				vec_push(&stage->loader.recording.samples,
					 stage_sample(part, time, ORIGIN_WATCHPOINT))
					->probe = stage->probes;
		}
	}
}

void stage_probes(struct stage *stage, u64 at, int count, const struct part *parts)
{
	for (int i = 0; i < count; i++) {
		stage->probes++;
		for (const struct part *part = parts; part->tid; part++)
			if (part == parts || part->tid != part[-1].tid)
				probe_thread(stage, (at + 2 * (u64)i) * MILLISECOND, parts, part);
	}
}

void stage_load(struct stage *stage)
{
	AUTO_VEC typeof(stage->loader.recording.samples) samples = stage->loader.recording.samples;

	memset(&stage->loader.recording.samples, 0, sizeof(samples));
	stage->loader.sink.take(&stage->loader.sink, TABLE_SAMPLES, samples.items, samples.count);
}

const struct report *stage_report(struct stage *stage)
{
	if (!stage->built) {
		stage_load(stage);
		analyze_rows(&stage->report, &stage->loader, &stage->modules, &stage->options);
	}
	stage->built = true;
	return &stage->report;
}

void stage_free(struct stage *stage)
{
	report_free(&stage->report);
	modules_free(&stage->modules);
	loader_free(&stage->loader);
}
