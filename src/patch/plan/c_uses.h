// SPDX-License-Identifier: GPL-2.0-or-later
/* What else in a C or C++ program depends on a type's size and alignment. */
#pragma once

#include "patch/plan/c_syntax.h"

struct type_uses {
	string_vec names;    /* of the type, its aliases, and the types that hold one */
	string_vec pointers; /* variables and members whose declaration defines the type */
	bool has_holders;    /* some other type holds one */
	source_vec files;    /* that may use them */
};

void find_type_uses(struct planner *planner, const struct record *record, struct type_uses *uses);
void type_uses_free(struct type_uses *uses);
/* Whether this name is declared as a pointer to one of the types, where it stands. */
bool points_to_type(const struct type_uses *uses, const struct token *name);
/* The first `sizeof` of one of the types in [from, to), or nullptr. */
const struct token *find_size_of(const struct type_uses *uses, const struct token *from,
				 const struct token *to);
/* Refuses if the layout is asserted, and warns if it leaves the program. */
void check_layout_is_free(struct planner *planner, const struct type_uses *uses);
/* Refuses if an initialiser of the type may list the elements of an array in it. */
void check_no_nested_initialisers(struct planner *planner, const struct record *record,
				  const struct type_uses *uses);
