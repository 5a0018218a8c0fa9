// SPDX-License-Identifier: GPL-2.0-or-later
/* The heap shim's tables, which lie in the program's memory. */
#include "fuzzer.h"

#include "record/heap/search.h"
#include "util/cursor.h"

static struct cursor answers;

/* The linker sends reads of the program here. Each gets a size and that many bytes, then zeros. */
size_t __wrap_process_read([[maybe_unused]] u32 pid, [[maybe_unused]] u64 address, void *buffer,
			   size_t size)
{
	size_t given = cursor_u8(&answers);
	const void *bytes = cursor_take(&answers, given);

	if (!answers.at || answers.failed)
		return 0;
	memset(buffer, 0, size);
	memcpy(buffer, bytes, MIN(given, size));
	return size;
}

/* The input starts with the address that is looked up, and the start of its mapping. */
void fuzz_heap(const u8 *bytes, size_t size)
{
	const struct shadow shadow = { NO_SUCH_PROCESS, 0x10000 };
	const u32 time = 1000;
	struct heap_object object;

	answers = cursor_over(bytes, size);

	u64 address = cursor_u64(&answers), lowest = cursor_u64(&answers);

	if (shadow_find(&shadow, address, lowest, time, &object))
		shadow_time_of_death(&shadow, &object);
	shadow_is_in_use(&shadow);
}
