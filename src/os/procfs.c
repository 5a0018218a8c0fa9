// SPDX-License-Identifier: GPL-2.0-or-later
#include "os/procfs.h"

#include "os/sysfs.h"
#include "util/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

bool read_thread_file(u32 pid, u32 tid, const char *name, char *text, size_t size)
{
	char path[80];

	snprintf(path, sizeof(path), "/proc/%u/task/%u/%s", pid, tid, name);

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? -1 : read(fd, text, size - 1);

	text[MAX(got, 0)] = '\0';
	return got > 0;
}

bool read_thread_stat(u32 pid, u32 tid, struct thread_stat *stat)
{
	/* Numbered as in proc(5). */
	enum {
		PARENT = 4,
		FLAGS = 9,
		MINOR_FAULTS = 10,
		MAJOR_FAULTS = 12,
		USER = 14,
		SYSTEM = 15,
		STACK = 28,
		IGNORED = 33,
		CPU = 39
	};
	char text[1024];
	u64 fields[CPU + 1];

	if (!read_thread_file(pid, tid, "stat", text, sizeof(text)))
		return false;

	/* The name may hold anything, brackets too. */
	char *name = strchr(text, '('), *rest = strrchr(text, ')');

	if (!name || !rest || strlen(rest) < strlen(") R "))
		return false;
	*stat = (struct thread_stat){ .state = rest[2] };
	snprintf(stat->name, sizeof(stat->name), "%.*s", (int)(rest - name - 1), name + 1);
	rest += strlen(") R");
	for (size_t field = PARENT; field <= CPU; field++)
		fields[field] = strtoull(rest, &rest, 10);
	stat->parent = fields[PARENT];
	stat->exiting = fields[FLAGS] & 4; /* PF_EXITING */
	stat->cpu = fields[CPU];
	stat->minor_faults = fields[MINOR_FAULTS];
	stat->major_faults = fields[MAJOR_FAULTS];
	stat->user_ticks = fields[USER];
	stat->system_ticks = fields[SYSTEM];
	stat->stack_start = fields[STACK];
	stat->ignored_signals = fields[IGNORED];
	return true;
}

const char *status_field(const char *status, const char *name)
{
	for (const char *end = strchr(status, '\n'); end; end = strchr(end + 1, '\n')) {
		const char *line = end + 1;

		if (starts_with(line, name) && line[strlen(name)] == ':')
			return line + strlen(name) + 1;
	}
	return "";
}

u32 process_of_thread(u32 tid)
{
	char status[512];

	return read_thread_file(tid, tid, "status", status, sizeof(status))
		       ? strtoul(status_field(status, "Tgid"), nullptr, 10)
		       : 0;
}

bool thread_is_off_limits(u32 pid, u32 tid)
{
	char text[1024];

	/* Reading this file takes the same rights as attaching. */
	if (!read_thread_file(pid, tid, "syscall", text, sizeof(text)) &&
	    (errno == EPERM || errno == EACCES)) {
		struct thread_stat stat;

		return read_thread_stat(pid, tid, &stat) && !stat.exiting;
	}
	read_thread_file(pid, tid, "status", text, sizeof(text));

	long tracer = strtol(status_field(text, "TracerPid"), nullptr, 10);

	return tracer && tracer != getpid();
}

static void list_numbers(const char *path, u32_vec *numbers)
{
	DIR *directory = opendir(path);

	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
			vec_push(numbers, strtoul(entry->d_name, nullptr, 10));
	closedir(directory);
	vec_sort(numbers, compare_u32);
}

void list_threads(u32 pid, u32_vec *tids)
{
	AUTO_FREE char *path = format("/proc/%u/task", pid);

	list_numbers(path, tids);
}

void list_descriptors(u32 pid, u32_vec *fds)
{
	AUTO_FREE char *path = format("/proc/%u/fd", pid);

	list_numbers(path, fds);
}

/* perf events give a path from the process's root, but /proc puts the root's own path in front. */
char *path_in_process(u32 pid, const char *path)
{
	AUTO_FREE char *link = format("/proc/%u/root", pid);
	char root[PATH_MAX];
	ssize_t length = readlink(link, root, sizeof(root));

	if (length > 1 && strncmp(path, root, length) == 0 && path[length] == '/') {
		char *inner = format("%s%s", link, path + length);

		if (access(inner, F_OK) == 0)
			return inner;
		free(inner);
	}
	return format("%s%s", link, path);
}

void list_processes(u32_vec *pids)
{
	list_numbers("/proc", pids);
}

void list_children(u32 pid, u32 tid, u32_vec *pids)
{
	AUTO_FREE char *children = sysfs_read("/proc/%u/task/%u/children", pid, tid);

	parse_numbers(children ?: "", pids);
}

static void describe_mapping(char *line, struct mapping row, struct sink *sink)
{
	row.start = strtoull(line, &line, 16);
	row.size = strtoull(line + !!*line, &line, 16) - row.start;
	if (strlen(line) < strlen(" rwxp "))
		return;
	row.flags = (line[2] == 'w' ? MAPPING_WRITABLE : 0) |
		    (line[3] == 'x' ? MAPPING_EXECUTABLE : 0) |
		    (line[4] == 's' ? MAPPING_SHARED : 0);
	row.offset = strtoull(line + strlen(" rwxp"), &line, 16);

	u32 major = strtoul(line, &line, 16), minor = strtoul(line + !!*line, &line, 16);

	row.device = makedev(major, minor);
	row.inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	line[strcspn(line, "\n")] = '\0';
	row.path = *line ? line : "//anon"; /* as perf events call it */
	sink_put(sink, TABLE_MAPPINGS, &row);
}

void describe_mappings(u32 pid, u64 time, struct sink *sink)
{
	AUTO_VEC u32_vec tids = {};
	AUTO_FREE char *line = nullptr;
	size_t capacity = 0, count = 0;

	vec_push(&tids, pid);
	for (size_t i = 0; i < tids.count && !count; i++) {
		AUTO_FREE char *path = format("/proc/%u/task/%u/maps", pid, tids.items[i]);
		AUTO_FCLOSE FILE *file = fopen(path, "re");

		for (; file && getline(&line, &capacity, file) > 0; count++)
			describe_mapping(
				line, (struct mapping){ .time = time, .pid = pid, .identity = "" },
				sink);
		/* A main thread that has exited shows no mappings, though the others still do. */
		if (!count && !i)
			list_threads(pid, &tids);
	}
}

void describe_threads(u32 pid, u64 time, struct sink *sink)
{
	AUTO_VEC u32_vec tids = {};
	struct thread_stat stat;

	list_threads(pid, &tids);
	vec_each (tid, &tids)
		if (read_thread_stat(pid, *tid, &stat))
			sink_put(sink, TABLE_TASKS,
				 &(struct task_row){ .time = time,
						     .name = stat.name,
						     .pid = pid,
						     .tid = *tid,
						     .change = TASK_NAME });
}

size_t runnable_threads(void)
{
	const int averages = 3;
	AUTO_FREE char *text = sysfs_read("/proc/loadavg");
	char *rest = text;

	for (int i = 0; is_set(rest) && i < averages; i++)
		rest = strchr(rest + 1, ' ');
	return rest ? strtoul(rest, nullptr, 10) : 0;
}

u64 process_cpu_time(u32 pid)
{
	clockid_t clock;

	return clock_getcpuclockid((pid_t)pid, &clock) ? 0 : clock_read(clock);
}

size_t process_read(u32 pid, u64 address, void *buffer, size_t size)
{
	ssize_t got = process_vm_readv((pid_t)pid, &(struct iovec){ buffer, size }, 1,
				       &(struct iovec){ (void *)(uintptr_t)address, size }, 1, 0);

	return MAX(got, 0);
}

bool read_thread_totals(u32 tid, struct thread_totals *totals)
{
	char text[8192], *rest;

	*totals = (struct thread_totals){};
	if (read_thread_file(tid, tid, "schedstat", text, sizeof(text))) {
		totals->run_time = strtoull(text, &rest, 10);
		totals->wait_time = strtoull(rest, nullptr, 10);
	}
	if (!read_thread_file(tid, tid, "status", text, sizeof(text)))
		return false;
	totals->sleeps = strtoull(status_field(text, "voluntary_ctxt_switches"), nullptr, 10);
	totals->preemptions =
		strtoull(status_field(text, "nonvoluntary_ctxt_switches"), nullptr, 10);
	totals->peak_memory = 1024 * strtoull(status_field(text, "VmHWM"), nullptr, 10);
	return true;
}
