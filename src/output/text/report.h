// SPDX-License-Identifier: GPL-2.0-or-later
/* A report as text. */
#pragma once

#include "output/text/terminal.h"
#include "report/report_set.h"

struct text_options {
	bool everything; /* every finding, line and access, not just the first few */
	size_t number;	 /* of the finding, unless it is its place in its report */
	bool nodes;	 /* the nodes and CPUs that use each line */
};

void print_run_summary(const struct terminal *terminal, const struct report *report);
void print_headline(const struct terminal *terminal, const struct report *report);
void print_finding(const struct terminal *terminal, const struct report *report,
		   const struct finding *finding, const struct text_options *options);
/* The findings, or what their absence means. */
void print_hot_lines(const struct terminal *terminal, const struct report *report,
		     const struct text_options *options);
void print_notes(const struct terminal *terminal, const remark_vec *notes);
void print_report_set(const struct terminal *terminal, const struct report_set *set,
		      const struct text_options *options);
