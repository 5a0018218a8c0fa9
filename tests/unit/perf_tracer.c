// SPDX-License-Identifier: GPL-2.0-or-later
#include "fake_kernel.h"
#include "pmus.h"

#include "events/event.h"
#include "events/ring_budget.h"
#include "format/data_source.h"
#include "os/procfs.h"
#include "record/contention/samplers.h"
#include "tracer/perf/visits.h"
#include "tracer/tracer.h"
#include "util/text.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum {
	SMALL_STACK = 256 << 10,
	STRANGER = 5000000, /* beyond any real pid */
	USUAL_LOCK_LIMIT = 8 << 20
};

/* A real process of sleeping threads, on a described machine with a fake kernel. */
struct rig {
	struct tracer_listener listener;
	unsigned cpus, threads;
	bool privileged, launched;
	struct fake_kernel kernel;
	struct scope scope;
	struct tracer *tracer;
	struct rlimit old_lock_limit, old_file_limit;
	pid_t child;
	size_t descriptors_before;
	u32_vec started, ended;
	struct samplers samplers;
	struct sample last_sample; /* of the samplers */
	size_t notes;
};

static int deny_whole_cpus([[maybe_unused]] const struct perf_event_attr *attr, int tid,
			   [[maybe_unused]] int group_fd)
{
	return tid == -1 ? EACCES : 0;
}

static void *sleep_for_good(void *unused)
{
	pause();
	return unused;
}

static pid_t start_sleepers(unsigned threads)
{
	pthread_attr_t attributes;
	pthread_t thread;
	pid_t child = fork();

	if (child) {
		waitpid(child, nullptr, WUNTRACED);
		return child;
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL); /* a failed assertion skips the cleanup */
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, SMALL_STACK);
	while (--threads)
		pthread_create(&thread, &attributes, sleep_for_good, nullptr);
	raise(SIGSTOP);
	_exit(0);
}

static void note_row(struct sink *sink, enum table_id table, const void *row,
		     [[maybe_unused]] size_t count)
{
	struct rig *rig = (struct rig *)sink;
	const struct task_row *task = row;

	if (table == TABLE_TASKS && task->change == TASK_START)
		vec_push(&rig->started, task->tid);
	if (table == TABLE_TASKS && task->change == TASK_EXIT)
		vec_push(&rig->ended, task->tid);
	rig->notes += table == TABLE_FACTS;
}

static size_t count_descriptors(void)
{
	AUTO_VEC u32_vec fds = {};

	list_descriptors(getpid(), &fds);
	return fds.count;
}

struct ring_sum {
	struct sink sink;
	size_t bytes;
};

static void add_ring(struct sink *sink, [[maybe_unused]] enum table_id table, const void *row,
		     [[maybe_unused]] size_t count)
{
	const struct mapping *mapping = row;

	if ((mapping->flags & MAPPING_SHARED) && (mapping->flags & MAPPING_WRITABLE))
		((struct ring_sum *)sink)->bytes += mapping->size;
}

static size_t locked_bytes(void)
{
	struct ring_sum sum = { .sink = { add_ring } };

	describe_mappings(getpid(), 0, &sum.sink);
	return sum.bytes;
}

static void set_limit(int resource, rlim_t wanted, struct rlimit *old)
{
	getrlimit(resource, old);
	setrlimit(resource, &(struct rlimit){ MIN(wanted, old->rlim_max), old->rlim_max });
}

static void rig_open(struct rig *rig)
{
	AUTO_FREE char *online = format("0-%u", rig->cpus - 1);
	struct error error;

	scratch_file("sys/devices/system/cpu/online", online);
	set_limit(RLIMIT_MEMLOCK, USUAL_LOCK_LIMIT, &rig->old_lock_limit);
	set_limit(RLIMIT_NOFILE, 4096, &rig->old_file_limit);
	rig->child = start_sleepers(rig->threads);
	rig->listener.sink = (struct sink){ note_row };
	rig->scope.root = scratch();
	if (rig->launched)
		rig->scope.launched = rig->child;
	else
		vec_push(&rig->scope.pids, rig->child);
	assert_true(scope_resolve(&rig->scope, &error));
	rig->kernel.judge = rig->privileged ? nullptr : deny_whole_cpus;
	fake_kernel_enter(&rig->kernel);
	rig->descriptors_before = count_descriptors();
	rig->tracer = perf_tracer_open(
		&(struct tracer_options){ arch_of_host(), &rig->scope, false }, &error);
	assert_non_null(rig->tracer);
	rig->tracer->drain(rig->tracer, &rig->listener);
}

static void rig_free(struct rig *rig)
{
	samplers_close(&rig->samplers);
	rig->tracer->close(rig->tracer);
	fake_kernel_leave(&rig->kernel);
	kill(rig->child, SIGKILL);
	waitpid(rig->child, nullptr, 0);
	setrlimit(RLIMIT_MEMLOCK, &rig->old_lock_limit);
	setrlimit(RLIMIT_NOFILE, &rig->old_file_limit);
	scope_free(&rig->scope);
	vec_free(&rig->started);
	vec_free(&rig->ended);
}

#define RIG(...)                                                                                   \
	if (!arch_of_host())                                                                       \
		skip();                                                                            \
	CLEANUP(rig_free) struct rig rig = { __VA_ARGS__ };                                        \
	rig_open(&rig)

static size_t descriptors_of(const struct rig *rig)
{
	return count_descriptors() - rig->descriptors_before;
}

/* Has the kernel tell of a task, on the first CPU. */
static void tell_of_task(struct rig *rig, u32 type, u64 pid, u64 tid, u64 parent)
{
	const struct fake_event *event =
		fake_event(&rig->kernel, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, 0);
	u64 time = now();

	FAKE_RECORD(event, type, 0, pid | parent << 32, tid | parent << 32, time, pid | tid << 32,
		    time, 0, fake_event_id(event));
	rig->tracer->drain(rig->tracer, &rig->listener);
}

static void tell_of_threads(struct rig *rig)
{
	AUTO_VEC u32_vec tids = {};

	if (!rig->launched || !rig->tracer->stream->sideband.fds.count)
		return;
	list_threads(rig->child, &tids);
	for (size_t i = 0; i < tids.count; i++)
		tell_of_task(rig, PERF_RECORD_FORK, rig->child, tids.items[i], rig->child);
}

static void keep_sample(struct samplers *samplers, struct sample *sample,
			[[maybe_unused]] bool foreign)
{
	CONTAINER_OF(samplers, struct rig, samplers)->last_sample = *sample;
}

/* Adds Intel's loads with their leader and its stores, and then `-e page-faults`. */
static void add_samplers(struct rig *rig)
{
	const struct event_spec faults = { .name = "page-faults",
					   .attr = event_attr(PERF_TYPE_SOFTWARE,
							      PERF_COUNT_SW_PAGE_FAULTS) };
	CLEANUP(pmus_free) struct pmus pmus = { .root = scratch() };
	AUTO_VEC event_plan plan = {};
	struct error error;

	describe_intel_core("cpu", "type=4", "events/mem-loads=event=0xcd,umask=0x1,ldlat=3",
			    "events/mem-stores=event=0xcd,umask=0x2");
	PMU("cpu", "events/mem-loads-aux=event=0x03,umask=0x82");
	rig->samplers = (struct samplers){ .stream = rig->tracer->stream,
					   .out = &rig->listener.sink,
					   .take = keep_sample,
					   .companions = rig->tracer->companions };
	assert_true(pebs_backend.plan(&pmus, &rig->samplers.options, &plan, &error));
	assert_true(samplers_open_plan(&rig->samplers, &pebs_backend, &plan, &error));
	assert_true(samplers_open_event(&rig->samplers, &faults, &error));
}

/* The open events that every new thread would copy. */
static size_t count_inherited(const struct rig *rig)
{
	size_t count = 0;

	vec_each (source, &rig->tracer->stream->sources)
		count += source->event->fds.count &&
			 rig->kernel.events.items[source->key - FIRST_EVENT_ID].attr.inherit;
	return count;
}

/* There are `kinds` of sampling events, with the timer. */
static void check_costs(struct rig *rig, size_t kinds)
{
	struct tracer *tracer = rig->tracer;

	tell_of_threads(rig);
	assert_int_equal(tracer->review(tracer, 0, now()) == 0, rig->privileged);

	size_t opening_calls = rig->kernel.calls, idle_descriptors = descriptors_of(rig);

	tracer->set_rate(tracer, BURST_RATE);

	size_t descriptors = descriptors_of(rig), locked = locked_bytes();

	tracer->set_rate(tracer, RATE_OFF);

	size_t burst_calls = rig->kernel.calls - opening_calls;

	if (getenv("MEMC2C_SHOW_COSTS"))
		print_message(
			"%u CPUs, %u threads, %zu kinds of event: %zu descriptors, %zu in a burst; %zu KiB; %zu calls to start, %zu a burst\n",
			rig->cpus, rig->threads, kinds, idle_descriptors, descriptors, locked >> 10,
			opening_calls, burst_calls);
	assert_int_equal(descriptors_of(rig), idle_descriptors);
	assert_int_equal(count_inherited(rig), 0);
	assert_in_range(descriptors, rig->cpus, (2 + 2 * kinds) * rig->cpus + rig->threads);
	assert_in_range(locked, 1, USUAL_LOCK_LIMIT * 3 / 4);
	assert_in_range(opening_calls, 1, (16 + 4 * kinds) * rig->cpus);
	assert_in_range(burst_calls, 0, 10 * kinds * rig->cpus + 4 * rig->threads);
}

TEST(costs_grow_with_cpus_plus_threads)
{
	for (int way = 0; way < 4; way++) {
		RIG(.cpus = 128, .threads = 1000, .privileged = way / 2, .launched = way % 2);
		check_costs(&rig, 1);
	}
}

TEST(on_many_cpus_a_command_inherits_events_only_once_its_threads_prove_brief)
{
	RIG(.cpus = 128, .threads = 2, .launched = true);
	struct census census = {};
	struct stop_source source = { .arch = arch_of_host() };
	struct visit visit = { .source = &source, .companions.stream = &source.stream };

	assert_int_equal(count_inherited(&rig), 0);
	stream_init(&source.stream, &rig.scope, getpagesize());
	census_launch(&census, rig.child, &rig.listener.sink);
	census_take(&census, &rig.listener.sink);
	for (int has_ended = 0; has_ended < 2; has_ended++) {
		census.last_exit = has_ended ? now() : 0;
		visit_begin(&visit, &census);
		assert_int_equal(visit.threads.count, 2);
		assert_int_equal(visit.threads.items->passes_timer_on, has_ended);
	}
	visit_free(&visit);
	stream_close(&source.stream);
	census_free(&census);
}

TEST(so_do_the_costs_of_a_pmu_and_of_further_events)
{
	for (int way = 0; way < 4; way++) {
		RIG(.cpus = 128, .threads = 1000, .privileged = way / 2, .launched = way % 2);
		add_samplers(&rig);
		check_costs(&rig, 5);
		samplers_drain(&rig.samplers);
		assert_int_equal(rig.notes, !rig.privileged);
	}
}

TEST(further_events_miss_nothing_while_their_copies_are_few)
{
	RIG(.cpus = 64, .threads = 64, .launched = true);
	add_samplers(&rig);
	tell_of_threads(&rig);
	assert_true(rig.tracer->review(rig.tracer, 0, now()) > 0);
	/* The page faults are left, and the event that tells of their mappings. */
	assert_int_equal(count_inherited(&rig), 2 * rig.cpus);
	samplers_drain(&rig.samplers);
	assert_int_equal(rig.notes, 0);
}

TEST(a_pmu_sample_of_a_visit_stands_for_the_threads_left_out)
{
	const u64 period = 1000, loads_config = 0x1cd, leader_config = 0x8203;

	RIG(.cpus = 4, .threads = 400);
	add_samplers(&rig);
	companions_open_on_thread(rig.tracer->companions, rig.child, 3, getpagesize());
	companions_enable(rig.tracer->companions, true);

	const struct fake_event *loads = fake_event(&rig.kernel, CPU_TYPE, loads_config, -1);
	const struct fake_event *leader = fake_event(&rig.kernel, CPU_TYPE, leader_config, -1);

	assert_true(loads->enabled && leader->enabled);
	assert_int_equal(loads->group_fd, leader->fd);
	FAKE_RECORD(loads, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, fake_event_id(loads),
		    0x401000, (u64)loads->tid << 32 | rig.child, now(), 0x602040, 1, period, 150,
		    data_source_for(LOAD_LOCAL_HITM, false), 0);
	rig.tracer->drain(rig.tracer, &rig.listener);
	assert_int_equal(rig.last_sample.tid, rig.child);
	assert_true(rig.last_sample.flags & SAMPLE_IN_BURST);
	assert_int_equal(rig.last_sample.period, 3 * period);
}

TEST(whole_cpus_show_only_the_program_and_its_descendants)
{
	RIG(.cpus = 2, .threads = 1, .privileged = true);
	tell_of_task(&rig, PERF_RECORD_FORK, STRANGER, STRANGER, 1);
	tell_of_task(&rig, PERF_RECORD_FORK, STRANGER + 1, STRANGER + 1, rig.child);
	tell_of_task(&rig, PERF_RECORD_FORK, STRANGER + 2, STRANGER + 2, STRANGER + 1);
	tell_of_task(&rig, PERF_RECORD_EXIT, STRANGER + 1, STRANGER + 1, rig.child);
	/* The number is used again, by a stranger. */
	tell_of_task(&rig, PERF_RECORD_FORK, STRANGER + 1, STRANGER + 1, STRANGER);
	assert_int_equal(rig.started.count, 2);
	assert_memory_equal(rig.started.items, ((u32[]){ STRANGER + 1, STRANGER + 2 }),
			    2 * sizeof(u32));
}

TEST(a_program_that_switches_often_has_no_events_between_bursts)
{
	RIG(.cpus = 2, .threads = 3, .launched = true);
	tell_of_task(&rig, PERF_RECORD_FORK, rig.child, rig.child, 1);
	tell_of_task(&rig, PERF_RECORD_FORK, rig.child, STRANGER, rig.child);
	assert_int_equal(rig.tracer->review(rig.tracer, 0, SECOND), 0);
	assert_int_equal(rig.tracer->review(rig.tracer, 5000, 2 * SECOND), 0);
	assert_true(rig.tracer->review(rig.tracer, 100000, 3 * SECOND) > 0);
	rig.tracer->set_rate(rig.tracer, BURST_RATE);
	rig.tracer->set_rate(rig.tracer, RATE_OFF);
	/* What is left holds the rings, and wakes us. */
	assert_int_equal(descriptors_of(&rig), rig.cpus + 1);
	/* The burst found the two threads that the kernel never told of, and missed the other. */
	assert_int_equal(rig.started.count, 2 + 2);
	assert_int_equal(rig.ended.count, 1);
	assert_int_equal(rig.ended.items[0], STRANGER);
}

TEST(fast_traps_last_until_the_other_threads_are_armed)
{
	RIG(.cpus = 2, .threads = 1);
	struct trap traps[MAX_TRAPS];
	size_t locked_before = locked_bytes();

	for (u32 i = 0; i < MAX_TRAPS; i++)
		traps[i] = (struct trap){ .tid = STRANGER + i / TRAPS_PER_THREAD,
					  .origin = ORIGIN_WATCHPOINT,
					  .hit_limit = 8 };
	rig.tracer->arm(rig.tracer, traps, MAX_TRAPS, MILLISECOND);
	assert_in_range(locked_bytes() - locked_before, 1, PROBE_RINGS_SIZE);
	rig.tracer->disarm(rig.tracer);
	rig.tracer->drain(rig.tracer, &rig.listener);
	rig.tracer->arm(rig.tracer, traps, TRAPS_PER_THREAD + 1, MILLISECOND);
	assert_true(traps[0].hit_limit > 8);
	assert_int_equal(traps[TRAPS_PER_THREAD].hit_limit, 8);
}

TEST(a_low_limit_on_locked_memory_leaves_room_for_probes)
{
	const size_t limit = 64 << 10, per_cpu = 516 << 10;
	struct rlimit old;

	set_limit(RLIMIT_MEMLOCK, limit, &old);

	size_t budget = ring_budget(scratch(), 2);

	setrlimit(RLIMIT_MEMLOCK, &old);
	assert_in_range(2 * budget + PROBE_RINGS_SIZE, per_cpu, 2 * per_cpu + limit);
}
