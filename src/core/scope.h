// SPDX-License-Identifier: GPL-2.0-or-later
/* What is being observed: which threads, on which CPUs. */
#pragma once

#include "core/topology.h"

struct scope {
	const char *root; /* see sysfs.h */
	const struct topology *topology;
	pid_t launched; /* our own child, held before its exec */
};
