// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracer/ptrace/syscall_restart.h"

#include "os/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

enum {
	MEMORY_DEVICES = 1
}; /* /dev/zero, /dev/urandom */

/* One with a handler. `arriving` has already left the queue, unless it is 0. */
static bool has_signal_waiting(pid_t pid, pid_t tid, int arriving)
{
	char status[4096];

	read_thread_file(pid, tid, "status", status, sizeof(status));

	u64 pending = strtoull(status_field(status, "SigPnd"), nullptr, 16) |
		      strtoull(status_field(status, "ShdPnd"), nullptr, 16) |
		      (arriving ? 1ULL << (arriving - 1) : 0);

	return pending & strtoull(status_field(status, "SigCgt"), nullptr, 16) &
	       ~strtoull(status_field(status, "SigBlk"), nullptr, 16);
}

/* Only running threads are stopped, so the call has just begun and its timeout is still right. */
void restart_interrupted_call(const struct ptrace_host *host, pid_t pid, pid_t tid,
			      const struct system_call *call, int signal)
{
	if (call->result == -EINTR && !call->first_argument_lost && call->number != SYS_close &&
	    call->number != SYS_rt_sigreturn &&
	    (host->repeat_yields_to_handlers || !has_signal_waiting(pid, tid, signal)))
		host->repeat_call(tid, call);
}

static bool stops_at_signals(pid_t pid, pid_t tid, const struct system_call *call)
{
	AUTO_FREE char *path = format("/proc/%d/task/%d/fd/%d", pid, tid, (int)call->arguments[0]);
	AUTO_FREE char *info_name = format("fdinfo/%d", (int)call->arguments[0]);
	bool has_flags = call->number == SYS_sendto || call->number == SYS_recvfrom;
	struct stat file;
	char info[256];

	if (call->number == SYS_getrandom)
		return true;
	if ((has_flags && (call->arguments[3] & MSG_DONTWAIT)) || stat(path, &file) ||
	    S_ISREG(file.st_mode))
		return false;
	if (call->number == SYS_read)
		return S_ISCHR(file.st_mode) && major(file.st_rdev) == MEMORY_DEVICES;
	return read_thread_file(pid, tid, info_name, info, sizeof(info)) &&
	       !(strtoul(status_field(info, "flags"), nullptr, 8) & O_NONBLOCK);
}

bool find_rest_of_transfer(pid_t pid, pid_t tid, const struct system_call *call,
			   struct system_call *rest)
{
	bool waits_for_all = call->number == SYS_recvfrom &&
			     (call->arguments[3] & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
	int buffer = call->number == SYS_getrandom ? 0 : 1, count = buffer + 1;

	if (call->number != SYS_write && call->number != SYS_sendto && call->number != SYS_read &&
	    call->number != SYS_getrandom && !waits_for_all)
		return false;
	if (call->result <= 0 || call->first_argument_lost ||
	    (u64)call->result >= call->arguments[count] || !stops_at_signals(pid, tid, call) ||
	    has_signal_waiting(pid, tid, 0))
		return false;
	*rest = *call;
	rest->arguments[buffer] += call->result;
	rest->arguments[count] -= call->result;
	return true;
}

bool call_is_harmless(long number)
{
	return number == SYS_futex || number == SYS_restart_syscall || number == SYS_sched_yield ||
	       number == SYS_clock_gettime || number == SYS_gettid || number == SYS_getpid;
}

bool call_survives_wake_up(long number)
{
	return call_is_harmless(number) || number == SYS_nanosleep ||
	       number == SYS_clock_nanosleep || number == SYS_wait4 || number == SYS_waitid;
}
