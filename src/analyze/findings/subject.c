// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/subject.h"

#include "analyze/findings/callers.h"
#include "analyze/findings/objects.h"
#include "symbols/libraries.h"

#include <inttypes.h>

enum {
	MAX_LISTED = 3,
	MAX_NAMED_FIELDS = 6
};

bool line_is_on_heap(const struct draft_line *line, const struct draft_access *access)
{
	if (access->object.allocation)
		return true;
	return !object_is_variable(&access->object) &&
	       (equal(line->value.region, "[heap]") || equal(line->value.region, "//anon"));
}

bool access_names_its_field(const struct draft_access *access)
{
	const struct type *type = access->object.datum.type;
	const struct idiom *idiom = access->object.idiom;

	if (idiom && idiom->noun && equal(idiom->noun, access->value.generic_name))
		return false;
	return type && (object_is_variable(&access->object) || type->has_user_record);
}

const char *access_plain_name(struct analysis *analysis, const struct report_access *access)
{
	if (*access->generic_name)
		return access->generic_name;
	if (*access->where.function)
		return access->where.function;
	return analysis_text(analysis, path_basename(access->where.module));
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

static const char *region_suffix(const struct draft_line *line)
{
	if (place_is_shared(line->judged->line->place))
		return ", in shared memory";
	if (equal(line->value.region, "[heap]"))
		return ", on the heap";
	if (equal(line->value.region, "[stack]"))
		return ", on the stack";
	return "";
}

static const char *storage_suffix(enum storage storage)
{
	if (storage == STORAGE_LOCAL)
		return ", on the stack";
	if (storage == STORAGE_THREAD_LOCAL)
		return ", thread-local";
	return "";
}

/* "stats (struct stats, app.c:12), on the stack", less what is unknown. */
static char *declared_name(const char *name, const char *type, const char *file, u32 line,
			   const char *suffix)
{
	if (*type && is_set(file))
		return format("%s (%s, %s:%u)%s", name, type, path_basename(file), line, suffix);
	if (is_set(file))
		return format("%s (%s:%u)%s", name, path_basename(file), line, suffix);
	if (*type)
		return format("%s (%s)%s", name, type, suffix);
	return format("%s%s", name, suffix);
}

static char *object_subject(const struct draft_line *line, const struct draft_access *access)
{
	const struct object *object = &access->object;
	const struct data_name *row = &object->datum.row;
	const struct type *type = object->datum.type;
	const char *type_name = type ? type->row.name : "";
	struct path path;
	size_t steps;

	if (object_is_variable(object))
		return declared_name(*row->name ? row->name : "unnamed static data", type_name,
				     row->file, row->line, storage_suffix(row->storage));
	object_path(object, access->position, access->value.size, &path);
	if (object_noun(object, &path))
		return format("%s%s", object->idiom->noun, region_suffix(line));
	if (!type)
		return format("unknown data%s", region_suffix(line));

	const struct type *own = object_user_type(object, &path, &steps);

	if (own)
		return declared_name(own->row.name, "", own->row.file, own->row.line,
				     region_suffix(line));
	/* A library's struct that is known by its type alone. */
	if (type->row.kind != TYPE_SCALAR && *type_name &&
	    starts_with(access->value.generic_name, type_name))
		return format("%s%s", type_name, region_suffix(line));
	if (equal(type_name, access->value.generic_name))
		type_name = "";
	return declared_name(access->value.generic_name, type_name, nullptr, 0,
			     region_suffix(line));
}

static void add_allocation(struct analysis *analysis, struct finding *finding,
			   const struct allocation *allocation)
{
	const struct profile *profile = &analysis->profile;
	struct location where = locate_allocation(analysis, allocation);
	struct report_allocation *group = nullptr;
	u64 born = allocation->time - MIN(allocation->time, profile->start);
	u64 end = MAX(allocation->freed ?: profile->end, allocation->time);

	vec_each (other, &finding->allocations)
		if (same_location(&other->where, &where) && other->size == allocation->size)
			group = other;
	if (!group)
		group = vec_push(&finding->allocations,
				 { .where = where, .size = allocation->size, .born = born });
	group->objects++;
	if (allocation->freed)
		group->freed_objects++;
	group->born = MIN(group->born, born);
	group->longest_life = MAX(group->longest_life, end - allocation->time);
}

static void group_allocations(struct analysis *analysis, struct draft_finding *finding)
{
	AUTO_HASHMAP HASHMAP(struct { const struct allocation *key; }) seen = {};

	vec_each (line, &finding->lines)
		vec_each (access, &line->accesses)
			if (access->object.allocation)
				hashmap_get(&seen, access->object.allocation);
	vec_each (allocation, &seen)
		add_allocation(analysis, &finding->value, allocation->key);
}

static char *count_of_objects(u32 count)
{
	if (count > 2)
		return format("%u separate", count);
	return format("%s", count == 2 ? "two separate" : "one");
}

static char *life_of_objects(const struct report_allocation *group)
{
	if (group->freed_objects == group->objects)
		return format("freed within %.2f s", seconds(group->longest_life));
	return format("live from %.2f s on", seconds(group->born));
}

static const char *allocation_subject(struct analysis *analysis,
				      const struct report_allocation *group)
{
	AUTO_FREE char *how_many = count_of_objects(group->objects);
	AUTO_FREE char *site = site_name(&group->where);
	AUTO_FREE char *life = life_of_objects(group);

	return analysis_format(analysis, "%s %" PRIu64 "-byte object%s from %s, %s", how_many,
			       group->size, plural(group->objects), site, life);
}

static struct remark hint_for_module(struct analysis *analysis, const char *path)
{
	bool packaged = (starts_with(path, "/usr/") && !starts_with(path, "/usr/local/")) ||
			is_system_library(path);

	if (!packaged)
		return (struct remark){ .kind = HINT_DEBUG_INFORMATION,
					.name = path_basename(path) };

	AUTO_FREE char *quoted = text_command_line((char *const[]){ (char *)path, nullptr });

	return (struct remark){ .kind = HINT_DEBUG_PACKAGE,
				.name = analysis_text(analysis, quoted) };
}

/* The system library that made the access, if not even its function is known. Else nullptr. */
static const char *stripped_library_of(struct analysis *analysis, const struct access *access)
{
	const struct mapping *code = profile_mapping(&analysis->profile, access->code_mapping);

	if (!code || !is_system_library(code->path) ||
	    *names_code(analysis->names, code, access->sample->ip)->items->function)
		return nullptr;
	return analysis_text(analysis, code->path);
}

static struct remark find_hint(struct analysis *analysis, const struct draft_finding *finding)
{
	bool followed_heap = recording_number(analysis->profile.recording, "heap");

	vec_each (line, &finding->lines) {
		vec_each (access, &line->accesses) {
			const struct location *where = &access->value.where;
			bool in_file = where->module[0] == '/' && where->module[1] != '/';

			if (access->object.datum.type || access->object.idiom)
				continue;
			if (!*where->function && is_generated_code(where))
				return (struct remark){ .kind = HINT_NAME_GENERATED_CODE };
			if (!*where->file && in_file)
				return hint_for_module(analysis, where->module);

			const char *library = stripped_library_of(analysis, access->example);

			if (library)
				return hint_for_module(analysis, library);
			if (*where->file && line_is_on_heap(line, access) && !followed_heap)
				return (struct remark){ .kind = HINT_RECORD_HEAP };
		}
	}
	return (struct remark){ .kind = REMARK_NONE };
}

/* An access to several fields at once is named by a list. */
static void add_fields(struct analysis *analysis, string_vec *fields, const char *list)
{
	do {
		size_t length = list_item_length(list);

		string_vec_add(fields, analysis_format(analysis, "%.*s", (int)length, list));
		list += length + strspn(list + length, ", ");
	} while (*list);
}

void describe_subject(struct analysis *analysis, struct draft_finding *finding)
{
	AUTO_VEC string_vec known = {}, unknown = {}, fields = {};
	struct pool *strings = &analysis->report->strings;
	struct finding *value = &finding->value;

	vec_each (line, &finding->lines) {
		vec_each (access, &line->accesses) {
			AUTO_FREE char *subject = object_subject(line, access);
			string_vec *list = *access->value.name || access->object.datum.row.storage
						   ? &known
						   : &unknown;

			string_vec_add(list, analysis_text(analysis, subject));
			add_fields(analysis, &fields, access_plain_name(analysis, &access->value));
		}
	}
	group_allocations(analysis, finding);
	vec_each (group, &value->allocations)
		string_vec_add(&known, allocation_subject(analysis, group));
	vec_sort(&fields, compare_strings);
	value->subject = pool_take(
		strings, text_join(known.count ? &known : &unknown, "; ", "; ", MAX_LISTED));
	value->name = pool_take(strings, text_join(&fields, ", ", ", ", MAX_NAMED_FIELDS));
	value->hint = find_hint(analysis, finding);
}
