// SPDX-License-Identifier: GPL-2.0-or-later
#include "patch/source/lexer.h"

#include <ctype.h>

enum {
	MAX_RAW_DELIMITER = 16
};

/* Indexes, since tokens move while they are added. 0 stands for none. */
struct links {
	u32 parent, partner;
};

struct conditional {
	u32 open;		/* the innermost open bracket at the #if */
	size_t first_directive; /* of the current branch */
	bool is_off;		/* the branch is an `#if 0`, or inside one */
};

struct lexer {
	struct tokens *tokens;
	enum language language;
	const char *at;
	const char *counted; /* line breaks before this are included in `line` */
	u32 line, open;
	const char *fresh_line;
	bool follows_directive;
	VEC(struct links) links;
	VEC(struct conditional) conditionals;
	VEC(size_t) in_open_branches; /* directives whose branch has not ended yet */
};

const char *after_byte_order_mark(const char *text)
{
	static const char mark[] = "\xef\xbb\xbf";

	return starts_with(text, mark) ? text + strlen(mark) : text;
}

static bool is_word_byte(char byte)
{
	return isalnum((u8)byte) || byte == '_' || (u8)byte >= 0x80;
}

static const char *after_word(const char *at)
{
	while (is_word_byte(*at))
		at++;
	return at;
}

static const char *after_text(const char *at, const char *closing)
{
	const char *found = strstr(at, closing);

	return found ? found + strlen(closing) : strchr(at, '\0');
}

/* The length of a backslash and the line break that it removes, or 0. */
static size_t splice_length(const struct lexer *lexer, const char *at)
{
	if (*at != '\\' || !is_c_or_cxx(lexer->language))
		return 0;
	if (starts_with(at, "\\\r\n"))
		return 3;
	return at[1] == '\n' ? 2 : 0;
}

static const char *after_nested_comment(const char *at)
{
	size_t depth = 0;

	do {
		bool opens = starts_with(at, "/*"), closes = starts_with(at, "*/");

		depth += opens;
		depth -= closes;
		at += opens || closes ? 2 : 1;
	} while (depth && *at);
	return at;
}

/* Gives `at` itself if no comment starts there. */
static const char *after_comment(const struct lexer *lexer, const char *at)
{
	if (starts_with(at, "/*") && lexer->language == LANGUAGE_RUST)
		return after_nested_comment(at);
	if (starts_with(at, "/*"))
		return after_text(at + 2, "*/");
	if (starts_with(at, "//"))
		while (*at && *at != '\n')
			at += MAX(splice_length(lexer, at), 1);
	return at;
}

/* Only Rust's strings span lines, so a stray quote elsewhere spoils no more than its line. */
static const char *after_quoted(const struct lexer *lexer, const char *at)
{
	char quote = *at++;
	bool spans_lines = lexer->language == LANGUAGE_RUST && quote == '"';

	while (*at && *at != quote && (spans_lines || *at != '\n')) {
		size_t step = *at == '\\' && at[1] ? 2 : 1;

		at += MAX(step, splice_length(lexer, at));
	}
	return at + (*at == quote);
}

/* For r#"..."# and R"x(...)x", of which [word, at) is the prefix. Else nullptr. */
static const char *after_raw_string(const struct lexer *lexer, const char *word, const char *at)
{
	const struct token prefix = { .start = word, .end = at };

	if (lexer->language == LANGUAGE_RUST && token_is_any(&prefix, "r br cr")) {
		int hashes = (int)strspn(at, "#");
		AUTO_FREE char *closing = format("\"%.*s", hashes, at);

		return at[hashes] == '"' ? after_text(at + hashes + 1, closing) : nullptr;
	}
	if (is_c_or_cxx(lexer->language) && *at == '"' && token_is_any(&prefix, "R LR uR UR u8R")) {
		int length = (int)MIN(strcspn(at + 1, "(\n"), MAX_RAW_DELIMITER);
		AUTO_FREE char *closing = format(")%.*s\"", length, at + 1);

		return at[1 + length] == '(' ? after_text(at + 1 + length, closing) : nullptr;
	}
	return nullptr;
}

static const char *after_number(const struct lexer *lexer, const char *at)
{
	at = after_word(at);
	while ((*at == '.' && isdigit((u8)at[1])) ||
	       (*at == '\'' && is_word_byte(at[1]) && is_c_or_cxx(lexer->language)))
		at = after_word(at + 1);
	return at;
}

static bool is_lifetime(const struct lexer *lexer, const char *at)
{
	return lexer->language == LANGUAGE_RUST && *at == '\'' && is_word_byte(at[1]) &&
	       *after_word(at + 1) != '\'';
}

static struct token scan(const struct lexer *lexer, const char *at)
{
	struct token token = { .kind = TOKEN_QUOTED, .start = at };

	if (isdigit((u8)*at)) {
		token.kind = TOKEN_NUMBER;
		token.end = after_number(lexer, at);
	} else if (is_word_byte(*at)) {
		token.end = after_raw_string(lexer, at, after_word(at));
		if (!token.end) {
			token.kind = TOKEN_WORD;
			token.end = after_word(at);
		}
	} else if (is_lifetime(lexer, at)) {
		token.end = after_word(at + 1);
	} else if (*at == '"' || *at == '\'') {
		token.end = after_quoted(lexer, at);
	} else if (*at == '`' && lexer->language == LANGUAGE_GO) {
		token.end = after_text(at + 1, "`");
	} else {
		token.kind = TOKEN_MARK;
		token.end = at + 2;
		if (!token_is_any(&token, ":: -> .. := == != => ++ --"))
			token.end = at + 1;
	}
	return token;
}

static void end_branch(struct lexer *lexer, size_t first_directive, const char *end)
{
	while (lexer->in_open_branches.count &&
	       *vec_last(&lexer->in_open_branches) >= first_directive) {
		lexer->tokens->directives.items[*vec_last(&lexer->in_open_branches)].branch_end =
			end;
		lexer->in_open_branches.count--;
	}
}

static bool is_off(const struct lexer *lexer)
{
	return lexer->conditionals.count && vec_last(&lexer->conditionals)->is_off;
}

/* Each branch may open the same bracket, so each starts with those that were open at the #if. */
static void follow_conditional(struct lexer *lexer, const struct directive *directive)
{
	const struct token name = { .start = directive->words,
				    .end = after_word(directive->words) };
	const char *condition = name.end + strspn(name.end, " \t");
	size_t next = lexer->tokens->directives.count;

	if (token_is_any(&name, "if ifdef ifndef")) {
		bool is_zero = *condition == '0' &&
			       strchr("\r\n/", condition[1 + strspn(condition + 1, " \t")]);

		vec_push(&lexer->conditionals, { lexer->open, next, is_zero || is_off(lexer) });
	} else if (lexer->conditionals.count &&
		   token_is_any(&name, "else elif elifdef elifndef endif")) {
		struct conditional ended = *vec_last(&lexer->conditionals);

		lexer->conditionals.count--;
		end_branch(lexer, ended.first_directive, directive->start);
		if (token_is(&name, "endif"))
			return;
		lexer->open = ended.open;
		vec_push(&lexer->conditionals, { ended.open, next, is_off(lexer) });
	}
}

static void take_directive(struct lexer *lexer)
{
	const char *at = lexer->at + 1;
	struct directive directive = { .start = lexer->at,
				       .words = at + strspn(at, " \t"),
				       .in_brackets = lexer->open != 0 };

	while (*at && *at != '\n') {
		const char *next = after_comment(lexer, at + splice_length(lexer, at));

		at = next > at ? next : scan(lexer, at).end;
	}
	directive.end = lexer->at = at + (*at == '\n');
	lexer->follows_directive = true;
	follow_conditional(lexer, &directive);
	vec_push(&lexer->in_open_branches, lexer->tokens->directives.count);
	vec_push(&lexer->tokens->directives, directive);
}

static void add_token(struct lexer *lexer, struct token token)
{
	u32 index = lexer->tokens->all.count;
	struct links *links = vec_push(&lexer->links, { lexer->open, index });

	for (; lexer->counted < token.start; lexer->counted++)
		lexer->line += *lexer->counted == '\n';
	token.line = lexer->line;
	token.fresh_line = lexer->fresh_line;
	token.follows_directive = lexer->follows_directive;
	lexer->follows_directive = false;
	vec_push(&lexer->tokens->all, token);
	if (token_is_any(&token, "( [ {")) {
		links->partner = 0;
		lexer->open = index;
	} else if (lexer->open && token_is_any(&token, ") ] }")) {
		struct links *opening = &lexer->links.items[lexer->open];

		opening->partner = index;
		links->partner = lexer->open;
		links->parent = lexer->open = opening->parent;
	}
}

static void add_end_tokens(struct lexer *lexer)
{
	lexer->open = 0;
	for (int i = 0; i < LOOK_AROUND; i++)
		add_token(lexer, (struct token){ .start = lexer->at, .end = lexer->at });
}

static void step(struct lexer *lexer)
{
	const char *at = lexer->at, *next = after_comment(lexer, at + splice_length(lexer, at));

	if (next > at) {
		lexer->at = next;
	} else if (isspace((u8)*at)) {
		lexer->at++;
		if (*at == '\n' && !lexer->fresh_line)
			lexer->fresh_line = lexer->at;
	} else if (*at == '#' && lexer->fresh_line && is_c_or_cxx(lexer->language)) {
		take_directive(lexer);
	} else {
		struct token token = scan(lexer, at);

		lexer->at = token.end;
		if (is_off(lexer))
			return;
		add_token(lexer, token);
		lexer->fresh_line = nullptr;
	}
}

void lex(struct tokens *tokens, const char *text, enum language language)
{
	const char *start = after_byte_order_mark(text);
	struct lexer lexer = { .tokens = tokens,
			       .language = language,
			       .at = start,
			       .counted = start,
			       .line = 1,
			       .fresh_line = start };

	*tokens = (struct tokens){};
	add_end_tokens(&lexer);
	while (*lexer.at)
		step(&lexer);
	add_end_tokens(&lexer);
	end_branch(&lexer, 0, lexer.at);

	struct token *all = tokens->all.items;

	tokens->first = all + LOOK_AROUND;
	tokens->end = all + tokens->all.count - LOOK_AROUND;
	for (size_t i = 0; i < tokens->all.count; i++) {
		const struct links *links = &lexer.links.items[i];

		all[i].parent = links->parent ? all + links->parent : nullptr;
		all[i].partner = links->partner || !i ? all + links->partner : tokens->end;
	}
	vec_free(&lexer.links);
	vec_free(&lexer.conditionals);
	vec_free(&lexer.in_open_branches);
}

void tokens_free(struct tokens *tokens)
{
	vec_free(&tokens->all);
	vec_free(&tokens->directives);
}
