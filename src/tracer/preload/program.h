// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a program will load the sampling library, judged by its file. */
#pragma once

/* Why it will not, as in "it is linked statically"; or nullptr. A script goes by its interpreter.
 */
const char *obstacle_to_preloading(const char *path);
/* The file that execvp() would run, or nullptr. The caller frees it. */
char *find_command(const char *command);
