// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes edits to the user's files, for good or for a while. No file is ever half written. */
#pragma once

#include "patch/source/edits.h"

#include <sys/stat.h>

/* Lists the files that a trial has changed, in the folder where it was started. */
#define TRIAL_JOURNAL "memc2c-try.files"
/* While a file is changed, the original has its name and this suffix. */
#define ORIGINAL_SUFFIX ".memc2c-original"

/* Keeps the file's mode and, where that is allowed, its owner. */
bool replace_file(const char *path, const void *bytes, size_t size, struct error *error);
/* Whether the file on disk still has the text that was read. */
bool source_is_intact(const struct source *file);
/* Changes all the files or none. Fails if one no longer has the text that the edits are for. */
bool apply_edits(const edit_vec *edits, struct error *error);

/* Starts the journal, and gives its descriptor or -1. It stays locked until it is closed. */
int journal_create(struct error *error);
/* Takes over the journal of a trial that was killed. error->code is ENOENT if there is none. */
int journal_reopen(struct error *error);
/* As apply_edits(), but so that journal_restore() can undo it, also from another process. */
bool journal_apply(int journal, const edit_vec *edits, struct error *error);
/*
 * Puts the originals back, and marks them as just changed so that a build notices. It leaves alone
 * a file that somebody has edited meanwhile, and then fails. `count` may be nullptr.
 */
bool journal_restore(int journal, size_t *count, struct error *error);
/* Also removes it, if all was restored. */
void journal_close(int *journal);
