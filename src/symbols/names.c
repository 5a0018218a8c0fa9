// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/names.h"

#include "symbols/source.h"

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
	names->sources = source_cache_new(modules, &names->strings);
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
	source_find(names->sources, mapping, ip, frames);
	if (names->store)
		names->store->take(names->store, TABLE_CODE_NAMES, frames->items, frames->count);
	return frames;
}

const struct stack_frame *names_stack(const struct names *names, u32 id)
{
	const struct indexed_frame *frame = table_find(&names->stacks, id);

	return frame ? &frame->row : NULL;
}

void names_free(struct names *names)
{
	vec_each (code, &names->code) {
		vec_free(code->frames);
		free(code->frames);
	}
	source_cache_free(names->sources);
	table_free(&names->code);
	table_free(&names->stacks);
	pool_free(&names->strings);
}
