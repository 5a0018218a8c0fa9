// SPDX-License-Identifier: GPL-2.0-or-later
/* The runs of `memc2c scale`: one command on several numbers of CPUs, made into one recording. */
#pragma once

#include "cmd/cli.h"
#include "format/rows.h"
#include "os/scope.h"

#include <regex.h>

struct sweep_options {
	char *const *command; /* in which {cpus} stands for the number of CPUs */
	u32_vec counts;	      /* rising, from 1 */
	u32_vec cpus;	      /* in the order in which they are used */
	u64 repeats;
	const regex_t *work; /* finds the amount of work in the output; may be nullptr */
	const char *backend;
	bool with_arguments;
};

/* Gives the sink the rows. Returns 0, or says what failed and returns our exit status. */
int sweep(const struct cli *cli, const struct sweep_options *options, struct sink *out);
