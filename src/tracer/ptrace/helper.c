// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracer/ptrace/helper.h"

#include "os/latency.h"
#include "tracer/ptrace/thread_list.h"
#include "tracer/ptrace/tracees.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
	MAX_SAMPLES_PER_TURN = 16,
	CALIBRATION_HITS = 8,
	CALIBRATION_ATTEMPTS = 8,
	MAX_PERIODS_PER_SAMPLE = 4,
	/* Sampling may take one part in this many of a CPU, or the program would lose that CPU. */
	SAMPLING_SHARE = 8
};

/* A sample costs several times what a perf event's does, so the fastest rates are left out. */
#define MIN_PERIOD (1999 * MICROSECOND)
#define MAX_PERIOD (20 * MILLISECOND)
#define ARMING_PATIENCE (300 * MICROSECOND)
#define MAX_PROBE_TIME (250 * MILLISECOND)

struct helper {
	const struct helper_setup *setup;
	struct outbox outbox;
	struct thread_list thread_list;
	struct tracees tracees;
	int child_signals;
	pid_t child;
	struct program_end *end;
	u64 period; /* 0 while sampling is off */
	u64 last_sample, next_sample;
	u64 least_period; /* that our own cost allows */
	u64 busy_before;  /* our CPU time at the last sample; 0 if there has been a probe since */
	u64 probe_began;  /* 0 between probes */
	u64 probe_ended;  /* 0 once memc2c has been told */
};

static u64 typical_gap(const struct outbox *outbox)
{
	AUTO_VEC u64_vec gaps = {};
	struct notice notice;
	u64 last = 0;

	for (size_t at = 0; next_notice(&outbox->bytes, &at, &notice);) {
		if (last && notice.type == NOTICE_STOP)
			vec_push(&gaps, notice.stop.time - last);
		last = notice.stop.time;
	}
	return median(&gaps);
}

int ptrace_try(const struct arch *arch, u64 *trap_cost)
{
	static volatile u64 watched;
	struct outbox outbox = {};
	struct tracees tracees = { .arch = arch, .host = ptrace_host_for(arch), .outbox = &outbox };
	pid_t child = fork();
	int status;

	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		/* If traps do not work, the system call ends the probe. */
		for (u32 i = 1;; i++)
			watched = i % 1000000 ? i : (u32)getppid();
	}

	struct trap trap = { .address = (uintptr_t)&watched,
			     .pid = child,
			     .tid = child,
			     .origin = ORIGIN_WATCHPOINT,
			     .hit_limit = CALIBRATION_HITS };
	int refusal = child < 0 ? errno : 0;

	/* So do the calls with which the child starts up, if we come too early. */
	for (int attempt = 0; !refusal && attempt < CALIBRATION_ATTEMPTS && !typical_gap(&outbox);
	     attempt++) {
		usleep(100 << attempt);
		outbox.bytes.count = 0;
		refusal = tracees_attach_for_probe(&tracees, &trap, 0, 1, 0);
		while (tracees.threads.count && waitpid(child, &status, __WALL) == child) {
			tracees_handle(&tracees, child, status);
			tracees_start_probe(&tracees);
		}
	}
	if (child > 0) {
		kill(child, SIGKILL);
		waitpid(child, nullptr, __WALL);
	}
	*trap_cost = typical_gap(&outbox);
	hashmap_free(&tracees.threads);
	vec_free(&outbox.bytes);
	return refusal;
}

static bool may_stop(const struct helper *self, u32 pid, u32 tid)
{
	return !self->tracees.host->may_stop ||
	       self->tracees.host->may_stop((pid_t)pid, (pid_t)tid);
}

static u64 current_period(const struct helper *self)
{
	return MAX(self->period, self->least_period);
}

static void note_own_cost(struct helper *self)
{
	u64 busy = clock_read(CLOCK_THREAD_CPUTIME_ID);

	if (self->busy_before)
		self->least_period = MIN(SAMPLING_SHARE * (busy - self->busy_before), MAX_PERIOD);
	self->busy_before = self->probe_began ? 0 : busy;
}

static void sample_process(struct helper *self, struct listed_process *process, u64 time,
			   size_t *allowance)
{
	u64 used = process_cpu_time(process->key) - process->cpu_time;
	AUTO_VEC running_vec running = {};

	if (!used && !process->was_running)
		return;
	thread_list_find_running(&self->thread_list, process, time, &running);
	process->cpu_time += used;
	process->was_running = running.count;
	if (process->policy == POLICY_NEVER || process->refused)
		return;

	bool stops = process->policy == POLICY_ALWAYS ||
		     (process->policy == POLICY_WHEN_THREADED && process->threads.count > 1);
	size_t count = MIN(running.count, *allowance);

	for (size_t i = 0; i < count; i++) {
		const struct running_thread *thread = &running.items[i];
		u64 period = MIN(time - self->last_sample,
				 MAX_PERIODS_PER_SAMPLE * current_period(self)) *
			     running.count / count;
		int refusal = stops && may_stop(self, process->key, thread->tid)
				      ? tracees_attach_for_sample(&self->tracees, process->key,
								  thread->tid, thread->cpu, period)
				      : 0;
		struct notice notice = { .type = NOTICE_STOP,
					 .stop = { .time = time,
						   .period = period,
						   .pid = process->key,
						   .tid = thread->tid,
						   .cpu = thread->cpu,
						   .trap = -1 } };
		/* A thread that is exiting refuses too. */
		process->refused =
			refusal == EPERM && thread_is_off_limits(process->key, thread->tid);
		notice.type = process->refused ? NOTICE_REFUSED : NOTICE_STOP;
		if (process->refused || !stops)
			outbox_put(&self->outbox, &notice);
		if (process->refused)
			return;
	}
	*allowance -= stops ? count : 0;
}

static void take_samples(struct helper *self, u64 time)
{
	size_t count, allowance = MAX_SAMPLES_PER_TURN;

	note_own_cost(self);
	thread_list_scan(&self->thread_list, time);
	count = self->thread_list.processes.count;
	for (size_t i = 0, first = hash_bytes(&time, sizeof(time)); i < count; i++)
		sample_process(self,
			       &self->thread_list.processes.items[(first % count + i) % count],
			       time, &allowance);
	self->last_sample = time;
	self->next_sample = time + current_period(self);
}

/* A thread that has slept for long is left asleep, unless waking it can do no harm. */
static bool may_arm(struct helper *self, const struct trap *trap, struct thread_stat *stat)
{
	const struct listed_process *process =
		hashmap_find(&self->thread_list.processes, trap->pid);
	char call[256];

	if (!process || process->refused || process->policy == POLICY_NEVER ||
	    process->policy == POLICY_UNDECIDED || !read_thread_stat(trap->pid, trap->tid, stat) ||
	    (stat->ignored_signals >> (SIGTRAP - 1) & 1) || !may_stop(self, trap->pid, trap->tid))
		return false;
	return stat->state == 'R' ||
	       (stat->state == 'S' && trap->thread_is_user &&
		read_thread_file(trap->pid, trap->tid, "syscall", call, sizeof(call)) &&
		strtol(call, nullptr, 10) == SYS_futex);
}

static void begin_probe(struct helper *self, const struct helper_request *request)
{
	struct thread_stat stats[MAX_TRAPS];
	bool wanted[MAX_TRAPS];
	const struct trap *traps = request->traps;

	self->tracees.probe = request->value;
	self->probe_began = now();
	self->busy_before = 0;
	/* Stopping one thread can move another, so all are looked at first. */
	for (size_t i = 0; i < request->trap_count; i++)
		wanted[i] = (!i || traps[i].tid != traps[i - 1].tid) &&
			    may_arm(self, &traps[i], &stats[i]);
	for (size_t first = 0, end = 0; first < request->trap_count; first = end) {
		while (end < request->trap_count && traps[end].tid == traps[first].tid)
			end++;
		if (wanted[first])
			tracees_attach_for_probe(&self->tracees, traps, first, end,
						 stats[first].cpu);
	}
}

static void end_probe(struct helper *self)
{
	tracees_end_probe(&self->tracees);
	self->probe_began = 0;
	self->probe_ended = now();
}

static void take_requests(struct helper *self)
{
	struct helper_request request;
	ssize_t got;

	while ((got = recv(self->setup->requests, &request, sizeof(request), MSG_DONTWAIT)) > 0) {
		struct listed_process *process =
			hashmap_find(&self->thread_list.processes, request.pid);

		if (request.type == REQUEST_RATE) {
			self->last_sample = self->period ? self->last_sample : now();
			self->period = request.value < RATE_COUNT
					       ? MAX(rate_periods[request.value], MIN_PERIOD)
					       : 0;
			self->next_sample = self->last_sample + current_period(self);
		} else if (request.type == REQUEST_POLICY && process) {
			process->policy = request.value;
		} else if (request.type == REQUEST_ARM) {
			begin_probe(self, &request);
		} else if (request.type == REQUEST_DISARM) {
			end_probe(self);
		}
	}
	if (got == 0 || errno != EAGAIN)
		tracees_close(&self->tracees);
}

static void take_stops(struct helper *self)
{
	struct signalfd_siginfo ignored;
	struct rusage usage;
	int status;

	if (read(self->child_signals, &ignored, sizeof(ignored)) < 0)
		return;
	for (pid_t tid; (tid = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0;) {
		tracees_handle(&self->tracees, tid, status);
		if (tid == self->child && !WIFSTOPPED(status)) {
			*self->end = (struct program_end){ status, usage };
			self->child = 0;
			tracees_close(&self->tracees);
		}
	}
}

static void send_notices(struct helper *self)
{
	byte_vec *bytes = &self->outbox.bytes;

	if (self->outbox.lost && !bytes->count) {
		outbox_put(&self->outbox, &(struct notice){ .type = NOTICE_LOST,
							    .value = self->outbox.lost,
							    .stop.time = now() });
		self->outbox.lost = 0;
	}

	ssize_t sent = bytes->count ? send(self->setup->notices, bytes->items, bytes->count,
					   MSG_DONTWAIT | MSG_NOSIGNAL)
				    : 0;

	if (sent > 0)
		memmove(bytes->items, bytes->items + sent, bytes->count -= sent);
}

/* Does what is due, and returns when something next will be. */
static u64 keep_time(struct helper *self)
{
	u64 time = now(), armed_by = self->probe_began + ARMING_PATIENCE;
	bool busy = tracees_count(&self->tracees, TRACEE_ARMING) +
		    tracees_count(&self->tracees, TRACEE_READY) +
		    tracees_count(&self->tracees, TRACEE_ARMED);

	if (self->probe_began &&
	    (time >= armed_by || !tracees_count(&self->tracees, TRACEE_ARMING)))
		tracees_start_probe(&self->tracees);
	/* memc2c may have been stopped in mid-probe. */
	if (self->probe_began && time - self->probe_began > MAX_PROBE_TIME)
		end_probe(self);
	/* The next probe cannot have a thread that is still leaving this one. */
	if (self->probe_ended && (!tracees_count(&self->tracees, TRACEE_LEAVING) ||
				  time >= self->probe_ended + MIN_PERIOD)) {
		outbox_put(&self->outbox, &(struct notice){ .type = NOTICE_PROBE_ENDED,
							    .probe = self->tracees.probe });
		self->probe_ended = 0;
	}
	if (self->probe_ended)
		return self->probe_ended + MIN_PERIOD;
	if (self->period && time >= self->next_sample && !self->tracees.closing &&
	    !(busy && time < armed_by))
		take_samples(self, time);
	if (tracees_count(&self->tracees, TRACEE_READY) || (busy && time < armed_by))
		return armed_by;
	return self->period && !self->tracees.closing ? self->next_sample : time + MAX_PROBE_TIME;
}

/* So that what ends memc2c, from Ctrl-C to `pkill -9 -f memc2c`, leaves us to clean up. */
static int leave_process_group(void)
{
	sigset_t signals;

	setpgid(0, 0);
	prctl(PR_SET_NAME, "trace-helper");
	memset(program_invocation_name, '-', strlen(program_invocation_name));
	sigfillset(&signals);
	sigprocmask(SIG_BLOCK, &signals, nullptr);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	return signalfd(-1, &signals, SFD_NONBLOCK);
}

void helper_run(void *setup, pid_t child, struct program_end *end)
{
	struct helper self = {
		.setup = setup, .child = child, .end = end, .child_signals = leave_process_group()
	};
	const struct scope *scope = self.setup->scope;

	self.tracees = (struct tracees){ .arch = self.setup->arch,
					 .host = ptrace_host_for(self.setup->arch),
					 .outbox = &self.outbox,
					 .sample_stack_size = self.setup->sample_stack_size };
	self.thread_list = (struct thread_list){ .outbox = &self.outbox,
						 .cpus = scope->cpus.count,
						 .note_sleeper = self.tracees.host->note_sleeper };
	ask_for_low_latency();
	thread_list_scan(&self.thread_list, now());
	vec_each (pid, &scope->pids)
		thread_list_add(&self.thread_list, *pid);
	if (!scope_is_attached(scope))
		thread_list_add(&self.thread_list, child);
	while (!self.tracees.closing || tracees_need_tracer(&self.tracees)) {
		struct pollfd waits[] = { { self.child_signals, POLLIN, 0 },
					  { self.tracees.closing ? -1 : self.setup->requests,
					    POLLIN, 0 } };
		struct timespec timeout = time_until(keep_time(&self));

		send_notices(&self);
		ppoll(waits, ARRAY_SIZE(waits), &timeout, nullptr);
		if (waits[0].revents)
			take_stops(&self);
		if (waits[1].revents)
			take_requests(&self);
	}
	send_notices(&self);
	close(self.setup->notices);
	if (self.child)
		wait4(self.child, &end->status, 0, &end->usage);
}
