// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/callers.h"

enum {
	MAX_CHAIN = 32
};

size_t find_callers(const struct report *report, const struct access *access,
		    struct code_address *callers, size_t limit)
{
	size_t count = 0;

	for (const struct stack_frame *frame = names_stack(report->names, access->sample->stack);
	     frame && count < limit; frame = names_stack(report->names, frame->caller))
		callers[count++] =
			(struct code_address){ profile_code_at(&report->profile, access, frame->ip),
					       frame->ip };
	return count;
}

const char *public_name(const char *function)
{
	function += starts_with(function, "__GI_") ? strlen("__GI_") : 0;
	return function + strspn(function, "_");
}

static struct location location_of(struct report *report, struct code_address code,
				   const struct code_name *frame, const char *via)
{
	return (struct location){
		.function = report_text(report, frame->function),
		.file = report_text(report, frame->file),
		.via = report_text(report, via ? public_name(via) : NULL),
		.module = report_text(report, code.mapping ? code.mapping->path : NULL),
		.offset = code.ip - (code.mapping ? code.mapping->start - code.mapping->offset : 0),
		.line = frame->line,
		.language = frame->language,
	};
}

/* `chain` starts with the instruction itself. The rest are return addresses, just past each call.
 */
static const code_frames *frames_of(struct report *report, const struct code_address *chain,
				    size_t depth)
{
	return names_code(report->names, chain[depth].mapping, chain[depth].ip - (depth > 0));
}

static struct location locate(struct report *report, const struct code_address *chain, size_t count)
{
	const char *entered = NULL;

	for (size_t depth = 0; depth < count; depth++) {
		const code_frames *frames = frames_of(report, chain, depth);

		vec_each (frame, frames)
			if (!frame->in_library)
				return location_of(report, chain[depth], frame, entered);
		entered = *vec_last(frames)->function ? vec_last(frames)->function : entered;
	}
	return location_of(report, chain[0], vec_last(frames_of(report, chain, 0)), NULL);
}

static size_t chain_of(const struct report *report, const struct access *access,
		       struct code_address *chain)
{
	chain[0] = (struct code_address){ profile_mapping(&report->profile, access->code_mapping),
					  access->sample->ip };
	return 1 + find_callers(report, access, chain + 1, MAX_CHAIN - 1);
}

struct location locate_access(struct report *report, const struct access *access)
{
	struct code_address chain[MAX_CHAIN];

	return locate(report, chain, chain_of(report, access, chain));
}

struct location locate_allocation(struct report *report, const struct allocation *allocation)
{
	return locate(
		report,
		&(struct code_address){ profile_mapping(&report->profile, allocation->mapping),
					allocation->ip - 1 },
		1);
}

struct first_touch find_first_touch(struct report *report, const struct access *access)
{
	const struct access *fault = profile_first_touch(&report->profile, access);

	return fault ? (struct first_touch){ fault->sample->tid, locate_access(report, fault) }
		     : (struct first_touch){ 0 };
}

void name_call_chain(struct report *report, const struct access *access, location_vec *names)
{
	struct code_address chain[MAX_CHAIN];

	for (size_t depth = 0, count = chain_of(report, access, chain); depth < count; depth++)
		vec_each (frame, frames_of(report, chain, depth))
			vec_push(names, location_of(report, chain[depth], frame, NULL));
}
