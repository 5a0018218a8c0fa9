// SPDX-License-Identifier: GPL-2.0-or-later
/* Messages between memc2c and its tracing helper, which is a fork of it. */
#pragma once

#include "os/procfs.h"
#include "tracer/tracer.h"

enum request_type {
	REQUEST_RATE,
	REQUEST_POLICY,
	REQUEST_ARM,
	REQUEST_DISARM
};

/* A process is never touched before memc2c has looked at its mappings. */
enum policy {
	POLICY_UNDECIDED,
	POLICY_WHEN_THREADED, /* a lone thread in private memory contends with nobody */
	POLICY_ALWAYS,
	POLICY_NEVER,
};

struct helper_request {
	u32 type;
	u32 value; /* the rate, the policy or the probe's number */
	u32 pid;
	u32 trap_count;
	struct trap traps[MAX_TRAPS];
};

enum notice_type {
	NOTICE_STOP,
	NOTICE_TASK,
	NOTICE_ARMED,
	NOTICE_DISARMED,
	NOTICE_PROBE_ENDED,
	NOTICE_REFUSED,
	NOTICE_LOST
};

/* Followed by `stop.stack_size` bytes of stack. */
struct notice {
	u32 type;
	u32 probe;
	u64 value;		 /* a task's change, a count, or time on a CPU */
	struct thread_stop stop; /* also gives the other types their time and thread */
	char name[THREAD_NAME_SIZE];
};

/* Notices that have yet to be sent. Past a limit, samples are dropped and counted. */
struct outbox {
	byte_vec bytes;
	u64 lost;
};

static inline void outbox_put(struct outbox *outbox, const struct notice *notice)
{
	const size_t limit = 4 << 20;

	if (outbox->bytes.count > limit && notice->type != NOTICE_PROBE_ENDED) {
		outbox->lost++;
		return;
	}
	vec_append(&outbox->bytes, notice, sizeof(*notice));
	vec_append(&outbox->bytes, notice->stop.stack, notice->stop.stack_size);
}

/* Reads the notice at `*at` and moves on. False if it is not all there yet. */
static inline bool next_notice(const byte_vec *bytes, size_t *at, struct notice *notice)
{
	if (bytes->count - *at < sizeof(*notice))
		return false;
	memcpy(notice, bytes->items + *at, sizeof(*notice));
	if (bytes->count - *at - sizeof(*notice) < notice->stop.stack_size)
		return false;
	notice->stop.stack = bytes->items + *at + sizeof(*notice);
	*at += sizeof(*notice) + notice->stop.stack_size;
	return true;
}

static inline bool is_about_arming(const struct notice *notice)
{
	return notice->type == NOTICE_ARMED || notice->type == NOTICE_DISARMED;
}

/* If the kernel does not say how long the thread ran, it may have run throughout. */
static inline void note_arming(struct trap *traps, size_t count, const struct notice *notice)
{
	for (struct trap *trap = traps; trap < traps + count; trap++) {
		if (trap->tid != notice->stop.tid)
			continue;
		if (notice->type == NOTICE_ARMED)
			trap->armed = notice->stop.time;
		else if (trap->armed)
			trap->running = notice->value ?: notice->stop.time - trap->armed;
	}
}
