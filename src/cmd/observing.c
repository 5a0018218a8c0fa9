// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/observing.h"

#include "os/sysfs.h"
#include "record/recording_file.h"
#include "util/clock.h"

#include <fcntl.h>
#include <limits.h>

static char *expand_name(const char *pattern)
{
	char *name = nullptr, host[HOST_NAME_MAX + 1] = "";
	size_t length;
	FILE *out = checked(open_memstream(&name, &length));

	gethostname(host, sizeof(host) - 1);
	for (const char *at = pattern; *at; at++) {
		if (at[0] != '%' || !at[1] || !strchr("hp%", at[1])) {
			fputc(*at, out);
			continue;
		}
		at++;
		if (*at == 'h')
			fputs(host, out);
		else if (*at == 'p')
			fprintf(out, "%d", getpid());
		else
			fputc('%', out);
	}
	fclose(out);
	return name;
}

void observation_parse(struct observation *observation, const struct cli *cli, int key)
{
	struct scope *scope = &observation->scope;

	switch (key) {
	case 'o':
		free(observation->output);
		observation->output = expand_name(cli->value);
		break;
	case 'p':
		cli_id_list(cli, &scope->pids);
		break;
	case 'C':
		if (!parse_cpu_list(cli->value, &scope->cpus) || !scope->cpus.count)
			cli_usage_error(cli, "--cpu needs a list such as 0-3,8, not '%s'",
					cli->value);
		/* fall through */
	case 'a':
		scope->whole_cpus = true;
		break;
	case OPTION_DURATION:
		observation->options.duration = cli_duration(cli, cli->value, SECOND);
		if (!observation->options.duration)
			cli_usage_error(cli, "--duration must be more than 0");
		break;
	case OPTION_DELAY:
		observation->options.delay = cli_duration(cli, cli->value, SECOND);
		break;
	case OPTION_ARGUMENTS:
		observation->options.with_arguments = true;
		break;
	case 'q':
		observation->quiet = true;
		break;
	default:
		break;
	}
}

void observation_take_command(struct observation *observation, const struct cli *cli)
{
	observation->options.command = cli_operands(cli);
	if (!*observation->options.command && !scope_is_attached(&observation->scope))
		cli_usage_error(cli, "name a command to run, or a process with -p");
}

void observation_free(struct observation *observation)
{
	scope_free(&observation->scope);
	free(observation->output);
	fclose_at(&observation->recording);
}

/* So that whoever reads the program's output sees its end when the program closes it. */
static void let_go_of_standard_streams(void)
{
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++)
		if (fcntl(fd, F_GETFD) == 0)
			dup2(null, fd);
}

static int failed(const struct error *error, int status)
{
	say("%s", error->message);
	return status;
}

static void suggest_next(const char *command, const struct output_file *file)
{
	const char *path = file->path;

	if (file->is_stream) {
		say("recorded to %s", path);
		return;
	}
	AUTO_FREE char *quoted = text_command_line((char *[]){ (char *)path, nullptr });
	bool usual = equal(path, DEFAULT_RECORDING);

	say("recorded %s; next: memc2c %s%s%s", path, command, usual ? "" : " -i ",
	    usual ? "" : quoted);
}

static bool prepare(struct observation *observation, struct recording_file *file,
		    struct rotation *rotation, struct session *session, bool reads_back,
		    struct error *error)
{
	struct session_options options = observation->options;
	const char *name = observation->output ? observation->output : DEFAULT_RECORDING;
	AUTO_FREE char *dated = observation->rotation.interval ? dated_name(name) : nullptr;
	struct sink *out = &file->writer.sink;

	options.ticker = &file->ticker;
	if (!scope_resolve(&observation->scope, error) ||
	    !recording_file_create(file, dated ? dated : name, error))
		return false;
	if (dated) {
		rotation_init(rotation, observation->rotation, name, file);
		options.ticker = &rotation->ticker;
		options.skips_totals = true;
		out = &rotation->tee.sink;
	}
	if (!session_prepare(session, &observation->scope, &options, error) ||
	    !recording_file_begin(file, session, reads_back, error))
		return false;
	if (session_open(session, out, error))
		return true;
	observation->perf_failure = session->fallback.code;
	return false;
}

/* Completes the file, waits for the program, and says what went wrong. */
static bool finish(struct recording_file *file, struct session *session, bool chatty)
{
	bool program_runs = session->target.argv && !session->target.ended;
	struct error error, remark = {};

	/* A program that is still running has the terminal. */
	if (chatty && !program_runs)
		progress("looking up names");

	bool written = recording_file_finish(file, session, &error);

	progress_end();
	if (*session->namer.warning.message)
		say("%s", session->namer.warning.message);
	/* Said at once: the program may run on for hours. */
	if (!written)
		say("%s; the recording ends here%s", error.message,
		    program_runs ? ", and the program runs on" : "");
	session_await_command(session);
	if (!recording_file_keep(file, session, &remark, &error)) {
		say("%s", error.message);
		return false;
	}
	/* Under -q, a failing program's status already tells that there is nothing new. */
	if (*remark.message && (chatty || !session->target.end.status))
		say("%s; this recording is %s", remark.message, file->output.path);
	return written;
}

int observation_record(struct observation *observation, const char *next_command,
		       int *program_status)
{
	CLEANUP(recording_file_close) struct recording_file file = {};
	CLEANUP(rotation_free) struct rotation rotation = {};
	CLEANUP(session_free) struct session session = {};
	bool chatty = !observation->quiet;
	struct error error;

	if (!prepare(observation, &file, &rotation, &session, !next_command, &error))
		return failed(&error, EXIT_OWN_FAILURE);
	if (!session_start(&session, &error))
		return failed(&error, target_failure_status(&error));
	recording_file_flush(&file, &session);
	if (chatty && *session.fallback.message)
		say("%s", session.fallback.message);
	if (chatty && !session.target.argv && !observation->options.duration)
		say("recording; stop with Ctrl-C");
	if (next_command)
		let_go_of_standard_streams();
	session_run(&session);
	if (*rotation.error.message)
		say("%s; the recording ends here", rotation.error.message);
	if (!finish(&file, &session, chatty) || *rotation.error.message)
		return EXIT_OWN_FAILURE;
	rotation_count_file(&rotation);
	if (chatty && next_command)
		suggest_next(next_command, &file.output);
	observation->recording =
		fdopen(fcntl(recording_file_readable_fd(&file), F_DUPFD_CLOEXEC, 0), "r");
	*program_status = session.target.end.status;
	return 0;
}
