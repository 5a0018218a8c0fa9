// SPDX-License-Identifier: GPL-2.0-or-later
#include "os/cgroup.h"

#include "util/text.h"

#include <dirent.h>
#include <libgen.h>

#define CGROUP_ROOT "/sys/fs/cgroup"

static bool is_group(const char *folder)
{
	AUTO_FREE char *list = format("%s/cgroup.procs", folder);

	return access(list, R_OK) == 0;
}

static bool is_or_can_be_group(const char *folder)
{
	AUTO_FREE char *copy = format("%s", folder);

	return is_group(folder) || is_group(dirname(copy));
}

char *cgroup_folder(const char *name, struct error *error)
{
	AUTO_FREE char *below_root = format(CGROUP_ROOT "/%s", name + strspn(name, "/"));

	if (*name && is_or_can_be_group(name))
		return format("%s", name);
	if (*name && is_or_can_be_group(below_root))
		return format("%s", below_root);
	error_set(
		error, 0,
		"there is no cgroup '%s'; give its folder, or a name such as system.slice/db.service",
		name);
	return nullptr;
}

void cgroup_processes(const char *folder, u32_vec *pids)
{
	AUTO_FREE char *path = format("%s/cgroup.procs", folder);
	AUTO_FCLOSE FILE *list = fopen(path, "re");
	AUTO_FREE char *buffer = nullptr;
	size_t capacity = 0;

	if (!list)
		return;
	for (const char *line; (line = text_next_line(list, &buffer, &capacity));) {
		u32 pid = strtoul(line, nullptr, 10); /* 0 if it is outside our pid namespace */

		if (pid && pid != (u32)getpid())
			vec_push(pids, pid);
	}

	DIR *entries = opendir(folder);

	if (!entries)
		return;
	for (const struct dirent *entry; (entry = readdir(entries));) {
		if (entry->d_type != DT_DIR || equal(entry->d_name, ".") ||
		    equal(entry->d_name, ".."))
			continue;

		AUTO_FREE char *below = format("%s/%s", folder, entry->d_name);

		cgroup_processes(below, pids);
	}
	closedir(entries);
}
