// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of `report --stats`, `--memory` and `--numa`, and of further events. */
#pragma once

#include "output/text/terminal.h"
#include "report/report.h"

void print_levels(const struct terminal *terminal, const struct report *report);
/* `brief` limits each table to its first rows. */
void print_memory(const struct terminal *terminal, const struct report *report, bool brief);
void print_numa(const struct terminal *terminal, const struct report *report, bool brief);
void print_events(const struct terminal *terminal, const struct report *report, bool brief);
