// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

static bool is_directory(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool output_file_create(struct output_file *file, const char *path, struct error *error)
{
	struct stat status;
	bool exists = stat(path, &status) == 0;

	*file = (struct output_file){ .fd = -1, .regular = !exists || S_ISREG(status.st_mode) };
	/* Through a symbolic link, it is the link's target that gets replaced. */
	if (file->regular && lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
		file->path = realpath(path, NULL);
	if (!file->path)
		file->path = checked(strdup(path));
	if (!*path)
		return fail(error, "the output file's name is empty; give one after -o");
	if (!file->regular) {
		file->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
		return file->fd >= 0 || fail_errno(error, "cannot write %s", path);
	}

	AUTO_FREE char *old = format("%s.old", file->path);
	char *temporary = format("%s.XXXXXX", file->path);

	if (exists && is_directory(old)) {
		free(temporary);
		return fail(
			error,
			"cannot keep the previous recording: %s is a directory; remove it or use -o",
			old);
	}
	file->fd = mkostemp(temporary, O_CLOEXEC);
	if (file->fd < 0) {
		error_set(error, errno, "cannot create %s: %s; choose another place with -o", path,
			  strerror(errno));
		free(temporary);
		return false;
	}
	file->temporary = temporary;
	return true;
}

bool output_file_install(struct output_file *file, struct error *error)
{
	if (!file->temporary)
		return true;

	AUTO_FREE char *old = format("%s.old", file->path);
	char *temporary = file->temporary;

	file->temporary = NULL;
	if ((rename(file->path, old) == 0 || errno == ENOENT) &&
	    rename(temporary, file->path) == 0) {
		free(temporary);
		return true;
	}
	error_set(error, errno, "cannot replace %s: %s; the recording goes to %s", file->path,
		  strerror(errno), temporary);
	free(file->path);
	file->path = temporary;
	return false;
}

void output_file_close(struct output_file *file)
{
	if (!file->path)
		return;
	if (file->temporary)
		unlink(file->temporary);
	close_at(&file->fd);
	free(file->temporary);
	free(file->path);
	*file = (struct output_file){ 0 };
}
