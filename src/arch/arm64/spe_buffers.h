// SPDX-License-Identifier: GPL-2.0-or-later
/* The AUX buffers that Arm SPE writes its packets to, one for each CPU. */
#pragma once

#include "arch/hardware.h"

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

/* Its state is a struct spe_buffers. */
extern const struct aux_reader spe_reader;
