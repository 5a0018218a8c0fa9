// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/event_spec.h"

#include "events/event.h"
#include "os/sysfs.h"
#include "util/suggest.h"

#include <glob.h>

enum {
	EXTENDED_TYPE_SHIFT = 32,
	MAX_EVENTS = 4096
};

struct parser {
	struct pmus *pmus;
	event_specs *specs;
	struct error *error;
};

static struct event_spec *add(struct parser *parser, const char *name, const struct pmu *pmu)
{
	struct event_spec *spec =
		vec_push(parser->specs, { .name = pool_add(&parser->pmus->strings, name),
					  .attr = event_attr(0, 0),
					  .pmu = pmu,
					  .unit = "",
					  .scale = 1 });

	spec->attr.exclude_kernel = spec->attr.exclude_hv = 0;
	return spec;
}

static void add_encoded(struct parser *parser, const char *name, const struct pmu *pmu,
			const struct perf_event_attr *encoded)
{
	struct perf_event_attr *attr = &add(parser, name, pmu)->attr;

	attr->type = pmu && encoded->type == PERF_TYPE_RAW ? pmu->type : encoded->type;
	attr->config =
		encoded->config |
		(pmu && encoded->type != PERF_TYPE_RAW ? (u64)pmu->type << EXTENDED_TYPE_SHIFT : 0);
	attr->config1 = encoded->config1;
	attr->config2 = encoded->config2;
}

static bool is_core_event(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	       attr->type == PERF_TYPE_RAW;
}

static void add_for_each_core(struct parser *parser, const char *name,
			      const struct perf_event_attr *encoded)
{
	if (!is_core_event(encoded) || pmus_count_cores(parser->pmus) < 2) {
		add_encoded(parser, name, nullptr, encoded);
		return;
	}
	vec_each (pmu, &parser->pmus->all)
		if (pmu->is_core)
			add_encoded(parser,
				    pool_format(&parser->pmus->strings, "%s/%s/", pmu->name, name),
				    pmu, encoded);
}

static bool encode_raw(const char *name, struct perf_event_attr *attr)
{
	char *end;

	attr->type = PERF_TYPE_RAW;
	attr->config = strtoull(name + !!*name, &end, 16);
	return name[0] == 'r' && end > name + 1 && !*end;
}

static bool add_pmu_event(struct parser *parser, const char *name, const struct pmu *pmu,
			  const char *terms)
{
	struct perf_event_attr encoded = {};

	if (pmu->is_core && !pmu_has(pmu, "events", terms) &&
	    ((encode_generic_event(terms, &encoded) && is_core_event(&encoded)) ||
	     encode_raw(terms, &encoded))) {
		add_encoded(parser, name, pmus_count_cores(parser->pmus) > 1 ? pmu : nullptr,
			    &encoded);
		return true;
	}

	struct event_spec *spec = add(parser, name, pmu);

	if (pmu_has(pmu, "events", terms)) {
		AUTO_FREE char *scale = sysfs_read("%s/events/%s.scale", pmu->directory, terms);

		spec->scale = scale ? strtod(scale, nullptr) : 1;
		spec->unit = pool_take(&parser->pmus->strings,
				       sysfs_read("%s/events/%s.unit", pmu->directory, terms));
	}
	return pmu_set_terms(pmu, &spec->attr, terms, parser->error);
}

static bool add_tracepoints(struct parser *parser, const char *name)
{
	const char *colon = strchr(name, ':');

	if (!colon || strpbrk(colon + 1, ":=") || strpbrk(name, "/."))
		return false;

	AUTO_FREE char *directory = tracepoint_directory(parser->pmus->root);
	AUTO_FREE char *pattern =
		format("%s/%.*s/%s/id", directory ?: "", (int)(colon - name), name, colon + 1);
	glob_t found = {};

	if (!directory) {
		struct event_spec *spec = add(parser, name, nullptr);

		spec->attr.type = PERF_TYPE_TRACEPOINT;
		spec->obstacle = "tracepoints need root";
		return true;
	}
	glob(pattern, 0, nullptr, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const struct perf_event_attr encoded = { .type = PERF_TYPE_TRACEPOINT,
							 .config = sysfs_number(
								 0, "%s", found.gl_pathv[i]) };
		char *full_name = found.gl_pathv[i] + strlen(directory) + 1;

		*strrchr(full_name, '/') = '\0';
		*strchr(full_name, '/') = ':';
		add_encoded(parser, full_name, nullptr, &encoded);
	}

	bool any = found.gl_pathc;

	globfree(&found);
	return any;
}

static void offer(void *context, const struct named_event *event)
{
	suggestion_offer(context, event->name);
	if (event->alias)
		suggestion_offer(context, event->alias);
}

static bool add_named(struct parser *parser, const char *name)
{
	struct suggestion suggestion = { .typed = name };
	struct perf_event_attr encoded = {};
	size_t before = parser->specs->count;

	if (encode_generic_event(name, &encoded) || encode_raw(name, &encoded)) {
		add_for_each_core(parser, name, &encoded);
		return true;
	}
	pmus_load(parser->pmus);
	vec_each (pmu, &parser->pmus->all)
		if (pmu_has(pmu, "events", name) &&
		    !add_pmu_event(parser,
				   pool_format(&parser->pmus->strings, "%s/%s/", pmu->name, name),
				   pmu, name))
			return false;
	if (parser->specs->count == before + 1)
		vec_last(parser->specs)->name = pool_add(&parser->pmus->strings, name);
	/* Tracepoints are in lower case, and asking libpfm4 first would slow them all down. */
	if (parser->specs->count > before ||
	    (!strpbrk(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") &&
	     !access("/sys/kernel/tracing/events", X_OK) && add_tracepoints(parser, name)))
		return true;
	if (encode_model_event(name, &encoded)) {
		add_encoded(parser, name, nullptr, &encoded);
		return true;
	}
	if (add_tracepoints(parser, name))
		return true;
	each_event(parser->pmus, offer, &suggestion);
	if (starts_with(name, "sched:sched_stat_") && !strchr(name, '*') &&
	    (!*suggestion.best || suggestion.distance > 1)) {
		add(parser, name, nullptr)->obstacle =
			"this kernel was built without CONFIG_SCHEDSTATS";
		return true;
	}
	if (*suggestion.best)
		return fail(parser->error, "unknown event '%s'; did you mean '%s'?", name,
			    suggestion.best);
	return fail(parser->error, "unknown event '%s'; `memc2c list` shows what this machine has",
		    name);
}

/* The terms that say how to sample or show an event, rather than what it is. */
struct settings {
	const char *name;
	u64 period, frequency;
	bool untimed;
};

/* Takes the settings out of the list, and returns what is left. */
static char *take_settings(struct parser *parser, char *terms, struct settings *settings)
{
	AUTO_VEC string_vec others = {};

	for (char *term; (term = strsep(&terms, ","));) {
		term = text_trim(term);

		const char *value = strchrnul(term, '=');

		value += !!*value;
		if (starts_with(term, "name="))
			settings->name = pool_add(&parser->pmus->strings, value);
		else if (starts_with(term, "period=") && strtoull(value, nullptr, 0))
			settings->period = strtoull(value, nullptr, 0);
		else if (starts_with(term, "freq=") && strtoull(value, nullptr, 0))
			settings->frequency = strtoull(value, nullptr, 0);
		else if (equal(term, "time=0") || equal(term, "time=1"))
			settings->untimed = *value == '0';
		else if (*term)
			vec_push(&others, term);
	}
	return text_join(&others, ",", ",", others.count);
}

static bool is_modifier_list(const char *text)
{
	return *text && !text[strspn(text, "ukhpPGH")];
}

static void modify(struct event_spec *spec, const char *modifiers)
{
	struct perf_event_attr *attr = &spec->attr;

	if (strpbrk(modifiers, "ukh")) {
		spec->has_privilege_modifier = true;
		attr->exclude_user = !strchr(modifiers, 'u');
		attr->exclude_kernel = !strchr(modifiers, 'k');
		attr->exclude_hv = !strchr(modifiers, 'h');
	}
	attr->exclude_guest |= strchr(modifiers, 'H') && !strchr(modifiers, 'G');
	attr->exclude_host |= strchr(modifiers, 'G') && !strchr(modifiers, 'H');
	for (const char *letter = modifiers; *letter; letter++)
		attr->precise_ip = MIN(attr->precise_ip + (*letter == 'p'   ? 1
							   : *letter == 'P' ? 2
									    : 0),
				       3);
}

static void modify_from(struct parser *parser, size_t first, const char *modifiers)
{
	for (struct event_spec *spec = parser->specs->items + first;
	     *modifiers && spec <= vec_last(parser->specs); spec++) {
		modify(spec, modifiers);
		spec->name = pool_format(&parser->pmus->strings, "%s%s%s", spec->name,
					 spec->name[strlen(spec->name) - 1] == '/' ? "" : ":",
					 modifiers);
	}
}

static bool parse_with_terms(struct parser *parser, char *text, struct settings *settings,
			     const char **modifiers)
{
	char *opening = strchr(text, '/'), *closing = strrchr(text, '/');

	if (opening == closing)
		return fail(parser->error,
			    "the event '%s' lacks its closing slash, as in cpu/event=0x3c/", text);
	*modifiers = closing + 1 + (closing[1] == ':');
	if (**modifiers && !is_modifier_list(*modifiers))
		return fail(parser->error, "unknown modifier '%s' in '%s'; try u or k", *modifiers,
			    text);

	const char *whole =
		pool_format(&parser->pmus->strings, "%.*s", (int)(closing + 1 - text), text);

	*opening = *closing = '\0';

	AUTO_FREE char *terms = take_settings(parser, opening + 1, settings);
	const struct pmu *pmu = pmus_find(parser->pmus, text);

	if (pmu)
		return add_pmu_event(parser, whole, pmu, terms);
	if (!*terms && !equal(text, "ibs_op"))
		return add_named(parser, text);
	if (encode_generic_event(text, &(struct perf_event_attr){}))
		return fail(parser->error,
			    "%s takes period=N, freq=N, time=0 or name=TEXT, not '%s'", text,
			    terms);
	add(parser, whole, nullptr)->obstacle =
		pool_format(&parser->pmus->strings, "this machine has no PMU called %s", text);
	return true;
}

static bool parse_event(struct parser *parser, char *text)
{
	size_t first = parser->specs->count;
	struct settings settings = {};
	const char *modifiers = "";
	char *colon = strrchr(text, ':');

	if (strchr(text, '/')) {
		if (!parse_with_terms(parser, text, &settings, &modifiers))
			return false;
	} else {
		if (colon && is_modifier_list(colon + 1)) {
			modifiers = colon + 1;
			*colon = '\0';
		}
		if (!add_named(parser, text))
			return false;
	}
	modify_from(parser, first, modifiers);
	for (struct event_spec *spec = parser->specs->items + first;
	     spec <= vec_last(parser->specs); spec++) {
		spec->name = is_set(settings.name) ? settings.name : spec->name;
		spec->untimed = settings.untimed;
		spec->attr.freq = settings.frequency != 0;
		spec->attr.sample_period = settings.frequency ?: settings.period;
	}
	return parser->specs->count <= MAX_EVENTS ||
	       fail(parser->error, "more than %d events", MAX_EVENTS);
}

/* Cuts off the next item, at a comma outside slashes and braces. */
static char *next_item(char **rest)
{
	char *item = *rest, *at = item;
	bool in_terms = false, in_group = false;

	for (; *at && (*at != ',' || in_terms || in_group); at++) {
		in_terms ^= *at == '/';
		in_group = *at == '{' || (in_group && *at != '}');
	}
	*rest = *at ? at + 1 : nullptr;
	*at = '\0';
	return text_trim(item);
}

static bool parse_group(struct parser *parser, char *text)
{
	char *closing = strchr(text, '}');
	size_t first = parser->specs->count;

	if (!closing || strchr(text + 1, '{') ||
	    (closing[1] && (closing[1] != ':' || !is_modifier_list(closing + 2))))
		return fail(parser->error, "'%s' is not a group such as {cycles,instructions}:u",
			    text);
	*closing = '\0';
	for (char *rest = text + 1; rest;) {
		char *item = next_item(&rest);

		if (*item && !parse_event(parser, item))
			return false;
	}
	for (size_t i = first; i < parser->specs->count; i++)
		parser->specs->items[i].group = first + 1;
	if (closing[1] && parser->specs->count > first)
		modify_from(parser, first, closing + 2);
	return true;
}

bool parse_events(struct pmus *pmus, const char *text, event_specs *specs, struct error *error)
{
	struct parser parser = { pmus, specs, error };
	AUTO_FREE char *copy = checked(strdup(text));
	size_t before = specs->count;

	for (char *rest = copy; rest;) {
		char *item = next_item(&rest);

		if (*item &&
		    !(*item == '{' ? parse_group(&parser, item) : parse_event(&parser, item)))
			return false;
	}
	return specs->count > before ||
	       fail(error, "name an event after -e; `memc2c list` shows them");
}
