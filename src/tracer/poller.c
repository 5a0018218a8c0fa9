// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracer/poller.h"

#include "os/procfs.h"
#include "util/text.h"

enum {
	/* Reading one process's mappings may take one part in this many of the time. */
	POLLING_SHARE = 300
};

/* Compares the mappings that /proc lists with those that are known. */
struct comparison {
	struct sink sink;
	struct process_poller *poller;
	struct polled_process *process;
	struct sink *out;
};

static bool has_leak_sanitizer(const struct mapping *mapping)
{
	const char *name = path_basename(mapping->path);
	CLEANUP(modules_free) struct modules modules = {};
	struct mapping identified = *mapping;

	if (starts_with(name, "libasan.") || starts_with(name, "liblsan.") ||
	    starts_with(name, "libclang_rt."))
		return true;
	if (!(mapping->flags & MAPPING_EXECUTABLE) || !mapping_is_file(mapping) ||
	    strstr(name, ".so"))
		return false;
	identified.identity = modules_identify(&modules, mapping);

	struct module *module = modules_get(&modules, &identified);

	return module && module_mentions_symbol(module, "__lsan_do_leak_check");
}

static bool is_same_mapping(const struct mapping *a, const struct mapping *b)
{
	return a->start == b->start && a->size == b->size && a->offset == b->offset &&
	       a->inode == b->inode && a->flags == b->flags;
}

static void compare_mapping(struct sink *sink, enum table_id table, const void *row,
			    [[maybe_unused]] size_t count)
{
	struct comparison *comparison = (struct comparison *)sink;
	struct process_poller *poller = comparison->poller;
	struct mapping mapping = *(const struct mapping *)row;
	const struct mapping *known =
		process_mapping(spaces_process(&poller->spaces, mapping.pid), mapping.start);

	if (poller->own_file && strstr(mapping.path, poller->own_file))
		return;
	if ((mapping.flags & MAPPING_SHARED) && (mapping.flags & MAPPING_WRITABLE))
		comparison->process->shares_memory = true;
	if (known && is_same_mapping(known, &mapping))
		return;
	if (!poller->ignores_sanitizers && has_leak_sanitizer(&mapping))
		comparison->process->traces_itself = true;
	sink_put(comparison->out, table, &mapping);
	mapping.path = "";
	spaces_apply_mapping(&poller->spaces, &mapping);
}

bool poller_knows_code(const struct process_poller *poller, u32 pid, u64 ip)
{
	const struct process *process = hashmap_find(&poller->spaces.processes, pid);

	return process && process_mapping(process, ip);
}

void poller_read(struct process_poller *poller, u32 pid, u64 time, struct sink *out)
{
	struct polled_process *process = hashmap_get(&poller->processes, pid);
	struct comparison comparison = { { compare_mapping }, poller, process, out };
	u64 began = now();

	process->shares_memory = false;
	describe_mappings(pid, time, &comparison.sink);
	process->read_at = began;
	process->reads++;
	/* Programs set up their memory as they start, so look often at first. */
	process->next_read =
		began + MIN(POLLING_SHARE * (now() - began), process->reads * 5 * MILLISECOND);
}

struct polled_process *poller_refresh(struct process_poller *poller, const struct thread_stop *stop,
				      struct sink *out)
{
	struct polled_process *process = hashmap_get(&poller->processes, stop->pid);
	u64 ip = stop->registers.ip;
	bool unknown_code = ip && !poller_knows_code(poller, stop->pid, ip);

	if (process->read_at < stop->time && (unknown_code || now() >= process->next_read))
		poller_read(poller, stop->pid, stop->time, out);
	return process;
}

void poller_take_task(struct process_poller *poller, const struct task_row *task, struct sink *out)
{
	struct polled_process *process = hashmap_find(&poller->processes, task->pid);

	spaces_apply_task(&poller->spaces, task);
	if (process &&
	    (task->change == TASK_EXEC || !hashmap_find(&poller->spaces.processes, task->pid)))
		hashmap_remove(&poller->processes, process);
	sink_put(out, TABLE_TASKS, task);
}

void poller_free(struct process_poller *poller)
{
	hashmap_free(&poller->processes);
	spaces_free(&poller->spaces);
}
