// SPDX-License-Identifier: GPL-2.0-or-later
/* Arguments may hold secrets, so a command is shown by its program's name unless asked otherwise.
 */
#pragma once

#include "format/recording.h"

/* The program of a shell command. The caller frees it. */
char *command_program(const char *command);
/* The program of the words, or all of them, quoted for a shell. The caller frees it. */
char *command_text(char *const *words, bool with_arguments);
/* States a recording's command, and whether the user asked for its arguments. */
void command_store(struct sink *sink, const char *command, bool with_arguments);
/* The recording's command, with only such arguments as were asked for when it was made. */
char *command_to_show(const struct recording *recording);
