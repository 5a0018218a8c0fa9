// SPDX-License-Identifier: GPL-2.0-or-later
/* What every file needs: short integer names, scope cleanup and allocation that cannot fail. */
#pragma once

#include <assert.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t i32;
typedef int64_t i64;

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
/* Those of <sys/param.h> evaluate an argument twice. */
#undef MIN
#undef MAX
#define CHOOSE(a, relation, b)                                                                     \
	({                                                                                         \
		typeof((a) + (b)) first_ = (a), second_ = (b);                                     \
		first_ relation second_ ? first_ : second_;                                        \
	})
#define MIN(a, b) CHOOSE(a, <, b)
#define MAX(a, b) CHOOSE(a, >, b)
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
/* States what holds by construction, and aborts if it does not. */
#define ASSUME(condition) assert(condition)
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_at)
#define AUTO_CLOSE CLEANUP(close_at)
#define AUTO_FCLOSE CLEANUP(fclose_at)

/* The status of our own failures, as in env(1). */
enum {
	EXIT_OWN_FAILURE = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127
};

static inline void free_at(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_at(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static inline void fclose_at(FILE **file)
{
	if (*file)
		fclose(*file);
}

/* Hands over a descriptor that is under AUTO_CLOSE. */
static inline int take_fd(int *fd)
{
	int taken = *fd;
	*fd = -1;
	return taken;
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool is_set(const char *text)
{
	return text && *text;
}

static inline u64 round_up(u64 value, u64 multiple)
{
	return (value + multiple - 1) / multiple * multiple;
}

/* For a child that must not hold open what the program or its user waits on. */
void close_all_except(const int *kept, size_t count);
void close_all_but(int first, int second);
/* As gettid(), which came only with glibc 2.30. */
pid_t own_tid(void);

/* These end the process when memory runs out. */
void *checked(void *allocation) __attribute__((returns_nonnull));
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *format(const char *pattern, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
char *format_list(const char *pattern, va_list arguments) PRINTF_LIKE(1, 0)
	__attribute__((returns_nonnull));

/* format() of the calling function's own variable arguments. */
#define FORMAT_ARGUMENTS(pattern)                                                                  \
	({                                                                                         \
		va_list arguments_;                                                                \
		va_start(arguments_, pattern);                                                     \
		char *formatted_ = format_list(pattern, arguments_);                               \
		va_end(arguments_);                                                                \
		formatted_;                                                                        \
	})

#define NEW(type) ((type *)allocate(1, sizeof(type)))
