// SPDX-License-Identifier: GPL-2.0-or-later
/* Findings as a compiler prints its warnings, for editors and CI logs. */
#pragma once

#include "report/report_set.h"

void print_diagnostics(FILE *out, const struct report_set *set);
