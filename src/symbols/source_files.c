// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/source_files.h"

#include "symbols/line_header.h"
#include "symbols/units.h"
#include "util/text.h"

#include <dwarf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <nettle/sha2.h>

enum {
	MAX_SOURCE_SIZE = 16 << 20
};

/* As sha256sum(1) prints it. The caller frees it. */
static char *sha256_of(const char *text)
{
	struct sha256_ctx state;
	u8 digest[SHA256_DIGEST_SIZE];

	sha256_init(&state);
	sha256_update(&state, strlen(text), (const u8 *)text);
	sha256_digest(&state, sizeof(digest), digest);
	return text_hex(digest, sizeof(digest));
}

static bool has_source_suffix(const char *path)
{
	return fnmatch("*.@(c|cc|cpp|cxx|c++|h|hh|hpp|hxx|inc|inl|ipp|tcc|cu|rs|go|zig|d|f|f90|f95|s)",
		       path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* A recording can name any path, and opening a device or a FIFO has effects. */
static int open_source(const char *path, struct stat *status)
{
	AUTO_FREE char *target = realpath(path, nullptr);

	if (!target || !has_source_suffix(target) || stat(target, status) ||
	    !S_ISREG(status->st_mode) || status->st_size > MAX_SOURCE_SIZE)
		return -1;
	return open(target, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
}

/* nullptr unless it is a text file of source code. The caller frees it. */
static char *read_source(const char *path)
{
	struct stat status;
	AUTO_CLOSE int fd = open_source(path, &status);

	if (fd < 0)
		return nullptr;

	size_t size = status.st_size;
	char *text = allocate(size + 1, 1);

	if (read(fd, text, size) == (ssize_t)size && strlen(text) == size)
		return text;
	free(text);
	return nullptr;
}

/* If two programs were built from different versions of a file, neither can be trusted. */
static void add_checksum(struct source_files *files, const struct source_file *row)
{
	struct known_source *known =
		hashmap_get(&files->known, pool_add(&files->strings, row->path));
	bool conflicts = known->checksum && !equal(known->checksum, row->checksum);

	known->checksum = conflicts ? "" : pool_add(&files->strings, row->checksum);
	if (!is_set(known->dialect))
		known->dialect = pool_add(&files->strings, row->dialect);
}

void source_files_load(struct source_files *files, const struct recording *recording)
{
	vec_each (row, &recording->source_files)
		add_checksum(files, row);
}

static const char *checksum_of(const struct source_files *files, const char *path)
{
	vec_each (known, &files->known)
		if (equal(known->key, path))
			return known->checksum;
	return nullptr;
}

enum source_state source_files_read(const struct source_files *files, const char *path, char **text)
{
	const char *recorded = checksum_of(files, path);

	*text = nullptr;
	if (!recorded)
		return SOURCE_NO_CHECKSUM;
	if (!*recorded)
		return SOURCE_EDITED_AFTER_BUILD;

	char *contents = read_source(path);

	if (!contents)
		return SOURCE_UNREADABLE;

	AUTO_FREE char *current = sha256_of(contents);

	if (!equal(current, recorded)) {
		free(contents);
		return SOURCE_CHANGED;
	}
	*text = contents;
	return SOURCE_UNCHANGED;
}

static bool is_newer(const struct stat *file, const struct stat *other)
{
	if (file->st_mtim.tv_sec != other->st_mtim.tv_sec)
		return file->st_mtim.tv_sec > other->st_mtim.tv_sec;
	return file->st_mtim.tv_nsec > other->st_mtim.tv_nsec;
}

/* The compiler's own checksum decides. Without one, the times of the files must. */
static bool was_built_from(struct module *module, Dwarf_Die *unit, const char *path,
			   const char *text)
{
	enum checksum_match match =
		unit ? line_header_match(module, unit, text, strlen(text)) : CHECKSUMS_ABSENT;
	struct stat file, link;

	if (match != CHECKSUMS_ABSENT)
		return match == CHECKSUM_LISTED;
	return stat(path, &file) == 0 && !is_newer(&file, &module->status) &&
	       lstat(path, &link) == 0 && !is_newer(&link, &module->status);
}

/* GCC calls itself "GNU C99 12.2.0". Clang does not tell. */
static const char *dialect_of(struct source_files *files, Dwarf_Die *unit)
{
	const char *producer = unit ? die_string(unit, DW_AT_producer) : nullptr;

	if (!producer || !starts_with(producer, "GNU C"))
		return "";
	producer += strlen("GNU ");
	return pool_format(&files->strings, "%.*s", (int)strcspn(producer, " "), producer);
}

void source_files_note(struct source_files *files, const char *path, struct module *module,
		       Dwarf_Die *unit)
{
	size_t checked_before = files->checked.count;

	/* Without a unit, the evidence is weaker than what an earlier check may have had. */
	if (!files->takes_checksums || !is_set(path) || (!unit && checksum_of(files, path)))
		return;
	hashmap_get(&files->checked, { pool_add(&files->strings, path),
				       pool_add(&files->strings, module->identity) });
	if (files->checked.count == checked_before)
		return;

	AUTO_FREE char *text = read_source(path);

	if (!text)
		return;

	AUTO_FREE char *checksum = sha256_of(text);
	struct source_file row = { path, was_built_from(module, unit, path, text) ? checksum : "",
				   dialect_of(files, unit) };

	add_checksum(files, &row);
	if (files->store)
		sink_put(files->store, TABLE_SOURCE_FILES, &row);
}

void source_files_free(struct source_files *files)
{
	hashmap_free(&files->known);
	hashmap_free(&files->checked);
	pool_free(&files->strings);
}
