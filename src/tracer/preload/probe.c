// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracer/preload/probe.h"

#include "tracer/preload/mailbox.h"
#include "tracer/ptrace/syscall_restart.h"

#include <ctype.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
	/* Threads that sleep now and then are not all running at every tick. */
	TICKS_TO_GATHER = 4,
	MAX_THREADS_TO_INSPECT = 64
};

/* Ticks fall on all CPUs at once, so the threads that will park have done so by then. */
#define GATHERING_TIME (150 * MICROSECOND)
#define UNPARKING_TIME (500 * MICROSECOND)

static_assert(CHANNEL_SEATS == (size_t)MAX_PROBE_THREADS, "each thread of a probe needs a seat");

/* One thread's part in the probe. */
struct guest {
	struct seat *seat;
	u32 tid;
	size_t first_trap, end_trap;
};

struct guests {
	struct guest items[CHANNEL_SEATS];
	size_t count;
};

/* Also true if the kernel does not say. */
static bool may_have_children(u32 pid, u32 tid)
{
	AUTO_FREE char *path = format("/proc/%u/task/%u/children", pid, tid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char first;

	return read(fd, &first, 1) != 0;
}

static bool another_thread_is_in_fragile_call(u32 pid, const u32_vec *tids)
{
	char call[256];

	vec_each (tid, tids) {
		if (*tid == pid || !read_thread_file(pid, *tid, "syscall", call, sizeof(call)))
			continue;
		if (isdigit(*call) && !call_survives_wake_up(strtol(call, nullptr, 10)))
			return true;
	}
	return false;
}

/*
 * The kernel discards an ignored signal at once, unless the thread that it is addressed to is
 * traced. Then it may wake any other thread with it, and end that thread's system call early.
 * SIGCHLD is addressed to the child's parent thread, and all other signals for a process to its
 * main thread.
 */
static bool tracing_could_wake_others(struct parked_probes *self, u32 pid, u32 tid)
{
	AUTO_VEC u32_vec tids = {};
	bool is_parent = may_have_children(pid, tid);

	if (tid != pid && !is_parent)
		return false;
	list_threads(pid, &tids);
	if (tids.count == 1)
		return false;
	if (is_parent || tids.count > MAX_THREADS_TO_INSPECT)
		return true;
	if (another_thread_is_in_fragile_call(pid, &tids))
		u32_vec_add(&self->fragile_pids, pid);
	return u32_vec_has(&self->fragile_pids, pid);
}

static void invite(struct parked_probes *self, const struct trap *traps, size_t count,
		   struct guests *guests)
{
	for (size_t first = 0, end = 0; first < count; first = end) {
		const struct trap *trap = &traps[first];
		const struct polled_process *process =
			hashmap_find(&self->poller->processes, trap->pid);

		while (end < count && traps[end].tid == trap->tid)
			end++;
		if (!process || process->traces_itself ||
		    tracing_could_wake_others(self, trap->pid, trap->tid))
			continue;
		guests->items[guests->count] = (struct guest){ &self->channel->seats[guests->count],
							       trap->tid, first, end };
		guests->count++;
	}
}

static bool is_parked(const struct guest *guest)
{
	return guest->seat->word == seat_word(guest->tid, SEAT_PARKED);
}

static size_t count_parked(const struct guests *guests)
{
	size_t parked = 0;

	vec_each (guest, guests)
		parked += is_parked(guest);
	return parked;
}

/* Threads that have queued for one CPU show nothing of each other. */
static size_t count_parked_cpus(const struct guests *guests)
{
	AUTO_VEC u32_vec cpus = {};

	vec_each (guest, guests)
		if (is_parked(guest))
			u32_vec_add(&cpus, guest->seat->cpu);
	return cpus.count;
}

/* Sends on its way a thread that is parked in the seat. */
static void set_seat(const struct guest *guest, u32 word)
{
	if (atomic_exchange(&guest->seat->word, word) % SEAT_STATES >= SEAT_PARKED)
		futex_wake(&guest->seat->word);
}

static size_t wait_for_parked(struct channel *channel, const struct guests *guests, size_t wanted,
			      u64 deadline)
{
	for (;;) {
		u32 seen = channel->parkings;
		size_t parked = count_parked(guests);

		if (parked >= wanted || now() >= deadline)
			return parked;
		futex_wait(&channel->parkings, seen, deadline);
	}
}

/* Returns when the first thread parked, once they have on `needed` CPUs; or 0. Adds to `cost`. */
static u64 gather(struct parked_probes *self, const struct guests *guests, size_t needed, u64 *cost)
{
	u64 deadline = now() + TICKS_TO_GATHER * self->tracees.tick;

	for (;;) {
		vec_each (guest, guests)
			set_seat(guest, seat_word(guest->tid, SEAT_WANTED));
		if (!wait_for_parked(self->channel, guests, 1, deadline))
			return 0;

		u64 arrival = now();

		wait_for_parked(self->channel, guests, guests->count, arrival + GATHERING_TIME);
		if (count_parked_cpus(guests) >= needed)
			return arrival;
		*cost += now() - arrival;
		if (now() >= deadline)
			return 0;
	}
}

/*
 * Without a CPU to ourselves, we could queue behind a thread that runs freely while another waits
 * for us in a trap. So we keep to the CPU of a thread that will trap. Such threads take turns at
 * that, so that their hits can be compared. False if nothing changed.
 */
static bool move_beside_user(struct parked_probes *self, const struct guests *guests,
			     const struct trap *traps, cpu_set_t *allowed)
{
	AUTO_VEC u32_vec users_cpus = {};
	u32 own_cpu = sched_getcpu();
	bool shares_cpu = false;
	cpu_set_t one;

	vec_each (guest, guests) {
		if (!is_parked(guest))
			continue;
		shares_cpu |= guest->seat->cpu == own_cpu;
		if (traps[guest->first_trap].thread_is_user)
			vec_push(&users_cpus, guest->seat->cpu);
	}
	if (!users_cpus.count || !shares_cpu || sched_getaffinity(0, sizeof(*allowed), allowed))
		return false;

	/* The probes come in patterns of their own, which a plain rotation could keep step with. */
	self->moves++;

	size_t chosen = hash_bytes(&self->moves, sizeof(self->moves)) % users_cpus.count;

	CPU_ZERO(&one);
	CPU_SET(users_cpus.items[chosen], &one);
	CPU_AND(&one, &one, allowed);
	return sched_setaffinity(0, sizeof(one), &one) == 0;
}

static void attach_parked(struct parked_probes *self, const struct trap *traps,
			  const struct guests *guests)
{
	vec_each (guest, guests) {
		if (!seat_change(guest->seat, guest->tid, SEAT_PARKED, SEAT_CLAIMED) ||
		    tracees_attach_parked(&self->tracees, traps, guest->first_trap, guest->end_trap,
					  guest->seat))
			set_seat(guest, SEAT_EMPTY);
	}
	vec_each (guest, guests) {
		if (!hashmap_find(&self->tracees.threads, guest->tid))
			continue;
		if (seat_change(guest->seat, guest->tid, SEAT_CLAIMED, SEAT_ATTACHED))
			futex_wake(&guest->seat->word);
		else /* we were away for so long that it gave up, and it will not stop itself */
			ptrace(PTRACE_INTERRUPT, guest->tid, nullptr, nullptr);
	}
}

/* The exit of a process that we started is for its `target` to collect. False if nothing is new. */
static bool handle_change(struct tracees *tracees, const struct tracee *tracee)
{
	pid_t tid = (pid_t)tracee->key;
	siginfo_t info = {};
	int status = 0;

	if (waitid(P_PID, tid, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) == 0 &&
	    !info.si_pid)
		return false;
	if (info.si_code == CLD_TRAPPED) {
		/* Not WEXITED, since it may have been killed just now. */
		info.si_pid = 0;
		if (waitid(P_PID, tid, &info, WSTOPPED | WNOHANG | __WALL) || !info.si_pid)
			return true;
		status = W_STOPCODE(info.si_status);
	} else if (info.si_pid && tid != tracees->own_child) {
		waitpid(tid, nullptr, WNOHANG | __WALL);
	}
	tracees_handle(tracees, tid, status);
	return true;
}

/* Handles the stops that have come, or else waits for one until the deadline. */
static void serve(struct tracees *tracees, u64 deadline)
{
	struct timespec timeout = time_until(deadline);
	bool changed = false;
	sigset_t child;

	for (size_t i = tracees->threads.count; i--;)
		changed |= handle_change(tracees, &tracees->threads.items[i]);
	if (changed)
		return;
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigtimedwait(&child, nullptr, &timeout);
}

/* Returns how many threads were armed. */
static size_t run_armed(struct tracees *tracees, u64 window, u64 *started)
{
	u64 deadline = now() + UNPARKING_TIME;

	while (tracees_count(tracees, TRACEE_UNPARKING) && now() < deadline)
		serve(tracees, deadline);

	size_t armed = tracees->threads.count;

	*started = now();
	deadline = *started + window;
	while (tracees->threads.count && now() < deadline) {
		tracees_start_probe(tracees);
		serve(tracees, deadline);
	}
	tracees_end_probe(tracees);
	while (tracees->threads.count)
		serve(tracees, now() + tracees->tick);
	return armed;
}

u64 run_parked_probe(struct parked_probes *probes, const struct trap *traps, size_t count,
		     u64 window)
{
	size_t needed = traps->origin == ORIGIN_WATCHPOINT ? 2 : 1;
	struct guests guests = {};
	sigset_t stops, old_mask;
	u64 cost = 0;

	invite(probes, traps, count, &guests);
	if (guests.count < needed)
		return 0;
	/* If Ctrl-Z stopped us now, the threads that we hold could not stop, nor go on. */
	sigemptyset(&stops);
	sigaddset(&stops, SIGTSTP);
	sigaddset(&stops, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &stops, &old_mask);
	probes->channel->probing = true;

	u64 arrival = gather(probes, &guests, needed, &cost);

	if (arrival) {
		cpu_set_t allowed;
		bool moved = move_beside_user(probes, &guests, traps, &allowed);
		u64 started;

		attach_parked(probes, traps, &guests);

		size_t armed = run_armed(&probes->tracees, window, &started);

		if (moved)
			sched_setaffinity(0, sizeof(allowed), &allowed);
		cost += armed * (started - arrival);
		/* One of those that we took may have told of the program's end. */
		kill(getpid(), SIGCHLD);
	}
	vec_each (guest, &guests) {
		guest->seat->net.armed = false;
		set_seat(guest, SEAT_EMPTY);
	}
	probes->channel->probing = false;
	pthread_sigmask(SIG_SETMASK, &old_mask, nullptr);
	return cost;
}

void parked_probes_free(struct parked_probes *probes)
{
	hashmap_free(&probes->tracees.threads);
	vec_free(&probes->fragile_pids);
}
