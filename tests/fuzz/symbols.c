// SPDX-License-Identifier: GPL-2.0-or-later
/* The sources of names that we parse ourselves. libelf and libdw parse the others. */
#include "fuzzer.h"

#include "symbols/jit.h"
#include "symbols/kernel.h"
#include "symbols/line_header.h"

/* A JIT's perf map, and the kernel's symbols and build id. */
void fuzz_names(const u8 *bytes, size_t size)
{
	CLEANUP(modules_free) struct modules modules = {};
	CLEANUP(jit_maps_free) struct jit_maps maps = {};
	AUTO_VEC symbol_vec symbols = {};

	use_fake_files(bytes, size);
	free(short_name(jit_name(&maps, &modules.strings, NO_SUCH_PROCESS, 0x1000) ?: ""));
	kernel_describe(&modules, &(struct mapping){});

	AUTO_FCLOSE FILE *listing = fopen("kallsyms", "re");

	if (listing)
		kernel_read_symbols(listing, &modules.strings, &symbols);
	use_real_files();
}

void fuzz_line_table(const u8 *bytes, size_t size)
{
	line_table_match(cursor_over(bytes, size), "", 0);
}
