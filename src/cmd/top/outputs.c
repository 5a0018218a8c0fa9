// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/top/outputs.h"

#include "cmd/cli.h"
#include "output/json/look.h"
#include "output/text/metrics.h"

#include <fcntl.h>

static void hide_terminal(struct top_outputs *outputs)
{
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (!isatty(fd))
			continue;
		outputs->terminal[fd] = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		dup2(null, fd);
	}
}

bool top_outputs_prepare(struct top_outputs *outputs, struct error *error)
{
	CLEANUP(document_free) struct document metrics = {};

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		outputs->terminal[fd] = -1;
	if (outputs->metrics_path &&
	    !document_open(&metrics, outputs->metrics_path, OUTPUT_METRICS, error))
		return false;
	if (outputs->quiet)
		return true;
	outputs->has_screen = !outputs->json && isatty(STDOUT_FILENO);
	if (outputs->has_screen) {
		hide_terminal(outputs);
		return true;
	}
	document_open_stream(&outputs->lines, STDOUT_FILENO, "standard output");
	output_file_reserve(&outputs->lines.file);
	return true;
}

void top_outputs_reclaim_terminal(struct top_outputs *outputs)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (outputs->terminal[fd] >= 0)
			dup2(outputs->terminal[fd], fd);
		close_at(&outputs->terminal[fd]);
	}
}

void top_outputs_say(struct top_outputs *outputs, const char *message)
{
	if (outputs->screen.browser.screen)
		live_screen_say(&outputs->screen, message);
	else
		say("%s", message);
}

static bool write_metrics(const struct top_outputs *outputs, const struct look *look,
			  struct error *error)
{
	CLEANUP(document_free) struct document metrics = {};

	if (!document_open(&metrics, outputs->metrics_path, OUTPUT_METRICS, error))
		return false;
	print_metrics(metrics.out, outputs->target, &outputs->lost, look);
	return document_save(&metrics, error);
}

/* A disk that is full for a while must not end the watch, nor fill the log. */
static void update_metrics(struct top_outputs *outputs, const struct look *look)
{
	struct error error;

	lost_time_add(&outputs->lost, look);

	bool written = write_metrics(outputs, look, &error);

	if (!written && !outputs->metrics_failed)
		top_outputs_say(outputs, error.message);
	outputs->metrics_failed = !written;
}

bool top_outputs_show(struct top_outputs *outputs, struct look *look, struct error *error)
{
	if (outputs->metrics_path)
		update_metrics(outputs, look);
	if (outputs->has_screen)
		live_screen_show(&outputs->screen, look);
	if (!outputs->lines.out)
		return true;
	print_look_json(outputs->lines.out, look);
	return document_save(&outputs->lines, error);
}

void top_outputs_close(struct top_outputs *outputs)
{
	live_screen_close(&outputs->screen);
	top_outputs_reclaim_terminal(outputs);
	document_free(&outputs->lines);
	lost_time_free(&outputs->lost);
}
