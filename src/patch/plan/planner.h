// SPDX-License-Identifier: GPL-2.0-or-later
/* What turning one fix into edits needs in every language. */
#pragma once

#include "patch/source/edits.h"

struct planner {
	struct project *project;
	const struct fix *fix;
	edit_vec edits;
	string_vec warnings;
	const char *refusal; /* the first reason why there can be no patch */
};

/* A struct, class or union where it is defined. */
struct record {
	struct source *file;
	const struct token *keyword;
	const struct token *name; /* nullptr if it has none */
	const struct token *body; /* its opening bracket */
};

/* Its strings live as long as the project. */
#define plan_format(planner, ...) pool_format(&(planner)->project->strings, __VA_ARGS__)
/* The source from one token to another, both included. */
const char *text_between(struct planner *planner, const struct token *first,
			 const struct token *last);
const char *text_of(struct planner *planner, const struct token *token);
/* "queue.c:12". */
const char *place_of(struct planner *planner, const struct source *file, const struct token *token);
/* "Stats" from "struct Stats", "main.Stats", "app::Stats<long>" or "Stats[2]". */
const char *bare_name(struct planner *planner, const char *name);

void refuse(struct planner *planner, const char *pattern, ...) PRINTF_LIKE(2, 3);
void warn_that(struct planner *planner, const char *pattern, ...) PRINTF_LIKE(2, 3);
/* The file that the report calls so. nullptr, with a refusal, unless it may be changed. */
struct source *open_for_change(struct planner *planner, const char *name);
/* The files that hold this text, among those around `home`. */
source_vec search_around(struct planner *planner, const struct source *home, const char *text);
/* Makes later searches cover the files that drew no samples too. */
void explore_around_recorded_files(struct planner *planner);

/* In `text`, \n stands for the file's line ending. These refuse if the file may not be changed. */
void replace_text(struct planner *planner, const struct source *file, const char *start,
		  const char *end, const char *text);
void insert_text(struct planner *planner, const struct source *file, const char *at,
		 enum edit_order order, const char *text);
/* Puts a comment above the token's line. */
void insert_comment(struct planner *planner, const struct source *file, const struct token *token,
		    const char *sentence);

/* The white space at the start of the token's line. */
const char *indent_of(struct planner *planner, const struct source *file,
		      const struct token *token);
/* One level of the file's indentation. */
const char *indent_step(struct planner *planner, struct source *file);
/* What parts two declarations where this one stands: a new line, or else a space. */
const char *gap_before(struct planner *planner, const struct source *file,
		       const struct token *token);

/* The comments that patches leave. */
const char *apart_sentence(struct planner *planner, const char *name);
#define EACH_APART "Each has its own cache lines, to avoid false sharing."

typedef bool record_reader(const struct token *keyword, struct record *record);
typedef bool member_test(const struct record *record, const char *member);
/* For Rust and Go, whose debug information does not say where the fix's type is defined. */
bool find_record_by_name(struct planner *planner, record_reader *read, member_test *has_member,
			 struct record *found);
/* Whether the file defines a type of this name, other than `record`. */
bool defines_namesake(struct source *file, record_reader *read, const struct record *record);
