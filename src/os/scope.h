// SPDX-License-Identifier: GPL-2.0-or-later
/* What is being observed: which threads, on which CPUs. */
#pragma once

#include "os/topology.h"

struct scope {
	const char *root; /* see sysfs.h */
	struct topology topology;
	u32_vec pids, tids; /* running processes, and single threads */
	bool whole_cpus;    /* everything that runs on `cpus` */
	u32_vec cpus;
	bool is_confined; /* a cpuset kept some online CPUs out of `cpus` */
	pid_t launched;	  /* without any of those: our own child, held before its exec */
};

static inline bool scope_is_attached(const struct scope *scope)
{
	return scope->whole_cpus || scope->pids.count || scope->tids.count;
}

/* Reads the machine, checks the request against it, and fills in `cpus` unless they were given. */
bool scope_resolve(struct scope *scope, struct error *error);
/* Whether the program's cpuset now has a CPU that `cpus` lacks. */
bool scope_has_gained_cpus(const struct scope *scope);
/* Appends the threads to open events on: for whole CPUs, the single id -1. */
void scope_threads(const struct scope *scope, u32_vec *tids);
/* Appends the id of every thread that is in the scope now, with a command's descendants. */
void scope_descendants(const struct scope *scope, u32_vec *tids);
/* The same for processes. The list must start empty. */
void scope_processes(const struct scope *scope, u32_vec *pids);
/* Whether any of the processes or threads that were named is still there. */
bool scope_is_alive(const struct scope *scope);
void scope_free(struct scope *scope);
