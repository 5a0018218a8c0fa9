// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/output_file.h"

#include "util/clock.h"
#include "util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

enum {
	MAX_LINKS = 40,
	PATIENCE_MS = 1000
};

static char *folder_of(const char *path)
{
	return format("%.*s.", (int)(path_basename(path) - path), path);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool is_open_as(int fd, const char *path)
{
	struct stat opened, named;

	return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && is_same_file(&opened, &named);
}

/* The number in a name such as /dev/fd/1, or -1 for any other name. */
static int descriptor_named(const char *path)
{
	AUTO_FREE char *folder = folder_of(path);
	AUTO_CLOSE int ours = open("/proc/self/fd", O_PATH | O_CLOEXEC);
	const char *name = path_basename(path);
	char *end;
	long number = strtol(name, &end, 10);

	return end != name && !*end && is_open_as(ours, folder) ? (int)number : -1;
}

/* Unlike realpath(), this follows a link to a file that is not there yet, and stops at /dev/fd. */
static char *follow_links(const char *name)
{
	char *path = format("%s", equal(name, "-") ? "/proc/self/fd/1" : name);

	for (int i = 0; i < MAX_LINKS && descriptor_named(path) < 0; i++) {
		char target[PATH_MAX] = "";

		if (readlink(path, target, sizeof(target) - 1) < 0)
			break;
		int folder_length = *target == '/' ? 0 : (int)(path_basename(path) - path);
		char *next = format("%.*s%s", folder_length, path, target);

		free(path);
		path = next;
	}
	return path;
}

bool output_names_collide(const char *first, const char *second)
{
	AUTO_FREE char *a = follow_links(first), *b = follow_links(second);
	AUTO_FREE char *folder_a = folder_of(a), *folder_b = folder_of(b);
	AUTO_CLOSE int folder = open(folder_a, O_PATH | O_CLOEXEC);

	return equal(path_basename(a), path_basename(b)) && is_open_as(folder, folder_b) &&
	       !equal(a, "/dev/null");
}

bool output_file_would_displace(const struct output_file *file)
{
	struct stat status;

	return file->is_temporary && stat(file->wanted, &status) == 0 && status.st_size;
}

static bool keeps_previous(const struct output_file *file)
{
	return (file->kind == OUTPUT_RECORDING || file->kind == OUTPUT_BASELINE) &&
	       output_file_would_displace(file);
}

static bool may_install(const struct output_file *file, struct error *error)
{
	AUTO_FREE char *old = format("%s.old", file->wanted);

	return output_may_replace(file->wanted, file->kind, error) &&
	       (!keeps_previous(file) || output_may_replace(old, file->kind, error));
}

/* A recording is private. A document gets the mode of the one it replaces, or the usual one. */
static mode_t mode_for(const struct output_file *file)
{
	struct stat previous;

	if (file->kind == OUTPUT_RECORDING)
		return 0600;
	if (stat(file->wanted, &previous) == 0)
		return previous.st_mode & 0666;
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

static bool create_temporary(struct output_file *file, struct error *error)
{
	struct stat status;

	free(file->path);
	file->path = format("%s.XXXXXX", file->wanted);
	file->fd = mkostemp(file->path, O_CLOEXEC);
	file->is_temporary = file->fd >= 0;
	if (file->fd < 0 || fstat(file->fd, &status))
		return fail(error, "cannot write %s: %s; choose another place", file->wanted,
			    strerror(errno));
	file->created = status.st_mtim;
	fchmod(file->fd, mode_for(file));
	/* Tells other runs that the file is still being written. */
	flock(file->fd, LOCK_EX | LOCK_NB);
	return true;
}

bool output_file_create(struct output_file *file, const char *path, enum output_kind kind,
			struct error *error)
{
	struct stat status;

	*file = (struct output_file){ .kind = kind,
				      .wanted = follow_links(path),
				      .path = format("%s",
						     equal(path, "-") ? "standard output" : path),
				      .fd = -1 };
	if (!*path)
		return fail(error, "the output file's name is empty; give one");

	int given = descriptor_named(file->wanted);

	file->is_stream = given >= 0 || (stat(path, &status) == 0 &&
					 (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)));
	if (!file->is_stream)
		return create_temporary(file, error) && may_install(file, error);
	file->fd = given >= 0 ? fcntl(given, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
			      : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	if (file->fd < 0)
		return fail_errno(error, "cannot write %s", file->path);
	if ((fcntl(file->fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
		return fail(error, "%s is open for reading only; name another file", file->path);
	if (kind == OUTPUT_PROFILE && isatty(file->fd))
		return fail(error, "%s is a terminal; send the profile to a file or a pipe",
			    file->path);
	if (kind != OUTPUT_RECORDING || is_open_as(file->fd, "/dev/null"))
		return true;
	if (isatty(file->fd))
		return fail(error, "%s is a terminal; send the recording to a file or a pipe",
			    file->path);
	if (is_open_as(file->fd, "/proc/self/fd/2"))
		return fail(
			error,
			"%s also takes standard error, which would damage the recording; send that elsewhere",
			file->path);
	return true;
}

void output_file_reserve(const struct output_file *file)
{
	if (is_open_as(file->fd, "/proc/self/fd/1") && !is_open_as(file->fd, "/dev/null"))
		dup2(STDERR_FILENO, STDOUT_FILENO);
}

/* Whether another run is writing that file, or did so since ours began. */
static bool is_of_concurrent_run(const struct output_file *file, const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return false;
	if (flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK)
		return true;
	int order = COMPARE(status.st_mtim.tv_sec, file->created.tv_sec)
			    ?: COMPARE(status.st_mtim.tv_nsec, file->created.tv_nsec);

	return order > 0 && status.st_mtim.tv_sec <= time(nullptr);
}

/* Runs take turns at renaming. The wait is bounded, since any program may lock a folder. */
static int lock_folder_of(const char *path)
{
	AUTO_FREE char *name = folder_of(path);
	int folder = open(name, O_RDONLY | O_CLOEXEC);

	for (int waited = 0; waited < PATIENCE_MS; waited++) {
		if (flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
			break;
		poll(nullptr, 0, 1);
	}
	return folder;
}

static bool move_to(struct output_file *file, const char *path)
{
	if (rename(file->path, path))
		return false;
	free(file->path);
	file->path = format("%s", path);
	file->is_temporary = false;
	return true;
}

bool output_file_install(struct output_file *file, struct error *error)
{
	if (!file->is_temporary)
		return true;

	[[maybe_unused]] AUTO_CLOSE int lock = lock_folder_of(file->wanted);
	AUTO_FREE char *old = format("%s.old", file->wanted);

	if (!may_install(file, error))
		return false;
	if (keeps_previous(file) && file->kind == OUTPUT_RECORDING &&
	    is_of_concurrent_run(file, old)) {
		error_set(error, EBUSY, "other runs are using the name %s", file->wanted);
		return false;
	}
	if (keeps_previous(file) && rename(file->wanted, old))
		return fail_errno(error, "cannot rename %s to %s", file->wanted, old);
	return move_to(file, file->wanted) || fail_errno(error, "cannot replace %s", file->wanted);
}

void output_file_set_aside(struct output_file *file)
{
	AUTO_FREE char *failed = format("%s.failed", file->wanted);
	struct error ignored;

	if (output_may_replace(failed, file->kind, &ignored) && !is_of_concurrent_run(file, failed))
		move_to(file, failed);
	file->is_temporary = false;
}

bool output_file_recover(struct output_file *file, struct error *error)
{
	if (file->is_stream || is_open_as(file->fd, file->path))
		return true;

	AUTO_FREE char *link = format("/proc/self/fd/%d", file->fd);
	AUTO_FREE char *moved = realpath(link, nullptr);

	if (moved && is_open_as(file->fd, moved)) {
		free(file->path);
		file->path = format("%s", moved);
		return true;
	}

	AUTO_CLOSE int deleted = take_fd(&file->fd);
	off_t offset = 0;
	ssize_t copied = create_temporary(file, error) ? 1 : -1;

	while (copied > 0)
		copied = sendfile(file->fd, deleted, &offset, INT_MAX);
	return copied == 0 ||
	       fail_errno(error, "%s was deleted during the run, and cannot be saved again",
			  file->wanted);
}

void output_file_close(struct output_file *file)
{
	if (!file->wanted)
		return;
	if (file->is_temporary)
		unlink(file->path);
	close_at(&file->fd);
	free(file->wanted);
	free(file->path);
	*file = (struct output_file){};
}

/* While a program runs, these signals are blocked, and so interrupt no write. */
static bool is_stop_pending(void)
{
	sigset_t pending;

	sigpending(&pending);
	return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
	       sigismember(&pending, SIGHUP) || sigismember(&pending, SIGQUIT);
}

int write_whole(int fd, const void *bytes, size_t size, const bool *stopping)
{
	struct stat status;
	/* A pipe that has any room takes PIPE_BUF bytes without blocking. */
	size_t most = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? size : PIPE_BUF;

	if (fd < 0)
		return EBADF;
	for (const char *rest = bytes; size;) {
		if (poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, PATIENCE_MS) == 0) {
			if (is_stop_pending() || (stopping && *stopping))
				return EINTR;
			continue;
		}
		ssize_t done = write(fd, rest, MIN(size, most));

		if (done < 0 && errno != EINTR && errno != EAGAIN)
			return errno;
		rest += MAX(done, 0);
		size -= MAX(done, 0);
	}
	return 0;
}
