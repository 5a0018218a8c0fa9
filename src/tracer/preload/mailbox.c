// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracer/preload/mailbox.h"

#include "os/procfs.h"
#include "util/clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum {
	/* At 250 samples a second, enough for us to be away for half a second. */
	MESSAGES_PER_CPU = 128,
	MIN_MESSAGES = 1024
};

void futex_wait(_Atomic uint32_t *word, u32 seen, u64 deadline)
{
	struct timespec timeout = time_until(deadline);

	syscall(SYS_futex, word, FUTEX_WAIT, seen, &timeout);
}

void futex_wake(_Atomic uint32_t *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT32_MAX);
}

u32 count_seccomp_filters(u32 pid, u32 tid)
{
	char status[8192];

	read_thread_file(pid, tid, "status", status, sizeof(status));

	u32 count = strtoul(status_field(status, "Seccomp_filters"), nullptr, 10);

	/* Before Linux 5.9 it says only whether there are any. */
	return count ?: strtoul(status_field(status, "Seccomp"), nullptr, 10) != 0;
}

bool mailbox_open(struct mailbox *mailbox, size_t cpus, size_t stack_size, struct error *error)
{
	*mailbox = (struct mailbox){
		.message_count = MAX(cpus * MESSAGES_PER_CPU, MIN_MESSAGES),
		.message_size = sizeof(struct message) + stack_size,
		.stack_size = stack_size,
		.name = format("memc2c-%" PRIx64, clock_read(CLOCK_REALTIME)),
		.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
	};
	mailbox->size = sizeof(struct channel) + mailbox->message_count * mailbox->message_size;
	mailbox->fd = memfd_create(mailbox->name, MFD_CLOEXEC);
	if (mailbox->fd < 0 || ftruncate(mailbox->fd, (off_t)mailbox->size))
		return fail_errno(error, "cannot create the memory that takes the samples");

	void *memory =
		mmap(nullptr, mailbox->size, PROT_READ | PROT_WRITE, MAP_SHARED, mailbox->fd, 0);
	AUTO_FREE char *address =
		format("%u/proc/%d/fd/%d:%s", count_seccomp_filters(getpid(), own_tid()), getpid(),
		       mailbox->fd, mailbox->name);

	if (memory == MAP_FAILED)
		return fail_errno(error, "cannot map the memory that takes the samples");
	mailbox->channel = memory;
	mailbox->channel->message_count = mailbox->message_count;
	mailbox->channel->message_size = mailbox->message_size;
	mailbox->channel->stack_size = stack_size;
	return setenv(CHANNEL_VARIABLE, address, true) == 0 ||
	       fail_errno(error, "cannot set " CHANNEL_VARIABLE);
}

/* The program may hold no descriptor of ours, so it wakes a futex, which poll() cannot wait for. */
static void *relay_wake_ups(void *context)
{
	struct mailbox *mailbox = context;
	struct channel *channel = mailbox->channel;

	for (u32 seen = 0; !channel->closed;) {
		futex_wait(&channel->new_processes, seen, UINT64_MAX);
		seen = channel->new_processes;
		eventfd_write(mailbox->wake_fd, 1);
	}
	return nullptr;
}

void mailbox_listen(struct mailbox *mailbox)
{
	mailbox->has_waker = pthread_create(&mailbox->waker, nullptr, relay_wake_ups, mailbox) == 0;
}

static int by_time(const void *a, const void *b)
{
	return COMPARE((*(struct message *const *)a)->time, (*(struct message *const *)b)->time);
}

void mailbox_collect(struct mailbox *mailbox, message_vec *messages)
{
	struct channel *channel = mailbox->channel;
	eventfd_t ignored;

	eventfd_read(mailbox->wake_fd, &ignored);
	for (size_t i = 0; i < MIN(channel->next_message, mailbox->message_count); i++) {
		struct message *message = (void *)(channel->messages + i * mailbox->message_size);

		if (message->state == MESSAGE_READY)
			vec_push(messages, message);
	}
	vec_sort(messages, by_time);
}

void mailbox_close(struct mailbox *mailbox)
{
	struct channel *channel = mailbox->channel;

	if (channel) {
		channel->closed = true;
		channel->new_processes++;
		futex_wake(&channel->new_processes);
		if (mailbox->has_waker)
			pthread_join(mailbox->waker, nullptr);
		munmap(channel, mailbox->size);
	}
	close_at(&mailbox->fd);
	close_at(&mailbox->wake_fd);
	free(mailbox->name);
}
