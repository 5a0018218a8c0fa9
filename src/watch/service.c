// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/service.h"

#include "os/cgroup.h"

static void list_members(const struct service *service, u32_vec *members)
{
	AUTO_VEC u32_vec listed = {};

	cgroup_processes(service->folder, &listed);
	vec_each (pid, &listed) {
		const struct scope alone = { .pids = { pid, 1, 1 } };

		if (scope_is_alive(&alone))
			vec_push(members, *pid);
	}
}

void service_fill_scope(struct service *service, struct scope *scope)
{
	list_members(service, &scope->pids);
	service->strangers.count = 0;
}

bool service_has_changed(struct service *service, const struct session *session)
{
	AUTO_VEC u32_vec members = {};
	AUTO_VEC u32_vec earlier = service->strangers;
	bool changed = false;

	service->strangers = (u32_vec){};
	list_members(service, &members);
	vec_each (pid, &members) {
		if (u32_vec_has(&session->scope->pids, *pid) ||
		    hashmap_find(&session->live.spaces.processes, *pid))
			continue;
		changed |= !session->scope->pids.count || u32_vec_has(&earlier, *pid);
		vec_push(&service->strangers, *pid);
	}
	return changed;
}

void service_free(struct service *service)
{
	free(service->folder);
	vec_free(&service->strangers);
}
