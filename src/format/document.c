// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/document.h"

#include <errno.h>
#include <fcntl.h>

static void start_text(struct document *document)
{
	*document = (struct document){};
	document->out = checked(open_memstream(&document->text, &document->size));
}

/* The temporary file proved that the place can be written. It must not outlast a kill. */
static void drop_temporary(struct output_file *file)
{
	if (!file->is_temporary)
		return;
	unlink(file->path);
	close_at(&file->fd);
	file->is_temporary = false;
}

bool document_open(struct document *document, const char *path, enum output_kind kind,
		   struct error *error)
{
	start_text(document);
	if (!output_file_create(&document->file, path, kind, error))
		return false;
	drop_temporary(&document->file);
	/* Renaming would get past the protection of a read-only file. */
	return document->file.is_stream || access(path, W_OK) == 0 || errno == ENOENT ||
	       fail_errno(error, "cannot write %s", path);
}

bool document_open_log(struct document *document, const char *path, struct error *error)
{
	struct output_file *file = &document->file;

	start_text(document);
	bool created = output_file_create(file, path, OUTPUT_COUNTS, error);

	if (file->is_stream)
		return created;
	/* A log is not replaced, so what would prevent that does not matter. */
	drop_temporary(file);
	if (!output_may_append_counts(path, error))
		return false;
	free(file->path);
	file->path = format("%s", path);
	file->is_stream = true;
	file->fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
	return file->fd >= 0 || fail_errno(error, "cannot write %s", path);
}

void document_open_stream(struct document *document, int fd, const char *name)
{
	start_text(document);
	document->file = (struct output_file){ .wanted = format("%s", name),
					       .path = format("%s", name),
					       .fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1),
					       .is_stream = true };
}

static bool reopen(struct output_file *file, struct error *error)
{
	if (file->fd >= 0 || file->is_stream)
		return true;

	AUTO_FREE char *path = format("%s", file->wanted);
	enum output_kind kind = file->kind;

	output_file_close(file);
	return output_file_create(file, path, kind, error);
}

static ssize_t pass_to_file(void *context, const char *text, size_t size)
{
	struct document *document = context;

	if (!document->failure)
		document->failure = write_whole(document->file.fd, text, size, document->stopping);
	return (ssize_t)size;
}

bool document_write_through(struct document *document, struct error *error)
{
	fclose(document->out);
	document->size = 0;
	document->out = checked(
		fopencookie(document, "w", (cookie_io_functions_t){ .write = pass_to_file }));
	return reopen(&document->file, error);
}

bool document_save(struct document *document, struct error *error)
{
	struct output_file *file = &document->file;

	if (!reopen(file, error))
		return false;
	fflush(document->out);
	errno = document->failure
			?: write_whole(file->fd, document->text, document->size,
				       document->stopping);
	if (errno)
		return fail_errno(error, "cannot write %s",
				  file->is_stream ? file->path : file->wanted);
	fseek(document->out, 0, SEEK_SET);
	return output_file_recover(file, error) && output_file_install(file, error);
}

void document_free(struct document *document)
{
	fclose_at(&document->out);
	free(document->text);
	output_file_close(&document->file);
	*document = (struct document){};
}
