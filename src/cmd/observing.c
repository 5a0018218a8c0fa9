// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/observing.h"

#include "os/sysfs.h"
#include "util/clock.h"

#include <fcntl.h>
#include <limits.h>

static char *expand_name(const char *pattern)
{
	char *name = NULL, host[HOST_NAME_MAX + 1] = "";
	size_t length;
	FILE *out = checked(open_memstream(&name, &length));

	gethostname(host, sizeof(host) - 1);
	for (const char *at = pattern; *at; at++)
		if (at[0] != '%' || !at[1] || !strchr("hp%", at[1]) || *++at == '%')
			fputc(*at, out);
		else if (*at == 'h')
			fputs(host, out);
		else
			fprintf(out, "%d", getpid());
	fclose(out);
	return name;
}

void observation_parse(struct observation *observation, const struct cli *cli, int key)
{
	struct scope *scope = &observation->scope;

	switch (key) {
	case 'o':
		free(observation->output);
		observation->options.output = observation->output = expand_name(cli->value);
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
		if (!(observation->options.duration = cli_duration(cli, cli->value, SECOND)))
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
	AUTO_FREE char *quoted = text_command_line((char *[]){ (char *)path, NULL });
	bool usual = equal(path, DEFAULT_RECORDING);

	say("recorded %s; next: memc2c %s%s%s", path, command, usual ? "" : " -i ",
	    usual ? "" : quoted);
}

int observation_record(struct observation *observation, const struct recorder *recorder,
		       int *program_status)
{
	CLEANUP(session_free) struct session session;
	struct error error, fallback = { 0 }, remark = { 0 };
	bool chatty = !observation->quiet;

	observation->options.output = observation->options.output ?: DEFAULT_RECORDING;
	observation->options.reads_back = !recorder->next_command;
	if (!session_prepare(&session, &observation->scope, &observation->options, &error) ||
	    !(session.backend = recorder->open(recorder->options, &session, &fallback, &error)))
		return failed(&error, EXIT_OWN_FAILURE);
	if (!session_start(&session, &error))
		return failed(&error, target_failure_status(&error));
	if (chatty && *fallback.message)
		say("%s", fallback.message);
	if (chatty && !session.target.argv && !observation->options.duration)
		say("recording; stop with Ctrl-C");
	if (recorder->next_command)
		let_go_of_standard_streams();
	session_run(&session);
	/* A program that is still running has the terminal. */
	if (chatty && (session.target.ended || !session.target.argv))
		progress("looking up names");

	bool finished = session_finish(&session, &error);

	progress_end();
	if (*session.namer.warning.message)
		say("%s", session.namer.warning.message);
	/* Said at once: the program may run on for hours. */
	if (!finished)
		say("%s; the recording ends here%s", error.message,
		    session.target.argv && !session.target.ended ? ", and the program runs on"
								 : "");
	if (!session_keep(&session, &remark, &error))
		return failed(&error, EXIT_OWN_FAILURE);
	/* Under -q, a failing program's status already tells that there is nothing new. */
	if (*remark.message && (chatty || !session.target.end.status))
		say("%s; this recording is %s", remark.message, session.file.path);
	if (!finished)
		return EXIT_OWN_FAILURE;
	if (chatty && recorder->next_command)
		suggest_next(recorder->next_command, &session.file);
	observation->recording =
		fdopen(fcntl(session_readable_fd(&session), F_DUPFD_CLOEXEC, 0), "r");
	*program_status = session.target.end.status;
	return 0;
}
