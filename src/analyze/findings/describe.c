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

	return COMPARE(y->hits > 0, x->hits > 0) ?: COMPARE(y->heat, x->heat) ?: COMPARE(y->samples, x->samples) ?: memcmp(&x->key, &y->key, sizeof(x->key));
}

static void gather_uses(const struct report *report, const struct line *line, bool all,
			bool with_updates, use_map *uses)
{
	const struct profile *profile = &report->profile;
	const u32 keys = report->options->row_keys;
	AUTO_HASHMAP stack_map stacks = { 0 };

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
		if (!all && (!access->counts || (access->borrowed && !access->weight)))
			continue;

		u32 offset = access_offset(profile, access);
		const struct access *example = with_stack(&stacks, access, offset);
		struct use *use = hashmap_get(uses, { access->sample->ip, access->code_mapping,
						      example->sample->stack,
						      keys & ROWS_BY_THREAD    ? access->sample->tid
						      : keys & ROWS_BY_PROCESS ? access->sample->pid
									       : 0,
						      offset, access->size });

		use->example = use->example ?: example;
		use->heat += access->weight;
		/* Where probes saw the fight, their hits show the store itself. */
		use->kind |= with_updates ? access_kind(access) : access->sample->kind;
		*(access->sample->probe ? &use->hits : &use->samples) += 1;
		if (!access->borrowed)
			u32_vec_add(&use->tids, access->sample->tid);
		counts_add_sample(&use->counts, access->sample, access->class);
	}
	hashmap_sort(uses, by_importance);
	for (; uses->count > MAX_USES; uses->count--)
		vec_free(&vec_last(uses)->tids);
}

static void free_uses(use_map *uses)
{
	vec_each (use, uses)
		vec_free(&use->tids);
	hashmap_free(uses);
}

static bool same_row(const struct report_access *a, const struct report_access *b, u32 keys)
{
	return a->offset == b->offset && a->size == b->size && a->name == b->name &&
	       a->group == b->group &&
	       (!(keys & ROWS_BY_MODULE) || a->where.module == b->where.module) &&
	       ((keys && !(keys & ROWS_BY_CODE)) || same_location(&a->where, &b->where));
}

/* A lock is one object, however many words its code touches. */
static void widen_to_lock(const struct profile *profile, struct report_access *row)
{
	u64 line_start = row->position - row->offset;
	struct path path;

	object_path(&row->object, row->position, row->size, &path);

	const struct type *leaf = path_leaf(&path, row->object.datum.type);
	u64 start = row->object.start + (path.count ? vec_last(&path)->offset : 0);

	if (!leaf || leaf->row.kind != TYPE_LOCK || row->position - start >= leaf->row.size)
		return;
	row->lock = true;
	row->position = MAX(start, line_start);
	row->offset = row->position - line_start;
	row->size = MIN(start + leaf->row.size - row->position, profile->line_size - row->offset);
}

static struct report_access describe_use(struct report *report, const struct use *use)
{
	struct report_access row = {
		.offset = use->key.offset,
		.size = use->key.size,
		.group = use->key.group,
		.position = use->example->place.position,
		.object = use->object,
		.where = locate_access(report, use->example),
		.example = use->example,
	};

	widen_to_lock(&report->profile, &row);
	row.name = field_name(report, &row.object, row.position, row.size, true);
	row.generic_name = field_name(report, &row.object, row.position, row.size, false);
	return row;
}

static void find_objects(struct report *report, use_map *uses)
{
	vec_each (use, uses)
		use->object = find_object(report, use->example);
	for (size_t i = 0; i < uses->count; i++)
		vec_each (use, uses)
			object_improve(&use->object, &uses->items[i].object,
				       use->example->place.position);
}

static bool has_call_chains(const struct report *report)
{
	return recording_number(report->profile.recording, "call_chains");
}

static void add_use(struct report *report, const struct use *use, const struct sharing *sharing,
		    struct report_line *out)
{
	struct report_access described = describe_use(report, use), *row = NULL;
	const struct field *field = sharing_field(sharing, &report->profile, use->example);

	vec_each (other, &out->accesses)
		if (same_row(other, &described, report->options->row_keys))
			row = other;
	if (!row)
		row = vec_push(&out->accesses, described);
	row->kind |= use->kind;
	if (field) {
		row->shared |= field->shared;
		row->lock |= field->lock;
		row->fields |= 1ULL << (field - sharing->items);
		row->apart |= field->apart;
	}
	/* Of the ways to get here, show one that most samples took. */
	if (has_call_chains(report) && (!row->chain.count || use->heat > row->stake)) {
		row->chain.count = 0;
		name_call_chain(report, use->example, &row->chain);
	}
	row->stake += use->heat;
	row->samples += use->samples;
	row->hits += use->hits;
	counts_add(&row->counts, &use->counts);
	vec_each (tid, &use->tids)
		u32_vec_add(&row->tids, *tid);
}

static int by_offset(const void *a, const void *b)
{
	const struct report_access *x = a, *y = b;

	return COMPARE(x->offset, y->offset) ?: COMPARE(x->size, y->size) ?: COMPARE(y->stake, x->stake) ?: COMPARE(x->where.offset, y->where.offset);
}

static void finish_rows(struct report_line *line)
{
	static const char labels[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz#";
	double heat = 0;
	size_t label = 0;

	vec_sort(&line->accesses, by_offset);
	vec_each (row, &line->accesses)
		heat += row->stake;
	vec_each (row, &line->accesses) {
		label += row > line->accesses.items &&
			 (row->offset != row[-1].offset || row->size != row[-1].size);
		row->label = labels[MIN(label, strlen(labels) - 1)];
		row->stake = heat > 0 ? row->stake * line->stake / heat : 0;
		vec_sort(&row->tids, compare_u32);
	}
}

static void count_line(const struct profile *profile, const struct line *line,
		       struct report_line *out)
{
	AUTO_HASHMAP HASHMAP(struct { u32 key; }) cpus = { 0 };

	out->node = UNKNOWN_NODE;
	vec_each (access, line) {
		if (out->node == UNKNOWN_NODE)
			out->node =
				node_of_memory(&profile->nodes, access->sample, access->address);
		counts_add_sample(&out->counts, access->sample, access->class);
		hashmap_get(&cpus, access->sample->cpu);
	}
	vec_each (cpu, &cpus) {
		if (cpu->key != UNKNOWN_CPU)
			vec_push(&out->cpus, cpu->key);
		if (node_of_cpu(&profile->nodes, cpu->key) != UNKNOWN_NODE)
			u32_vec_add(&out->nodes, node_of_cpu(&profile->nodes, cpu->key));
	}
	vec_sort(&out->cpus, compare_u32);
	vec_sort(&out->nodes, compare_u32);
}

void describe_line(struct report *report, const struct judged_line *judged,
		   const struct sharing *sharing, struct report_line *out)
{
	const struct profile *profile = &report->profile;
	const struct access *first = judged->line->items;
	const struct mapping *region = profile_mapping(profile, first->data_mapping);
	CLEANUP(free_uses) use_map uses = { 0 };

	*out = (struct report_line){
		.address = first->address - access_offset(profile, first),
		.pid = first->sample->pid,
		.region = report_text(report, region ? region->path : NULL),
		.first_touch = find_first_touch(report, first),
		.verdict = sharing->verdict,
		.evidence = judged->evidence,
		.stake = judged->stake,
		.probes = judged->probes,
		.fights = judged->evidence == EVIDENCE_WATCHPOINTS ? judged->fights.count : 0,
		.judged = judged,
	};
	count_line(profile, judged->line, out);
	gather_uses(report, judged->line, judged->evidence == EVIDENCE_HARDWARE,
		    judged->evidence == EVIDENCE_SAMPLES, &uses);
	find_objects(report, &uses);
	vec_each (use, &uses)
		add_use(report, use, sharing, out);
	finish_rows(out);
}

void report_line_free(struct report_line *line)
{
	vec_each (row, &line->accesses) {
		vec_free(&row->tids);
		vec_free(&row->chain);
	}
	vec_free(&line->accesses);
	vec_free(&line->cpus);
	vec_free(&line->nodes);
}
