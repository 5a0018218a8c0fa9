// SPDX-License-Identifier: GPL-2.0-or-later
/* One run of a program, observed by some backends whose rows go to a sink. It prints nothing. */
#pragma once

#include "names/namer.h"
#include "os/target.h"
#include "record/backend.h"

enum {
	MAX_BACKENDS = 2
};

/* Called at intervals while the session runs, when the sink has the latest rows. */
struct ticker {
	u64 interval;
	/* Returns false to end the recording. The program runs on. */
	bool (*tick)(struct ticker *ticker, struct session *session);
};

struct session_options {
	char *const *command; /* may be empty if the scope names what to observe */
	u64 delay, duration;  /* 0 for none */
	bool ends_command;    /* record_run() ends a command that outlasts `duration` */
	bool with_arguments;
	bool skips_names;  /* the caller looks them up for the rows that it keeps */
	bool skips_totals; /* of the whole run, since the rows will be read in parts */
	u32_vec cpus;	   /* for the command to run on; empty to leave it ours */
	struct backend_request backends[MAX_BACKENDS]; /* the unused ones are zero */
	struct ticker *ticker;			       /* may be nullptr */
};

struct session {
	struct session_options options;
	struct scope *scope;
	u64 began, ended;
	struct target target;
	struct namer namer; /* between the live state and the sink */
	struct live_state live;
	struct backend *backends[MAX_BACKENDS];
	size_t backend_count;
	u64 next_tick;
	/* Why a better backend was not used. Its code says why perf events failed. */
	struct error fallback;
};

struct run_result {
	struct program_end end;
	u64 duration; /* from the start of the program to the end of the recording */

	bool cut_off;
	bool interrupted;		/* by a signal that asks us to stop */
	struct error fallback, warning; /* for the user, unless their messages are empty */
};

/* Runs the command once, to its end: all the steps below. The scope must be resolved. */
bool record_run(struct scope *scope, const struct session_options *options, struct sink *out,
		struct run_result *result, struct error *error);

/* Takes over the signals, and forks the program without starting it. */
bool session_prepare(struct session *session, struct scope *scope,
		     const struct session_options *options, struct error *error);
/* Describes the machine to the sink, and opens the backends. */
bool session_open(struct session *session, struct sink *out, struct error *error);
/* Starts the program. See target_release(). */
bool session_start(struct session *session, struct error *error);
/* Returns when the time is up, the ticker says so, or there is nothing left to observe. */
void session_run(struct session *session);
/* For a ticker that must be called again before its interval is over. */
void session_tick_by(struct session *session, u64 time);
/* No later row will refer to a stack frame that the sink has had so far. */
void session_renumber_stacks(struct session *session);
/* Gives the sink its last rows. */
void session_store_names(struct session *session);
void session_await_command(struct session *session);
/* Signals the command and its descendants. They get a second to clean up. */
void session_end_command(struct session *session);
/* A zeroed session can be freed too. */
void session_free(struct session *session);
