// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/jit.h"

#include "os/procfs.h"
#include "os/sysfs.h"
#include "util/clock.h"
#include "util/text.h"

#include <fcntl.h>
#include <sys/stat.h>

void jit_map_parse(struct jit_map *map, struct pool *strings, FILE *file)
{
	AUTO_FREE char *buffer = nullptr;
	size_t capacity = 0;

	for (char *line; (line = text_next_line(file, &buffer, &capacity));) {
		char *size, *name;
		struct jit_symbol symbol = { .start = strtoull(line, &size, 16) };

		symbol.size = strtoull(size, &name, 16);
		symbol.name = pool_add(strings, name + strspn(name, " \t"));
		if (symbol.size && *symbol.name)
			vec_push(&map->symbols, symbol);
	}
}

/* A process in a container writes to its own /tmp, under the pid that it has there. */
static char *map_path(u32 pid)
{
	char status[4096];
	AUTO_VEC u32_vec ids = {};

	read_thread_file(pid, pid, "status", status, sizeof(status));
	parse_numbers(status_field(status, "NSpid"), &ids);
	return ids.count ? format("/proc/%u/root/tmp/perf-%u.map", pid, *vec_last(&ids))
			 : format("/tmp/perf-%u.map", pid);
}

static void load(const struct jit_maps *maps, struct pool *strings, struct jit_map *map)
{
	AUTO_FREE char *path = map_path(map->key);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct stat status;

	/* Anyone can write to /tmp. */
	if (fd < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode) ||
	    (geteuid() && status.st_uid && status.st_uid != geteuid()) ||
	    (status.st_mtime + 2) * SECOND < maps->not_before)
		return;

	AUTO_FCLOSE FILE *file = checked(fdopen(take_fd(&fd), "r"));

	jit_map_parse(map, strings, file);
}

const char *jit_name(struct jit_maps *maps, struct pool *strings, u32 pid, u64 ip)
{
	size_t known = maps->maps.count;
	struct jit_map *map = hashmap_get(&maps->maps, pid);

	if (maps->maps.count > known)
		load(maps, strings, map);
	/* Later code replaces what was at its address. */
	for (size_t i = map->symbols.count; i--;)
		if (ip - map->symbols.items[i].start < map->symbols.items[i].size)
			return map->symbols.items[i].name;
	return nullptr;
}

void jit_maps_free(struct jit_maps *maps)
{
	vec_each (map, &maps->maps)
		vec_free(&map->symbols);
	hashmap_free(&maps->maps);
}
