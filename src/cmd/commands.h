// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cmd/cli.h"

extern const struct command record_command, report_command, stat_command, compare_command,
	list_command, sched_record_command, sched_report_command, check_command, diff_command,
	import_command, doctor_command, dump_command;
