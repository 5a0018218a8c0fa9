// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/sleep/kinds.h"

#include "symbols/lock_names.h"

static const struct {
	const char *part;
	enum wait_kind kind;
} telling_names[] = {
	{ "pthread_cond", WAIT_WORK },
	{ "cnd_", WAIT_WORK },
	{ "condvar", WAIT_WORK },
	{ "condition_variable", WAIT_WORK },
	{ "barrier", WAIT_BARRIER },
	{ "GOMP_parallel", WAIT_BARRIER },
	{ "pthread_join", WAIT_JOIN },
	{ "clockjoin", WAIT_JOIN },
	{ "thread::join", WAIT_JOIN },
	{ "GOMP_critical", WAIT_LOCK },
	{ "omp_set_lock", WAIT_LOCK },
	/* A semaphore can be a lock or a queue, so its caller must tell. */
	{ "sem_", WAIT_UNKNOWN },
};

enum wait_kind wait_kind_of_function(const char *function)
{
	for (size_t i = 0; i < ARRAY_SIZE(telling_names); i++)
		if (strcasestr(function, telling_names[i].part))
			return telling_names[i].kind;
	return lock_role_of_function(function) >= LOCK_TAKING ? WAIT_LOCK : WAIT_UNKNOWN;
}

bool is_go_runtime(const char *function)
{
	return starts_with(function, "runtime.");
}

/* Go's scheduler naps between its looks for work. A goroutine's own sleep takes no thread. */
static enum wait_kind kind_of_timer(const struct sleep *sleep)
{
	return sleep->frames.count && is_go_runtime(sleep->frames.items->function) ? WAIT_WORK
										   : WAIT_TIMER;
}

static enum wait_kind kind_of_futex(const struct sleep_site *site, const struct sleep *sleep)
{
	for (size_t i = 0; i < MIN(sleep->frames.count, TELLING_FRAMES); i++) {
		enum wait_kind kind = wait_kind_of_function(sleep->frames.items[i].function);

		if (kind != WAIT_UNKNOWN)
			return kind;
	}
	return site->holder ? WAIT_LOCK : WAIT_WORK;
}

enum wait_kind wait_kind_of_sleep(const struct sleep_site *site, const struct sleep *sleep)
{
	if (site->address)
		return kind_of_futex(site, sleep);
	switch (site->call) {
	case CALL_FUTEX:
		return kind_of_futex(site, sleep);
	case CALL_IO:
		return WAIT_IO;
	case CALL_POLL:
		return WAIT_EVENTS;
	case CALL_TIMER:
		return kind_of_timer(sleep);
	case CALL_CHILD:
		return WAIT_JOIN;
	case CALL_MEMORY:
	case CALL_NONE:
		return WAIT_KERNEL;
	default:
		return site->blocked ? WAIT_IO : WAIT_UNKNOWN;
	}
}
