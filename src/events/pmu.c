// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/pmu.h"

#include "os/sysfs.h"

#include <dirent.h>
#include <inttypes.h>

void list_directory(const char *path, struct pool *pool, string_vec *names)
{
	DIR *directory = opendir(path);

	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (entry->d_name[0] != '.')
			vec_push(names, pool_add(pool, entry->d_name));
	closedir(directory);
	vec_sort(names, compare_strings);
}

void pmus_load(struct pmus *pmus)
{
	if (pmus->loaded)
		return;

	AUTO_FREE char *devices = format("%s/sys/bus/event_source/devices", pmus->root);
	AUTO_VEC string_vec names = {};

	pmus->loaded = true;
	list_directory(devices, &pmus->strings, &names);
	vec_each (name, &names) {
		struct pmu *pmu = vec_push(
			&pmus->all,
			{ .name = *name,
			  .directory = pool_format(&pmus->strings, "%s/%s", devices, *name) });
		AUTO_FREE char *core_cpus = sysfs_read("%s/cpus", pmu->directory),
			       *mask = sysfs_read("%s/cpumask", pmu->directory);

		pmu->type = sysfs_number(-1, "%s/type", pmu->directory);
		pmu->is_core = core_cpus || equal(*name, "cpu");
		parse_cpu_list(core_cpus ?: mask, &pmu->cpus);
	}
}

const struct pmu *pmus_find(struct pmus *pmus, const char *name)
{
	pmus_load(pmus);
	vec_each (pmu, &pmus->all)
		if (equal(pmu->name, name))
			return pmu;
	return nullptr;
}

size_t pmus_count_cores(struct pmus *pmus)
{
	size_t count = 0;

	pmus_load(pmus);
	vec_each (pmu, &pmus->all)
		count += pmu->is_core;
	return count;
}

void pmus_free(struct pmus *pmus)
{
	vec_each (pmu, &pmus->all)
		vec_free(&pmu->cpus);
	vec_free(&pmus->all);
	pool_free(&pmus->strings);
}

bool pmu_has(const struct pmu *pmu, const char *folder, const char *name)
{
	AUTO_FREE char *path = format("%s/%s/%s", pmu->directory, folder, name);

	return *name && *name != '.' && !strchr(name, '/') && access(path, F_OK) == 0;
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
	return equal(name, "config")	? &attr->config
	       : equal(name, "config1") ? &attr->config1
	       : equal(name, "config2") ? &attr->config2
					: nullptr;
}

bool pmu_set_term(const struct pmu *pmu, struct perf_event_attr *attr, const char *term, u64 value,
		  struct error *error)
{
	AUTO_FREE char *layout = pmu_has(pmu, "format", term)
					 ? sysfs_read("%s/format/%s", pmu->directory, term)
					 : nullptr;
	char *ranges = layout;
	__u64 *word = config_word(attr, layout ? strsep(&ranges, ":") : term);
	AUTO_VEC u32_vec bits = {};
	u64 rest = value;

	if (!word || !parse_cpu_list(ranges ?: "0-63", &bits))
		return fail(error, "%s has no term or event '%s'; see `memc2c list %s`", pmu->name,
			    term, pmu->name);
	vec_each (bit, &bits) {
		*word = (*word & ~(1ULL << *bit % 64)) | (rest & 1) << *bit % 64;
		rest >>= 1;
	}
	return !rest || fail(error, "%s=%" PRIu64 " does not fit the %zu bits that %s has for it",
			     term, value, bits.count, pmu->name);
}

static bool set_terms(const struct pmu *pmu, struct perf_event_attr *attr, const char *terms,
		      bool may_name_event, struct error *error)
{
	AUTO_FREE char *copy = checked(strdup(terms));

	for (char *rest = copy, *value; (value = strsep(&rest, ","));) {
		const char *term = text_trim(strsep(&value, "="));
		char *end = "";
		/* An event's file has "?" where the user must give the value. */
		u64 number = !value ? 1 : equal(value, "?") ? 0 : strtoull(value, &end, 0);

		if (*text_trim(end) || end == value)
			return fail(error, "the term %s needs a number, not '%s'", term, value);
		if (!value && may_name_event && pmu_has(pmu, "events", term)) {
			AUTO_FREE char *definition =
				sysfs_read("%s/events/%s", pmu->directory, term);

			if (!set_terms(pmu, attr, definition ?: "", false, error))
				return false;
		} else if (*term && !pmu_set_term(pmu, attr, term, number, error)) {
			return false;
		}
	}
	return true;
}

bool pmu_set_terms(const struct pmu *pmu, struct perf_event_attr *attr, const char *terms,
		   struct error *error)
{
	attr->type = pmu->type;
	return set_terms(pmu, attr, terms, true, error);
}
