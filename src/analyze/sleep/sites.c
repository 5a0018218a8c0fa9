// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/sleep/sites.h"

#include "analyze/findings/callers.h"
#include "analyze/findings/objects.h"
#include "analyze/profile/replay.h"
#include "analyze/sleep/kinds.h"
#include "format/stacks.h"
#include "names/futex.h"
#include "symbols/libraries.h"

#include <inttypes.h>

struct site_namer {
	struct names names;
	struct pool *strings;
};

static const char *printable(struct site_namer *namer, const char *bytes)
{
	return pool_take(namer->strings, text_printable(bytes ?: ""));
}

static const char *name_futex(struct site_namer *namer, const struct process *process,
			      const struct sleep_site *site)
{
	struct code_address frames[MAX_STACK_DEPTH];
	struct futex_query query = { .frames = frames,
				     .stack = site->stack,
				     .address = site->address,
				     .image = process_code_below(process, site->address) };
	const struct stack_frame *frame = names_stack(&namer->names, site->stack);
	const char *entered;

	while (frame && query.frame_count < MAX_STACK_DEPTH) {
		frames[query.frame_count++] =
			(struct code_address){ process_mapping(process, frame->ip - 1), frame->ip };
		frame = names_stack(&namer->names, frame->caller);
	}

	struct object object = { .datum = futex_find(&namer->names, &query, &entered) };

	/* A join waits on a word of the C library's own, whose address would say nothing. */
	if (!object.datum.row.storage && strstr(entered, "join"))
		return "";
	if (!object.datum.row.storage)
		return pool_format(namer->strings, "futex %#" PRIx64, site->address);
	object.start = object.datum.row.base;

	AUTO_FREE char *name =
		object_name(&object, site->address, sizeof(u32), object_is_variable(&object));

	return printable(namer, name);
}

static struct sleep_frame name_frame(struct site_namer *namer, const struct mapping *mapping,
				     const struct code_name *code)
{
	AUTO_FREE char *module = module_label(mapping);
	bool runtime = mapping_is_runtime(mapping);
	const char *function = code->function;

	if (!*function)
		function = module;
	else if (runtime)
		function = public_name(function);
	return (struct sleep_frame){ .function = printable(namer, function),
				     .file = printable(namer, code->file),
				     .line = code->line,
				     .in_library = code->in_library || runtime };
}

static struct sleep name_site(struct site_namer *namer, const struct process *process,
			      const struct sleep_site *site)
{
	struct sleep sleep = { .object = "" };
	const struct stack_frame *frame = names_stack(&namer->names, site->stack);

	if (site->address)
		sleep.object = name_futex(namer, process, site);
	for (size_t depth = 0; frame && depth <= MAX_STACK_DEPTH; depth++) {
		const struct mapping *mapping = process_mapping(process, frame->ip - 1);
		const code_frames *inlined = names_code(&namer->names, mapping, frame->ip - 1);

		vec_each (code, inlined)
			vec_push(&sleep.frames, name_frame(namer, mapping, code));
		frame = names_stack(&namer->names, frame->caller);
	}
	sleep.kind = wait_kind_of_sleep(site, &sleep);
	return sleep;
}

/* Lines within a library do not tell sleeps apart. */
static char *key_of(const struct sleep *sleep)
{
	char *key;
	size_t length;
	FILE *out = checked(open_memstream(&key, &length));

	fputs(sleep->object, out);
	vec_each (frame, &sleep->frames)
		fprintf(out, "\n%s:%u", frame->function, frame->in_library ? 0 : frame->line);
	fclose(out);
	return key;
}

/* Takes over the sleep, and gives the index of its group. */
static u32 add_to_group(struct sleep_sites *sites, struct sleep sleep, struct pool *strings)
{
	struct sleep_group *group = hashmap_get(&sites->groups, pool_take(strings, key_of(&sleep)));

	if (group->sleep.object)
		sleep_free(&sleep);
	else
		group->sleep = sleep;
	return group - sites->groups.items;
}

void group_sleep_sites(struct sleep_sites *sites, const struct recording *recording,
		       struct modules *modules, struct pool *strings)
{
	CLEANUP(replay_free) struct replay replay = { .recording = recording };
	struct site_namer namer = { .strings = strings };

	*sites = (struct sleep_sites){};
	names_init(&namer.names, recording, modules, nullptr);
	add_to_group(sites, (struct sleep){ .object = "" }, strings);
	vec_each (site, &recording->sleep_sites) {
		const struct process *process = replay_process(&replay, site->time, site->pid);
		struct grouped_site *grouped = hashmap_get(&sites->sites, site->id);

		grouped->group = add_to_group(sites, name_site(&namer, process, site), strings);
		grouped->blocked = site->blocked;
		grouped->holder = site->holder;
	}
	names_free(&namer.names);
}

void sleep_sites_free(struct sleep_sites *sites)
{
	vec_each (group, &sites->groups)
		sleep_free(&group->sleep);
	hashmap_free(&sites->groups);
	hashmap_free(&sites->sites);
}
