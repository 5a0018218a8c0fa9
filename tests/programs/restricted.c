// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * `restricted perf|both COMMAND...` runs the command as a container would: perf_event_open, and
 * with `both` also ptrace, fail with EPERM. `restricted none` denies nothing. Root becomes nobody.
 */
#include <errno.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	NOBODY = 65534,
	NO_CALL = 0xffff
};

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;

	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
			 strcmp(argv[1], "none") ? SYS_perf_event_open : NO_CALL, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, strcmp(argv[1], "both") ? NO_CALL : SYS_ptrace,
			 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
	};
	struct sock_fprog program = { sizeof(filter) / sizeof(*filter), filter };

	/* Root may install a filter and still leave setuid programs their power. */
	if ((geteuid() && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) ||
	    (!geteuid() && (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY)))) {
		perror("restricted");
		return 2;
	}
	execvp(argv[2], argv + 2);
	perror(argv[2]);
	return 127;
}
