// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/callers.h"

enum {
	MAX_CHAIN = 32
};

/* The kernel's path ends in the name of the symbol that gives its address. */
static const char *module_name(const struct mapping *mapping)
{
	if (!mapping)
		return nullptr;
	return starts_with(mapping->path, KERNEL_PATH) ? KERNEL_PATH : mapping->path;
}

size_t find_callers(const struct analysis *analysis, const struct access *access,
		    struct code_address *callers, size_t limit)
{
	size_t count = 0;

	for (const struct stack_frame *frame = names_stack(analysis->names, access->sample->stack);
	     frame && count < limit; frame = names_stack(analysis->names, frame->caller))
		callers[count++] = (struct code_address){
			profile_code_at(&analysis->profile, access, frame->ip), frame->ip
		};
	return count;
}

const char *public_name(const char *function)
{
	if (starts_with(function, "__GI_"))
		function += strlen("__GI_");
	return function + strspn(function, "_");
}

static struct location location_of(struct analysis *analysis, struct code_address code,
				   const struct code_name *frame, const char *via)
{
	return (struct location){
		.function = analysis_text(analysis, frame->function),
		.file = analysis_text(analysis, frame->file),
		.via = analysis_text(analysis, via ? public_name(via) : nullptr),
		.module = analysis_text(analysis, module_name(code.mapping)),
		.offset = code.ip - (code.mapping ? code.mapping->start - code.mapping->offset : 0),
		.line = frame->line,
		.language = frame->language,
		.in_library = frame->in_library,
	};
}

/* `chain` starts with the instruction itself. The rest are return addresses, just past each call.
 */
static const code_frames *frames_of(struct analysis *analysis, const struct code_address *chain,
				    size_t depth)
{
	return names_code(analysis->names, chain[depth].mapping, chain[depth].ip - (depth > 0));
}

static struct location locate(struct analysis *analysis, const struct code_address *chain,
			      size_t count)
{
	const char *entered = nullptr;

	for (size_t depth = 0; depth < count; depth++) {
		const code_frames *frames = frames_of(analysis, chain, depth);

		vec_each (frame, frames)
			if (!frame->in_library)
				return location_of(analysis, chain[depth], frame, entered);
		if (*vec_last(frames)->function)
			entered = vec_last(frames)->function;
	}
	return location_of(analysis, chain[0], vec_last(frames_of(analysis, chain, 0)), nullptr);
}

static size_t chain_of(const struct analysis *analysis, const struct access *access,
		       struct code_address *chain)
{
	chain[0] = (struct code_address){ profile_mapping(&analysis->profile, access->code_mapping),
					  access->sample->ip };
	return 1 + find_callers(analysis, access, chain + 1, MAX_CHAIN - 1);
}

struct location locate_access(struct analysis *analysis, const struct access *access)
{
	struct code_address chain[MAX_CHAIN];

	return locate(analysis, chain, chain_of(analysis, access, chain));
}

void recognize_code(struct analysis *analysis, const struct access *access, struct object *object)
{
	struct code_address chain[MAX_CHAIN];
	bool atomic = access->sample->kind & ACCESS_ATOMIC;

	for (size_t depth = 0, count = chain_of(analysis, access, chain); depth < count; depth++) {
		vec_each (frame, frames_of(analysis, chain, depth)) {
			object->reaches_user = !frame->in_library;
			if (object->reaches_user)
				return;
			object->by_library = true;
			/* The innermost counts: a channel that calls malloc is then in malloc. */
			if (!object->idiom)
				object->idiom = idiom_of_function(frame->function, atomic,
								  &object->begins_idiom);
		}
	}
}

struct location locate_allocation(struct analysis *analysis, const struct allocation *allocation)
{
	struct code_address call = { profile_mapping(&analysis->profile, allocation->mapping),
				     allocation->ip - 1 };

	return locate(analysis, &call, 1);
}

struct first_touch find_first_touch(struct analysis *analysis, const struct access *access)
{
	const struct access *fault = profile_first_touch(&analysis->profile, access);

	if (!fault)
		return (struct first_touch){};
	return (struct first_touch){ fault->sample->tid, locate_access(analysis, fault) };
}

void name_call_chain(struct analysis *analysis, const struct access *access, location_vec *names)
{
	struct code_address chain[MAX_CHAIN];

	for (size_t depth = 0, count = chain_of(analysis, access, chain); depth < count; depth++)
		vec_each (frame, frames_of(analysis, chain, depth))
			vec_push(names, location_of(analysis, chain[depth], frame, nullptr));
}
