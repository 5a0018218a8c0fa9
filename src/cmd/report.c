// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/json/report.h"
#include "cmd/commands.h"
#include "cmd/reporting.h"
#include "output/html/html.h"
#include "output/profile/folded.h"
#include "output/profile/pprof.h"
#include "output/text/diagnostics.h"
#include "output/text/report.h"
#include "output/tui/browser.h"

enum {
	OPTION_HOT_LINES = FIRST_LONG_OPTION,
	OPTION_MEMORY,
	OPTION_NUMA,
	OPTION_STATS,
	OPTION_JSON,
	OPTION_FORMAT,
	OPTION_TUI,
	OPTION_HTML,
	OPTION_PPROF,
	OPTION_FOLDED,
	OPTION_SHOW_ALL,
	OPTION_LINE_SIZE,
	OPTION_DOUBLE_LINE,
	OPTION_TIME,
	OPTION_OBJECT,
	OPTION_EXPLAIN,
	OPTION_ARGUMENTS,
	OPTION_IGNORED,
};

static const struct option_spec options[] = {
	{ 'i', "input", "FILE",
	  "read this recording or perf.data file, or standard input if FILE is - (default: " DEFAULT_RECORDING
	  ")" },
	{ OPTION_HOT_LINES, "hot-lines", nullptr,
	  "show the findings, and leave out the summary of the run" },
	{ OPTION_MEMORY, "memory", nullptr,
	  "show all sampled accesses by cache level, function and object" },
	{ OPTION_NUMA, "numa", nullptr,
	  "show the accesses between NUMA nodes, and the objects that other nodes use most" },
	{ OPTION_STATS, "stats", nullptr,
	  "show the totals of the run, and leave out the findings" },
	{ OPTION_JSON, "json", nullptr, "print the report as JSON (see memc2c-json(5))" },
	{ OPTION_FORMAT, "format", "NAME",
	  "print the report as text, json or gcc, which gives compiler-style messages for editors (default: text)" },
	{ OPTION_TUI, "tui", nullptr, "browse the findings interactively in the terminal" },
	{ OPTION_HTML, "html", "FILE", "write the report to FILE as one HTML page" },
	{ OPTION_PPROF, "pprof", "FILE", "write the findings' costs to FILE as a pprof profile" },
	{ OPTION_FOLDED, "folded", nullptr,
	  "print the findings' costs as folded stacks, for flame graph tools" },
	{ OPTION_SHOW_ALL, "show-all", nullptr,
	  "also show findings that cost under 1%, every cache line that had a HITM, and every access and stack frame" },
	{ OPTION_EXPLAIN, "explain", nullptr,
	  "show the evidence for each finding, and list the cache lines that could not be judged" },
	{ OPTION_LINE_SIZE, "line-size", "BYTES",
	  "treat cache lines as 32, 64, 128 or 256 bytes long (default: the size on the recorded machine)" },
	{ OPTION_DOUBLE_LINE, "double-cl", nullptr,
	  "treat each aligned pair of cache lines as one, for CPUs that fetch lines in pairs" },
	{ OPTION_TIME, "time", "FROM,TO",
	  "use only this part of the run, such as 1.5s,3s; either time may be left out" },
	{ 't', "thread", "THREAD",
	  "show only findings that involve these thread ids, or this thread name" },
	{ 'p', "pid", "PID,...", "show only findings that involve these processes" },
	{ OPTION_OBJECT, "object", "TEXT",
	  "show only findings that have TEXT in the name of a field, type or allocation site" },
	{ 'd', "display", "KEY",
	  "rank the findings by cost, by all HITMs (tot), by local HITMs (lcl), by remote HITMs (rmt) or by peer hits (peer) (default: cost)" },
	{ 'c', "coalesce", "KEYS",
	  "split a line's accesses into rows by these comma-separated keys: pid, tid, iaddr (the place in the code) and dso (default: iaddr)" },
	{ 'N', "node-info", nullptr, "show the NUMA nodes and the CPUs that use each cache line" },
	{ 'k', "vmlinux", "FILE", "read the kernel's symbols and debug information from FILE" },
	{ OPTION_ARGUMENTS, "arguments", nullptr,
	  "show the command's arguments, if the file holds them "
	  "(default: only if it was recorded with --arguments)" },
	{ OPTION_IGNORED, "stdio", nullptr, "do nothing; `perf c2c report` has this option" },
	{ OPTION_IGNORED, "no-source", nullptr, "do nothing; `perf c2c report` has this option" },
	{ OPTION_IGNORED, "full-symbols", nullptr,
	  "do nothing; `perf c2c report` has this option" },
	{ 'f', "force", nullptr, "do nothing; `perf c2c report` has this option" },
	{},
};

struct request {
	string_vec inputs;
	const char *page, *profile;
	struct report_options options;
	struct text_options text;
	bool hot_lines, memory, numa, stats, json, gcc, tui, folded;
	struct document document; /* of the page or the profile */
};

static u32 parse_row_keys(const struct cli *cli)
{
	static const char *const keys[] = { "iaddr", "dso", "pid", "tid", nullptr };
	AUTO_FREE char *copy = checked(strdup(cli->value));
	u32 chosen = 0;

	for (char *rest = copy, *key; (key = strsep(&rest, ","));)
		chosen |= 1U << cli_choice(cli, text_trim(key), keys);
	return chosen;
}

static void parse_analysis_option(const struct cli *cli, int key, struct report_options *chosen)
{
	static const char *const ranks[] = { "cost", "tot", "lcl", "rmt", "peer", nullptr };

	if (key == OPTION_TIME)
		cli_time_range(cli, &chosen->selection.from, &chosen->selection.to);
	else if (key == 't')
		cli_threads(cli, &chosen->threads.tids, &chosen->threads.names);
	else if (key == 'p')
		cli_id_list(cli, &chosen->threads.pids);
	else if (key == OPTION_OBJECT)
		vec_push(&chosen->objects, cli->value);
	else if (key == OPTION_LINE_SIZE)
		chosen->selection.line_size = cli_line_size(cli);
	else if (key == OPTION_DOUBLE_LINE)
		chosen->selection.pairs_of_lines = true;
	else if (key == 'd')
		chosen->ranking = cli_choice(cli, cli->value, ranks);
	else if (key == 'c')
		chosen->row_keys = parse_row_keys(cli);
	else if (key == 'k')
		chosen->vmlinux = cli->value;
	else if (key == OPTION_EXPLAIN)
		chosen->wants_evidence = true;
	else if (key == OPTION_ARGUMENTS)
		chosen->with_arguments = true;
}

static void parse_format(const struct cli *cli, struct request *request)
{
	static const char *const formats[] = { "text", "json", "gcc", nullptr };
	const char *chosen = formats[cli_choice(cli, cli->value, formats)];

	request->json |= equal(chosen, "json");
	request->gcc |= equal(chosen, "gcc");
}

static void refuse_mixed_forms(const struct cli *cli, const struct request *request)
{
	int whole_forms = request->json + request->tui + !!request->page;
	int finding_forms = request->gcc + request->folded + !!request->profile;
	bool has_tables = request->memory || request->numa || request->stats;

	if (whole_forms > 1)
		cli_usage_error(cli, "choose one of --json, --tui and --html");
	if (finding_forms && finding_forms + whole_forms + has_tables > 1)
		cli_usage_error(
			cli,
			"each of --format=gcc, --pprof and --folded gives only findings, and goes with no other form of report");
}

static void parse(struct cli *cli, struct request *request)
{
	for (int key; (key = cli_next(cli));) {
		parse_analysis_option(cli, key, &request->options);
		if (key == 'i')
			vec_push(&request->inputs, cli->value);
		if (key == OPTION_FORMAT)
			parse_format(cli, request);
		if (key == OPTION_HTML)
			request->page = cli->value;
		if (key == OPTION_PPROF)
			request->profile = cli->value;
		request->folded |= key == OPTION_FOLDED;
		request->tui |= key == OPTION_TUI;
		request->hot_lines |= key == OPTION_HOT_LINES;
		request->memory |= key == OPTION_MEMORY;
		request->numa |= key == OPTION_NUMA;
		request->stats |= key == OPTION_STATS;
		request->json |= key == OPTION_JSON;
		request->text.everything |= key == OPTION_SHOW_ALL;
		request->text.nodes |= key == 'N';
	}

	for (char **operand = cli_operands(cli); *operand; operand++)
		vec_push(&request->inputs, *operand);
	if (!request->inputs.count)
		vec_push(&request->inputs, default_input());
	refuse_mixed_forms(cli, request);
	if (request->inputs.count > 1 && (request->memory || request->numa || request->stats))
		cli_usage_error(cli, "--memory, --numa and --stats take one recording at a time");
	request->options.min_share = request->text.everything ? 0 : DEFAULT_MIN_SHARE;
	request->options.shows_all = request->text.everything;
	request->text.unmerged = request->options.row_keys != 0;
	request->options.wants_source = request->tui || request->page;
	request->options.wants_traffic = request->memory || request->numa || request->page;
	request->options.skips_findings = !request->json && !request->tui && !request->page &&
					  !request->hot_lines &&
					  (request->memory || request->numa || request->stats);
}

static void print_text(const struct request *request, const struct report_set *set)
{
	struct terminal terminal = terminal_on(stdout);
	struct text_options text = request->text;
	bool plain = !(request->hot_lines || request->memory || request->numa || request->stats);

	text.findings = plain || request->hot_lines;
	if (set->reports.count == 1) {
		text.run_summary = plain || request->stats;
		text.levels = request->stats || request->memory;
		text.memory = request->memory;
		text.numa = request->numa;
		text.losses = plain;
		text.events = plain || request->memory;
	}
	print_reports(&terminal, set, &text);
}

static void request_free(struct request *request)
{
	document_free(&request->document);
	vec_free(&request->inputs);
	thread_filter_free(&request->options.threads);
	vec_free(&request->options.objects);
}

static bool present_stacks(struct request *request, const struct report_set *set,
			   struct error *error)
{
	CLEANUP(stack_profile_free) struct stack_profile profile = contention_stacks(set);

	/* These forms cannot say that an empty profile proves nothing. */
	if (!set->conclusive)
		fputs("memc2c: findings may be missing; `memc2c report` says why\n", stderr);
	if (request->folded) {
		print_folded(stdout, &profile);
		return true;
	}
	print_pprof(request->document.out, &profile);
	return document_save(&request->document, error);
}

static bool present(struct request *request, const struct report_set *set, struct error *error)
{
	if (request->profile || request->folded)
		return present_stacks(request, set, error);
	if (request->tui)
		return browse(set, error);
	if (request->page) {
		print_report_page(request->document.out, set);
		return document_save(&request->document, error);
	}
	if (request->json)
		json_print(stdout, report_set_json(set));
	else if (request->gcc)
		print_diagnostics(stdout, set);
	else
		print_text(request, set);
	return true;
}

static int run(struct cli *cli)
{
	CLEANUP(request_free) struct request request = {};
	CLEANUP(report_set_free) struct report_set set = {};
	struct error error;

	parse(cli, &request);
	if (request.page && !document_open(&request.document, request.page, OUTPUT_PAGE, &error))
		return cli_fail(cli, &error);
	if (request.profile &&
	    !document_open(&request.document, request.profile, OUTPUT_PROFILE, &error))
		return cli_fail(cli, &error);
	if (!load_reports(&set, request.inputs.items, request.inputs.count, &request.options,
			  &error) ||
	    !present(&request, &set, &error))
		return cli_fail(cli, &error);
	return EXIT_SUCCESS;
}

const struct command report_command = {
	.name = "report",
	.summary = "Show the contended cache lines of a recording",
	.synopsis = "[OPTION]... [FILE]...",
	.examples = "  memc2c report --hot-lines\n"
		    "  memc2c report --json -i build.data\n"
		    "  memc2c report --html report.html rank-*.data\n"
		    "  memc2c report --memory --numa -i perf.data\n",
	.options = options,
	.failure_status = EXIT_FAILURE,
	.run = run,
};
