// SPDX-License-Identifier: GPL-2.0-or-later
/* The words for a fix, in the terms of the program's language. */
#pragma once

#include "report/report.h"

const char *fix_keyword(const struct fix *fix);
/* The caller frees it. */
char *fix_text(const struct report *report, const struct fix *fix);
