// SPDX-License-Identifier: GPL-2.0-or-later
/* The buffer through which the kernel delivers a perf event's records. */
#pragma once

#include "util/base.h"

#include <linux/perf_event.h>

struct ring {
	struct perf_event_mmap_page *page;
	size_t size; /* of the data, a power of two */
};

typedef void ring_visitor(void *context, const struct perf_event_header *record);

/*
 * Maps about `size` bytes, or fewer if locked memory is short. Sets errno on failure: to ENOBUFS if
 * even one page is too much.
 */
bool ring_map(struct ring *ring, int fd, size_t size);
/* Visits and releases the waiting records. Each is valid during its visit only. */
void ring_drain(struct ring *ring, ring_visitor *visit, void *context);
void ring_unmap(struct ring *ring);
