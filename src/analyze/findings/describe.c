// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/describe.h"

#include "analyze/findings/callers.h"
#include "analyze/findings/objects.h"

/* Naming is slow, and no reader gets past this many instructions on one line. */
enum {
	MAX_USES = 96
};

/* The accesses that one instruction made to one offset. */
struct use {
	struct {
		u64 ip;
		u32 mapping, stack, group;
		u16 offset, size;
	} key;
	const struct access *example;
	struct object object;
	u32_vec tids;
	double heat;
	thread_costs by_thread; /* the parts of `heat` */
	u64 samples, hits;
	u8 kind;
	struct memory_counts counts;
};

struct known_stack {
	struct {
		u64 ip, mapping;
		u32 offset, tid;
	} key;
	const struct access *access;
};

/* Uses that agree in all of these make one row. */
struct row_identity {
	const char *name, *module, *function, *file;
	u64 code_offset;
	u32 line, group, offset, size;
};

struct row_index {
	struct row_identity key;
	size_t number; /* from 1 */
};

typedef HASHMAP(struct row_index) row_map;
typedef HASHMAP(struct use) use_map;
typedef HASHMAP(struct known_stack) stack_map;

/* Most samples have no stack, but a probe's hit at the same instruction and offset does. */
static const struct access *with_stack(const stack_map *stacks, const struct access *access,
				       u32 offset)
{
	const struct sample *sample = access->sample;
	const struct known_stack *known =
		hashmap_find(stacks, { sample->ip, access->code_mapping, offset, sample->tid });

	if (!known)
		known = hashmap_find(stacks, { sample->ip, access->code_mapping, offset, 0 });
	return known && !sample->stack ? known->access : access;
}

/* A probe's hits come first, since they may be all that shows a writer. */
static int by_importance(const void *a, const void *b)
{
	const struct use *x = a, *y = b;

	if ((x->hits > 0) != (y->hits > 0))
		return x->hits > 0 ? -1 : 1;
	if (x->heat != y->heat)
		return COMPARE(y->heat, x->heat);
	return COMPARE(y->samples, x->samples) ?: memcmp(&x->key, &y->key, sizeof(x->key));
}

static u32 group_of(const struct sample *sample, u32 row_keys)
{
	if (row_keys & ROWS_BY_THREAD)
		return sample->tid;
	return row_keys & ROWS_BY_PROCESS ? sample->pid : 0;
}

static void free_use(struct use *use)
{
	vec_free(&use->tids);
	hashmap_free(&use->by_thread);
}

static void gather_uses(const struct analysis *analysis, const struct line *line, bool all,
			bool with_updates, use_map *uses)
{
	const struct profile *profile = &analysis->profile;
	const u32 keys = analysis->options->row_keys;
	AUTO_HASHMAP stack_map stacks = {};

	vec_each (access, line) {
		if (!access->sample->stack)
			continue;
		hashmap_get(&stacks, { access->sample->ip, access->code_mapping,
				       access_offset(profile, access), access->sample->tid })
			->access = access;
		hashmap_get(&stacks, { access->sample->ip, access->code_mapping,
				       access_offset(profile, access), 0 })
			->access = access;
	}
	vec_each (access, line) {
		if (!all && (!access->contended || (access->borrowed && !access->weight)))
			continue;

		u32 offset = access_offset(profile, access);
		const struct access *example = with_stack(&stacks, access, offset);
		struct use *use = hashmap_get(
			uses, { access->sample->ip, access->code_mapping, example->sample->stack,
				group_of(access->sample, keys), offset, access->size });

		if (!use->example)
			use->example = example;
		use->heat += access->weight;
		if (access->weight > 0)
			hashmap_get(&use->by_thread, access->sample->tid)->cost += access->weight;
		/* Where probes saw the ping-pong, their hits show the store itself. */
		use->kind |= with_updates ? access_kind(access) : access->sample->kind;
		if (access->sample->probe)
			use->hits++;
		else
			use->samples += access_samples(access);
		if (!access->borrowed)
			u32_vec_add(&use->tids, access->sample->tid);
		counts_add_access(&use->counts, access);
	}
}

static void keep_important(use_map *uses, size_t limit)
{
	hashmap_sort(uses, by_importance);
	for (; uses->count > limit; uses->count--)
		free_use(vec_last(uses));
}

static void free_uses(use_map *uses)
{
	vec_each (use, uses)
		free_use(use);
	hashmap_free(uses);
}

/* The strings are pooled, so their addresses tell them apart. */
static struct row_identity identity_of(const struct draft_access *row, u32 row_keys)
{
	const struct location *where = &row->value.where;
	struct row_identity key = { .name = row->value.name,
				    .group = row->group,
				    .offset = row->value.offset,
				    .size = row->value.size };

	if (row_keys & ROWS_BY_MODULE)
		key.module = where->module;
	if (row_keys && !(row_keys & ROWS_BY_CODE))
		return key;
	key.module = where->module;
	key.function = where->function;
	key.file = where->file;
	key.line = where->line;
	key.code_offset = *where->function ? 0 : where->offset;
	return key;
}

/* A lock is one object, however many words its code touches. */
static void widen_to_lock(const struct profile *profile, struct draft_access *row)
{
	u64 line_start = row->position - row->value.offset;
	struct path path;

	object_path(&row->object, row->position, row->value.size, &path);

	const struct type *leaf = path_leaf(&path, row->object.datum.type);
	u64 start = row->object.start + (path.count ? vec_last(&path)->offset : 0);

	if (!leaf || leaf->row.kind != TYPE_LOCK || row->position - start >= leaf->row.size)
		return;
	row->value.lock = true;
	row->position = MAX(start, line_start);
	row->value.offset = row->position - line_start;
	row->value.size =
		MIN(start + leaf->row.size - row->position, profile->line_size - row->value.offset);
}

static struct draft_access describe_use(struct analysis *analysis, const struct use *use)
{
	struct draft_access row = {
		.value.offset = use->key.offset,
		.value.size = use->key.size,
		.group = use->key.group,
		.position = use->example->place.position,
		.object = use->object,
		.value.where = locate_access(analysis, use->example),
		.example = use->example,
	};

	widen_to_lock(&analysis->profile, &row);
	row.value.name = field_name(analysis, &row.object, row.position, row.value.size, true);
	row.value.generic_name =
		field_name(analysis, &row.object, row.position, row.value.size, false);
	return row;
}

static void find_objects(struct analysis *analysis, use_map *uses)
{
	vec_each (use, uses) {
		use->object = find_object(analysis, use->example);
		recognize_code(analysis, use->example, &use->object);
	}
	for (size_t i = 0; i < MIN(uses->count, MAX_USES); i++)
		vec_each (use, uses)
			object_improve(&use->object, &uses->items[i].object,
				       use->example->place.position);
}

static bool has_call_chains(const struct analysis *analysis)
{
	return recording_number(analysis->profile.recording, "call_chains");
}

static void add_use(struct analysis *analysis, const struct use *use, const struct sharing *sharing,
		    row_map *rows, struct draft_line *out)
{
	struct draft_access described = describe_use(analysis, use);
	struct row_index *index =
		hashmap_get(rows, identity_of(&described, analysis->options->row_keys));
	int number = field_of(&sharing->fields, &analysis->profile, use->example);

	if (!index->number) {
		vec_push(&out->accesses, described);
		index->number = out->accesses.count;
	}

	struct draft_access *row = &out->accesses.items[index->number - 1];

	row->value.kind |= use->kind;
	if (number >= 0) {
		const struct field *field = &sharing->fields.items[number];

		row->value.shared |= field->shared;
		row->value.lock |= field->lock;
		row->fields |= FIELD_BIT(number);
		row->apart |= field->apart;
	}
	/* Of the ways to get here, show one that most samples took. */
	if (has_call_chains(analysis) && (!row->value.chain.count || use->heat > row->value.cost)) {
		row->value.chain.count = 0;
		name_call_chain(analysis, use->example, &row->value.chain);
	}
	row->value.cost += use->heat;
	vec_each (part, &use->by_thread)
		hashmap_get(&row->value.by_thread, part->key)->cost += part->cost;
	row->value.samples += use->samples;
	row->value.hits += use->hits;
	counts_add(&row->value.counts, &use->counts);
	vec_each (tid, &use->tids)
		u32_vec_add(&row->value.tids, *tid);
}

static int by_offset(const void *a, const void *b)
{
	const struct report_access *x = &((const struct draft_access *)a)->value;
	const struct report_access *y = &((const struct draft_access *)b)->value;

	if (x->offset != y->offset)
		return COMPARE(x->offset, y->offset);
	if (x->size != y->size)
		return COMPARE(x->size, y->size);
	return COMPARE(y->cost, x->cost) ?: COMPARE(x->where.offset, y->where.offset);
}

static void finish_rows(struct draft_line *line)
{
	double heat = 0;
	size_t label = 0;

	vec_sort(&line->accesses, by_offset);
	vec_each (row, &line->accesses)
		heat += row->value.cost;
	vec_each (row, &line->accesses) {
		label += row > line->accesses.items && (row->value.offset != row[-1].value.offset ||
							row->value.size != row[-1].value.size);
		row->value.label = field_label(label);
		row->value.cost = heat > 0 ? row->value.cost * line->value.cost / heat : 0;
		vec_each (part, &row->value.by_thread)
			part->cost *= line->value.cost / heat;
		vec_sort(&row->value.tids, compare_u32);
	}
}

static void count_line(const struct profile *profile, const struct line *line,
		       struct draft_line *out)
{
	AUTO_HASHMAP HASHMAP(struct { u32 key; }) cpus = {};

	out->value.node = UNKNOWN_NODE;
	vec_each (access, line) {
		if (out->value.node == UNKNOWN_NODE)
			out->value.node =
				node_of_memory(&profile->nodes, access->sample, access->address);
		counts_add_access(&out->value.counts, access);
		hashmap_get(&cpus, access->sample->cpu);
	}
	vec_each (cpu, &cpus) {
		if (cpu->key != UNKNOWN_CPU)
			vec_push(&out->value.cpus, cpu->key);
		if (node_of_cpu(&profile->nodes, cpu->key) != UNKNOWN_NODE)
			u32_vec_add(&out->value.nodes, node_of_cpu(&profile->nodes, cpu->key));
	}
	vec_sort(&out->value.cpus, compare_u32);
	vec_sort(&out->value.nodes, compare_u32);
}

void describe_line(struct analysis *analysis, const struct judged_line *judged,
		   enum evidence evidence, const struct sharing *sharing, struct draft_line *out)
{
	const struct profile *profile = &analysis->profile;
	const struct access *first = judged->line->items;
	const struct mapping *region = profile_mapping(profile, first->data_mapping);
	CLEANUP(free_uses) use_map uses = {};
	AUTO_HASHMAP row_map rows = {};

	*out = (struct draft_line){ .judged = judged };
	out->value = (struct report_line){
		.address = first->address - access_offset(profile, first),
		.pid = first->sample->pid,
		.region = analysis_text(analysis, region ? region->path : nullptr),
		.in_shared_memory = region && (region->flags & MAPPING_SHARED),
		.first_touch = find_first_touch(analysis, first),

		.evidence = evidence,
		.cost = judged->cost,
		.probes = judged->trials.count,
		.ping_pongs = count_ping_pongs(judged),
	};
	count_line(profile, judged->line, out);
	gather_uses(analysis, judged->line, evidence == EVIDENCE_HARDWARE, !out->value.ping_pongs,
		    &uses);
	if (line_has_further_samples(judged->line)) {
		gather_uses(analysis, judged->line->hardware, true, false, &uses);
		vec_each (access, judged->line->hardware)
			counts_add_access(&out->value.counts, access);
	}
	keep_important(&uses,
		       analysis->options->shows_all && profile->has_hardware ? SIZE_MAX : MAX_USES);
	find_objects(analysis, &uses);
	vec_each (use, &uses)
		add_use(analysis, use, sharing, &rows, out);
	finish_rows(out);
}
