// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/commands.h"
#include "events/event.h"
#include "events/event_names.h"
#include "output/json/json.h"
#include <errno.h>
#include <fnmatch.h>

enum {
	OPTION_ALL = FIRST_LONG_OPTION
};

static const struct option_spec options[] = {
	{ OPTION_ALL, "all", nullptr,
	  "also list the hardware and cache events that this machine cannot count" },
	{ 'j', "json", nullptr, "print the list as JSON" },
	{},
};

static const char *const families[] = { "hardware", "cache",	  "software", "tool",
					"pmu",	    "tracepoint", "model" };

struct listing {
	char **patterns;
	json_t *json;
	size_t shown, lacking;
	bool all;
};

static bool matches(const struct named_event *event, const char *pattern)
{
	if (strpbrk(pattern, "*?["))
		return fnmatch(pattern, event->name, FNM_CASEFOLD) == 0;
	if (equal(pattern, "hw"))
		pattern = "hardware";
	else if (equal(pattern, "sw"))
		pattern = "software";
	return equal(pattern, families[event->family]) || strcasestr(event->name, pattern) ||
	       strcasestr(event->alias ?: "", pattern) ||
	       strcasestr(event->description ?: "", pattern);
}

static bool machine_has(const struct named_event *event)
{
	if (event->family > FAMILY_CACHE)
		return true;
	struct perf_event_attr attr = event_attr(event->type, event->config);
	AUTO_CLOSE int fd = event_open(&attr, 0, -1, -1);

	return fd >= 0;
}

static void show(void *context, const struct named_event *event)
{
	struct listing *listing = context;
	bool wanted = !*listing->patterns;

	for (char **pattern = listing->patterns; *pattern; pattern++)
		wanted |= matches(event, *pattern);
	bool available = wanted && machine_has(event);

	listing->lacking += wanted && !available;
	if (!wanted || !(available || listing->all))
		return;
	listing->shown++;
	AUTO_FREE char *names =
		format("%s%s%s", event->name, event->alias ? " or " : "", event->alias ?: "");

	if (listing->json)
		json_array_append_new(listing->json,
				      json_pack("{s:s,s:s?,s:s,s:s?,s:b}", "name", event->name,
						"alias", event->alias, "kind",
						families[event->family], "description",
						event->description, "available", available));
	else
		printf("%-40s [%s%s]%s%s\n", names, families[event->family],
		       available ? "" : ", not here", event->description ? " " : "",
		       event->description ?: "");
}

static int run(struct cli *cli)
{
	CLEANUP(pmus_free) struct pmus pmus = { .root = "" };
	struct listing listing = {};

	for (int key; (key = cli_next(cli));) {
		if (key == OPTION_ALL)
			listing.all = true;
		else if (key == 'j' && !listing.json)
			listing.json = json_array();
	}
	listing.patterns = cli_operands(cli);
	each_event(&pmus, show, &listing);
	if (listing.json)
		json_print(stdout,
			   json_pack("{s:i,s:o}", "schema", JSON_SCHEMA, "events", listing.json));
	if (!listing.shown)
		say("no event here matches%s",
		    listing.lacking ? "; --all shows those that need a PMU" : "");
	return listing.shown ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command list_command = {
	.name = "list",
	.summary = "List or search the events that can be counted",
	.synopsis = "[OPTION]... [KIND | TEXT | PATTERN]...",
	.examples = "  memc2c list\n  memc2c list fault\n  memc2c list 'sched:*'\n",
	.options = options,
	.failure_status = EXIT_FAILURE,
	.run = run,
};
