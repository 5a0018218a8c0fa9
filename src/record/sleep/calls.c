// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sleep/calls.h"

#include <sys/syscall.h>

static const struct {
	i64 number;
	enum sleep_call call;
} calls[] = {
	{ -1, CALL_NONE },
	{ SYS_futex, CALL_FUTEX },
#ifdef SYS_semop
	{ SYS_semop, CALL_FUTEX },
#endif

	{ SYS_semtimedop, CALL_FUTEX },
	{ SYS_ppoll, CALL_POLL },
	{ SYS_pselect6, CALL_POLL },
	{ SYS_epoll_pwait, CALL_POLL },
	{ SYS_accept, CALL_POLL },
	{ SYS_accept4, CALL_POLL },
	{ SYS_rt_sigsuspend, CALL_POLL },
	{ SYS_rt_sigtimedwait, CALL_POLL },
#ifdef SYS_epoll_pwait2
	{ SYS_epoll_pwait2, CALL_POLL },
#endif
#ifdef SYS_poll /* newer architectures lack these */
	{ SYS_poll, CALL_POLL },
	{ SYS_select, CALL_POLL },
	{ SYS_epoll_wait, CALL_POLL },
	{ SYS_pause, CALL_POLL },
	{ SYS_vfork, CALL_CHILD },
#endif
	{ SYS_nanosleep, CALL_TIMER },
	{ SYS_clock_nanosleep, CALL_TIMER },
	{ SYS_restart_syscall, CALL_TIMER },
	{ SYS_wait4, CALL_CHILD },
	{ SYS_waitid, CALL_CHILD },
	{ SYS_clone, CALL_CHILD },
#ifdef SYS_clone3
	{ SYS_clone3, CALL_CHILD },
#endif
	{ SYS_mmap, CALL_MEMORY },
	{ SYS_munmap, CALL_MEMORY },
	{ SYS_mremap, CALL_MEMORY },
	{ SYS_mprotect, CALL_MEMORY },
	{ SYS_madvise, CALL_MEMORY },
	{ SYS_brk, CALL_MEMORY },
};

enum sleep_call classify_call(i64 number)
{
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		if (calls[i].number == number)
			return calls[i].call;
	return CALL_IO;
}
