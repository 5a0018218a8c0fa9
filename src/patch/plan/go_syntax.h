// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a field of a Go struct starts and ends. Variables are declared in the same way. */
#pragma once

#include "patch/source/lexer.h"

bool go_starts_field(const struct token *token);
const struct token *go_start_of_field(const struct token *at);
const struct token *go_last_of_field(const struct token *at);
/* The first token of the type, in `a, b T`. An embedded field has only a type. */
const struct token *go_type_of_field(const struct token *start);
