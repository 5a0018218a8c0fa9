// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells whether a source file is still the one that a recorded program was built from. */
#pragma once

#include "format/recording.h"
#include "format/source_state.h"
#include "symbols/module.h"

struct known_source {
	const char *key;      /* its path */
	const char *checksum; /* as in struct source_file */
	const char *dialect;  /* likewise */
};

struct checked_source {
	struct {
		const char *path, *program;
	} key;
};

struct source_files {
	HASHMAP(struct known_source) known;
	HASHMAP(struct checked_source) checked;
	struct pool strings;
	bool takes_checksums;
	struct sink *store; /* takes a row for each new checksum; may be nullptr */
};

void source_files_load(struct source_files *files, const struct recording *recording);
/*
 * Reads the file at `path`. If it is unchanged, gives its text, which the caller frees; else
 * nullptr. The text is the very bytes that were checked, and ends at its only zero byte.
 */
enum source_state source_files_read(const struct source_files *files, const char *path,
				    char **text);

/* Takes the checksum of a file that the module's debug information names. `unit` may be nullptr. */
void source_files_note(struct source_files *files, const char *path, struct module *module,
		       Dwarf_Die *unit);
void source_files_free(struct source_files *files);
