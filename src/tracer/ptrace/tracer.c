// SPDX-License-Identifier: GPL-2.0-or-later
/* The tracer over ptrace: memc2c's side of the helper, and the mappings that it reads from /proc.
 */
#include "os/sysfs.h"
#include "tracer/poller.h"
#include "tracer/ptrace/helper.h"
#include "tracer/ptrace/protocol.h"
#include "util/text.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum {
	READ_SIZE = 1 << 16,
	PATIENCE_MS = 1000
};

struct ptrace_tracer {
	struct tracer tracer;
	int requests, notices;
	byte_vec inbox;
	u32 probe;
	struct trap *traps;
	size_t trap_count;
	struct process_poller poller;
	struct tracer_listener *listener;
};

static void ask(struct ptrace_tracer *self, const struct helper_request *request)
{
	send(self->requests, request,
	     offsetof(struct helper_request, traps) + request->trap_count * sizeof(struct trap),
	     MSG_NOSIGNAL);
}

static void set_rate(struct tracer *tracer, unsigned rate)
{
	ask((struct ptrace_tracer *)tracer,
	    &(struct helper_request){ .type = REQUEST_RATE, .value = rate });
}

static struct armed_probe arm(struct tracer *tracer, struct trap *traps, size_t count, u64 window)
{
	struct ptrace_tracer *self = (struct ptrace_tracer *)tracer;
	struct helper_request request = { .type = REQUEST_ARM,
					  .value = ++self->probe,
					  .trap_count = count };

	memcpy(request.traps, traps, count * sizeof(*traps));
	self->traps = traps;
	self->trap_count = count;
	ask(self, &request);
	return (struct armed_probe){ .deadline = now() + window };
}

/* False once the helper has closed its end, or has been silent for `patience` milliseconds. */
static bool receive(struct ptrace_tracer *self, int patience)
{
	if (patience && poll(&(struct pollfd){ self->notices, POLLIN, 0 }, 1, patience) <= 0)
		return false;

	ssize_t got =
		recv(self->notices, vec_extend(&self->inbox, READ_SIZE), READ_SIZE, MSG_DONTWAIT);

	self->inbox.count -= READ_SIZE - MAX(got, 0);
	return got > 0;
}

static void disarm(struct tracer *tracer)
{
	struct ptrace_tracer *self = (struct ptrace_tracer *)tracer;
	struct notice notice;
	size_t at = 0;

	ask(self, &(struct helper_request){ .type = REQUEST_DISARM });
	do {
		while (next_notice(&self->inbox, &at, &notice))
			if (notice.type == NOTICE_PROBE_ENDED && notice.probe == self->probe)
				return;
	} while (receive(self, PATIENCE_MS));
}

static void note_letting_go(struct ptrace_tracer *self, u32 pid, const char *reason)
{
	AUTO_FREE char *note = format(
		"Process %u was not profiled: %s. With perf events it could be (see `memc2c doctor`).",
		pid, reason);

	sink_fact(&self->listener->sink, "blind_spot", note, 0);
}

static enum policy policy_for(const struct polled_process *process)
{
	if (!process->reads)
		return POLICY_UNDECIDED;
	if (process->traces_itself)
		return POLICY_NEVER;
	return process->shares_memory ? POLICY_ALWAYS : POLICY_WHEN_THREADED;
}

/* What the helper may do with a process depends on what it has mapped. */
static void update_policy(struct ptrace_tracer *self, struct polled_process *process)
{
	enum policy policy = policy_for(process);

	if (policy == process->policy)
		return;
	process->policy = policy;
	ask(self, &(struct helper_request){
			  .type = REQUEST_POLICY, .value = policy, .pid = process->key });
	if (policy == POLICY_NEVER)
		note_letting_go(self, process->key, "its LeakSanitizer needs ptrace for itself");
}

static void take_task(struct ptrace_tracer *self, const struct notice *notice)
{
	const struct thread_stop *stop = &notice->stop;
	struct task_row row = { .time = stop->time,
				.name = notice->name,
				.pid = stop->pid,
				.tid = stop->tid,
				.parent_pid = stop->pid,
				.change = notice->value };

	poller_take_task(&self->poller, &row, &self->listener->sink);
}

static void take_notice(struct ptrace_tracer *self, const struct notice *notice)
{
	bool current = notice->probe == self->probe;

	if (notice->type == NOTICE_STOP &&
	    (notice->stop.trap < 0 || (current && self->trap_count))) {
		update_policy(self,
			      poller_refresh(&self->poller, &notice->stop, &self->listener->sink));
		self->listener->stopped(self->listener, &notice->stop);
	} else if (notice->type == NOTICE_TASK) {
		take_task(self, notice);
	} else if (is_about_arming(notice) && current) {
		note_arming(self->traps, self->trap_count, notice);
	} else if (notice->type == NOTICE_PROBE_ENDED && current) {
		self->trap_count = 0;
	} else if (notice->type == NOTICE_REFUSED) {
		note_letting_go(self, notice->stop.pid,
				"a debugger has it, or it has other privileges");
	} else if (notice->type == NOTICE_LOST) {
		sink_put(&self->listener->sink, TABLE_LOSSES,
			 &(struct loss){ notice->stop.time, notice->value, LOSS_RECORDS });
	}
}

static void drain(struct tracer *tracer, struct tracer_listener *listener)
{
	struct ptrace_tracer *self = (struct ptrace_tracer *)tracer;
	struct notice notice;
	size_t at = 0;

	self->listener = listener;
	while (receive(self, 0))
		;
	while (next_notice(&self->inbox, &at, &notice))
		take_notice(self, &notice);
	memmove(self->inbox.items, self->inbox.items + at, self->inbox.count -= at);
}

static void close_tracer(struct tracer *tracer)
{
	struct ptrace_tracer *self = (struct ptrace_tracer *)tracer;

	/* The helper closes its end once it has let go of every thread. */
	close_at(&self->requests);
	while (receive(self, PATIENCE_MS))
		self->inbox.count = 0;
	close_at(&self->notices);
	vec_free(&self->inbox);
	poller_free(&self->poller);
	free(self);
}

bool ptrace_explain(struct error *error, int code, const char *root, u32 pid)
{
	long yama = sysfs_number(0, "%s/proc/sys/kernel/yama/ptrace_scope", root);

	if (yama == 3)
		return fail(
			error,
			"ptrace is off until the next boot, because kernel.yama.ptrace_scope is 3");
	if (yama > !pid)
		return fail(
			error,
			"ptrace is denied because kernel.yama.ptrace_scope is %ld; run `sudo sysctl kernel.yama.ptrace_scope=%d`",
			yama, !pid);
	if (pid)
		return fail(
			error,
			"ptrace cannot attach to process %u, which is another user's or has a debugger; run as root (in a container, with `--cap-add SYS_PTRACE`)",
			pid);
	return fail(error, "ptrace is denied (%s); start the container with `--cap-add SYS_PTRACE`",
		    strerror(code));
}

static bool check_access(const struct tracer_options *options, u64 *trap_cost, struct error *error)
{
	const struct scope *scope = options->scope;
	int refusal = ptrace_try(options->arch, trap_cost);

	if (scope->whole_cpus)
		return fail(error, "ptrace cannot observe whole CPUs");
	if (refusal)
		return ptrace_explain(error, refusal, scope->root, 0);
	vec_each (pid, &scope->pids)
		if (thread_is_off_limits(*pid, *pid))
			return ptrace_explain(error, EPERM, scope->root, *pid);
	return true;
}

struct tracer *ptrace_tracer_open(const struct tracer_options *options, struct target *target,
				  struct error *error)
{
	int requests[2], notices[2];
	u64 trap_cost;

	if (!check_access(options, &trap_cost, error))
		return nullptr;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, requests) ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, notices)) {
		error_set_errno(error, "cannot create a socket");
		return nullptr;
	}

	struct ptrace_tracer *self = NEW(struct ptrace_tracer);
	struct helper_setup setup = { options->scope, options->arch,
				      options->call_chains ? FULL_STACK : 0, requests[1],
				      notices[1] };
	bool started = target_fork(
		target, &(struct supervisor){ helper_run, &setup, { requests[1], notices[1] } },
		error);

	close(requests[1]);
	close(notices[1]);
	*self = (struct ptrace_tracer){
		.tracer = { .name = "ptrace",
			    .traps_yield_cpu = true,
			    .wake_fd = -1,
			    .trap_cost = trap_cost,
			    .poller = &self->poller,
			    .set_rate = set_rate,
			    .arm = arm,
			    .disarm = disarm,
			    .drain = drain,
			    .close = close_tracer },
		.requests = requests[0],
		.notices = notices[0],

	};
	if (started)
		return &self->tracer;
	close_tracer(&self->tracer);
	return nullptr;
}
