// SPDX-License-Identifier: GPL-2.0-or-later
#include "names/names.h"

static code_frames *frames_at(struct names *names, u32 mapping, u64 ip)
{
	struct named_code *code = hashmap_get(&names->code, { mapping, ip });

	if (!code->frames)
		code->frames = NEW(code_frames);
	return code->frames;
}

/* Names that were stored during the run come again at its end, and are then more complete. */
static void load_code_name(struct names *names, const struct code_name *row)
{
	code_frames *frames = frames_at(names, row->mapping, row->ip);

	if (!row->depth)
		frames->count = 0;
	vec_push(frames, *row);
}

static void load_data_name(struct names *names, const struct data_name *row)
{
	struct datum *datum =
		&hashmap_get(&names->data, { row->ip, row->address, row->mapping, row->stack })
			 ->datum;

	if (row->storage || !datum->row.storage)
		*datum = (struct datum){ *row, types_find(&names->types, row->type),
					 types_find(&names->types, row->owner) };
}

static void load_source_files(struct names *names, const struct recording *recording)
{
	struct source_files *files = &names->sources.files;

	source_files_load(files, recording);
	files->store = names->store;
	/* perf.data and live rows bring no checksums, so sources are checked against the programs.
	 */
	files->takes_checksums = names->store || recording_number(recording, "live") ||
				 equal(recording_text(recording, "backend"), "perf.data");
}

/* A look-up that found nothing is worth storing only if another would find nothing either. */
static bool search_was_complete(struct names *names, const struct mapping *mapping)
{
	return !names->modules->quick && modules_get(names->modules, mapping);
}

void names_init(struct names *names, const struct recording *recording, struct modules *modules,
		struct sink *store)
{
	*names = (struct names){ .modules = modules, .store = store };
	source_cache_init(&names->sources, modules, &names->strings, &names->types);
	names->sources.jit.not_before = recording_number(recording, "attached")
						? 0
						: recording_number(recording, "wall_clock");
	types_load(&names->types, recording);
	load_source_files(names, recording);
	vec_each (row, &recording->data_names)
		load_data_name(names, row);
	vec_each (stored, &names->data)
		similar_data_add(&names->similar, &stored->datum);
	similar_data_finish(&names->similar);
	vec_each (row, &recording->functions)
		hashmap_get(&names->code, { row->mapping, row->ip })->function = row->name;
	vec_each (row, &recording->code_names)
		load_code_name(names, row);
	vec_each (row, &recording->stacks)
		if (row->caller < row->id) /* so that no chain can loop */
			hashmap_get(&names->stacks, row->id)->row = *row;
}

const code_frames *names_code(struct names *names, const struct mapping *mapping, u64 ip)
{
	code_frames *frames = frames_at(names, mapping ? mapping->id : 0, ip);

	if (frames->count)
		return frames;
	source_find(&names->sources, mapping, ip, frames);
	if (names->store && (*vec_last(frames)->function || search_was_complete(names, mapping)))
		names->store->take(names->store, TABLE_CODE_NAMES, frames->items, frames->count);
	return frames;
}

const char *names_function(struct names *names, const struct mapping *mapping, u64 ip)
{
	struct named_code *code = hashmap_get(&names->code, { mapping ? mapping->id : 0, ip });

	if (!code->function) {
		code->function = source_find_function(&names->sources, mapping, ip);
		if (names->store && (*code->function || search_was_complete(names, mapping)))
			sink_put(names->store, TABLE_FUNCTIONS,
				 &(struct function_name){ ip, code->function, code->key.mapping });
	}
	return code->function;
}

/* Of the files that a query leads to, the one that was built last. nullptr if any of them is gone.
 */
static struct module *newest_module(struct names *names, const struct data_query *query)
{
	const struct mapping *mappings[MAX_DATA_CALLERS + 1] = { query->code.mapping };
	struct module *newest = modules_get(names->modules, query->image);

	for (size_t i = 0; i < query->caller_count; i++)
		mappings[i + 1] = query->callers[i].mapping;
	for (size_t i = 0; i <= query->caller_count; i++) {
		struct module *module = modules_get(names->modules, mappings[i]);

		if (!module && mappings[i] && mapping_is_file(mappings[i]))
			return nullptr;
		if (module && (!newest || module->status.st_mtime > newest->status.st_mtime))
			newest = module;
	}
	return newest;
}

static void store_datum(struct names *names, const struct datum *datum, struct module *program)
{
	struct source_files *files = &names->sources.files;

	type_store(datum->type, names->store);
	type_store(datum->owner, names->store);
	sink_put(names->store, TABLE_DATA_NAMES, &datum->row);
	if (!program)
		return;
	source_files_note(files, datum->row.file, program, nullptr);
	/* The types that were new to this look-up. */
	for (; names->noted_types < names->types.all.count; names->noted_types++) {
		const struct type *type = names->types.all.items[names->noted_types].type;

		if (type_is_user_record(type))
			source_files_note(files, type->row.file, program, nullptr);
	}
}

struct datum names_data(struct names *names, const struct data_query *query)
{
	u32 mapping = query->code.mapping ? query->code.mapping->id : 0;
	struct datum *datum = &hashmap_get(&names->data, { query->code.ip, query->address, mapping,
							   query->stack })
				       ->datum;

	if (datum->row.name)
		return *datum;
	datum->row = (struct data_name){ .ip = query->code.ip,
					 .address = query->address,
					 .name = "",
					 .file = "",
					 .mapping = mapping,
					 .stack = query->stack };
	data_find(&names->sources, query, datum);

	struct module *program = newest_module(names, query);

	if (names->store && (datum->row.storage || (program && !names->modules->quick)))
		store_datum(names, datum, program);
	if (!datum->row.storage && !program)
		similar_data_find(&names->similar, datum);
	return *datum;
}

const struct stack_frame *names_stack(const struct names *names, u32 id)
{
	const struct indexed_frame *frame = hashmap_find(&names->stacks, id);

	return frame ? &frame->row : nullptr;
}

void names_free(struct names *names)
{
	vec_each (code, &names->code) {
		free(code->frames ? code->frames->items : nullptr);
		free(code->frames);
	}
	source_cache_free(&names->sources);
	types_free(&names->types);
	hashmap_free(&names->data);
	similar_data_free(&names->similar);
	hashmap_free(&names->code);
	hashmap_free(&names->stacks);
	pool_free(&names->strings);
}
