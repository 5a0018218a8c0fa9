// SPDX-License-Identifier: GPL-2.0-or-later
/* Says what data a finding is about. */
#pragma once

#include "analyze/findings/analysis.h"

/* Sets the finding's name, subject, allocations and hint. */
void describe_subject(struct analysis *analysis, struct draft_finding *finding);
/* Whether the data lies where malloc and its like put things. */
bool line_is_on_heap(const struct draft_line *line, const struct draft_access *access);
/* Whether the name of the data is enough to tell it from other data, as "*counter" is not. */
bool access_names_its_field(const struct draft_access *access);
/* What stands for the access in a finding's name: its field, or else its function or module. */
const char *access_plain_name(struct analysis *analysis, const struct report_access *access);
/* The length of the first name in a list, up to a comma that is not inside brackets. */
size_t list_item_length(const char *list);
