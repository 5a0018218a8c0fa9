// SPDX-License-Identifier: GPL-2.0-or-later
#include "patch/trial/files.h"

#include "format/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

bool replace_file(const char *path, const void *bytes, size_t size, struct error *error)
{
	AUTO_FREE char *temporary = format("%s.memc2c-XXXXXX", path);
	struct stat status;
	AUTO_CLOSE int fd = stat(path, &status) ? -1 : mkostemp(temporary, O_CLOEXEC);

	if (fd < 0)
		return fail_errno(error, "cannot write %s", path);
	errno = write_whole(fd, bytes, size, nullptr);
	if (!errno && (fchown(fd, status.st_uid, status.st_gid) == 0 || errno == EPERM) &&
	    fchmod(fd, status.st_mode & ALLPERMS) == 0 && fsync(fd) == 0 &&
	    rename(temporary, path) == 0)
		return true;
	error_set_errno(error, "cannot write %s", path);
	unlink(temporary);
	return false;
}

static bool replace_text_of(const struct source *file, const char *text, struct error *error)
{
	return replace_file(file->path, text, strlen(text), error);
}

bool source_is_intact(const struct source *file)
{
	AUTO_VEC byte_vec bytes = {};

	return read_whole_file(file->path, &bytes) && bytes.count == strlen(file->text) &&
	       equal((char *)bytes.items, file->text);
}

static bool check_files(const edit_vec *edits, struct error *error)
{
	for (struct file_edits each = {}; edits_next_file(edits, &each);) {
		if (access(each.file->path, R_OK | W_OK))
			return fail_errno(error, "cannot change %s", each.file->path);
		if (!source_is_intact(each.file))
			return fail(error,
				    "%s has changed since it was read; build and record again",
				    each.file->path);
	}
	return true;
}

bool apply_edits(const edit_vec *edits, struct error *error)
{
	if (!check_files(edits, error))
		return false;
	for (struct file_edits each = {}; edits_next_file(edits, &each);) {
		AUTO_FREE char *text = edited_text(each);

		if (replace_text_of(each.file, text, error))
			continue;
		for (struct file_edits done = {};
		     edits_next_file(edits, &done) && done.file != each.file;)
			replace_text_of(done.file, done.file->text, &(struct error){});
		return false;
	}
	return true;
}

static int open_journal(int flags, struct error *error)
{
	AUTO_CLOSE int fd =
		open(TRIAL_JOURNAL, flags | O_RDWR | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0666);

	if (fd < 0)
		error_set_errno(error, "cannot open " TRIAL_JOURNAL);
	else if (flock(fd, LOCK_EX | LOCK_NB))
		error_set(error, EBUSY, "another `memc2c fix --try` is running in this folder");
	else
		return take_fd(&fd);
	return -1;
}

int journal_create(struct error *error)
{
	return open_journal(O_CREAT | O_EXCL, error);
}

int journal_reopen(struct error *error)
{
	return open_journal(0, error);
}

static u64 hash_of_text(const void *text, size_t size)
{
	return hash_bytes(text, size) ^ size;
}

/* An entry is the hash of the changed text, a space, the path and a zero byte. */
static bool add_entry(int journal, const char *path, const char *text, struct error *error)
{
	AUTO_FREE char *entry = format("%016" PRIx64 " %s", hash_of_text(text, strlen(text)), path);

	errno = write_whole(journal, entry, strlen(entry) + 1, nullptr);
	return (!errno && fsync(journal) == 0) || fail_errno(error, "cannot write " TRIAL_JOURNAL);
}

bool journal_apply(int journal, const edit_vec *edits, struct error *error)
{
	if (!check_files(edits, error))
		return false;
	for (struct file_edits each = {}; edits_next_file(edits, &each);) {
		const char *path = each.file->path;
		AUTO_FREE char *text = edited_text(each);
		AUTO_FREE char *original = format("%s" ORIGINAL_SUFFIX, path);

		if (access(original, F_OK) == 0)
			return fail(error, "%s is in the way; compare it with %s, and remove it",
				    original, path_basename(path));
		if (!add_entry(journal, path, text, error))
			return false;
		/* A link keeps the very file, with its attributes and its other names. */
		if (link(path, original))
			return fail_errno(error, "cannot keep %s", original);
		if (!replace_text_of(each.file, text, error))
			return false;
	}
	return true;
}

static bool restore_file(const char *path, u64 hash, size_t *count, struct error *error)
{
	AUTO_FREE char *original = format("%s" ORIGINAL_SUFFIX, path);
	AUTO_CLOSE int kept = open(original, O_PATH | O_CLOEXEC);
	AUTO_VEC byte_vec bytes = {};

	if (kept < 0)
		return errno == ENOENT || fail_errno(error, "cannot read %s", original);
	if (is_open_as(kept, path))
		return unlink(original) == 0 || fail_errno(error, "cannot remove %s", original);
	if (read_whole_file(path, &bytes) && hash_of_text(bytes.items, bytes.count) != hash)
		return fail(
			error,
			"%s was edited while it held a trial patch, and is left as it is; merge "
			"it with %s, remove that, and run `memc2c fix --restore`",
			path, path_basename(original));
	if (rename(original, path))
		return fail_errno(error, "cannot move %s back", original);
	utimensat(AT_FDCWD, path, nullptr, 0);
	++*count;
	return true;
}

bool journal_restore(int journal, size_t *count, struct error *error)
{
	AUTO_FREE char *name = format("/proc/self/fd/%d", journal);
	AUTO_VEC byte_vec entries = {};
	size_t restored = 0;
	bool is_whole = true;

	if (!read_whole_file(name, &entries))
		return fail_errno(error, "cannot read " TRIAL_JOURNAL);
	for (size_t at = 0; at < entries.count; at += strlen((char *)entries.items + at) + 1) {
		char *rest;
		u64 hash = strtoull((char *)entries.items + at, &rest, 16);

		if (!starts_with(rest, " /"))
			is_whole = fail(error, TRIAL_JOURNAL " is not a list that memc2c wrote");
		else if (!restore_file(rest + 1, hash, &restored, error))
			is_whole = false;
	}
	if (count)
		*count = restored;
	return is_whole &&
	       (ftruncate(journal, 0) == 0 || fail_errno(error, "cannot write " TRIAL_JOURNAL));
}

void journal_close(int *journal)
{
	struct stat status;

	if (*journal >= 0 && fstat(*journal, &status) == 0 && !status.st_size &&
	    is_open_as(*journal, TRIAL_JOURNAL))
		unlink(TRIAL_JOURNAL);
	close_at(journal);
}
