// SPDX-License-Identifier: GPL-2.0-or-later
/* The targets, and what they share. To add one, also list it in fuzzer.c and in seeds.py. */
#pragma once

#include "format/rows.h"
#include "util/text.h"

enum {
	/* Above the kernel's limit, so no process has an id with this bit. */
	NO_SUCH_PROCESS = 1 << 24
};

void fuzz_accept(const u8 *bytes, size_t size);
void fuzz_arm64(const u8 *bytes, size_t size);
void fuzz_baseline(const u8 *bytes, size_t size);
void fuzz_code(const u8 *bytes, size_t size);
void fuzz_events(const u8 *bytes, size_t size);
void fuzz_file(const u8 *bytes, size_t size);
void fuzz_heap(const u8 *bytes, size_t size);
void fuzz_journal(const u8 *bytes, size_t size);
void fuzz_line_table(const u8 *bytes, size_t size);
void fuzz_mailbox(const u8 *bytes, size_t size);
void fuzz_names(const u8 *bytes, size_t size);
void fuzz_options(const u8 *bytes, size_t size);
void fuzz_output(const u8 *bytes, size_t size);
void fuzz_proc(const u8 *bytes, size_t size);
void fuzz_program(const u8 *bytes, size_t size);
void fuzz_recording(const u8 *bytes, size_t size);
void fuzz_source(const u8 *bytes, size_t size);
void fuzz_spe(const u8 *bytes, size_t size);
void fuzz_sysfs(const u8 *bytes, size_t size);

/* The input up to its first zero byte. The caller frees it. */
char *text_of_input(const u8 *bytes, size_t size);
/* The descriptor of a new file in memory, at its start. */
int file_holding(const void *bytes, size_t size);
/* The caller frees it. */
char *path_of_fd(int fd);
/* Reads every string of the rows that it takes, so that a stray pointer shows. */
struct sink *reading_sink(void);

/*
 * Until use_real_files(), the bytes stand for the whole file system but /proc/self/fd. Each file is
 * a form feed, a line with its base name, and its contents.
 */
void use_fake_files(const void *bytes, size_t size);
void use_real_files(void);
