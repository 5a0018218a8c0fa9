// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cmd/cli.h"

/* Every command, in the order of --help. */
#define EACH_COMMAND(DO)                                                                           \
	DO(scale_command)                                                                          \
	DO(record_command)                                                                         \
	DO(report_command)                                                                         \
	DO(fix_command)                                                                            \
	DO(top_command)                                                                            \
	DO(check_command)                                                                          \
	DO(diff_command)                                                                           \
	DO(stat_command)                                                                           \
	DO(compare_command)                                                                        \
	DO(list_command)                                                                           \
	DO(sched_record_command)                                                                   \
	DO(sched_report_command)                                                                   \
	DO(import_command)                                                                         \
	DO(doctor_command)                                                                         \
	DO(dump_command)

#define DECLARE_COMMAND(name) extern const struct command name;
EACH_COMMAND(DECLARE_COMMAND)
