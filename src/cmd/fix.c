// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/commands.h"
#include "cmd/counting.h"
#include "cmd/reporting.h"
#include "output/words/fixes.h"
#include "patch/patches.h"
#include "patch/source/diff.h"
#include "patch/trial/trial.h"

#include <errno.h>

enum {
	OPTION_APPLY = FIRST_LONG_OPTION,
	OPTION_TRY,
	OPTION_BUILD,
	OPTION_RESTORE,
	OPTION_LINE_SIZE,
	OPTION_OBJECT,
};
enum {
	DEFAULT_TRIAL_RUNS = 6,
	BUILD_LINES_SHOWN = 20
};

static const struct option_spec options[] = {
	{ 'i', "input", "FILE", "read this recording (default: " DEFAULT_RECORDING ")" },
	{ OPTION_APPLY, "apply", nullptr, "change the source files as well as printing the patch" },
	{ OPTION_TRY, "try", nullptr,
	  "time the program with each patch, and keep only the patches that make it faster" },
	{ OPTION_BUILD, "build", "COMMAND",
	  "with --try, build the program with this shell command" },
	{ 'r', "repeat", "N", "with --try, time each version N times (default: 6)" },
	{ OPTION_RESTORE, "restore", nullptr,
	  "put the original sources back after a --try that was killed" },
	{ OPTION_LINE_SIZE, "line-size", "BYTES",
	  "assume cache lines of this size (default: the size in the recording)" },
	{ OPTION_OBJECT, "object", "TEXT",
	  "patch only the findings that have TEXT in a field, a type or an allocation site" },
	{},
};

struct request {
	const char *input;
	bool apply, tries, restore;
	struct report_options options;
	struct trial trial;
};

static void request_free(struct request *request)
{
	trial_free(&request->trial);
	vec_free(&request->options.objects);
}

static void parse(struct cli *cli, struct request *request)
{
	struct trial *trial = &request->trial;

	for (int key; (key = cli_next(cli));) {
		if (key == 'i')
			request->input = cli->value;
		else if (key == OPTION_BUILD)
			trial->build = cli->value;
		else if (key == 'r')
			trial->runs = cli_number(cli, 2, MAX_RUNS);
		else if (key == OPTION_LINE_SIZE)
			request->options.selection.line_size = cli_line_size(cli);
		else if (key == OPTION_OBJECT)
			vec_push(&request->options.objects, cli->value);
		request->apply |= key == OPTION_APPLY;
		request->tries |= key == OPTION_TRY;
		request->restore |= key == OPTION_RESTORE;
	}
	trial->command = cli_operands(cli);
	if (request->restore && (request->apply || request->tries))
		cli_usage_error(cli, "--restore goes with neither --apply nor --try");
	if (request->tries && (!is_set(trial->build) || !*trial->command))
		cli_usage_error(cli,
				"--try needs a build and a program: --try --build make -- ./app");
	if (!request->tries && (trial->build || trial->runs))
		cli_usage_error(cli, "--build and --repeat need --try");
	if (!request->tries && *trial->command)
		cli_usage_error(cli, "unexpected '%s'; name a recording with -i, or give --try",
				*trial->command);
	if (!request->input)
		request->input = default_input();
	if (!trial->runs)
		trial->runs = DEFAULT_TRIAL_RUNS;
}

static int restore(const struct cli *cli)
{
	struct error error;
	CLEANUP(journal_close) int journal = journal_reopen(&error);
	size_t count = 0;

	if (journal < 0 && error.code == ENOENT) {
		say("no trial has left files to restore in this folder");
		return EXIT_SUCCESS;
	}
	if (journal < 0 || !journal_restore(journal, &count, &error))
		return cli_fail(cli, &error);
	say("restored %zu file%s; build the program again", count, plural(count));
	return EXIT_SUCCESS;
}

static const char *name_of(const struct patch *patch)
{
	return patch->finding->finding->key_name;
}

static void say_refusals(const struct patch *patch)
{
	const struct set_finding *entry = patch->finding;

	vec_each (refusal, &patch->refusals) {
		AUTO_FREE char *advice = fix_text(entry->report, refusal->fix);
		const char *array = refusal->fix->holder.name;

		/* A finding may have a patch for its other data. */
		say("no patch for %s: %s", is_set(array) ? array : name_of(patch), refusal->reason);
		say("  by hand: %s", advice);
	}
}

static void say_why_nothing(const struct report_set *set)
{
	if (set->findings.count)
		say("no patch; `memc2c report` has advice on each finding");
	else if (set->conclusive)
		say("no patch is called for");
	else
		say("no patch, but the recording is inconclusive; `memc2c report` says why");
}

static void show_step(const char *step)
{
	progress("%s", step);
}

static void show_build_output(struct trial *trial)
{
	char *rest = trial->build_output, *line;
	size_t count = rest ? count_breaks(rest, strchr(rest, '\0')) : 0;

	progress_end();
	for (size_t i = 0; (line = strsep(&rest, "\n")); i++)
		if (*line && i + BUILD_LINES_SHOWN >= count)
			say("  %s", line);
}

static char *gain_phrase(const struct trial_result *result)
{
	struct change change = change_between(&result->before, &result->after);

	return format("%.3f s becomes %.3f s, %+.0f%% (95%% interval %+.0f%% to %+.0f%%; %" PRIu64
		      " runs each)",
		      result->before.mean, result->after.mean, 100 * change.estimate,
		      100 * change.low, 100 * change.high, result->after.count);
}

/* A mean that fell below this part of the old one hints at a gain that noise has hidden. */
#define LIKELY_GAIN 0.97

static void say_result(struct trial *trial, const char *name, const struct trial_result *result)
{
	AUTO_FREE char *how = target_failure_phrase(result->status), *gain = gain_phrase(result);

	show_build_output(trial);
	if (result->outcome == TRIAL_BUILD_FAILED)
		say("%s: left out, since the build %s", name, how);
	else if (result->outcome == TRIAL_RUN_FAILED)
		say("%s: left out, since the program %s", name, how);
	else if (result->outcome == TRIAL_NOT_REBUILT)
		say("%s: not tried, since the build did not change the program; "
		    "does it notice changes to every source file?",
		    name);
	else if (trial_pays(result))
		say("%s: pays, %+.0f%%", name,
		    100 * (result->after.mean / result->before.mean - 1));
	else if (result->after.mean < LIKELY_GAIN * result->before.mean)
		say("%s: no sure gain: %s; more runs (-r) may show one", name, gain);
	else
		say("%s: no sure gain: %s", name, gain);
}

struct choice {
	edit_vec edits;
	string_vec warnings;
	size_t count;		    /* of patches */
	struct trial_result result; /* of all of them together, after a trial */
	bool was_cut_short;	    /* some patch could not be timed */
};

static void choice_free(struct choice *choice)
{
	vec_free(&choice->edits);
	vec_free(&choice->warnings);
}

static void choose(struct choice *choice, const struct patch *patch)
{
	edits_merge(&choice->edits, &patch->edits);
	vec_each (warning, &patch->warnings)
		string_vec_add(&choice->warnings, *warning);
	choice->count++;
}

/* Many findings can have one cure. */
static bool repeats_earlier(const struct patches *patches, const struct patch *patch)
{
	for (const struct patch *other = patches->all.items; other < patch; other++) {
		AUTO_VEC edit_vec both = {};

		if (edits_merge(&both, &other->edits) && edits_merge(&both, &patch->edits) &&
		    both.count == other->edits.count)
			return true;
	}
	return false;
}

static bool try_each(struct trial *trial, const struct patches *patches, struct choice *choice,
		     struct error *error)
{
	vec_each (patch, &patches->all) {
		struct trial_result result;

		if (!patch->edits.count || repeats_earlier(patches, patch))
			continue;
		if (!trial_measure(trial, &patch->edits, &result, error))
			return false;
		say_result(trial, name_of(patch), &result);
		choice->was_cut_short |= result.outcome != TRIAL_TIMED;
		if (trial_pays(&result)) {
			choose(choice, patch);
			choice->result = result;
		}
	}
	if (choice->count < 2)
		return true;
	if (!trial_measure(trial, &choice->edits, &choice->result, error))
		return false;
	say_result(trial, "all together", &choice->result);
	return choice->result.outcome == TRIAL_TIMED ||
	       fail(error, "the patches do not work together; choose some with --object");
}

static bool try_patches(struct trial *trial, const struct report_set *set,
			const struct patches *patches, struct choice *choice, struct error *error)
{
	bool done = trial_begin(trial, &set->reports.items->sources.programs, error) &&
		    try_each(trial, patches, choice, error);
	struct error later;

	if (!done && !trial->target.interrupted)
		show_build_output(trial);
	if (!trial->target.interrupted && !trial_end(trial, done ? error : &later)) {
		show_build_output(trial);
		done = false;
	}
	progress_end();
	if (trial->needs_build)
		say("build the program again before you rely on it");
	return done;
}

/* A terminal must not obey what a source file holds. */
static void print_for_terminal(char *text)
{
	while (*text) {
		size_t length = strcspn(text, "\t\r\n");
		AUTO_FREE char *piece = checked(strndup(text, length));
		AUTO_FREE char *printable = text_printable(piece);

		fputs(printable, stdout);
		text += length;
		if (*text && *text != '\r')
			putchar(*text);
		text += *text != '\0';
	}
}

static void print_patch(const edit_vec *edits, bool is_applied)
{
	AUTO_FREE char *here = getcwd(nullptr, 0), *folder = diff_folder(edits, here ? here : "/");
	AUTO_FREE char *text = nullptr;
	size_t size;
	FILE *out = checked(open_memstream(&text, &size));

	print_diff(out, edits, folder);
	fclose(out);
	if (isatty(STDOUT_FILENO))
		print_for_terminal(text);
	else
		fputs(text, stdout);
	fflush(stdout);
	if (!is_applied && !(here && equal(here, folder))) {
		AUTO_FREE char *command =
			text_command_line((char *[]){ "patch", "-p1", "-d", folder, nullptr });

		say("the sources are outside this folder, so apply the patch with: %s", command);
	}
}

static int deliver(const struct cli *cli, const struct request *request,
		   const struct choice *choice)
{
	struct error error;

	if (request->apply && !apply_edits(&choice->edits, &error))
		return cli_fail(cli, &error);
	print_patch(&choice->edits, request->apply);
	vec_each (warning, &choice->warnings)
		say("warning: %s", *warning);
	if (request->tries) {
		AUTO_FREE char *gain = gain_phrase(&choice->result);

		say("with this patch, %s", gain);
	}
	if (request->apply)
		say("applied; build the program again");
	return EXIT_SUCCESS;
}

static int present(const struct cli *cli, struct request *request, const struct report_set *set)
{
	CLEANUP(patches_free) struct patches patches;
	CLEANUP(choice_free) struct choice all = {}, paying = {};
	struct error error;

	patches_plan(&patches, set);
	vec_each (patch, &patches.all) {
		say_refusals(patch);
		choose(&all, patch);
	}
	if (!all.edits.count) {
		say_why_nothing(set);
		return EXIT_SUCCESS;
	}
	if (!request->tries)
		return deliver(cli, request, &all);
	if (!try_patches(&request->trial, set, &patches, &paying, &error))
		return cli_fail(cli, &error);
	if (paying.count)
		return deliver(cli, request, &paying);
	say("no patch was shown to pay");
	return paying.was_cut_short ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(struct cli *cli)
{
	CLEANUP(report_set_free) struct report_set set = {};
	CLEANUP(request_free)
	struct request request = {
		.options = { .min_share = DEFAULT_MIN_SHARE, .wants_whole_sources = true },
		.trial = { .journal = -1, .on_step = show_step },
	};
	struct error error;

	parse(cli, &request);
	if (request.restore)
		return restore(cli);
	if (access(TRIAL_JOURNAL, F_OK) == 0) {
		say("a trial is running here or was killed, and sources may hold its patch; "
		    "run `memc2c fix --restore`");
		return EXIT_FAILURE;
	}
	if (!load_reports(&set, &request.input, 1, &request.options, &error))
		return cli_fail(cli, &error);
	return present(cli, &request, &set);
}

const struct command fix_command = {
	.name = "fix",
	.summary = "Write the patch that cures a recording's false sharing",
	.synopsis = "[OPTION]... [--try --build COMMAND -- PROGRAM [ARGUMENT]...]",
	.examples = "  memc2c fix\n"
		    "  memc2c fix --apply -i build.data\n"
		    "  memc2c fix --try --build make -- ./app\n",
	.options = options,
	.runs_program = true,
	.failure_status = EXIT_FAILURE,
	.run = run,
};
