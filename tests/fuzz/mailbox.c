// SPDX-License-Identifier: GPL-2.0-or-later
/* The sampling library's channel, which a faulty program can overwrite with anything. */
#include "fuzzer.h"

#include "inject/sampler/channel.h"
#include "tracer/preload/mailbox.h"
#include "tracer/tracer.h"

static struct mailbox *mailbox;

bool __real_mailbox_open(struct mailbox *opened, size_t cpus, size_t stack_size,
			 struct error *error);

/* The linker sends these four calls here, so that the tracer opens without a program. */
bool __wrap_mailbox_open(struct mailbox *opened, size_t cpus, size_t stack_size,
			 struct error *error)
{
	mailbox = opened;
	return __real_mailbox_open(opened, cpus, stack_size, error);
}

bool __wrap_preload_library(void)
{
	return true;
}

bool __wrap_target_fork(void)
{
	return true;
}

int __wrap_ptrace_try(void)
{
	return 0;
}

static void read_stop([[maybe_unused]] struct tracer_listener *listener,
		      const struct thread_stop *stop)
{
	free(text_hex(stop->stack, stop->stack_size));
}

/* The input is whole messages. None names a real process. */
static void scribble(const u8 *bytes, size_t size)
{
	size_t count = MIN(size / mailbox->message_size, mailbox->message_count);

	memset(mailbox->channel, 0xff, sizeof(*mailbox->channel));
	memcpy(mailbox->channel->messages, bytes, count * mailbox->message_size);
	for (size_t i = 0; i < count; i++) {
		struct message *message =
			(void *)(mailbox->channel->messages + i * mailbox->message_size);

		message->state = MESSAGE_READY;
		if (message->pid)
			message->pid |= NO_SUCH_PROCESS;
		if (message->tid)
			message->tid |= NO_SUCH_PROCESS;
	}
}

void fuzz_mailbox(const u8 *bytes, size_t size)
{
	static const char files[] = "\fmaps\n0-800000000000 r-xp 0 00:00 0\n";
	const struct scope scope = { .root = "" };
	struct tracer_listener listener = { *reading_sink(), read_stop };
	struct target target = {};
	struct error error;

	use_fake_files(files, strlen(files));

	struct tracer *tracer = checked(preload_tracer_open(
		&(struct tracer_options){ arch_of_host(), &scope, false }, &target, &error));

	scribble(bytes, size);
	tracer->drain(tracer, &listener);
	tracer->close(tracer);
	use_real_files();
}
