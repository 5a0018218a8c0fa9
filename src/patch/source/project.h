// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The program's source files: those that a recording names, and the others around them. A change to
 * a type reaches into files that never drew a sample.
 */
#pragma once

#include "patch/source/lexer.h"
#include "report/report.h"

struct source {
	const char *path; /* without symbolic links */
	const char
		*recorded_name; /* as reports spell it; nullptr if the recording does not name it */
	enum language language; /* by its suffix */
	const char *dialect;	/* as in struct source_file */
	enum source_state state;
	char *text; /* nullptr if it cannot be read */
	bool is_read;
	struct tokens tokens; /* filled by source_tokens() */
};

typedef VEC(struct source *) source_vec;

struct source_entry {
	const char *key; /* its path */
	struct source *source;
};

struct project {
	HASHMAP(struct source_entry) files;
	string_vec searched; /* folders */
	bool is_partial;     /* they hold too many files to look at all */
	u64 recorded_at;
	struct pool strings;
};

/* The project starts zeroed. */
void project_add_recorded(struct project *project, const struct report_sources *sources);
/* The file that a report calls so, or nullptr. */
struct source *project_find(struct project *project, const char *name);
/* Adds the files around this one: its repository, or else the current folder or its own. */
void project_explore(struct project *project, const struct source *around);
/* The files that hold this text, in the language or one that shares headers with it. */
source_vec project_search(struct project *project, enum language language, const char *text);
void project_free(struct project *project);

const struct tokens *source_tokens(struct source *source);
bool source_is_header(const struct source *source);
bool path_is_within(const char *path, const char *folder);
/* A file's bytes and a zero byte after them. False with errno set. */
bool read_whole_file(const char *path, byte_vec *bytes);
