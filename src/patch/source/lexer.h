// SPDX-License-Identifier: GPL-2.0-or-later
/* Splits C, C++, Rust or Go into tokens, and pairs their brackets. Macros are not expanded. */
#pragma once

#include "format/rows.h"
#include "util/text.h"

enum token_kind {
	TOKEN_END, /* LOOK_AROUND of these stand before the first token and after the last */
	TOKEN_WORD,
	TOKEN_NUMBER,
	TOKEN_QUOTED,
	TOKEN_MARK,
};

enum {
	LOOK_AROUND = 6
};

struct token {
	enum token_kind kind;
	const char *start, *end; /* in the text */
	u32 line;
	bool follows_directive;
	/* The start of the first line after the previous token. nullptr if both are on one line. */
	const char *fresh_line;
	const struct token *parent;  /* the opening bracket around it, or nullptr */
	const struct token *partner; /* of a bracket; else the token itself */
};

/* A line of the C preprocessor. */
struct directive {
	const char *start, *end; /* the end is after its line break */
	const char *words;	 /* after the # and any spaces */
	const char *branch_end;	 /* of the #if branch that it is in, or the text's end */
	bool in_brackets;
};

struct tokens {
	VEC(struct token) all;
	VEC(struct directive) directives;
	const struct token *first, *end;
};

#define tokens_each(item, tokens)                                                                  \
	for (const struct token *item = (tokens)->first; item < (tokens)->end; item++)
/* The tokens between a pair of brackets, stepping over inner pairs. */
#define tokens_inside(item, opening)                                                               \
	for (const struct token *item = (opening) + 1; item < (opening)->partner;                  \
	     item = token_after(item))

/* Accepts any text, which must outlive the tokens. Leaves out comments and `#if 0` blocks. */
void lex(struct tokens *tokens, const char *text, enum language language);
void tokens_free(struct tokens *tokens);

bool token_is(const struct token *token, const char *text);
/* The words are separated by single spaces. */
bool token_is_any(const struct token *token, const char *words);
bool token_is_among(const struct token *token, const string_vec *words);
bool tokens_equal(const struct token *a, const struct token *b);
/* Whatever its case. */
bool token_contains(const struct token *token, const char *part);
/* A word without a small letter, as macros are by custom. */
bool token_is_capitals(const struct token *token);
/* The next token, or for an opening bracket the one after its partner. It stops at the end. */
const struct token *token_after(const struct token *token);
/* The previous token, or if that closes a bracket, the opening one. */
const struct token *token_before(const struct token *token);
/* The token after the `>` that closes this `<`. The token itself if it is no such `<`. */
const struct token *token_after_angles(const struct token *token);
/* The first token in [from, to) with this text, or nullptr. */
const struct token *token_find(const struct token *from, const struct token *to, const char *text);

static inline int token_length(const struct token *token)
{
	return (int)(token->end - token->start);
}

static inline bool token_is_word(const struct token *token)
{
	return token->kind == TOKEN_WORD;
}

static inline bool is_c_or_cxx(enum language language)
{
	return language == LANGUAGE_C || language == LANGUAGE_CXX;
}

const char *after_byte_order_mark(const char *text);
