// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/command_line.h"

#include "util/text.h"

#include <ctype.h>

/* The end of the shell word that starts the text. */
static const char *end_of_word(const char *text)
{
	char quote = '\0';

	for (; *text && (quote || !strchr(" \t\n;&|<>", *text)); text++) {
		if (*text == '\\' && quote != '\'' && text[1])
			text++;
		else if (*text == quote)
			quote = '\0';
		else if (!quote && strchr("'\"`", *text))
			quote = *text;
		else if (!quote && starts_with(text, "$("))
			quote = ')';
	}
	return text;
}

static bool is_assignment(const char *word)
{
	while (isalnum((u8)*word) || *word == '_')
		word++;
	return *word == '=';
}

char *command_program(const char *command)
{
	while (is_assignment(command)) {
		command = end_of_word(command);
		command += strspn(command, " \t\n;&|<>");
	}
	return checked(strndup(command, end_of_word(command) - command));
}

char *command_text(char *const *words, bool with_arguments)
{
	return text_command_line(with_arguments ? words : (char *[]){ words[0], nullptr });
}

void command_store(struct sink *sink, const char *command, bool with_arguments)
{
	sink_fact(sink, "command", command, 0);
	sink_fact(sink, "arguments", nullptr, with_arguments);
}

char *command_to_show(const struct recording *recording)
{
	const char *command = recording_text(recording, "command") ?: "";

	/* perf.data and the recordings of 0.1.0 hold arguments that nobody asked for. */
	if (recording_fact(recording, "arguments") || equal(command, "all processes"))
		return format("%s", command);

	AUTO_FREE char *program = command_program(command);
	const char *process = strrchr(command, '(');

	if (recording_number(recording, "attached") && process && starts_with(process, "(pid "))
		return format("%s %s", program, process);
	return format("%s", program);
}
