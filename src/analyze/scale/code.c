// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/scale/code.h"

#include "analyze/findings/callers.h"
#include "analyze/findings/objects.h"
#include "analyze/sleep/kinds.h"
#include "format/stacks.h"
#include "symbols/libraries.h"

enum {
	ORIGIN_SLEEP = UINT16_MAX,
	MAX_LIBRARY_DEPTH = 16 /* how far out the user's own code is looked for */
};

/* Instructions, the innermost first. A caller is given by the last byte of its call. */
struct chain {
	struct code_address frames[MAX_STACK_DEPTH + 1];
	size_t count;
};

static void add_frame(const struct ledger *ledger, const struct process *process, u64 ip,
		      struct chain *chain)
{
	const struct profile *profile = &ledger->analysis->profile;
	const struct mapping *mapping =
		is_kernel_address(ip) ? profile->kernel : process_mapping(process, ip);

	/* The process's own copy of the mapping will move. */
	chain->frames[chain->count++] =
		(struct code_address){ profile_mapping(profile, mapping ? mapping->id : 0), ip };
}

static void add_callers(const struct ledger *ledger, const struct process *process, u32 stack,
			struct chain *chain)
{
	const struct names *names = ledger->analysis->names;

	for (const struct stack_frame *frame = names_stack(names, stack);
	     frame && chain->count < ARRAY_SIZE(chain->frames);
	     frame = names_stack(names, frame->caller))
		add_frame(ledger, process, frame->ip - 1, chain);
}

static const char *symbol_at(const struct ledger *ledger, struct code_address code)
{
	return names_function(ledger->analysis->names, code.mapping, code.ip);
}

static u32 function_at(struct ledger *ledger, struct code_address code)
{
	const char *symbol = symbol_at(ledger, code);
	AUTO_FREE char *module = module_label(code.mapping);

	if (mapping_is_runtime(code.mapping))
		symbol = public_name(symbol);

	const struct function *function = hashmap_get(
		&ledger->functions, analysis_text(ledger->analysis, *symbol ? symbol : module));

	return function - ledger->functions.items;
}

/* The kernel's entry points are named for their system calls, as in __x64_sys_munmap. */
static const char *call_in_kernel(struct ledger *ledger, const struct chain *chain, size_t depth)
{
	while (depth--) {
		const char *symbol = symbol_at(ledger, chain->frames[depth]);
		const char *name = strstr(symbol, "_sys_");

		if (name && starts_with(symbol, "__"))
			return analysis_text(ledger->analysis, name + strlen("_sys_"));
		if (strstr(symbol, "page_fault"))
			return analysis_text(ledger->analysis, PAGE_FAULTS);
	}
	return analysis_text(ledger->analysis, nullptr);
}

static size_t count_kernel_frames(const struct chain *chain)
{
	size_t count = 0;

	while (count < chain->count && is_kernel_address(chain->frames[count].ip))
		count++;
	return count;
}

static enum wait_kind wait_by_names(const struct ledger *ledger, const struct chain *chain,
				    size_t first, size_t last)
{
	for (size_t depth = first; depth <= last && depth < chain->count; depth++) {
		enum wait_kind kind =
			wait_kind_of_function(symbol_at(ledger, chain->frames[depth]));

		if (kind != WAIT_UNKNOWN)
			return kind;
	}
	return WAIT_UNKNOWN;
}

/* Rust and Go link their locks into the program. Gives the depth of such a lock's caller. */
static size_t leave_linked_lock(const struct ledger *ledger, const struct chain *chain,
				size_t first)
{
	size_t outside = first;

	for (size_t depth = first; depth < first + TELLING_FRAMES && depth + 1 < chain->count;
	     depth++) {
		const char *symbol = symbol_at(ledger, chain->frames[depth]);
		bool is_library = starts_with(symbol, "sync.") || strstr(symbol, "std::sys::");

		if (is_library && wait_kind_of_function(symbol) == WAIT_LOCK)
			outside = depth + 1;
	}
	return outside;
}

static void read_chain(struct ledger *ledger, const struct chain *chain, struct site *site)
{
	size_t first = MIN(count_kernel_frames(chain), chain->count - 1);
	size_t own = leave_linked_lock(ledger, chain, first);
	const char *leaf = public_name(symbol_at(ledger, chain->frames[first])), *via = "";

	while (own < chain->count && mapping_is_runtime(chain->frames[own].mapping))
		own++;
	if (own == chain->count || !chain->frames[own].mapping)
		own = first;
	if (own > first)
		via = public_name(symbol_at(ledger, chain->frames[own - 1]));
	site->place = chain->frames[own];
	site->function = function_at(ledger, site->place);
	for (size_t depth = own + 1; depth < chain->count; depth++) {
		u32_vec_add(&site->callers, function_at(ledger, chain->frames[depth]));
		if (site->calls.count < MAX_LIBRARY_DEPTH)
			vec_push(&site->calls, chain->frames[depth]);
	}
	site->via = analysis_text(ledger->analysis, via);
	site->call = analysis_text(ledger->analysis, *via ? via : leaf);
	site->yields = equal(leaf, "sched_yield");
	site->wait = wait_by_names(ledger, chain, first,
				   site_spins(site) ? first + TELLING_FRAMES - 1 : own);
	site->object = site->kernel_function = analysis_text(ledger->analysis, nullptr);
	site->lock = NO_INDEX;
}

static const char *name_watched(struct ledger *ledger, const struct process *process,
				const struct sample *sample, const struct chain *chain)
{
	struct data_query query = { .code = chain->frames[0],
				    .stack = sample->stack,
				    .address = sample->address,
				    .size = MAX(sample->size, 1),
				    .image = process_code_below(process, sample->address) };

	for (size_t i = 1; i < chain->count && query.caller_count < MAX_DATA_CALLERS; i++)
		query.callers[query.caller_count++] =
			(struct code_address){ chain->frames[i].mapping, chain->frames[i].ip + 1 };

	struct object object = { .datum = names_data(ledger->analysis->names, &query) };

	object.start = object.datum.row.base;
	return field_name(ledger->analysis, &object, sample->address, query.size,
			  object_is_variable(&object));
}

static enum site_kind kind_of_sample(const struct sample *sample)
{
	if (sample->origin == ORIGIN_EVENT)
		return SITE_KERNEL;
	if (sample->activity == ACTIVITY_SPINNING || sample->activity == ACTIVITY_SPINNING_ON_LOCK)
		return SITE_SPIN;
	return sample->activity == ACTIVITY_AFTER_CALL ? SITE_AFTER_CALL : SITE_WORK;
}

static void describe_sampled(struct ledger *ledger, const struct process *process,
			     const struct sample *sample, struct site *site)
{
	struct chain chain = {};

	add_frame(ledger, process, sample->ip, &chain);
	add_callers(ledger, process, sample->stack, &chain);
	site->kind = kind_of_sample(sample);
	read_chain(ledger, &chain, site);
	if (site->kind == SITE_KERNEL) {
		site->call = call_in_kernel(ledger, &chain, count_kernel_frames(&chain));
		site->kernel_function =
			analysis_text(ledger->analysis, symbol_at(ledger, chain.frames[0]));
	}
	if (sample->activity == ACTIVITY_SPINNING_ON_LOCK && site->wait == WAIT_UNKNOWN)
		site->wait = WAIT_LOCK;
	if (site->kind == SITE_SPIN && sample->address) {
		site->address = sample->address;
		site->object = name_watched(ledger, process, sample, &chain);
	}
}

u32 site_of_sample(struct ledger *ledger, const struct process *process,
		   const struct sample *sample, u32 finding)
{
	const struct mapping *mapping = process_mapping(process, sample->ip);
	struct site *site =
		hashmap_get(&ledger->sites, { sample->ip, mapping ? mapping->id : 0, sample->stack,
					      finding, sample->origin, sample->activity });

	if (!site->via)
		describe_sampled(ledger, process, sample, site);
	return site - ledger->sites.items;
}

u32 site_of_sleep(struct ledger *ledger, const struct process *process,
		  const struct sleep_site *row, const struct sleep *sleep)
{
	struct site *site = hashmap_get(&ledger->sites, { row->address, row->pid, row->stack,
							  NO_INDEX, ORIGIN_SLEEP, row->call });
	struct chain chain = {};

	if (site->via)
		return site - ledger->sites.items;
	add_callers(ledger, process, row->stack, &chain);
	chain.count = MAX(chain.count, 1);
	site->kind = SITE_SLEEP;
	read_chain(ledger, &chain, site);
	site->yields = false;
	site->wait = sleep->kind;
	site->address = row->address;
	if (!starts_with(sleep->object, "futex 0x"))
		site->object = sleep->object;
	if (row->call == CALL_NONE)
		site->call = analysis_text(ledger->analysis, PAGE_FAULTS);
	return site - ledger->sites.items;
}

/* Of the functions inlined at this place, one that is the user's own; or nullptr. */
static const struct code_name *own_frame(struct ledger *ledger, struct code_address place,
					 bool innermost)
{
	const struct code_name *own = nullptr;

	vec_each (frame, names_code(ledger->analysis->names, place.mapping, place.ip))
		if (!frame->in_library && *frame->function && !(own && innermost))
			own = frame;
	return own;
}

static bool is_in_library(struct ledger *ledger, struct code_address place)
{
	return vec_last(names_code(ledger->analysis->names, place.mapping, place.ip))->in_library;
}

static struct code_share describe(struct ledger *ledger, const struct site *site, bool innermost)
{
	struct analysis *analysis = ledger->analysis;
	const char *symbol = ledger->functions.items[site->function].key, *via = site->via;
	const struct code_name *own = own_frame(ledger, site->place, innermost);
	struct code_address place = site->place;

	/* Templates and the libraries of Rust and Go are in the program, but are not the user's. */
	vec_each (call, &site->calls) {
		if (own || !is_in_library(ledger, place))
			break;
		own = own_frame(ledger, *call, true);
		if (own)
			via = analysis_text(analysis, public_name(symbol_at(ledger, place)));
		place = *call;
	}
	return (struct code_share){
		.symbol = symbol,
		.name = own ? analysis_text(analysis, own->function) : symbol,
		.file = analysis_text(analysis, own ? own->file : nullptr),
		.via = via,
		.keeps_others_waking = ledger->functions.items[site->function].keeps_others_waking,
		.line = own ? own->line : 0
	};
}

struct code_share describe_function(struct ledger *ledger, const struct site *site)
{
	return describe(ledger, site, false);
}

struct code_share describe_wait(struct ledger *ledger, const struct site *site)
{
	return describe(ledger, site, true);
}
