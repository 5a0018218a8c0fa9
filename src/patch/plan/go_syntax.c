// SPDX-License-Identifier: GPL-2.0-or-later
#include "patch/plan/go_syntax.h"

bool go_starts_field(const struct token *token)
{
	return token_is_any(token - 1, "{ ;") || (token->fresh_line && !token_is(token - 1, ","));
}

const struct token *go_type_of_field(const struct token *start)
{
	const struct token *at = start;

	while (token_is_word(at) && token_is(at + 1, ","))
		at += 2;

	bool is_embedded = !token_is_word(at) || at[1].fresh_line || at[1].kind == TOKEN_QUOTED ||
			   token_is_any(at + 1, ". ; }");

	return is_embedded ? start : at + 1;
}

const struct token *go_last_of_field(const struct token *at)
{
	while (!token_is_any(token_after(at), "; } )") && token_after(at)->kind &&
	       !go_starts_field(token_after(at)))
		at = token_after(at);
	return at->partner;
}

const struct token *go_start_of_field(const struct token *at)
{
	while (at->kind && !go_starts_field(at))
		at = token_before(at);
	return at;
}
