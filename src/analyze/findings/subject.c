// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/subject.h"

#include "analyze/findings/callers.h"
#include "analyze/findings/objects.h"
#include "util/text.h"

#include <inttypes.h>

enum {
	MAX_LISTED = 3,
	MAX_NAMED_FIELDS = 6
};

const char *site_phrase(struct report *report, const struct location *where)
{
	AUTO_FREE char *function = short_name(where->function);

	if (*where->file)
		return pool_format(&report->strings, "%s, %s:%u", function,
				   path_basename(where->file), where->line);
	if (*where->function)
		return where->function;
	return pool_format(&report->strings, "%s+%#" PRIx64, path_basename(where->module),
			   where->offset);
}

bool line_is_on_heap(const struct report_line *line, const struct report_access *access)
{
	return access->object.allocation ||
	       (!object_is_variable(&access->object) &&
		(equal(line->region, "[heap]") || equal(line->region, "//anon")));
}

bool access_names_its_field(const struct report_access *access)
{
	const struct type *type = access->object.datum.type;

	return type && (object_is_variable(&access->object) || type->has_user_record);
}

const char *access_plain_name(struct report *report, const struct report_access *access)
{
	if (*access->generic_name)
		return access->generic_name;
	if (*access->where.function)
		return access->where.function;
	return pool_add(&report->strings, path_basename(access->where.module));
}

size_t list_item_length(const char *list)
{
	size_t length = 0, depth = 0;

	for (; list[length] && (list[length] != ',' || depth); length++) {
		if (strchr("<([{", list[length]))
			depth++;
		else if (strchr(">)]}", list[length]) && depth)
			depth--;
	}
	return length;
}

static const char *region_phrase(const struct report_line *line)
{
	if (place_is_shared(line->judged->line->place))
		return ", in shared memory";
	return equal(line->region, "[heap]")	? ", on the heap"
	       : equal(line->region, "[stack]") ? ", on the stack"
						: "";
}

static char *declaration_phrase(const char *type, const char *file, u32 line)
{
	AUTO_FREE char *place =
		is_set(file) ? format("%s:%u", path_basename(file), line) : format("%s", "");

	return *type || *place ? format(" (%s%s%s)", type, *type && *place ? ", " : "", place)
			       : format("%s", "");
}

static char *object_phrase(const struct report_line *line, const struct report_access *access)
{
	const struct object *object = &access->object;
	const struct data_name *row = &object->datum.row;
	const struct type *type = object->datum.type;
	struct path path;
	size_t steps;

	if (object_is_variable(object)) {
		AUTO_FREE char *declaration =
			declaration_phrase(type ? type->row.name : "", row->file, row->line);

		return format("%s%s%s", *row->name ? row->name : "unnamed static data", declaration,
			      row->storage == STORAGE_LOCAL	     ? ", on the stack"
			      : row->storage == STORAGE_THREAD_LOCAL ? ", thread-local"
								     : "");
	}
	if (!type)
		return format("unknown data%s", region_phrase(line));
	object_path(object, access->position, access->size, &path);

	const struct type *own = object_user_type(object, &path, &steps);
	AUTO_FREE char *declaration =
		own ? declaration_phrase("", own->row.file, own->row.line)
		    : declaration_phrase(
			      equal(type->row.name, access->generic_name) ? "" : type->row.name,
			      NULL, 0);

	return format("%s%s%s", own ? own->row.name : access->generic_name, declaration,
		      region_phrase(line));
}

static void add_allocation(struct report *report, struct finding *finding,
			   const struct allocation *allocation)
{
	const struct profile *profile = &report->profile;
	struct location where = locate_allocation(report, allocation);
	struct report_allocation *group = NULL;

	vec_each (other, &finding->allocations)
		if (same_location(&other->where, &where) && other->size == allocation->size)
			group = other;
	if (!group)
		group = vec_push(&finding->allocations,
				 { .where = where, .size = allocation->size, .born = UINT64_MAX });

	size_t known = group->objects.count;

	u32_vec_add(&group->objects, allocation - profile->allocations.items);
	if (group->objects.count == known)
		return;
	group->born = MIN(group->born, allocation->time - MIN(allocation->time, profile->start));
	group->freed_objects += allocation->freed != 0;
	group->longest_life =
		MAX(group->longest_life,
		    MAX(allocation->freed ?: profile->end, allocation->time) - allocation->time);
}

static char *allocation_phrase(struct report *report, const struct report_allocation *group)
{
	size_t count = group->objects.count;
	AUTO_FREE char *how_many = count > 2 ? format("%zu separate", count)
					     : format("%s", count == 2 ? "two separate" : "one");
	AUTO_FREE char *life = group->freed_objects == count
				       ? format("freed within %.2f s", seconds(group->longest_life))
				       : format("live from %.2f s on", seconds(group->born));

	return format("%s %" PRIu64 "-byte object%s from %s, %s", how_many, group->size,
		      plural(count), site_phrase(report, &group->where), life);
}

static const char *find_hint(struct report *report, const struct finding *finding)
{
	const struct recording *recording = report->profile.recording;

	vec_each (line, &finding->lines) {
		vec_each (access, &line->accesses) {
			const char *module = access->where.module;

			if (access->object.datum.type)
				continue;
			if (!*access->where.function && is_generated_code(&access->where))
				return "to name generated code, have its runtime write /tmp/perf-PID.map (Java: -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit).";
			if (!*access->where.file && module[0] == '/' && module[1] != '/')
				return pool_format(
					&report->strings,
					"%s has no debug information here. For names, build it with -g, install its debug package "
					"or set DEBUGINFOD_URLS, and record again.",
					path_basename(module));
			if (*access->where.file && line_is_on_heap(line, access) &&
			    !recording_number(recording, "heap"))
				return "`memc2c record --heap` would tell where this memory was allocated.";
		}
	}
	return "";
}

void describe_subject(struct report *report, struct finding *finding)
{
	AUTO_VEC string_vec phrases = { 0 }, fields = { 0 }, unknown = { 0 };

	vec_each (line, &finding->lines) {
		vec_each (access, &line->accesses) {
			AUTO_FREE char *phrase = object_phrase(line, access);

			string_vec_add(access->object.datum.row.storage ? &phrases : &unknown,
				       report_text(report, phrase));
			string_vec_add(&fields, access_plain_name(report, access));
			if (access->object.allocation)
				add_allocation(report, finding, access->object.allocation);
		}
	}
	vec_each (group, &finding->allocations)
		string_vec_add(&phrases,
			       pool_take(&report->strings, allocation_phrase(report, group)));
	vec_sort(&fields, compare_strings);
	finding->subject =
		pool_take(&report->strings,
			  text_join(phrases.count ? &phrases : &unknown, "; ", "; ", MAX_LISTED));
	finding->name =
		pool_take(&report->strings, text_join(&fields, ", ", ", ", MAX_NAMED_FIELDS));
	finding->hint = find_hint(report, finding);
}
