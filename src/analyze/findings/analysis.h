// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The working state while a report is made. A draft is a part of the report together with the
 * samples and types that it came from, which the finished report must not point to.
 */
#pragma once

#include "analyze/findings/options.h"
#include "analyze/profile/traffic.h"
#include "analyze/verdict/sharing.h"
#include "report/report.h"

struct object {
	struct datum datum;
	u64 start; /* as a position in its backing */
	const struct allocation *allocation;

	/* Of the access that led here. */
	u64 touched; /* a position too */
	const struct idiom *idiom;
	bool is_exact; /* a probe saw it, where a sample may have been given a wrong address */
	bool begins_idiom;
	bool by_library;   /* a library's code made it */
	bool reaches_user; /* its call chain is known as far as the user's code */
};

struct draft_access {
	struct report_access value;
	struct object object;
	u64 position;
	u64 fields, apart; /* bits as in struct field */
	u32 group;	   /* the process or thread, if rows go by those */
	const struct access *example;
};

struct draft_line {
	struct report_line value; /* without its accesses */
	VEC(struct draft_access) accesses;
	const struct judged_line *judged;
};

struct draft_finding {
	struct finding value; /* without its lines */
	VEC(struct draft_line) lines;
	u32_vec groups; /* indexes of the contention's */
	u64 stride;
	double slot_costs[TIME_SLOTS];
};

struct analysis {
	const struct report_options *options;
	struct names *names;
	struct profile profile;
	struct traffic traffic;
	struct contention contention;
	VEC(struct draft_finding) findings;
	struct report *report;
};

/* A printable copy that the report owns. nullptr counts as empty. Equal texts get one address. */
const char *analysis_text(struct analysis *analysis, const char *bytes);
#define analysis_format(analysis, ...) pool_format(&(analysis)->report->strings, __VA_ARGS__)

/* Moves the values out of the draft, and frees the rest. */
struct finding draft_finish(struct draft_finding *draft);
void draft_free(struct draft_finding *draft);
