// SPDX-License-Identifier: GPL-2.0-or-later
/* The pieces from which every kind of fix is made. */
#pragma once

#include "analyze/findings/analysis.h"

/* A fix that says nothing but its kind. */
struct fix empty_fix(enum fix_kind kind);
void set_fix_type(struct analysis *analysis, const struct type *type, struct fix *fix);
/* Sets the site to the place that most often begins the fix's idiom. */
void set_site_of_idiom(const struct draft_finding *finding, struct fix *fix);
/* By saving. Equals keep their order. */
void sort_fixes(fix_vec *fixes);

/* The bytes of a line that an access uses, under a name that may be empty. */
struct fix_part part_of_access(const struct draft_access *access, const char *name);
/* Adds the access's field, unless it is there. */
void add_part_of_access(fix_part_vec *parts, const struct draft_access *access);
bool has_part(const fix_part_vec *parts, const struct fix_part *part);

/* These cannot align anything to a line, so they get padding that spans one wherever it starts. */
static inline bool pads_instead_of_aligning(enum language language)
{
	return language == LANGUAGE_GO || language == LANGUAGE_FORTRAN;
}
