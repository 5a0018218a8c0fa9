// SPDX-License-Identifier: GPL-2.0-or-later
#include "patch/source/project.h"

#include "util/clock.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <libgen.h>
#include <sys/stat.h>

enum {
	MAX_VISITED = 100000,
	MAX_NEIGHBOUR_SIZE = 16 << 20
};

#define HEADERS "h|hh|hpp|hxx|inc|inl|ipp|tcc"

static bool matches(const char *pattern, const char *path)
{
	return fnmatch(pattern, path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static enum language language_of(const char *path)
{
	if (matches("*.[ch]", path))
		return LANGUAGE_C;
	if (matches("*.@(cc|cpp|cxx|c++|cu|" HEADERS ")", path))
		return LANGUAGE_CXX;
	if (matches("*.rs", path))
		return LANGUAGE_RUST;
	return matches("*.go", path) ? LANGUAGE_GO : LANGUAGE_UNKNOWN;
}

bool source_is_header(const struct source *source)
{
	return matches("*.@(" HEADERS ")", source->path);
}

bool path_is_within(const char *path, const char *folder)
{
	return equal(folder, "/") || (starts_with(path, folder) && path[strlen(folder)] == '/');
}

bool read_whole_file(const char *path, byte_vec *bytes)
{
	AUTO_FCLOSE FILE *file = fopen(path, "re");
	struct stat status;

	if (!file || fstat(fileno(file), &status))
		return false;
	bytes->count = 0;
	vec_extend(bytes, status.st_size + 1);
	bytes->count = fread(bytes->items, 1, status.st_size, file);
	bytes->items[bytes->count] = '\0';
	return !ferror(file);
}

static struct source *add_file(struct project *project, const char *path)
{
	struct source_entry *entry =
		hashmap_get(&project->files, pool_add(&project->strings, path));

	if (!entry->source) {
		entry->source = NEW(struct source);
		*entry->source = (struct source){ .path = entry->key,
						  .language = language_of(path),
						  .dialect = "",
						  .state = SOURCE_NO_CHECKSUM };
	}
	return entry->source;
}

void project_add_recorded(struct project *project, const struct report_sources *sources)
{
	project->recorded_at = sources->recorded_at;
	vec_each (file, &sources->files) {
		AUTO_FREE char *real = realpath(file->path, nullptr);
		struct source *source = add_file(project, real ? real : file->path);

		if (source->recorded_name)
			continue;
		source->recorded_name = pool_take(&project->strings, text_printable(file->path));
		source->dialect = pool_add(&project->strings, file->dialect);
		source->state = file->state;
		source->is_read = file->text || file->state == SOURCE_UNREADABLE;
		if (file->text)
			source->text = checked(strdup(file->text));
	}
}

/* Without a checksum, the time of the last change tells whether it came before the recording. */
static void read_once(const struct project *project, struct source *source)
{
	AUTO_VEC byte_vec bytes = {};
	struct stat status;

	if (source->is_read)
		return;
	source->is_read = true;
	if (!source->language || stat(source->path, &status) || !S_ISREG(status.st_mode) ||
	    status.st_size > MAX_NEIGHBOUR_SIZE || !read_whole_file(source->path, &bytes) ||
	    strlen((char *)bytes.items) != bytes.count) {
		source->state = SOURCE_UNREADABLE;
		return;
	}
	source->text = checked(strdup((char *)bytes.items));
	if (source->state != SOURCE_NO_CHECKSUM)
		return;

	u64 changed_at = status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec;

	source->state = changed_at <= project->recorded_at ? SOURCE_UNCHANGED : SOURCE_CHANGED;
}

struct source *project_find(struct project *project, const char *name)
{
	AUTO_FREE char *real = realpath(name, nullptr);

	vec_each (entry, &project->files) {
		struct source *source = entry->source;

		if (source->recorded_name &&
		    (equal(source->recorded_name, name) || (real && equal(source->path, real)))) {
			read_once(project, source);
			return source;
		}
	}
	return nullptr;
}

static bool holds(const char *folder, const char *name)
{
	AUTO_FREE char *path = format("%s/%s", folder, name);

	return access(path, F_OK) == 0;
}

static const char *root_of(struct project *project, const struct source *source)
{
	AUTO_FREE char *copy = checked(strdup(source->path)), *here = getcwd(nullptr, 0);
	char *folder = dirname(copy);
	const char *own_folder = pool_add(&project->strings, folder);

	for (; strlen(folder) > 1; folder = dirname(folder))
		if (holds(folder, ".git") || holds(folder, "Cargo.toml") || holds(folder, "go.mod"))
			return pool_add(&project->strings, folder);
	if (here && !equal(here, "/") && path_is_within(source->path, here))
		return pool_add(&project->strings, here);
	return own_folder;
}

/* Hidden folders and those that builds have marked as caches hold copies, not sources. */
static bool is_skipped_folder(const FTSENT *entry)
{
	return entry->fts_level &&
	       (entry->fts_name[0] == '.' || holds(entry->fts_path, "CACHEDIR.TAG"));
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

void project_explore(struct project *project, const struct source *around)
{
	const char *root = root_of(project, around);
	size_t known = project->searched.count, visited = 0;

	string_vec_add(&project->searched, root);
	if (project->searched.count == known)
		return;

	FTS *walk = checked(fts_open((char *[]){ (char *)root, nullptr },
				     FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, by_name));

	for (FTSENT *entry; visited < MAX_VISITED && (entry = fts_read(walk)); visited++) {
		if (entry->fts_info == FTS_D && is_skipped_folder(entry))
			fts_set(walk, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_F && language_of(entry->fts_name))
			add_file(project, entry->fts_path);
	}
	project->is_partial |= visited == MAX_VISITED;
	fts_close(walk);
}

source_vec project_search(struct project *project, enum language language, const char *text)
{
	source_vec found = {};

	vec_each (entry, &project->files) {
		struct source *source = entry->source;

		if (source->language != language &&
		    !(is_c_or_cxx(language) && is_c_or_cxx(source->language)))
			continue;
		read_once(project, source);
		if (source->text && strstr(source->text, text))
			vec_push(&found, source);
	}
	return found;
}

const struct tokens *source_tokens(struct source *source)
{
	if (!source->tokens.first)
		lex(&source->tokens, source->text ? source->text : "", source->language);
	return &source->tokens;
}

void project_free(struct project *project)
{
	vec_each (entry, &project->files) {
		tokens_free(&entry->source->tokens);
		free(entry->source->text);
		free(entry->source);
	}
	hashmap_free(&project->files);
	vec_free(&project->searched);
	pool_free(&project->strings);
}
