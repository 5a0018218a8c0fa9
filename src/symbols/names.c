// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/names.h"

static code_frames *frames_at(struct names *names, u32 mapping, u64 ip)
{
	struct named_code *code = table_get(&names->code, { mapping, ip });

	if (!code->frames)
		code->frames = NEW(code_frames);
	return code->frames;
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
	vec_each (row, &recording->data_names)
		table_get(&names->data, { row->ip, row->address, row->mapping, row->stack })
			->datum = (struct datum){ *row, types_find(&names->types, row->type) };
	vec_each (row, &recording->functions)
		table_get(&names->code, { row->mapping, row->ip })->function = row->name;
	vec_each (row, &recording->code_names)
		vec_push(frames_at(names, row->mapping, row->ip), *row);
	vec_each (row, &recording->stacks)
		if (row->caller < row->id) /* so that no chain can loop */
			table_get(&names->stacks, row->id)->row = *row;
}

const code_frames *names_code(struct names *names, const struct mapping *mapping, u64 ip)
{
	code_frames *frames = frames_at(names, mapping ? mapping->id : 0, ip);

	if (frames->count)
		return frames;
	source_find(&names->sources, mapping, ip, frames);
	if (names->store)
		names->store->take(names->store, TABLE_CODE_NAMES, frames->items, frames->count);
	return frames;
}

const char *names_function(struct names *names, const struct mapping *mapping, u64 ip)
{
	struct named_code *code = table_get(&names->code, { mapping ? mapping->id : 0, ip });

	if (!code->function) {
		code->function = source_find_function(&names->sources, mapping, ip);
		if (names->store)
			sink_put(names->store, TABLE_FUNCTIONS,
				 &(struct function_name){ ip, code->function, code->key.mapping });
	}
	return code->function;
}

struct datum names_data(struct names *names, const struct data_query *query)
{
	u32 mapping = query->code.mapping ? query->code.mapping->id : 0;
	struct datum *datum =
		&table_get(&names->data, { query->code.ip, query->address, mapping, query->stack })
			 ->datum;

	if (datum->row.name)
		return *datum;
	datum->row = (struct data_name){ .ip = query->code.ip,
					 .address = query->address,
					 .name = "",
					 .file = "",
					 .mapping = mapping,
					 .stack = query->stack };
	datum->type = data_find(&names->sources, query, &datum->row);
	datum->row.type = datum->type ? datum->type->row.id : 0;
	if (names->store) {
		type_store(datum->type, names->store);
		sink_put(names->store, TABLE_DATA_NAMES, &datum->row);
	}
	return *datum;
}

const struct stack_frame *names_stack(const struct names *names, u32 id)
{
	const struct indexed_frame *frame = table_find(&names->stacks, id);

	return frame ? &frame->row : NULL;
}

void names_free(struct names *names)
{
	vec_each (code, &names->code) {
		free(code->frames ? code->frames->items : NULL);
		free(code->frames);
	}
	source_cache_free(&names->sources);
	types_free(&names->types);
	table_free(&names->data);
	table_free(&names->code);
	table_free(&names->stacks);
	pool_free(&names->strings);
}
