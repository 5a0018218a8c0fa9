// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/analyze.h"
#include "cmd/commands.h"
#include "cmd/observing.h"
#include "cmd/sweep.h"
#include "format/document.h"
#include "format/writer.h"
#include "os/sysfs.h"
#include "output/html/html.h"
#include "output/json/scaling.h"
#include "output/text/report.h"
#include "output/text/scaling.h"

#include <sys/mman.h>

enum {
	OPTION_CPUS = FIRST_OWN_OPTION,
	OPTION_WORK,
	OPTION_JSON,
	OPTION_HTML,
	OPTION_BACKEND,
	MAX_REPEATS = 100,
	CHUNK_ROWS = 8192
};

static const struct option_spec options[] = {
	{ OPTION_CPUS, "cpus", "LIST",
	  "run on each of these numbers of CPUs, such as 2,4,8, and also on one (default: all CPUs)" },
	{ 'r', "repeat", "N",
	  "run N times on each number of CPUs, and use the median run (default: 1)" },
	{ OPTION_WORK, "work", "REGEX",
	  "read the amount of work done from the line of output that matches REGEX" },
	{ 'o', "output", "FILE", "write the recording to FILE (default: " DEFAULT_RECORDING ")" },
	{ 'i', "input", "FILE", "show the result that this recording holds, and run nothing" },
	{ OPTION_JSON, "json", nullptr, "print the result as JSON" },
	{ OPTION_HTML, "html", "FILE",
	  "also write an HTML page with the losses, the speed-up and a timeline of the threads" },
	{ OPTION_BACKEND, "backend", "NAME",
	  "take samples with this backend: perf, preload or ptrace (default: perf, or else preload)" },
	ARGUMENTS_OPTION,
	{},
};

struct request {
	struct sweep_options sweep;
	regex_t work;
	const char *input, *output, *page;
	bool json;
	struct document document; /* of the page */
};

static void request_free(struct request *request)
{
	vec_free(&request->sweep.counts);
	vec_free(&request->sweep.cpus);
	if (request->sweep.work)
		regfree(&request->work);
	document_free(&request->document);
}

static void parse_work(const struct cli *cli, struct request *request)
{
	char reason[256];

	if (request->sweep.work)
		cli_usage_error(cli, "give --work once");

	int failure = regcomp(&request->work, cli->value, REG_EXTENDED);

	if (failure) {
		regerror(failure, &request->work, reason, sizeof(reason));
		cli_usage_error(cli, "--work needs an extended regular expression: %s", reason);
	}
	request->sweep.work = &request->work;
}

static void parse_counts(const struct cli *cli, struct sweep_options *sweep)
{
	AUTO_VEC u32_vec given = {};

	if (!parse_cpu_list(cli->value, &given) || !given.count || u32_vec_has(&given, 0))
		cli_usage_error(cli, "--cpus needs numbers of CPUs, such as 1,2,4,8, not '%s'",
				cli->value);
	vec_each (count, &given) {
		if (*count > sweep->cpus.count)
			cli_usage_error(cli,
					"--cpus asks for %u CPUs, and only %zu may be used here",
					*count, sweep->cpus.count);
		u32_vec_add(&sweep->counts, *count);
	}
}

static void parse_option(const struct cli *cli, int key, struct request *request)
{
	static const char *const backends[] = { "perf", "preload", "ptrace", nullptr };

	if (key == OPTION_CPUS)
		parse_counts(cli, &request->sweep);
	else if (key == 'r')
		request->sweep.repeats = cli_number(cli, 1, MAX_REPEATS);
	else if (key == OPTION_WORK)
		parse_work(cli, request);
	else if (key == 'o')
		request->output = cli->value;
	else if (key == 'i')
		request->input = cli->value;
	else if (key == OPTION_HTML)
		request->page = cli->value;
	else if (key == OPTION_BACKEND)
		request->sweep.backend = backends[cli_choice(cli, cli->value, backends)];
	request->json |= key == OPTION_JSON;
	request->sweep.with_arguments |= key == OPTION_ARGUMENTS;
}

static void parse(struct cli *cli, struct request *request)
{
	struct sweep_options *sweep = &request->sweep;

	list_usable_cpus(0, &sweep->cpus);
	order_cpus_by_core("", &sweep->cpus);
	for (int key; (key = cli_next(cli));)
		parse_option(cli, key, request);
	sweep->command = cli_operands(cli);
	if (!*sweep->command == !request->input)
		cli_usage_error(cli, "name either a command to run, or a recording with -i");
	if (request->input && sweep->counts.count)
		cli_usage_error(cli, "--cpus is for new runs, and -i shows those of a recording");
	if (request->page && !request->input &&
	    output_names_collide(request->page, request->output))
		cli_usage_error(cli, "the page and the recording need different names");
	if (!sweep->counts.count)
		vec_push(&sweep->counts, sweep->cpus.count);
	u32_vec_add(&sweep->counts, 1);
	vec_sort(&sweep->counts, compare_u32);
	if (!request->input && sweep->counts.count < 2)
		cli_usage_error(cli, "scaling takes a run on at least 2 CPUs; %zu may be used here",
				sweep->cpus.count);
}

/* `copy` gets the recording too, since the output may be a stream. */
static int record(const struct cli *cli, const struct request *request, int copy)
{
	CLEANUP(output_file_close) struct output_file file = { .fd = -1 };
	CLEANUP(writer_free) struct writer writer = {};
	struct error error;

	if (!output_file_create(&file, request->output, OUTPUT_RECORDING, &error))
		return cli_fail(cli, &error);
	output_file_reserve(&file);
	writer_init(&writer, file.fd, CHUNK_ROWS);
	writer_copy_to(&writer, copy);

	int failure = sweep(cli, &request->sweep, &writer.sink);

	if (failure)
		return failure;
	writer_finish(&writer);
	if (!writer_check(&writer, request->output, &error) || !output_file_recover(&file, &error))
		return cli_fail(cli, &error);
	if (!output_file_install(&file, &error)) {
		file.is_temporary = false;
		say("%s; this recording is %s", error.message, file.path);
	}
	return 0;
}

static void print_text(const struct request *request, const struct report *report)
{
	struct terminal terminal = terminal_on(stdout);
	const char *path = request->input ? request->input : request->output;
	AUTO_FREE char *quoted = text_command_line((char *[]){ (char *)path, nullptr });
	bool usual = equal(path, DEFAULT_RECORDING);

	print_losses(&terminal, report);
	print_hottest_functions(&terminal, &report->scaling, true);
	print_notes(&terminal, &report->scaling.notes);
	print_notes(&terminal, &report->summary.notes);
	fflush(stdout);
	if (report->findings.count && !equal(path, "-"))
		say("for the contended lines: memc2c report --hot-lines%s%s", usual ? "" : " -i ",
		    usual ? "" : quoted);
}

static bool present(struct request *request, const char *path, struct error *error)
{
	const struct report_options analysis = { .min_share = DEFAULT_MIN_SHARE,
						 .with_arguments = request->sweep.with_arguments };
	CLEANUP(report_free) struct report report = {};

	if (!analyze_file(&report, path, &analysis, error))
		return false;
	if (report.scaling.basis == SCALING_NONE)
		return fail(
			error,
			"%s does not say how much CPU time was used; record with `memc2c scale`",
			path);
	if (request->json)
		json_print(stdout, scale_document_json(&report));
	else
		print_text(request, &report);
	if (!request->page)
		return true;
	print_scaling_page(request->document.out, &report);
	return document_save(&request->document, error);
}

static int run(struct cli *cli)
{
	CLEANUP(request_free)
	struct request request = { .sweep.repeats = 1, .output = DEFAULT_RECORDING };
	AUTO_CLOSE int copy = memfd_create("recording", MFD_CLOEXEC);
	AUTO_FREE char *copy_path = format("/proc/self/fd/%d", copy);
	struct error error;

	parse(cli, &request);
	if (request.page && !document_open(&request.document, request.page, OUTPUT_PAGE, &error))
		return cli_fail(cli, &error);
	if (!request.input && record(cli, &request, copy))
		return EXIT_FAILURE;
	if (!present(&request, request.input ? request.input : copy_path, &error))
		return cli_fail(cli, &error);
	return EXIT_SUCCESS;
}

const struct command scale_command = {
	.name = "scale",
	.summary = "Say why a program does not scale, and what each cure would win",
	.synopsis = "[OPTION]... [--] COMMAND [ARGUMENT]...",
	.examples = "  memc2c scale ./app\n"
		    "  memc2c scale --cpus 1,2 -r 3 --html scale.html ./app --threads '{cpus}'\n",
	.options = options,
	.runs_program = true,
	.failure_status = EXIT_FAILURE,
	.run = run,
};
