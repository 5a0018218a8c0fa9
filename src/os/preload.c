// SPDX-License-Identifier: GPL-2.0-or-later
#include "os/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

/* In the build tree, where it was installed relative to us, or where it was meant to be. */
static char *find_library(const char *file_name)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", nullptr);
	const char *directory = self ? dirname(self) : ".";
	AUTO_FREE char *installed = format("%s/../libexec/" PACKAGE, directory);
	const char *places[] = { directory, installed, PKGLIBEXECDIR };
	char *found = nullptr;

	for (size_t i = 0; !found && i < ARRAY_SIZE(places); i++) {
		AUTO_FREE char *path = format("%s/%s", places[i], file_name);

		found = realpath(path, nullptr);
	}
	return found;
}

/* Programs will run what the directory holds, so nobody else may be able to change it. */
static bool make_own_directory(const char *path)
{
	struct stat status;

	if (mkdir(path, 0755) && errno != EEXIST)
		return false;
	return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
	       !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/* A symbolic link to the library, or nullptr. It stays for programs that outlive us, and is reused.
 */
static char *make_link(const char *library)
{
	AUTO_FREE char *directory = format(P_tmpdir "/" PACKAGE "-%u", geteuid());

	if (!make_own_directory(directory))
		return nullptr;
	for (unsigned number = 0;; number++) {
		AUTO_FREE char *link = format("%s/library-%u.so", directory, number);

		if (symlink(library, link) && errno != EEXIST)
			return nullptr;

		AUTO_FREE char *destination = realpath(link, nullptr);

		if (destination && equal(destination, library))
			return format("%s", link);
	}
}

/* LD_PRELOAD has no way to quote its separators, or the dollar sign. */
static char *loadable_path(const char *library)
{
	if (!strpbrk(library, " :$"))
		return format("%s", library);

	char *link = make_link(library);

	if (link)
		return link;
	/* With nowhere to write, this path is valid for as long as we run. */
	return format("/proc/%d/fd/%d", getpid(), open(library, O_RDONLY | O_CLOEXEC));
}

static bool prepend_to_variable(const char *name, const char *item, struct error *error)
{
	const char *others = getenv(name);

	/* It is there already if we have run a program before. */
	if (others && starts_with(others, item) && strcspn(others, ":") == strlen(item))
		return true;

	AUTO_FREE char *list = is_set(others) ? format("%s:%s", item, others) : format("%s", item);

	return setenv(name, list, true) == 0 || fail_errno(error, "cannot set %s", name);
}

bool preload_library(const char *file_name, struct error *error)
{
	AUTO_FREE char *library = find_library(file_name);

	if (!library)
		return fail(error, "%s/%s is missing; reinstall memc2c", PKGLIBEXECDIR, file_name);

	AUTO_FREE char *path = loadable_path(library);

	/* See preloaded.h. Of two settings of an option the later holds, so the user's win. */
	return prepend_to_variable("LD_PRELOAD", path, error) &&
	       prepend_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0", error);
}
