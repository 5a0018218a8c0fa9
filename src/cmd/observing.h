// SPDX-License-Identifier: GPL-2.0-or-later
/* What the commands that observe a program share: their options, and the course of a recording. */
#pragma once

#include "cmd/cli.h"
#include "record/session.h"
#include "watch/rotation.h"

enum {
	OPTION_DURATION = FIRST_LONG_OPTION,
	OPTION_DELAY,
	OPTION_ARGUMENTS,
	FIRST_OWN_OPTION
};

/* clang-format off */
#define SCOPE_OPTIONS \
	{ 'p', "pid", "PID,...", "observe the running processes with these ids" }, \
	{ 'a', "all-cpus", nullptr, "observe every process on the machine (needs privilege)" }, \
	{ 'C', "cpu", "LIST", "observe every process on these CPUs, such as 0-3,8 (needs privilege)" }, \
	{ OPTION_DURATION, "duration", "TIME", "stop observing after TIME, such as 10s or 500ms" }, \
	{ OPTION_DELAY, "delay", "TIME", "wait for TIME before starting to observe" }
#define ARGUMENTS_OPTION \
	{ OPTION_ARGUMENTS, "arguments", nullptr, "keep the command's arguments, which may hold secrets (default: only the program's name)" }
#define SESSION_OPTIONS \
	{ 'o', "output", "FILE", "write the recording to FILE, in which %h stands for the host name and %p for memc2c's process id (default: " DEFAULT_RECORDING ")" }, \
	SCOPE_OPTIONS, \
	ARGUMENTS_OPTION, \
	{ 'q', "quiet", nullptr, "print nothing but errors" }
/* clang-format on */

struct observation {
	struct scope scope;
	struct session_options options;
	char *output; /* with %h and %p filled in; nullptr if not given */
	struct rotation_options rotation;
	bool quiet;
	FILE *recording;  /* this run's, whatever becomes of its name */
	int perf_failure; /* an errno value, if perf events failed and nothing safe stood in */
};

/* Takes one of the options above, and ignores any other. */
void observation_parse(struct observation *observation, const struct cli *cli, int key);
/* Takes the command. Exits if there is neither that nor anything else to observe. */
void observation_take_command(struct observation *observation, const struct cli *cli);
void observation_free(struct observation *observation);

/*
 * Records with observation->options.backends. Returns 0 and gives the program's wait status, or
 * says what failed and returns our own status. `next_command` is what to suggest afterwards, or
 * nullptr if the caller goes on to read the recording and to print.
 */
int observation_record(struct observation *observation, const char *next_command,
		       int *program_status);
