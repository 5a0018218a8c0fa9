// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/event_names.h"
#include <linux/mount.h>
#include <sys/syscall.h>

#include <dlfcn.h>
#include <perfmon/pfmlib.h>

#define HARDWARE(name, alias, config)                                                              \
	{ name, alias, nullptr, FAMILY_HARDWARE, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config }
#define SOFTWARE(name, alias, config)                                                              \
	{ name, alias, nullptr, FAMILY_SOFTWARE, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config }
#define TOOL(name, description, config)                                                            \
	{ name, nullptr, description, FAMILY_TOOL, EVENT_TYPE_TOOL, config }

static const struct named_event generic_events[] = {
	HARDWARE("cycles", "cpu-cycles", CPU_CYCLES),
	HARDWARE("instructions", nullptr, INSTRUCTIONS),
	HARDWARE("cache-references", nullptr, CACHE_REFERENCES),
	HARDWARE("cache-misses", nullptr, CACHE_MISSES),
	HARDWARE("branches", "branch-instructions", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", nullptr, BRANCH_MISSES),
	HARDWARE("bus-cycles", nullptr, BUS_CYCLES),
	HARDWARE("stalled-cycles-frontend", "idle-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("stalled-cycles-backend", "idle-cycles-backend", STALLED_CYCLES_BACKEND),
	HARDWARE("ref-cycles", nullptr, REF_CPU_CYCLES),
	SOFTWARE("task-clock", nullptr, TASK_CLOCK),
	SOFTWARE("cpu-clock", nullptr, CPU_CLOCK),
	SOFTWARE("context-switches", "cs", CONTEXT_SWITCHES),
	SOFTWARE("cpu-migrations", "migrations", CPU_MIGRATIONS),
	SOFTWARE("page-faults", "faults", PAGE_FAULTS),
	SOFTWARE("minor-faults", nullptr, PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", nullptr, PAGE_FAULTS_MAJ),
	SOFTWARE("alignment-faults", nullptr, ALIGNMENT_FAULTS),
	SOFTWARE("emulation-faults", nullptr, EMULATION_FAULTS),
	SOFTWARE("dummy", nullptr, DUMMY),
	TOOL("duration_time", "elapsed time", TOOL_DURATION),
	TOOL("user_time", "CPU time in user mode", TOOL_USER_TIME),
	TOOL("system_time", "CPU time in the kernel", TOOL_SYSTEM_TIME),
	TOOL("peak-memory", "the largest resident set of any process", TOOL_PEAK_MEMORY),
};

void each_generic_event(event_visitor *visit, void *context)
{
	/* In the order of the kernel's numbers. */
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const outcomes[][2] = { { "loads", "load-misses" },
						   { "stores", "store-misses" },
						   { "prefetches", "prefetch-misses" } };

	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++)
		visit(context, &generic_events[i]);
	for (u64 cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (u64 outcome = 0; outcome < 2 * ARRAY_SIZE(outcomes); outcome++) {
			char name[32];

			snprintf(name, sizeof(name), "%s-%s", caches[cache],
				 outcomes[outcome / 2][outcome % 2]);
			visit(context, &(struct named_event){ name, nullptr, nullptr, FAMILY_CACHE,
							      PERF_TYPE_HW_CACHE,
							      cache | outcome / 2 << 8 |
								      outcome % 2 << 16 });
		}
	}
}

struct lookup {
	const char *name;
	struct perf_event_attr *attr;
	bool found;
};

static void match(void *context, const struct named_event *event)
{
	struct lookup *lookup = context;

	if (strcasecmp(event->name, lookup->name) != 0 &&
	    (!event->alias || strcasecmp(event->alias, lookup->name) != 0))
		return;
	lookup->attr->type = event->type;
	lookup->attr->config = event->config;
	lookup->found = true;
}

bool encode_generic_event(const char *name, struct perf_event_attr *attr)
{
	struct lookup lookup = { name, attr, false };

	each_generic_event(match, &lookup);
	return lookup.found;
}

/* Relocating libpfm4's tables takes longer than all the rest of our start-up, so it is loaded on
 * demand. */
static void *pfm_function(const char *name)
{
	static void *library;
	static bool ready;

	if (!library) {
		library = dlopen("libpfm.so.4", RTLD_LAZY);
		ready = library && ((typeof(&pfm_initialize))dlsym(library, "pfm_initialize"))() ==
					   PFM_SUCCESS;
	}
	return ready ? dlsym(library, name) : nullptr;
}

#define PFM(function, ...)                                                                         \
	({                                                                                         \
		typeof(&(function)) function_ = pfm_function(#function);                           \
		function_ ? function_(__VA_ARGS__) : PFM_ERR_NOTSUPP;                              \
	})

bool encode_model_event(const char *name, struct perf_event_attr *attr)
{
	struct perf_event_attr encoded = { .size = sizeof(encoded) };
	/* pfm_perf_encode_arg_t, whose header clashes with the kernel's. */
	struct {
		struct perf_event_attr *attr;
		char **full_name;
		size_t size;
		int index, cpu, flags, padding;
	} request = { .attr = &encoded, .size = sizeof(request) };

	if (PFM(pfm_get_os_event_encoding, name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
		&request) != PFM_SUCCESS)
		return false;
	attr->type = encoded.type;
	attr->config = encoded.config;
	attr->config1 = encoded.config1;
	attr->config2 = encoded.config2;
	return true;
}

static void visit_model_event(int index, event_visitor *visit, void *context)
{
	pfm_event_info_t event = { .size = sizeof(event) };

	if (PFM(pfm_get_event_info, index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return;
	visit(context, &(struct named_event){ .name = event.name,
					      .description = event.desc,
					      .family = FAMILY_MODEL });
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (PFM(pfm_get_event_attr_info, index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;

		AUTO_FREE char *name = format("%s:%s", event.name, mask.name);

		visit(context, &(struct named_event){ .name = name,
						      .description = mask.desc,
						      .family = FAMILY_MODEL });
	}
}

static void each_model_event(event_visitor *visit, void *context)
{
	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (PFM(pfm_get_pmu_info, id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type == PFM_PMU_TYPE_OS_GENERIC)
			continue;
		for (int index = pmu.first_event; index >= 0;
		     index = PFM(pfm_get_event_next, index))
			visit_model_event(index, visit, context);
	}
}

char *tracepoint_directory(const char *root)
{
	for (const char *const *mount =
		     (const char *const[]){ "tracing", "debug/tracing", nullptr };
	     *mount; mount++) {
		char *path = format("%s/sys/kernel/%s/events", root, *mount);

		if (access(path, R_OK | X_OK) == 0)
			return path;
		free(path);
	}
	/* Where it is not mounted, root can have a mount that no one else sees, and that ends with
	 * us. */
	static int own_mount = -1;
	AUTO_CLOSE int context =
		*root || own_mount >= 0 ? -1 : (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

	if (context >= 0 &&
	    syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) == 0)
		own_mount = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
	return *root || own_mount < 0 ? nullptr : format("/proc/self/fd/%d/events", own_mount);
}

static void each_tracepoint(struct pmus *pmus, event_visitor *visit, void *context)
{
	AUTO_FREE char *directory = tracepoint_directory(pmus->root);
	AUTO_VEC string_vec systems = {};

	list_directory(directory ?: "", &pmus->strings, &systems);
	vec_each (system, &systems) {
		AUTO_VEC string_vec names = {};

		list_directory(pool_format(&pmus->strings, "%s/%s", directory, *system),
			       &pmus->strings, &names);
		vec_each (name, &names)
			if (!equal(*name, "enable") && !equal(*name, "filter"))
				visit(context, &(struct named_event){
						       .name = pool_format(&pmus->strings, "%s:%s",
									   *system, *name),
						       .family = FAMILY_TRACEPOINT });
	}
}

void each_event(struct pmus *pmus, event_visitor *visit, void *context)
{
	each_generic_event(visit, context);
	pmus_load(pmus);
	vec_each (pmu, &pmus->all) {
		AUTO_VEC string_vec names = {};

		list_directory(pool_format(&pmus->strings, "%s/events", pmu->directory),
			       &pmus->strings, &names);
		vec_each (name, &names)
			if (!strchr(*name, '.')) /* NAME.scale, NAME.unit */
				visit(context, &(struct named_event){
						       .name = pool_format(&pmus->strings, "%s/%s/",
									   pmu->name, *name),
						       .alias = *name,
						       .family = FAMILY_PMU });
	}
	each_model_event(visit, context);
	each_tracepoint(pmus, visit, context);
}
