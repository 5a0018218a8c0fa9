// SPDX-License-Identifier: GPL-2.0-or-later
/* memc2c's end of the channel to the sampling library. */
#pragma once

#include "inject/sampler/channel.h"
#include "util/error.h"
#include "util/vec.h"

#include <pthread.h>

struct mailbox {
	struct channel *channel;
	/* Our own copies, since a faulty program can overwrite the channel's. */
	size_t message_count, message_size, stack_size;
	size_t size;
	char *name; /* of the memory file */
	int fd;
	int wake_fd; /* readable when a process has sent its first message */
	pthread_t waker;
	bool has_waker;
};

typedef VEC(struct message *) message_vec;

/* Also names the channel in our environment, for the programs that we start. */
bool mailbox_open(struct mailbox *mailbox, size_t cpus, size_t stack_size, struct error *error);
/* Starts the thread behind `wake_fd`. It is best not to fork afterwards. */
void mailbox_listen(struct mailbox *mailbox);
/* Appends the waiting messages in order of time. Each is ours until we set it to MESSAGE_FREE. */
void mailbox_collect(struct mailbox *mailbox, message_vec *messages);
void mailbox_close(struct mailbox *mailbox);

/* Sleeps until the deadline, unless the word differs from `seen` or is woken. */
void futex_wait(_Atomic uint32_t *word, u32 seen, u64 deadline);
void futex_wake(_Atomic uint32_t *word);
/* How many seccomp filters the thread runs under. */
u32 count_seccomp_filters(u32 pid, u32 tid);
