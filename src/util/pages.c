// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/pages.h"

#include <sys/mman.h>

void pages_release(const void *start, size_t size)
{
	size_t page = getpagesize(), skipped = -(uintptr_t)start % page;

	if (size > skipped)
		madvise((char *)start + skipped, (size - skipped) / page * page, MADV_DONTNEED);
}
