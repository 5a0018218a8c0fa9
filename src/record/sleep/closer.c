// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sleep/closer.h"

#include "util/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

[[noreturn]] static void hold(const int *fds, size_t count, int gate)
{
	VEC(int) kept = {};
	char nothing;

	prctl(PR_SET_NAME, "memc2c-closer");
	vec_append(&kept, fds, count);
	vec_push(&kept, gate);
	close_all_except(kept.items, kept.count);
	/* The folder that we ran in may be about to be unmounted. */
	if (chdir("/") == 0)
		TEMP_FAILURE_RETRY(read(gate, &nothing, 1));
	_exit(0);
}

int start_last_closer(const int *fds, size_t count)
{
	int ends[2];

	if (!count || pipe2(ends, O_CLOEXEC))
		return -1;

	pid_t child = fork();

	/* A grandchild, so that we need not wait for it. */
	if (child == 0) {
		if (fork() == 0)
			hold(fds, count, ends[0]);
		_exit(0);
	}
	close(ends[0]);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
	return ends[1];
}
