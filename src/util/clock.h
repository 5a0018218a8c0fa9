// SPDX-License-Identifier: GPL-2.0-or-later
/* All times are nanoseconds of CLOCK_MONOTONIC. */
#pragma once

#include "util/base.h"

#include <sys/time.h>
#include <time.h>

#define MICROSECOND ((u64)1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

/* 0 if the clock cannot be read. */
static inline u64 clock_read(clockid_t clock)
{
	struct timespec time;

	return clock_gettime(clock, &time) ? 0 : time.tv_sec * SECOND + time.tv_nsec;
}

static inline u64 now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

static inline struct timespec time_until(u64 deadline)
{
	u64 current = now(), left = deadline > current ? deadline - current : 0;

	return (struct timespec){ (time_t)(left / SECOND), (long)(left % SECOND) };
}

static inline u64 nanoseconds_of(struct timeval time)
{
	return time.tv_sec * SECOND + time.tv_usec * MICROSECOND;
}

static inline double seconds(u64 nanoseconds)
{
	return (double)nanoseconds / (double)SECOND;
}

/* A damaged file can make a sum of times too large for an integer. */
static inline u64 whole_time(double nanoseconds)
{
	return nanoseconds < 0x1p62 ? (u64)MAX(nanoseconds, 0.0) : 1ULL << 62;
}

static inline u64 distance(u64 a, u64 b)
{
	return a > b ? a - b : b - a;
}
