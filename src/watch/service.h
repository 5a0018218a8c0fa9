// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Follows the processes of a cgroup. A session attaches to those that are there and sees their
 * children by itself. When any other comes, as after a restart, it is time for a new session.
 */
#pragma once

#include "record/session.h"

struct service {
	char *folder;
	u32_vec strangers; /* that the session did not know at the last check */
};

/* Fills an empty scope with the group's processes, of which there may be none. */
void service_fill_scope(struct service *service, struct scope *scope);
/* Whether the session misses a process. One that lives for only a moment is not worth a new one. */
bool service_has_changed(struct service *service, const struct session *session);
void service_free(struct service *service);
