// SPDX-License-Identifier: GPL-2.0-or-later
/* The AUX buffers that Arm SPE writes its packets to, one for each CPU. */
#pragma once

#include "arch/hardware.h"

/* A thread's time on a CPU. */
struct spe_turn {
	u64 end;
	u32 pid, tid;
};

struct spe_buffer {
	u32 cpu;
	int fd;
	struct ring ring; /* announces each piece of the buffer */
	const u8 *bytes;
	size_t size;
	u64 midr;
	VEC(struct spe_turn) turns; /* since the last piece */
};

struct spe_buffers {
	VEC(struct spe_buffer) all;
	const struct stream_event *event;
};

/* The driver needs two pages, which are large on some machines. */
size_t spe_buffer_size(size_t wanted, size_t page_size);

/* Its state is a struct spe_buffers. */
extern const struct aux_reader spe_reader;
