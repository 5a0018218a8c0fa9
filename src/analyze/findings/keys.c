// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/keys.h"

#include "analyze/findings/subject.h"

#include <inttypes.h>

/*
 * How busy a field must be, against the finding's busiest, to give the key or to be an alias. The
 * gap is wide so that the field that gave the key in one run is at least an alias in the next.
 */
#define KEY_ACTIVITY 0.15
#define ALIAS_ACTIVITY 0.01

/* The accesses of one finding that go by one name. */
struct candidate {
	const char *key;
	const struct draft_access *example;
	double cost;
	u64 hits;
	double activity; /* from 0 to 1 */
	bool written, shared, lock;
	bool whole; /* it is a struct, and a field of that struct is a candidate too */
};

typedef HASHMAP(struct candidate) candidate_map;

struct keyed_finding {
	struct draft_finding *finding;
	struct location where; /* of the access that gave the key */
	bool is_tiny;
};

/* Optimisers add suffixes to symbols, as in "work.constprop.0", that vary from build to build. */
static char *plain_symbol(const char *symbol)
{
	static const char *const suffixes[] = { ".constprop.", ".isra.", ".part.",  ".lto_priv.",
						".llvm.",      ".cold",	 " [clone " };
	char *plain = format("%s", symbol);

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		char *suffix = strstr(plain, suffixes[i]);

		if (suffix)
			*suffix = '\0';
	}
	return plain;
}

static bool is_known_by_offset(const struct location *where)
{
	return !*where->function && *where->module && !is_generated_code(where);
}

static char *code_name(const struct location *where)
{
	if (is_known_by_offset(where))
		return format("%s+%#" PRIx64, path_basename(where->module), where->offset);
	if (*where->function)
		return plain_symbol(where->function);
	/* Code that is in no file has another address in every run. */
	return format("generated code");
}

/* Bit-fields and vector accesses are named by a list, as in "flags.left, flags.right". */
static char *first_field(const char *fields)
{
	return checked(strndup(fields, list_item_length(fields)));
}

/* A name such as "*counter" or "long" could be anything, so the code that uses it is added. */
static const char *access_key(struct analysis *analysis, const struct draft_access *access)
{
	AUTO_FREE char *field = first_field(access->value.generic_name);
	AUTO_FREE char *code = code_name(&access->value.where);

	if (access_names_its_field(access) && *field)
		return analysis_text(analysis, field);
	return analysis_format(analysis, "%s in %s", *field ? field : "data", code);
}

/* A writer that never stalls draws no samples, so the hits of probes count as well. */
static void measure_activity(candidate_map *candidates)
{
	double most_cost = 0;
	u64 most_hits = 1;

	vec_each (candidate, candidates) {
		most_cost = MAX(most_cost, candidate->cost);
		most_hits = MAX(most_hits, candidate->hits);
	}
	vec_each (candidate, candidates)
		candidate->activity = MAX(most_cost > 0 ? candidate->cost / most_cost : 0,
					  (double)candidate->hits / (double)most_hits);
}

static void mark_wholes(candidate_map *candidates)
{
	vec_each (candidate, candidates) {
		size_t length = strlen(candidate->key);

		vec_each (other, candidates)
			if (starts_with(other->key, candidate->key) && other->key[length] == '.')
				candidate->whole = true;
	}
}

static void gather_candidates(struct analysis *analysis, const struct draft_finding *finding,
			      candidate_map *candidates)
{
	vec_each (line, &finding->lines) {
		vec_each (access, &line->accesses) {
			struct candidate *candidate =
				hashmap_get(candidates, access_key(analysis, access));

			if (!candidate->example)
				candidate->example = access;
			candidate->cost += access->value.cost;
			candidate->hits += access->value.hits;
			candidate->written |= (access->value.kind & ACCESS_WRITE) != 0;
			if (finding->value.verdict != VERDICT_FALSE_SHARING) {
				candidate->shared |= access->value.shared;
				candidate->lock |= access->value.lock;
			}
		}
	}
	measure_activity(candidates);
	mark_wholes(candidates);
}

/*
 * Which of several busy fields is the busiest is chance, so the alphabet decides. A lock or other
 * truly shared field goes first: it is what remains of a mixed line once its neighbours have moved.
 */
static int by_fitness(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;
	int order = COMPARE(y->activity >= KEY_ACTIVITY, x->activity >= KEY_ACTIVITY);

	if (!order)
		order = COMPARE(access_names_its_field(y->example),
				access_names_its_field(x->example));
	if (!order)
		order = COMPARE(x->whole, y->whole);
	if (!order)
		order = COMPARE(y->written, x->written);
	if (!order)
		order = COMPARE(y->lock, x->lock);
	if (!order)
		order = COMPARE(y->shared, x->shared);
	return order ?: strcmp(x->key, y->key);
}

/* Gives the location of the access that the key is from. */
static struct location choose_aliases(struct analysis *analysis, struct draft_finding *finding)
{
	AUTO_HASHMAP candidate_map candidates = {};

	gather_candidates(analysis, finding, &candidates);
	if (!candidates.count) {
		finding->value.key_name = "";
		vec_push(&finding->value.aliases, analysis_text(analysis, "data"));
		return (struct location){ .file = "" };
	}
	hashmap_sort(&candidates, by_fitness);
	vec_each (candidate, &candidates)
		if (candidate == candidates.items || candidate->activity >= ALIAS_ACTIVITY)
			vec_push(&finding->value.aliases, candidate->key);

	const struct draft_access *access = candidates.items->example;
	const struct mapping *code =
		profile_mapping(&analysis->profile, access->example->code_mapping);

	finding->value.key_name = access_plain_name(analysis, &access->value);
	if (code && !access_names_its_field(access) && is_known_by_offset(&access->value.where))
		finding->value.key_build = analysis_text(analysis, code->identity);
	return access->value.where;
}

/* Tiny findings come and go, so they must not take a number from the others. */
static int by_source_order(const void *a, const void *b)
{
	const struct keyed_finding *x = a, *y = b;
	int order = COMPARE(x->is_tiny, y->is_tiny);

	if (!order)
		order = strcmp(x->where.file, y->where.file);
	if (!order)
		order = COMPARE(x->where.line, y->where.line);
	if (!order)
		order = COMPARE(x->finding->lines.items->value.address,
				y->finding->lines.items->value.address);
	return order ?: COMPARE(x->finding, y->finding);
}

void assign_keys(struct analysis *analysis)
{
	AUTO_VEC VEC(struct keyed_finding) all = {};
	AUTO_HASHMAP HASHMAP(struct {
		const char *key;
		u32 findings;
	}) uses = {};

	vec_each (finding, &analysis->findings) {
		double share = report_share(analysis->report, finding->value.cost.best);

		vec_push(&all, { .finding = finding,
				 .where = choose_aliases(analysis, finding),
				 .is_tiny = share < SMALL_FINDING * DEFAULT_MIN_SHARE });
	}
	vec_sort(&all, by_source_order);
	/* One function can have several findings in data that has no name. They are numbered. */
	vec_each (keyed, &all) {
		vec_each (alias, &keyed->finding->value.aliases) {
			u32 number = ++hashmap_get(&uses, *alias)->findings;

			if (number > 1)
				*alias = analysis_format(analysis, "%s (%u)", *alias, number);
		}
		keyed->finding->value.key = keyed->finding->value.aliases.items[0];
	}
}

static bool has_alias(const struct finding *finding, const char *key)
{
	vec_each (alias, &finding->aliases)
		if (equal(*alias, key))
			return true;
	return false;
}

bool keys_overlap(const struct finding *a, const struct finding *b)
{
	return has_alias(a, b->key) || has_alias(b, a->key);
}
