// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/sweep.h"

#include "analyze/analyze.h"
#include "analyze/scale/runs.h"
#include "cmd/counting.h"
#include "cmd/record.h"
#include "format/command_line.h"
#include "format/writer.h"
#include "input/reader.h"
#include "record/contention/collector.h"
#include "record/sleep/recorder.h"

#include <fcntl.h>
#include <sys/mman.h>

enum {
	CHUNK_ROWS = 8192,
	SEARCHED_OUTPUT = 1 << 20 /* bytes, at its end */
};

#define PLACEHOLDER "{cpus}"

/* One run: its recording, which is in memory, and what that shows. */
struct trial_run {
	int recording;
	struct report report;
};

struct sweep {
	const struct cli *cli;
	const struct sweep_options *options;
	struct scope scope;
	VEC(struct run_row) rows;
	VEC(struct trial_run) runs; /* one for each row */
	bool told_fallback;
};

static void sweep_free(struct sweep *sweep)
{
	vec_each (run, &sweep->runs) {
		close_at(&run->recording);
		report_free(&run->report);
	}
	vec_free(&sweep->runs);
	vec_free(&sweep->rows);
	scope_free(&sweep->scope);
}

static char *fill_in(const char *word, u32 cpus)
{
	char *text;
	size_t size;
	FILE *out = checked(open_memstream(&text, &size));

	for (const char *at; (at = strstr(word, PLACEHOLDER)); word = at + strlen(PLACEHOLDER))
		fprintf(out, "%.*s%u", (int)(at - word), word, cpus);
	fputs(word, out);
	fclose(out);
	return text;
}

static u32 widest(const struct sweep *sweep)
{
	return *vec_last(&sweep->options->counts);
}

/* One CPU can do in turn all that the widest run did at once. Far longer than that is a crawl. */
static u64 time_limit(const struct sweep *sweep, u32 cpus)
{
	const struct run_row *wide = sweep->rows.items;

	if (cpus == widest(sweep))
		return 0;
	return (wide->user_time + wide->system_time) * 3 / 2 / cpus + wide->wall_time + SECOND / 2;
}

/* The command gets no input, and its output goes to `output`, so that all its runs are alike. */
static bool record_redirected(struct sweep *sweep, const struct session_options *options,
			      int output, struct sink *out, struct run_result *result,
			      struct error *error)
{
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	AUTO_CLOSE int own_output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);

	dup2(null, STDIN_FILENO);
	dup2(sweep->options->work ? output : null, STDOUT_FILENO);

	bool recorded = record_run(&sweep->scope, options, out, result, error);

	dup2(own_output, STDOUT_FILENO);
	return recorded;
}

static bool record_on(struct sweep *sweep, u32 cpus, int output, int recording,
		      struct run_result *result, struct error *error)
{
	const struct sweep_options *asked = sweep->options;
	/* A PMU's samples are not of time. */
	const struct collector_options collecting = { .backend = asked->backend ? asked->backend
										: "generic",
						      .call_chains = true,
						      .samples_kernel = true };
	const struct sched_options sleeping = { .source = SOURCE_BEST };
	CLEANUP(pool_free) struct pool strings = {};
	AUTO_VEC string_vec words = {};
	CLEANUP(writer_free) struct writer writer;

	for (char *const *word = asked->command; *word; word++)
		vec_push(&words, pool_take(&strings, fill_in(*word, cpus)));
	vec_push(&words, nullptr);

	const struct session_options options = {
		.command = (char *const *)words.items,
		.duration = time_limit(sweep, cpus),
		.ends_command = true,
		.with_arguments = asked->with_arguments,
		.cpus = { .items = asked->cpus.items, .count = cpus },
		.backends = { contention_backend(&collecting), sleep_backend(&sleeping) },
	};

	writer_init(&writer, recording, CHUNK_ROWS);
	if (!record_redirected(sweep, &options, output, &writer.sink, result, error))
		return false;
	writer_finish(&writer);
	return writer_check(&writer, "the recording in memory", error);
}

/* From the last match: its first group if it has one, or else the first number in it. */
static double find_work(const regex_t *pattern, int output)
{
	AUTO_FREE char *text = allocate(SEARCHED_OUTPUT + 1, 1);
	off_t size = lseek(output, 0, SEEK_END);
	ssize_t length = pread(output, text, SEARCHED_OUTPUT, MAX(size - SEARCHED_OUTPUT, 0));
	regmatch_t matches[2];
	double work = 0;

	for (ssize_t i = 0; i < length; i++)
		if (!text[i] || text[i] == '\n')
			text[i] = '\0';
	for (const char *line = text; line < text + length; line += strlen(line) + 1) {
		if (regexec(pattern, line, ARRAY_SIZE(matches), matches, 0))
			continue;

		const regmatch_t *match = &matches[matches[1].rm_so >= 0];
		AUTO_FREE char *found =
			format("%.*s", match->rm_eo - match->rm_so, line + match->rm_so);

		work = strtod(found + strcspn(found, "0123456789"), nullptr);
	}
	return work;
}

static char *path_of(int fd)
{
	return format("/proc/self/fd/%d", fd);
}

static bool analyze_run(struct trial_run *run, struct error *error)
{
	AUTO_FREE char *path = path_of(run->recording);

	return analyze_file(&run->report, path, &(struct report_options){ .skips_findings = true },
			    error);
}

static struct run_row row_of(const struct scaling *scaling, u32 cpus, double work, bool cut_off)
{
	return (struct run_row){ .wall_time = scaling->wall_time,
				 .user_time = scaling->user_time,
				 .system_time = scaling->system_time,
				 .user_spinning = scaling->user_spinning,
				 .system_spinning = scaling->system_spinning,
				 .work = whole_time(work * WORK_UNIT),
				 .cpus = cpus,
				 .cut_off = cut_off };
}

static int failed(const struct error *error, int status)
{
	say("%s", error->message);
	return status;
}

static int check_result(struct sweep *sweep, const struct run_result *result)
{
	AUTO_FREE char *command = command_text(sweep->options->command, false);

	if (*result->fallback.message && !sweep->told_fallback)
		say("%s", result->fallback.message);
	sweep->told_fallback = true;
	if (result->interrupted) {
		say("interrupted, so there is no result");
		return EXIT_FAILURE;
	}
	return !result->cut_off && run_failed(command, result->end.status, sweep->runs.count);
}

static int run_once(struct sweep *sweep, u32 cpus)
{
	struct trial_run *run =
		vec_push(&sweep->runs, { .recording = memfd_create("recording", MFD_CLOEXEC) });
	AUTO_CLOSE int output = memfd_create("output", MFD_CLOEXEC);
	struct run_result result = {};
	struct error error;
	double work = 0;

	progress("run %zu, on %u CPU%s", sweep->runs.count, cpus, plural(cpus));

	bool done = record_on(sweep, cpus, output, run->recording, &result, &error) &&
		    analyze_run(run, &error);

	progress_end();
	if (!done) {
		say("%s", error.message);
		/* A run that never started has no duration. */
		if (result.fallback.code && !result.duration)
			print_ways_out(sweep->cli, result.fallback.code);
		return EXIT_FAILURE;
	}
	if (check_result(sweep, &result))
		return EXIT_FAILURE;
	if (sweep->options->work && !result.cut_off) {
		work = find_work(sweep->options->work, output);
		if (!(work * WORK_UNIT >= 1)) {
			say("--work found no number above 0 in the standard output of run %zu",
			    sweep->runs.count);
			return EXIT_FAILURE;
		}
	}
	vec_push(&sweep->rows, row_of(&run->report.scaling, cpus, work, result.cut_off));
	return 0;
}

static bool has_crawled(const struct sweep *sweep, u32 cpus)
{
	vec_each (row, &sweep->rows)
		if (row->cpus == cpus && row->cut_off)
			return true;
	return false;
}

static void put_baseline(const struct scaling *scaling, bool is_call, struct sink *out)
{
	double whole = (double)(scaling->user_time + scaling->system_time);

	vec_each (code, is_call ? &scaling->calls : &scaling->functions)
		sink_put(out, TABLE_BASELINE,
			 &(struct baseline_row){ code->symbol, whole_time(code->share * whole),
						 is_call });
}

static bool put_rows(struct sweep *sweep, struct sink *out, struct error *error)
{
	size_t chosen =
		median_run(sweep->rows.items, sweep->rows.count, widest(sweep)) - sweep->rows.items;
	AUTO_FREE char *path = path_of(sweep->runs.items[chosen].recording);

	sweep->rows.items[chosen].recorded = true;
	out->take(out, TABLE_RUNS, sweep->rows.items, sweep->rows.count);
	vec_each (row, &sweep->rows) {
		const struct scaling *scaling =
			&sweep->runs.items[row - sweep->rows.items].report.scaling;

		if (row->cpus == 1 && !row->cut_off) {
			put_baseline(scaling, false, out);
			put_baseline(scaling, true, out);
		}
	}
	return read_recording_file(path, out, error);
}

int sweep(const struct cli *cli, const struct sweep_options *options, struct sink *out)
{
	CLEANUP(sweep_free) struct sweep sweep = { .cli = cli, .options = options };
	struct error error;

	if (!scope_resolve(&sweep.scope, &error))
		return failed(&error, EXIT_FAILURE);
	/* The widest goes first, since it sets the others' time limit. */
	for (u64 round = 0; round < options->repeats; round++) {
		for (size_t i = options->counts.count; i--;) {
			u32 cpus = options->counts.items[i];

			if (!has_crawled(&sweep, cpus) && run_once(&sweep, cpus))
				return EXIT_FAILURE;
		}
	}
	return put_rows(&sweep, out, &error) ? 0 : failed(&error, EXIT_FAILURE);
}
