// SPDX-License-Identifier: GPL-2.0-or-later
/* The finished result of analysing a recording of the scheduler. Its strings are printable. */
#pragma once

#include "analyze/sleep/states.h"
#include "names/names.h"
#include "util/text.h"

struct sleep_frame {
	const char *function, *file;
	u32 line;
	bool in_library;
};

/* All the sleeps with the same stack and object. */
struct sleep {
	const char *key;
	VEC(struct sleep_frame)
	frames; /* the innermost first; none if the sleeps were never seen */
	const char *object;
	double time;
	HASHMAP(struct {
		u32 key;
		double time;
	}) threads;
	HASHMAP(struct { u32 key; }) sites;
};

struct sleep_report {
	struct states states;
	HASHMAP(struct sleep) sleeps; /* the longest first */
	const char *command, *source;
	bool has_delays;
	string_vec notes;
	struct pool strings;
};

struct sleep_options {
	bool timeline;
	u32_vec tids, pids;
	string_vec thread_names;
};

/* Needs sleep_report_free() even on failure. */
bool sleep_report_build(struct sleep_report *report, const char *path,
			const struct sleep_options *options, struct modules *modules,
			struct error *error);
/* "worker-4121". The caller frees it. */
char *sleeper_label(const struct sleep_report *report, u32 tid);
void sleep_report_free(struct sleep_report *report);
