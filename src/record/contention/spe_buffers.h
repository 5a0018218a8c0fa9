// SPDX-License-Identifier: GPL-2.0-or-later
/* The AUX buffers that Arm SPE writes its packets to, one for each CPU. */
#pragma once

#include "events/stream.h"

enum {
	SPE_WATERMARK = 16 << 10
};

struct spe_buffer {
	u32 cpu;
	int fd;
	struct ring ring; /* announces each piece of the buffer */
	const u8 *bytes;
	size_t size;
	u64 midr;
};

struct spe_buffers {
	VEC(struct spe_buffer) all;
	const struct stream_event *event;
	bool follows_threads;
};

bool spe_buffers_open(struct spe_buffers *buffers, const struct stream *stream,
		      const struct stream_event *event, struct error *error);
void spe_buffers_drain(struct spe_buffers *buffers,
		       void (*take)(void *context, struct sample *sample), void *context);
void spe_buffers_close(struct spe_buffers *buffers);
