// SPDX-License-Identifier: GPL-2.0-or-later
/* The processes of a control group. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

/*
 * The group's folder, from its path or from a name such as "system.slice/db.service". The group
 * need not exist now, since a stopped service has none, but the one above it must. nullptr on
 * failure.
 */
char *cgroup_folder(const char *name, struct error *error);
/* Appends the processes of the group and of those below it, except our own. */
void cgroup_processes(const char *folder, u32_vec *pids);
