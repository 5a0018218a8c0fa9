// SPDX-License-Identifier: GPL-2.0-or-later
/* Questions about tokens, and steps between them. */
#include "patch/source/lexer.h"

#include <ctype.h>

static bool has_text(const struct token *token, const char *text, size_t length)
{
	return length == (size_t)token_length(token) && strncmp(token->start, text, length) == 0;
}

bool token_is(const struct token *token, const char *text)
{
	return *text && has_text(token, text, strlen(text));
}

bool token_is_any(const struct token *token, const char *words)
{
	while (*words) {
		size_t length = strcspn(words, " ");

		if (has_text(token, words, length))
			return true;
		words += length + (words[length] == ' ');
	}
	return false;
}

bool token_is_among(const struct token *token, const string_vec *words)
{
	vec_each (word, words)
		if (token_is(token, *word))
			return true;
	return false;
}

bool tokens_equal(const struct token *a, const struct token *b)
{
	return has_text(a, b->start, token_length(b));
}

bool token_contains(const struct token *token, const char *part)
{
	size_t length = strlen(part);

	for (const char *at = token->start; (size_t)(token->end - at) >= length; at++)
		if (strncasecmp(at, part, length) == 0)
			return true;
	return false;
}

bool token_is_capitals(const struct token *token)
{
	for (const char *at = token->start; at < token->end; at++)
		if (islower((u8)*at))
			return false;
	return token_is_word(token);
}

const struct token *token_after(const struct token *token)
{
	if (token->partner > token)
		token = token->partner;
	return token->kind == TOKEN_END ? token : token + 1;
}

const struct token *token_before(const struct token *token)
{
	const struct token *previous = token - 1;

	return previous->partner < previous ? previous->partner : previous;
}

const struct token *token_after_angles(const struct token *token)
{
	size_t depth = 0;

	if (!token_is(token, "<"))
		return token;
	for (const struct token *at = token; at->kind && !token_is_any(at, "; ) ] }");
	     at = token_after(at)) {
		depth += token_is(at, "<");
		depth -= token_is(at, ">");
		if (!depth)
			return at + 1;
	}
	return token;
}

const struct token *token_find(const struct token *from, const struct token *to, const char *text)
{
	for (; from < to; from++)
		if (token_is(from, text))
			return from;
	return nullptr;
}
