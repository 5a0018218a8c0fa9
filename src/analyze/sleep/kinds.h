// SPDX-License-Identifier: GPL-2.0-or-later
/* What a thread waits for, by its system call and the names of the functions that it is in. */
#pragma once

#include "format/rows.h"
#include "report/sleep_report.h"

enum {
	TELLING_FRAMES = 6 /* further out, a name says what the program does, not how it waits */
};

/* WAIT_UNKNOWN if the name does not tell. The innermost function that tells decides. */
enum wait_kind wait_kind_of_function(const char *function);
enum wait_kind wait_kind_of_sleep(const struct sleep_site *site, const struct sleep *sleep);
bool is_go_runtime(const char *function);
