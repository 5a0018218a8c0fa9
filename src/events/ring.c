// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/ring.h"

#include <errno.h>
#include <sys/mman.h>

bool ring_map(struct ring *ring, int fd, size_t size)
{
	size_t page = getpagesize(), pages = 1;

	while (pages * page < size)
		pages *= 2;
	for (; pages; pages /= 2) {
		void *memory = mmap(nullptr, (pages + 1) * page, PROT_READ | PROT_WRITE, MAP_SHARED,
				    fd, 0);

		if (memory != MAP_FAILED) {
			*ring = (struct ring){ memory, pages * page };
			return true;
		}
		if (errno != EPERM && errno != ENOMEM)
			return false;
	}
	/* The kernel's own EPERM would pass for a denial of perf events. */
	errno = ENOBUFS;
	return false;
}

void ring_drain(struct ring *ring, ring_visitor *visit, void *context)
{
	const u8 *data = (const u8 *)ring->page + ring->page->data_offset;
	u64 head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	u64 joined[(UINT16_MAX + 1) / sizeof(u64)];

	for (u64 tail = ring->page->data_tail; tail < head;) {
		size_t at = tail & (ring->size - 1), before_end = ring->size - at;
		const struct perf_event_header *record = (const void *)(data + at);
		size_t size = record->size;

		if (size < sizeof(*record) || size > head - tail)
			break;
		if (size > before_end) {
			memcpy(mempcpy(joined, record, before_end), data, size - before_end);
			record = (const void *)joined;
		}
		visit(context, record);
		tail += size;
	}
	__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
}

void ring_unmap(struct ring *ring)
{
	if (ring->page)
		munmap(ring->page, ring->size + getpagesize());
	ring->page = nullptr;
}
