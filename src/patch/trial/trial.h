// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Builds the program with a patch, and times it against the original. The files that the build
 * changed are swapped between runs, so the two can alternate under the user's own command.
 */
#pragma once

#include "count/estimate.h"
#include "os/target.h"
#include "patch/trial/files.h"

/* An executable or library of the program. */
struct product {
	char *path;
	byte_vec original, patched;
	bool differs;
};

struct touched_source {
	const struct source *file;
	struct stat status; /* from before the trial */
};

struct trial {
	/* Set by the caller. */
	const char *build; /* for the shell */
	char *const *command;
	u64 runs;
	void (*on_step)(const char *step);

	struct target target; /* `interrupted` says that the user asked us to stop */
	int journal;
	char *build_output; /* of the latest build, if that failed */
	VEC(struct product) products;
	VEC(struct touched_source) touched;
	bool holds_patched; /* the products on disk */
	bool needs_build;   /* for all else that a build makes to be the original's again */
};

enum trial_outcome {
	TRIAL_TIMED,
	TRIAL_BUILD_FAILED,
	TRIAL_NOT_REBUILT, /* the build changed none of the products */
	TRIAL_RUN_FAILED,
};

struct trial_result {
	enum trial_outcome outcome;
	int status;		      /* of what failed, as from wait() */
	struct moments before, after; /* seconds */
};

/* Builds the original. `programs` are the files that the recorded run executed. */
bool trial_begin(struct trial *trial, const string_vec *programs, struct error *error);
/* The sources are the originals again afterwards. False if the trial cannot go on. */
bool trial_measure(struct trial *trial, const edit_vec *edits, struct trial_result *result,
		   struct error *error);
/* Builds the original again, if that is needed. */
bool trial_end(struct trial *trial, struct error *error);
/* Also for a trial that was never begun, if `journal` is -1. */
void trial_free(struct trial *trial);

/* Whether the patched program is faster, with 95% confidence. */
bool trial_pays(const struct trial_result *result);
