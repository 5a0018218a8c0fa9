// SPDX-License-Identifier: GPL-2.0-or-later
/* The tracer over the sampling library in src/preload: turns its messages into stops and rows. */
#include "os/latency.h"
#include "os/preload.h"
#include "os/sysfs.h"
#include "tracer/preload/gaps.h"
#include "tracer/preload/mailbox.h"
#include "tracer/preload/probe.h"
#include "tracer/preload/program.h"
#include "tracer/ptrace/helper.h"

static_assert(MESSAGE_REGISTERS == (size_t)REGISTER_COUNT, "messages hold every register");

#define REVIEW_INTERVAL (40 * MILLISECOND)

/* A thread that the library has told of. */
struct known_thread {
	u32 key; /* tid */
	u32 pid;
	u64 thread_start;
	u64 last_heard;
	char name[MESSAGE_NAME_SIZE + 1];
};

struct known_process {
	u32 key; /* pid */
	u64 start;
	bool ended;
	u64 last_heard;
};

struct preload_tracer {
	struct tracer tracer;
	struct target *target;
	struct mailbox mailbox;
	struct process_poller poller;
	struct parked_probes probes;
	struct outbox notices; /* of the last probe */
	struct trap *traps;
	size_t trap_count;
	struct gaps gaps;
	HASHMAP(struct known_thread) threads;
	HASHMAP(struct known_process) processes;
	u64 tick, opened, reviewed;
	bool sampling, delayed;
	struct tracer_listener *listener;
};

static void set_rate(struct tracer *tracer, unsigned rate)
{
	struct preload_tracer *self = (struct preload_tracer *)tracer;
	u32 ticks = rate == RATE_OFF ? 0 : MAX(rate_periods[rate] / self->tick, 1);

	if (ticks && !self->sampling) {
		self->sampling = true;
		self->delayed = now() - self->opened > REVIEW_INTERVAL;
		self->gaps.scope.launched = self->target->pid;
		gaps_start(&self->gaps);
		mailbox_listen(&self->mailbox);
		ask_for_low_latency();
	}
	self->mailbox.channel->ticks_per_sample = ticks;
}

static struct armed_probe arm(struct tracer *tracer, struct trap *traps, size_t count, u64 window)
{
	struct preload_tracer *self = (struct preload_tracer *)tracer;

	self->traps = traps;
	self->trap_count = count;
	self->probes.tracees.own_child = self->target->pid;

	u64 cost = run_parked_probe(&self->probes, traps, count, window);

	return (struct armed_probe){ .deadline = now(), .cost = cost };
}

/* The probe was over when arm() returned. */
static void disarm([[maybe_unused]] struct tracer *tracer)
{
}

static void tell(struct preload_tracer *self, const struct known_thread *thread,
		 enum task_change change, u64 time)
{
	const struct task_row row = { .time = time,
				      .name = change == TASK_EXIT ? "" : thread->name,
				      .pid = thread->pid,
				      .tid = thread->key,
				      .parent_pid = thread->pid,
				      .change = change };

	poller_take_task(&self->poller, &row, &self->listener->sink);
}

static void forget_thread(struct preload_tracer *self, struct known_thread *thread, u64 time)
{
	tell(self, thread, TASK_EXIT, time);
	hashmap_remove(&self->threads, thread);
}

/* The main thread, which may never have been heard from, lasts as long as any other. */
static void forget_threads_of(struct preload_tracer *self, u32 pid, u64 last_heard)
{
	for (size_t i = self->threads.count; i--;) {
		struct known_thread *thread = &self->threads.items[i];

		if (thread->pid == pid)
			forget_thread(self, thread,
				      (thread->key == pid ? last_heard : thread->last_heard) + 1);
	}
}

/*
 * The main thread stands in for its process, which is forgotten with its last thread. It may never
 * be sampled, as when it only starts workers and waits for them.
 */
static void meet_process(struct preload_tracer *self, const struct message *message)
{
	struct known_process *process = hashmap_get(&self->processes, message->pid);
	struct thread_stat stat = {};

	if (process->start == message->process_start) {
		process->last_heard = MAX(process->last_heard, message->time);
		return;
	}
	process->start = message->process_start;
	forget_threads_of(self, message->pid, process->last_heard);
	process->last_heard = message->time;

	struct known_thread *main_thread = hashmap_get(&self->threads, message->pid);

	read_thread_stat(message->pid, message->pid, &stat);
	*main_thread = (struct known_thread){ .key = message->pid,
					      .pid = message->pid,
					      .thread_start = message->process_start,
					      .last_heard = message->process_start };
	memcpy(main_thread->name, *stat.name ? stat.name : message->name, MESSAGE_NAME_SIZE);
	tell(self, main_thread, TASK_START, message->process_start);
}

static struct known_thread *meet_thread(struct preload_tracer *self, const struct message *message)
{
	meet_process(self, message);

	struct known_thread *thread = hashmap_get(&self->threads, message->tid);
	bool is_new = !thread->pid || (message->tid != message->pid &&
				       thread->thread_start != message->thread_start);
	bool renamed = strncmp(thread->name, message->name, MESSAGE_NAME_SIZE) != 0;

	thread->pid = message->pid;
	thread->thread_start = message->thread_start;
	thread->last_heard = message->time;
	memcpy(thread->name, message->name, MESSAGE_NAME_SIZE);
	if (is_new)
		tell(self, thread, TASK_START, message->thread_start);
	else if (renamed)
		tell(self, thread, TASK_NAME, message->time);
	return thread;
}

static void report_stop(struct preload_tracer *self, const struct thread_stop *stop)
{
	poller_refresh(&self->poller, stop, &self->listener->sink);
	/* Without its mappings, a sample would pass for one that touches no memory. */
	if (!poller_knows_code(&self->poller, stop->pid, stop->registers.ip))
		return;
	if (stop->trap < 0)
		gaps_note_sample(&self->gaps, stop->pid, stop->period);
	self->listener->stopped(self->listener, stop);
}

static void take_sample(struct preload_tracer *self, const struct message *message)
{
	struct thread_stop stop = {
		.time = message->time,
		.period = message->ticks * self->tick,
		.pid = message->pid,
		.tid = message->tid,
		.cpu = message->cpu,
		.trap = -1,
		.registers.ip = message->ip,
		.stack = (const u8 *)(message + 1),
		.stack_size = MIN(message->stack_size, self->mailbox.stack_size),
	};

	memcpy(stop.registers.value, message->registers, sizeof(stop.registers.value));
	meet_thread(self, message);
	report_stop(self, &stop);
}

static void take_message(struct preload_tracer *self, struct message *message)
{
	if (message->type == MESSAGE_SAMPLE) {
		take_sample(self, message);
	} else if (message->type == MESSAGE_UNOBSERVED) {
		gaps_note_reason(&self->gaps, message->pid, message->reason);
	} else if (message->type == MESSAGE_THREAD_EXIT) {
		struct known_thread *thread = meet_thread(self, message);

		if (message->tid != message->pid)
			forget_thread(self, thread, message->time);
	}
	message->state = MESSAGE_FREE;
}

static void take_notice(struct preload_tracer *self, const struct notice *notice)
{
	if (is_about_arming(notice))
		note_arming(self->traps, self->trap_count, notice);
	else if (notice->type == NOTICE_STOP)
		report_stop(self, &notice->stop);
}

/* A process that exits or is killed does not say so for each thread. */
static void forget_ended_processes(struct preload_tracer *self)
{
	for (size_t i = self->processes.count; i--;) {
		struct known_process *process = &self->processes.items[i];

		if (process->ended) {
			forget_threads_of(self, process->key, process->last_heard);
			hashmap_remove(&self->processes, process);
		}
	}
}

static void drain(struct tracer *tracer, struct tracer_listener *listener)
{
	struct preload_tracer *self = (struct preload_tracer *)tracer;
	AUTO_VEC message_vec messages = {};
	struct notice notice;
	size_t taken = 0;

	self->listener = listener;
	/* Before collecting, so that all the messages of those that have ended are among them. */
	if (now() - self->reviewed >= REVIEW_INTERVAL) {
		self->reviewed = now();
		vec_each (process, &self->processes)
			process->ended = !process_cpu_time(process->key);
	}
	mailbox_collect(&self->mailbox, &messages);
	for (size_t at = 0; next_notice(&self->notices.bytes, &at, &notice);) {
		while (taken < messages.count && messages.items[taken]->time <= notice.stop.time)
			take_message(self, messages.items[taken++]);
		take_notice(self, &notice);
	}
	while (taken < messages.count)
		take_message(self, messages.items[taken++]);
	self->notices.bytes.count = 0;
	forget_ended_processes(self);

	u64 lost = atomic_exchange(&self->mailbox.channel->lost_messages, 0);

	if (lost)
		sink_put(&listener->sink, TABLE_LOSSES,
			 &(struct loss){ now(), lost, LOSS_RECORDS });
	gaps_look(&self->gaps, &listener->sink);
}

static void conclude(struct tracer *tracer, struct tracer_listener *listener)
{
	struct preload_tracer *self = (struct preload_tracer *)tracer;

	if (self->target->ended && !self->delayed)
		gaps_conclude(&self->gaps, &self->target->end, &listener->sink);
}

static void close_tracer(struct tracer *tracer)
{
	struct preload_tracer *self = (struct preload_tracer *)tracer;

	if (self->sampling)
		ask_for_usual_latency();
	mailbox_close(&self->mailbox);
	poller_free(&self->poller);
	parked_probes_free(&self->probes);
	gaps_free(&self->gaps);
	vec_free(&self->notices.bytes);
	hashmap_free(&self->threads);
	hashmap_free(&self->processes);
	free(self);
}

/* These count user time exactly, so a timer on it could expire in a system call. */
static bool may_run_on_tickless_cpu(const struct scope *scope)
{
	AUTO_FREE char *list = sysfs_read("%s/sys/devices/system/cpu/nohz_full", scope->root);
	AUTO_VEC u32_vec tickless = {};

	parse_cpu_list(list, &tickless);
	vec_each (cpu, &tickless)
		if (u32_vec_has(&scope->cpus, *cpu))
			return true;
	return false;
}

bool preload_fits(const struct scope *scope, const char *command, struct error *error)
{
	if (!arch_of_host())
		return fail(error, "the sampling library needs x86-64 or arm64");
	if (scope_is_attached(scope))
		return fail(error,
			    "the sampling library cannot enter a process that is already running");
	if (may_run_on_tickless_cpu(scope))
		return fail(error, "the sampling library is not safe on nohz_full CPUs");

	AUTO_FREE char *path = command ? find_command(command) : nullptr;
	const char *obstacle = path ? obstacle_to_preloading(path) : nullptr;

	if (obstacle)
		return fail(error, "%s cannot load the sampling library: %s", command, obstacle);
	return true;
}

struct tracer *preload_tracer_open(const struct tracer_options *options, struct target *target,
				   struct error *error)
{
	if (!preload_fits(options->scope, target->argv ? target->argv[0] : nullptr, error) ||
	    !preload_library(SAMPLER_FILE, error))
		return nullptr;

	struct preload_tracer *self = NEW(struct preload_tracer);
	size_t stack_size = options->call_chains ? FULL_STACK : 0;
	struct timespec tick;

	/* The coarse clock advances once a tick. */
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	self->tick = tick.tv_nsec;
	self->target = target;
	/* Where ptrace is denied too, the cost stays 0 and there are only samples. */
	ptrace_try(options->arch, &self->tracer.trap_cost);
	if (!mailbox_open(&self->mailbox, options->scope->cpus.count, stack_size, error) ||
	    !target_fork(target, nullptr, error)) {
		close_tracer(&self->tracer);
		return nullptr;
	}
	self->tracer = (struct tracer){
		.name = "preload",
		.traps_yield_cpu = true,
		.wake_fd = self->mailbox.wake_fd,
		.trap_cost = self->tracer.trap_cost,
		.poller = &self->poller,
		.set_rate = set_rate,
		.arm = arm,
		.disarm = disarm,
		.drain = drain,
		.conclude = conclude,
		.close = close_tracer,
	};
	self->poller.own_file = self->mailbox.name;
	self->probes = (struct parked_probes){
		.channel = self->mailbox.channel,
		.poller = &self->poller,
		.tracees = { .arch = options->arch,
			     .host = ptrace_host_for(options->arch),
			     .outbox = &self->notices,
			     .sample_stack_size = stack_size,
			     .tick = self->tick },
	};
	self->mailbox.channel->tick = self->tick;
	self->gaps = (struct gaps){ .scope = *options->scope, .tick = self->tick };
	self->opened = now();
	return &self->tracer;
}
