// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/contention/pmu_test.h"

#include "record/contention/samplers.h"
#include "util/clock.h"

#include <sched.h>

enum {
	WORDS = 1 << 15, /* more than a first-level cache holds */
	WORD_STEP = 1031,
	MAX_ROUNDS = 10,
	RING_SIZE = 16 << 10,
	CPU_SETS = 8 /* enough for the most CPUs that Linux allows */
};

#define ROUND_TIME MILLISECOND

u64 pmu_test_words[WORDS];

struct test {
	struct samplers samplers;
	bool saw_loop;
};

static void ignore_rows([[maybe_unused]] struct sink *sink, [[maybe_unused]] enum table_id table,
			[[maybe_unused]] const void *rows, [[maybe_unused]] size_t count)
{
}

static void take_sample(struct samplers *samplers, struct sample *sample,
			[[maybe_unused]] bool foreign)
{
	if (sample->address - (uintptr_t)pmu_test_words < sizeof(pmu_test_words))
		CONTAINER_OF(samplers, struct test, samplers)->saw_loop = true;
}

/* An atomic add is a slow load and a store, so every kind of event can see it. */
static void run_loop(void)
{
	for (u64 end = now() + ROUND_TIME; now() < end;)
		for (size_t i = 0; i < WORDS; i++)
			__atomic_fetch_add(&pmu_test_words[i * WORD_STEP % WORDS], 1,
					   __ATOMIC_RELAXED);
}

static enum pmu_result sample_loop(struct test *test, struct error *error)
{
	struct samplers *samplers = &test->samplers;

	/* Some PMUs hold their samples back until they are turned off. */
	for (int round = 0; round < MAX_ROUNDS && !test->saw_loop; round++) {
		samplers_enable(samplers, true);
		run_loop();
		samplers_enable(samplers, false);
		stream_drain(samplers->stream, samplers->out);
		samplers_drain(samplers);
	}
	if (test->saw_loop)
		return PMU_WORKS;
	if (!samplers->blank_samples) {
		error_set(error, 0, "it opens, but gave no sample of a test loop");
		return PMU_SILENT;
	}
	error_set(error, 0,
		  "its samples have no addresses, as in a KVM guest, or on AMD before Linux 6.1");
	return PMU_GIVES_NO_ADDRESSES;
}

static enum pmu_result test_on_cpu(const struct hardware_backend *backend, const event_plan *plan,
				   const struct scope *scope, u32 cpu, struct error *error)
{
	u32 tid = own_tid();
	const struct scope own = { .root = scope->root,
				   .topology = scope->topology,
				   .tids = { &tid, 1, 1 },
				   .cpus = { &cpu, 1, 1 } };
	struct sink nowhere = { ignore_rows };
	struct stream stream;
	struct test test = { .samplers = {
				     .stream = &stream, .out = &nowhere, .take = take_sample } };
	enum pmu_result result = PMU_REFUSED;

	if (stream_open(&stream, &own, RING_SIZE, error) &&
	    samplers_open_plan(&test.samplers, backend, plan, error))
		result = sample_loop(&test, error);
	samplers_close(&test.samplers);
	stream_close(&stream);
	return result;
}

enum pmu_result test_pmu(const struct hardware_backend *backend, struct pmus *pmus,
			 const struct scope *scope, struct error *error)
{
	AUTO_VEC event_plan plan = {};
	cpu_set_t allowed[CPU_SETS], one[CPU_SETS] = {};
	int cpu = sched_getcpu();

	if (!backend->plan(pmus, &(struct hardware_options){ .user_only = true }, &plan, error))
		return PMU_REFUSED;
	if (!plan.count) {
		error_set(error, 0, "not on this machine");
		return PMU_ABSENT;
	}
	CPU_SET_S(cpu, sizeof(one), one);
	sched_getaffinity(0, sizeof(allowed), allowed);
	sched_setaffinity(0, sizeof(one), one);

	enum pmu_result result = test_on_cpu(backend, &plan, scope, cpu, error);

	sched_setaffinity(0, sizeof(allowed), allowed);
	return result;
}
