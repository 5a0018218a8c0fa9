// SPDX-License-Identifier: GPL-2.0-or-later
/* The command that we run. It gets our descriptors, signal state, limits and environment. */
#pragma once

#include "os/signal_origin.h"
#include "util/vec.h"

#include <signal.h>
#include <sys/resource.h>

struct program_end {
	int status; /* as from wait() */
	struct rusage usage;
};

/*
 * A process between us and the program, in a session of its own. It keeps only the descriptors
 * named, and must reap `child`.
 */
struct supervisor {
	void (*run)(void *context, pid_t child, struct program_end *end);
	void *context;
	int fds[2];
};

struct target {
	char *const *argv; /* nullptr if there is no command: then only a signal ends the target */
	pid_t pid;
	pid_t supervisor;
	bool adopts;	    /* orphans among our descendants become our children */
	pid_t stop_watcher; /* its SIGCONT is for us alone */
	u64 next_stop_check;
	struct program_end *supervised_end; /* shared with the supervisor */
	int gate;    /* a socket: our byte lets the child exec, and its errno comes back */
	int signals; /* readable when target_update() has work */
	bool ended;
	bool interrupted; /* we were asked to stop, by a signal */
	struct program_end end;
	struct signal_origin origin;
	bool initialised;
	sigset_t old_mask;
	struct sigaction old_child_action;
	struct rlimit old_file_limit;
};

/* Takes over the signals that would end us, and raises our limit on descriptors. */
bool target_init(struct target *target, char *const *argv, struct error *error);
/* Forks, and holds the child before its exec. `supervisor` may be nullptr. Replaces an earlier
 * child.
 */
bool target_fork(struct target *target, const struct supervisor *supervisor, struct error *error);
/* Confines the held child, and so all that it will start, to these CPUs. */
bool target_set_cpus(const struct target *target, const u32_vec *cpus, struct error *error);
/* Lets the child exec. On failure error->code is the errno of the exec. */
bool target_release(struct target *target, struct error *error);
/*
 * Waits until the deadline, the program's end, a signal or input on `fd`. Passes signals on, and
 * stops us for as long as the program is stopped.
 */
void target_wait(struct target *target, int fd, u64 deadline);
/* The same, for several descriptors. */
void target_wait_for_any(struct target *target, const int *fds, size_t count, u64 deadline);
/* Also discards a child that was never released. */
void target_close(struct target *target);

/* 127 or 126, for a target_release() that failed. */
int target_failure_status(const struct error *error);
/* "failed with status 2", from a wait status. The caller frees it. */
char *target_failure_phrase(int status);
/* Returns the program's exit status, or dies of the signal that killed it. */
int target_pass_on_status(int status);
