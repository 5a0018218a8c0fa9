// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/recording_file.h"

#include "format/chunk.h"
#include "util/clock.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
	LIVE_CHUNK_ROWS = 8192,
	ENOUGH_THREAD_CHANGES = 50
};

/* A kill loses no more than this, and the samples still in the kernel's hands. */
#define FLUSH_INTERVAL (750 * MILLISECOND)
/* See has_substance(). */
#define SHORTEST_USEFUL_RUN (300 * MILLISECOND)
#define LONG_RUN (10 * SECOND)

/* Whether the run is worth more than the previous recording, even if it should fail. */
static bool has_substance(const struct recording_file *file, const struct session *session)
{
	u64 elapsed = (session->ended ? session->ended : now()) - session->began;

	if (elapsed >= LONG_RUN + session->options.delay)
		return true;
	return elapsed >= SHORTEST_USEFUL_RUN &&
	       file->writer.thread_changes >= ENOUGH_THREAD_CHANGES;
}

/* Installing during the run puts the recording of a killed memc2c where reports look for it. */
void recording_file_flush(struct recording_file *file, const struct session *session)
{
	struct error ignored; /* recording_file_keep() tries again */

	writer_flush(&file->writer);
	if (file->has_tried_to_install || file->writer.failure)
		return;
	if (output_file_would_displace(&file->output) && !has_substance(file, session))
		return;
	file->has_tried_to_install = true;
	output_file_install(&file->output, &ignored);
}

static bool tick(struct ticker *ticker, struct session *session)
{
	struct recording_file *file = CONTAINER_OF(ticker, struct recording_file, ticker);

	recording_file_flush(file, session);
	return !file->writer.failure;
}

bool recording_file_create(struct recording_file *file, const char *path, struct error *error)
{
	*file = (struct recording_file){ .ticker = { FLUSH_INTERVAL, tick } };
	if (!output_file_create(&file->output, path, OUTPUT_RECORDING, error))
		return false;
	output_file_reserve(&file->output);
	return true;
}

static bool check_writes(const struct recording_file *file, struct error *error)
{
	const struct output_file *output = &file->output;

	return writer_check(&file->writer, output->is_stream ? output->path : output->wanted,
			    error);
}

bool recording_file_begin(struct recording_file *file, const struct session *session,
			  bool reads_back, struct error *error)
{
	writer_init(&file->writer, file->output.fd, LIVE_CHUNK_ROWS);
	file->writer.stopping = &session->target.interrupted;
	if (file->output.is_stream && reads_back)
		file->copy = tmpfile();
	if (file->copy) {
		fcntl(fileno(file->copy), F_SETFD, FD_CLOEXEC);
		writer_copy_to(&file->writer, fileno(file->copy));
	}
	return check_writes(file, error);
}

bool recording_file_finish(struct recording_file *file, struct session *session,
			   struct error *error)
{
	/* Names can take long, and a kill meanwhile should lose nothing else. */
	writer_flush(&file->writer);
	if (!file->writer.failure)
		session_store_names(session);
	writer_finish(&file->writer);
	return check_writes(file, error);
}

/* False if another program has opened the file and written to it. */
static bool is_intact(const struct recording_file *file)
{
	char magic[sizeof(FILE_MAGIC)] = "";
	struct stat status;

	if (file->output.is_stream || file->writer.failure)
		return true;
	return pread(file->output.fd, magic, strlen(FILE_MAGIC), 0) > 0 &&
	       equal(magic, FILE_MAGIC) && fstat(file->output.fd, &status) == 0 &&
	       (u64)status.st_size == file->writer.written;
}

static bool has_failed(const struct recording_file *file, const struct session *session)
{
	return file->writer.failure ||
	       (session->target.end.status && !has_substance(file, session));
}

bool recording_file_keep(struct recording_file *file, const struct session *session,
			 struct error *remark, struct error *error)
{
	struct output_file *output = &file->output;

	if (!is_intact(file))
		return fail(
			error,
			"%s was overwritten during the run; give -o a name that the program does not use",
			output->wanted);
	if (!output_file_recover(output, error))
		return false;
	if (has_failed(file, session) && output_file_would_displace(output)) {
		output_file_set_aside(output);
		error_set(remark, 0, "the run failed, so %s is left as it was", output->wanted);
	} else if (!output_file_install(output, remark)) {
		output->is_temporary = false;
	} else if (!output->is_stream && !is_open_as(output->fd, output->wanted)) {
		error_set(remark, 0, "%s was renamed during the run", output->wanted);
	}
	return true;
}

int recording_file_readable_fd(const struct recording_file *file)
{
	if (!file->output.is_stream)
		return file->output.fd;
	return file->copy ? fileno(file->copy) : -1;
}

void recording_file_close(struct recording_file *file)
{
	writer_free(&file->writer);
	fclose_at(&file->copy);
	output_file_close(&file->output);
}
