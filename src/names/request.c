// SPDX-License-Identifier: GPL-2.0-or-later
#include "names/request.h"

#include "names/futex.h"

const struct mapping *mapping_by_id(const mapping_map *mappings, u32 id)
{
	const struct numbered_mapping *found = hashmap_find(mappings, id);

	return found ? &found->row : nullptr;
}

static bool is_users_code(const code_frames *frames)
{
	vec_each (frame, frames)
		if (!frame->in_library)
			return true;
	return false;
}

static void name_access(const struct name_request *request, const mapping_map *mappings,
			const struct code_address *callers, struct names *names)
{
	struct data_query query = {
		.code = { mapping_by_id(mappings, request->mapping), request->ip },
		.caller_count = MIN(request->caller_count, MAX_DATA_CALLERS),
		.stack = request->stack,
		.address = request->address,
		.size = request->size,
		.has_base = request->has_base,
		.base_offset = request->base_offset,
		.image = mapping_by_id(mappings, request->image),
		.thread_pointer = request->thread_pointer,
	};
	const code_frames *frames = names_code(names, query.code.mapping, query.code.ip);

	for (size_t i = 0; i < request->caller_count; i++) {
		if (is_users_code(frames) && !request->names_all_callers)
			break;
		frames = names_code(names, callers[i].mapping, callers[i].ip - 1);
	}
	memcpy(query.callers, callers, query.caller_count * sizeof(*callers));
	if (query.address)
		names_data(names, &query);
}

static void name_futex(const struct name_request *request, const mapping_map *mappings,
		       const struct code_address *callers, struct names *names)
{
	const struct futex_query query = { .frames = callers,
					   .frame_count = request->caller_count,
					   .stack = request->stack,
					   .address = request->address,
					   .image = mapping_by_id(mappings, request->image) };
	const char *entered;

	futex_find(names, &query, &entered);
}

void name_request_answer(const struct name_request *request, const mapping_map *mappings,
			 struct names *names)
{
	const struct mapping *mapping = mapping_by_id(mappings, request->mapping);
	struct code_address callers[MAX_REQUEST_CALLERS];

	for (size_t i = 0; i < request->caller_count; i++) {
		callers[i].mapping = mapping_by_id(mappings, request->caller_mappings[i]);
		callers[i].ip = request->caller_ips[i];
	}
	if (request->kind == REQUEST_FUNCTION)
		names_function(names, mapping, request->ip);
	else if (request->kind == REQUEST_CODE)
		names_code(names, mapping, request->ip);
	else if (request->kind == REQUEST_FUTEX)
		name_futex(request, mappings, callers, names);
	else
		name_access(request, mappings, callers, names);
}
