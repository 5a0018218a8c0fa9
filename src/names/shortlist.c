// SPDX-License-Identifier: GPL-2.0-or-later
#include "names/shortlist.h"

#include "format/data_source.h"
#include "format/stacks.h"
#include "os/topology.h"

enum {
	MAX_LISTED = 1 << 14,
	MAX_LISTED_FUNCTIONS = 1 << 15,
	/* Of those that are not essential, this many get names. */
	MAX_BUSIEST_ACCESSES = 1024,
	MAX_BUSIEST_SITES = 4096,
	BLOCKS = 1 << 15,
	SMALL_MAPPING = 1 << 20, /* it may be a program's variables, which lines tell apart */
	/* A hardware sample weighs its latency. Any other weighs as a load from another core. */
	USUAL_WEIGHT = 100,
	BUSY_WEIGHT = 4 * USUAL_WEIGHT,
	ENOUGH_EVIDENCE = 4,
	WEIGHT_RANKS = 64,
	RANKS = 2 * WEIGHT_RANKS,
};

/* What was lately seen of a block as large as the largest line. A newer one takes its slot. */
struct block {
	u32 hash, tid;
	u8 evidence; /* that it is written to */
	bool shared;
};

static bool block_is_contended(const struct shortlist *list, u32 hash)
{
	const struct block *block = list->blocks ? &list->blocks[hash % BLOCKS] : nullptr;

	return hash && block && block->hash == hash && block->shared &&
	       block->evidence >= ENOUGH_EVIDENCE;
}

/* An access can be listed before the second thread comes to its block. */
static void update_essentials(struct shortlist *list)
{
	vec_each (access, &list->lists[REQUEST_ACCESS])
		access->essential |= block_is_contended(list, access->block);
}

static size_t rank_of(const struct listed *item)
{
	size_t magnitude = WEIGHT_RANKS - 1 - __builtin_clzll(item->weight | 1);

	return item->essential ? WEIGHT_RANKS + magnitude : magnitude;
}

/* Keeps the `limit` indexes of the highest ranks, in order. A sort would hold up the recorder. */
static void keep_highest(const listed_map *table, u32_vec *indexes, size_t limit)
{
	size_t counts[RANKS] = {}, lowest = RANKS - 1, room = limit, kept = 0;

	vec_each (index, indexes)
		counts[rank_of(&table->items[*index])]++;
	for (; lowest && counts[lowest] < room; lowest--)
		room -= counts[lowest];
	vec_each (index, indexes) {
		size_t rank = rank_of(&table->items[*index]);

		if (rank < lowest || (rank == lowest && !room))
			continue;
		room -= rank == lowest;
		indexes->items[kept++] = *index;
	}
	indexes->count = kept;
}

static u32 keep_mapping(mapping_map *mappings, const struct mapping *mapping)
{
	if (!mapping)
		return 0;
	hashmap_get(mappings, mapping->id)->row = *mapping;
	return mapping->id;
}

static void copy_references(const struct shortlist *list, const struct listed *item,
			    mapping_map *mappings, frame_map *frames)
{
	const struct listed_frame *frame =
		hashmap_find(&list->frames, { item->stack, item->space });

	keep_mapping(mappings, mapping_by_id(&list->mappings, item->key.mapping));
	keep_mapping(mappings, mapping_by_id(&list->mappings, item->image));
	while (frame && !hashmap_find(frames, frame->key)) {
		*hashmap_get(frames, frame->key) = *frame;
		keep_mapping(mappings, mapping_by_id(&list->mappings, frame->mapping));
		frame = hashmap_find(&list->frames, { frame->caller, item->space });
	}
}

static void drop_unused_references(struct shortlist *list)
{
	mapping_map mappings = {};
	frame_map frames = {};

	for (size_t kind = 0; kind < REQUEST_KINDS; kind++)
		vec_each (item, &list->lists[kind])
			copy_references(list, item, &mappings, &frames);
	hashmap_free(&list->mappings);
	hashmap_free(&list->frames);
	list->mappings = mappings;
	list->frames = frames;
	list->references_kept = mappings.count + frames.count;
}

static void drop_lighter_half(struct shortlist *list, enum request_kind kind)
{
	listed_map *table = &list->lists[kind];
	AUTO_VEC u32_vec kept = {};

	if (kind == REQUEST_ACCESS) {
		update_essentials(list);
		list->overflowed = true;
	}
	for (u32 i = 0; i < table->count; i++)
		vec_push(&kept, i);
	keep_highest(table, &kept, table->count / 2);
	table->count = 0;
	vec_each (index, &kept)
		table->items[table->count++] = table->items[*index];
	hashmap_reindex(&table->index, table->items, table->count, sizeof(struct listed),
			sizeof(struct listed_key));
	if (list->mappings.count + list->frames.count > 2 * list->references_kept + MAX_LISTED)
		drop_unused_references(list);
}

/* Its weight is 0 if it is new. */
static struct listed *find_or_add(struct shortlist *list, enum request_kind kind,
				  struct listed_key key)
{
	if (list->lists[kind].count >=
	    (kind == REQUEST_FUNCTION ? MAX_LISTED_FUNCTIONS : MAX_LISTED))
		drop_lighter_half(list, kind);
	return hashmap_get(&list->lists[kind], key);
}

static void keep_stack(struct shortlist *list, const struct process *process, u32 stack)
{
	const struct stack_frame *frame = follower_frame(&list->follower, stack);

	while (frame && !hashmap_find(&list->frames, { frame->id, process->space })) {
		const struct mapping *code =
			follower_mapping(&list->follower, process, frame->ip - 1);
		struct listed_frame *kept =
			hashmap_get(&list->frames, { frame->id, process->space });

		kept->ip = frame->ip;
		kept->caller = frame->caller;
		kept->mapping = keep_mapping(&list->mappings, code);
		frame = follower_frame(&list->follower, frame->caller);
	}
}

static void describe(struct shortlist *list, struct listed *item, const struct process *process,
		     const struct sample *sample)
{
	const struct mapping *image =
		is_kernel_address(sample->address)
			? follower_mapping(&list->follower, process, sample->address)
			: process_code_below(process, sample->address);

	item->address = sample->address;
	item->stack = sample->stack;
	item->pid = process->key;
	item->space = process->space;
	item->image = keep_mapping(&list->mappings, image);
	item->size = MAX(sample->size, 1);
	item->has_base = sample->flags & SAMPLE_HAS_BASE;
	item->base_offset = (i32)sample->base_offset;
	keep_mapping(&list->mappings, follower_mapping(&list->follower, process, sample->ip));
	keep_stack(list, process, sample->stack);
}

static void add_code(struct shortlist *list, enum request_kind kind, const struct mapping *code,
		     u64 ip)
{
	if (!code)
		return;

	struct listed *item =
		find_or_add(list, kind, (struct listed_key){ .ip = ip, .mapping = code->id });

	keep_mapping(&list->mappings, code);
	item->essential = kind == REQUEST_CODE;
	item->weight += USUAL_WEIGHT;
}

static void add_callers(struct shortlist *list, const struct process *process, u32 stack)
{
	const struct stack_frame *frame = follower_frame(&list->follower, stack);

	for (size_t depth = 0; frame && depth <= MAX_STACK_DEPTH; depth++) {
		add_code(list, REQUEST_FUNCTION,
			 follower_mapping(&list->follower, process, frame->ip - 1), frame->ip - 1);
		frame = follower_frame(&list->follower, frame->caller);
	}
}

/* A sample, and where it lies. */
struct located_sample {
	struct sample sample;
	const struct process *process;
	const struct mapping *code, *data;
	u64 weight;
	u32 block;
};

static void add_site(struct shortlist *list, const struct located_sample *at)
{
	const struct listed_key key = {
		.ip = at->sample.ip,
		.address = at->data && at->data->size <= SMALL_MAPPING
				   ? at->sample.address / DEFAULT_LINE_SIZE
				   : 0,
		.mapping = at->code->id,
		.stack = at->data ? at->data->id : 0,
	};
	struct listed *site = find_or_add(list, REQUEST_SITE, key);
	bool is_new = !site->weight;

	site->weight += at->weight;
	if (is_new) {
		describe(list, site, at->process, &at->sample);
		add_code(list, REQUEST_FUNCTION, at->code, key.ip);
	}
}

static struct listed *add_access(struct shortlist *list, const struct located_sample *at)
{
	const struct listed_key key = { at->sample.ip, at->sample.address,
					at->code ? at->code->id : 0, at->sample.stack };
	struct listed *access = find_or_add(list, REQUEST_ACCESS, key);

	if (!access->weight)
		describe(list, access, at->process, &at->sample);
	access->weight += at->weight;
	access->block = at->block;
	access->essential |= block_is_contended(list, at->block);
	return access;
}

/* The analysis may place such a hit anywhere in its word. */
static void add_whole_word(struct shortlist *list, struct located_sample *at)
{
	size_t step = MAX(at->sample.size, 1);

	for (size_t offset = 0; offset < WATCH_WORD; offset += step) {
		add_access(list, at);
		at->sample.address += step;
	}
}

/* A PMU shows what a write costs: a transfer proves one, and misses hint at one. */
static int evidence_of_writes(const struct sample *sample, enum memory_class class)
{
	if (sample->origin != ORIGIN_HARDWARE)
		return sample->kind & ACCESS_WRITE ? ENOUGH_EVIDENCE : 0;
	return class_is_transfer(class) ? ENOUGH_EVIDENCE : class_is_miss(class, sample->flags);
}

/* Notes the access in its block. False if that is the first that is known of the block. */
static bool touch_block(struct shortlist *list, struct located_sample *at, enum memory_class class)
{
	const struct sample *sample = &at->sample;
	struct place place =
		place_of_line(process_place(at->process, at->data, sample->address), MAX_LINE_SIZE);

	if (!list->blocks)
		list->blocks = allocate(BLOCKS, sizeof(struct block));
	at->block = hash_bytes(&place, sizeof(place));

	struct block *block = &list->blocks[at->block % BLOCKS];
	bool known = block->hash == at->block;

	if (!known)
		*block = (struct block){ .hash = at->block, .tid = sample->tid };
	block->shared |= block->tid != sample->tid || class_is_transfer(class);
	block->evidence = MIN(block->evidence + evidence_of_writes(sample, class), ENOUGH_EVIDENCE);
	return known;
}

static void take_access(struct shortlist *list, struct located_sample *at, enum memory_class class)
{
	bool revisited = at->sample.address && touch_block(list, at, class);
	bool promising = at->sample.origin == ORIGIN_HARDWARE ? block_is_contended(list, at->block)
							      : revisited || at->sample.probe;

	/* A program that sweeps through its memory would only churn the list. */
	if (list->overflowed && !promising)
		return;
	if (at->sample.flags & SAMPLE_WORD_ONLY)
		add_whole_word(list, at);
	else
		add_access(list, at);
}

/* A page fault is shown as the code that first touched a page. */
static void take_fault(struct shortlist *list, struct located_sample *at)
{
	at->sample.address = 0;
	add_access(list, at)->essential = true;
}

static void take_sample(struct shortlist *list, const struct sample *sample)
{
	struct follower *follower = &list->follower;
	const struct process *process = follower_process(follower, sample->time, sample->pid);
	enum memory_class class = sample_class(sample);
	bool is_event = sample->origin == ORIGIN_EVENT;
	struct located_sample at = {
		.sample = *sample,
		.process = process,
		.code = follower_mapping(follower, process, sample->ip),
		.data = follower_mapping(follower, process, sample->address),
		.weight = USUAL_WEIGHT,
	};

	if (sample->origin == ORIGIN_HARDWARE &&
	    (sample->latency || !class_is_miss(class, sample->flags)))
		at.weight = MAX(sample->latency, 1);
	list->has_events |= is_event || sample->origin == ORIGIN_HARDWARE;
	if (at.code && !sample->probe && (sample->kind || sample->origin != ORIGIN_HARDWARE))
		add_site(list, &at);
	if (!sample->probe)
		add_callers(list, process, sample->stack);
	if (sample->kind)
		take_access(list, &at, class);
	else if (is_event && sample->address)
		take_fault(list, &at);
}

static void take_allocation(struct shortlist *list, const struct allocation *row)
{
	/* An object can be older than the mappings that were last applied, but never newer. */
	const struct process *process = follower_process(&list->follower, row->time, row->pid);
	const struct mapping *code = process_mapping(process, row->ip);

	if (code && code->id == row->mapping)
		add_code(list, REQUEST_CODE, code, row->ip - 1);
}

static void take_sleep_site(struct shortlist *list, const struct sleep_site *site)
{
	const struct process *process = follower_process(&list->follower, site->time, site->pid);
	const struct stack_frame *frame = follower_frame(&list->follower, site->stack);

	for (size_t depth = 0; frame && depth <= MAX_STACK_DEPTH; depth++) {
		add_code(list, REQUEST_CODE, process_mapping(process, frame->ip - 1),
			 frame->ip - 1);
		frame = follower_frame(&list->follower, frame->caller);
	}
	add_callers(list, process, site->stack);
	if (!site->address)
		return;

	/* Processes can have equal stacks and addresses, so the key's ip tells them apart. */
	const struct listed_key key = { .ip = process->space,
					.address = site->address,
					.stack = site->stack };
	struct listed *futex = find_or_add(list, REQUEST_FUTEX, key);

	describe(list, futex, process,
		 &(struct sample){ .address = site->address, .stack = site->stack });
	futex->essential = true;
	futex->weight += USUAL_WEIGHT;
}

static void take_fact(struct shortlist *list, const struct fact *fact)
{
	if (equal(fact->name, "call_chains"))
		list->call_chains = fact->number;
}

void shortlist_take(struct shortlist *list, enum table_id table, const void *rows, size_t count)
{
	if (table != TABLE_SAMPLES)
		follower_take(&list->follower, table, rows, count);
	for (size_t i = 0; i < count; i++) {
		if (table == TABLE_SAMPLES)
			take_sample(list, (const struct sample *)rows + i);
		else if (table == TABLE_ALLOCATIONS)
			take_allocation(list, (const struct allocation *)rows + i);
		else if (table == TABLE_SLEEP_SITES)
			take_sleep_site(list, (const struct sleep_site *)rows + i);
		else if (table == TABLE_FACTS)
			take_fact(list, (const struct fact *)rows + i);
	}
}

static void visit_item(const struct shortlist *list, enum request_kind kind,
		       const struct listed *item, request_visitor *visit, void *context)
{
	const struct listed_frame *frame =
		hashmap_find(&list->frames, { item->stack, item->space });
	struct name_request request = {
		.kind = kind,
		.mapping = item->key.mapping,
		.image = item->image,
		.stack = item->stack,
		.size = item->size,
		.ip = item->key.ip,
		.address = item->address,
		.base_offset = item->base_offset,
		.has_base = item->has_base,
		.names_all_callers = list->call_chains && item->essential,
	};

	if (item->address)
		request.thread_pointer =
			follower_thread_pointer(&list->follower, item->pid, item->address);
	for (; frame && request.caller_count < MAX_REQUEST_CALLERS; request.caller_count++) {
		request.caller_mappings[request.caller_count] = frame->mapping;
		request.caller_ips[request.caller_count] = frame->ip;
		frame = hashmap_find(&list->frames, { frame->caller, item->space });
	}
	visit(context, &request);
}

void shortlist_each_new(struct shortlist *list, size_t limit, request_visitor *visit, void *context)
{
	update_essentials(list);
	for (enum request_kind kind = 0; kind < REQUEST_KINDS; kind++) {
		listed_map *table = &list->lists[kind];
		AUTO_VEC u32_vec chosen = {};

		vec_each (item, table)
			if (!item->requested && (item->essential || item->weight >= BUSY_WEIGHT ||
						 kind == REQUEST_FUNCTION))
				vec_push(&chosen, item - table->items);
		keep_highest(table, &chosen, limit);
		vec_each (index, &chosen) {
			table->items[*index].requested = true;
			visit_item(list, kind, &table->items[*index], visit, context);
		}
	}
}

void shortlist_each_essential(struct shortlist *list, request_visitor *visit, void *context)
{
	update_essentials(list);
	for (enum request_kind kind = 0; kind < REQUEST_KINDS; kind++)
		vec_each (item, &list->lists[kind])
			if (item->essential)
				visit_item(list, kind, item, visit, context);
}

static int by_weight(const void *a, const void *b)
{
	const struct listed *x = a, *y = b;

	return COMPARE(y->weight, x->weight) ?: memcmp(&x->key, &y->key, sizeof(x->key));
}

static void visit_busiest(struct shortlist *list, enum request_kind kind, size_t limit,
			  request_visitor *visit, void *context)
{
	size_t visited = 0;

	hashmap_sort(&list->lists[kind], by_weight);
	vec_each (item, &list->lists[kind])
		if (!item->essential && visited++ < limit)
			visit_item(list, kind, item, visit, context);
}

void shortlist_each_other(struct shortlist *list, request_visitor *visit, void *context)
{
	visit_busiest(list, REQUEST_ACCESS, MAX_BUSIEST_ACCESSES, visit, context);
	visit_busiest(list, REQUEST_SITE, MAX_BUSIEST_SITES, visit, context);
	vec_each (item, &list->lists[REQUEST_FUNCTION])
		visit_item(list, REQUEST_FUNCTION, item, visit, context);
}

void shortlist_free(struct shortlist *list)
{
	for (size_t kind = 0; kind < REQUEST_KINDS; kind++)
		hashmap_free(&list->lists[kind]);
	hashmap_free(&list->mappings);
	hashmap_free(&list->frames);
	free(list->blocks);
	follower_free(&list->follower);
}
