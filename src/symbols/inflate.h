// SPDX-License-Identifier: GPL-2.0-or-later
/* Inflates a file's compressed debug sections before libdw does, which takes four times as long. */
#pragma once

#include <libelf.h>

/*
 * The file must be open for private writing. Its sections then lie in the returned memory, which
 * the caller frees after the file. Any that cannot be inflated here is left for libdw.
 */
void *inflate_debug_sections(Elf *elf);
