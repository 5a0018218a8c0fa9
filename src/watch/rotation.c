// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/rotation.h"

#include "util/clock.h"

#define FORGET_INTERVAL (5 * SECOND)

char *dated_name(const char *stem)
{
	time_t seconds = time(nullptr);
	struct tm parts;
	struct stat status;
	char date[32];

	strftime(date, sizeof(date), "%Y%m%dT%H%M%SZ", gmtime_r(&seconds, &parts));

	char *name = format("%s.%s", stem, date);

	for (unsigned number = 2; lstat(name, &status) == 0; number++) {
		free(name);
		name = format("%s.%s-%u", stem, date, number);
	}
	return name;
}

/* Whatever has been changed or put in its place since is the user's. */
static void delete_if_untouched(const struct finished_file *file)
{
	struct stat status;

	if (lstat(file->path, &status) == 0 && status.st_dev == file->status.st_dev &&
	    status.st_ino == file->status.st_ino && status.st_size == file->status.st_size &&
	    !memcmp(&status.st_mtim, &file->status.st_mtim, sizeof(status.st_mtim)))
		unlink(file->path);
}

void rotation_count_file(struct rotation *rotation)
{
	auto finished = &rotation->finished;
	struct stat status;

	if (!rotation->options.keep || fstat(rotation->file->output.fd, &status))
		return;
	vec_push(finished, { format("%s", rotation->file->output.wanted), status });
	if (finished->count <= rotation->options.keep)
		return;
	delete_if_untouched(finished->items);
	free(finished->items->path);
	finished->count--;
	memmove(finished->items, finished->items + 1, finished->count * sizeof(*finished->items));
}

/* The rows pass through the session, so the new file, its namer and the history all get them. */
static void describe_state(struct rotation *rotation, struct session *session, u64 time)
{
	CLEANUP(history_free) struct history old = rotation->history;

	history_init(&rotation->history);
	namer_restart(&session->namer);
	session_renumber_stacks(session);
	history_copy(&old, (struct horizon){ time, time }, &session->namer.sink);
}

/* The next file is created first, so that the current one is still open if that fails. */
static bool rotate(struct rotation *rotation, struct session *session, u64 time)
{
	CLEANUP(recording_file_close) struct recording_file next = {};
	AUTO_FREE char *name = dated_name(rotation->stem);
	struct recording_file *file = rotation->file;
	struct error ignored; /* a failed write is reported when the caller completes the file */

	if (!recording_file_create(&next, name, &rotation->error))
		return false;
	sink_fact(&file->writer.sink, "end_time", nullptr, time);
	if (!recording_file_finish(file, session, &ignored))
		return false;
	rotation_count_file(rotation);
	recording_file_close(file);
	*file = next;
	next = (struct recording_file){};
	recording_file_begin(file, session, false, &ignored);
	describe_state(rotation, session, time);
	recording_file_flush(file, session);
	rotation->rotated = time;
	return !file->writer.failure;
}

static bool tick(struct ticker *ticker, struct session *session)
{
	struct rotation *rotation = CONTAINER_OF(ticker, struct rotation, ticker);
	struct ticker *flusher = &rotation->file->ticker;
	u64 time = now(), interval = rotation->options.interval;

	if (!flusher->tick(flusher, session))
		return false;
	rotation->rotated = MAX(rotation->rotated, session->began);
	if (time >= rotation->rotated + interval && !rotate(rotation, session, time))
		return false;
	if (time >= history_start(&rotation->history) + FORGET_INTERVAL)
		history_forget(&rotation->history, time);
	session_tick_by(session, rotation->rotated + interval);
	return true;
}

void rotation_init(struct rotation *rotation, struct rotation_options options, const char *stem,
		   struct recording_file *file)
{
	*rotation = (struct rotation){ .options = options,
				       .stem = stem,
				       .file = file,
				       .ticker = { file->ticker.interval, tick } };
	history_init(&rotation->history);
	rotation->tee = tee_of(&file->writer.sink, &rotation->history.rows.sink);
}

void rotation_free(struct rotation *rotation)
{
	vec_each (file, &rotation->finished)
		free(file->path);
	vec_free(&rotation->finished);
	history_free(&rotation->history);
}
