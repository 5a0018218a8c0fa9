// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds definitions and declarations among the tokens of C or C++. */
#pragma once

#include "patch/plan/planner.h"

/* One name in a declaration such as `static long a, *b[2] = { 0 };`. */
struct declaration {
	const struct token *name;
	const struct token *start; /* of the specifiers, after any `template <...>` or `[[...]]` */
	const struct token *end;   /* the semicolon */
	const struct token *after_declarator;
	const struct token *comma_before,
		*comma_after; /* that part it from other names, or nullptr */
	/* The start of the first declarator. nullptr if macros or a definition hide where that is.
	 */
	const struct token *after_specifiers;
	bool has_unclear_start; /* a macro or an #if may belong to what comes before */
};

/* Whether a definition of a struct, class or union starts at this token. Leaves `file` alone. */
bool c_read_record(const struct token *keyword, struct record *record);
/* Whether the brace starts such a definition. */
bool c_record_of_body(const struct token *body, struct record *record);
/* Whether this word is being declared as a variable or a data member. */
bool c_read_declaration(const struct token *name, struct declaration *declaration);
/* The first token of the statement or declaration that holds this one. */
const struct token *c_statement_start(const struct token *token);
/* Its semicolon, or whatever ends it instead. */
const struct token *c_statement_end(const struct token *token);
/* The start of the declaration or function at file scope that holds the token. */
const struct token *c_top_level_start(const struct token *token);
bool c_is_packed(const struct record *record);

/* Whether what is defined before `place` exists in every configuration that has `use`. */
bool c_is_seen_from(const struct source *file, const struct token *place, const struct token *use);
/* Puts whole lines before `top`, which starts a line at file scope, and before its comment. */
void c_insert_definition(struct planner *planner, const struct source *file,
			 const struct token *top, const char *text);
/* Adds `#include <HEADER>` unless it is in effect at `use`. */
void c_include(struct planner *planner, struct source *file, const struct token *use,
	       const char *header);
/* The year of the standard that the file was compiled to. 0 if that is unknown. */
u32 c_standard_year(const struct planner *planner, const struct source *file);
