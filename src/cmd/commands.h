// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cmd/cli.h"

extern const struct command record_command, report_command, import_command, doctor_command,
	dump_command;
