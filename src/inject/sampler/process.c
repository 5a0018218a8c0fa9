// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides whether this process can be sampled without harm, and connects it to the channel. */
#include "sampler.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
	MAX_PATH_SIZE = 128,
	MAX_STATUS_SIZE = 8192
};

/* Other C libraries lack it, and use the tick's signal in other ways. */
const char *gnu_get_libc_version(void) __attribute__((weak));

struct channel *channel;

static struct {
	_Atomic bool tried, sampled, announced;
	_Atomic unsigned working;  /* threads that are making system calls for our sake */
	_Atomic unsigned stopping; /* threads in process_stop() */
	uint32_t pid;
	uint64_t start_time;
} process;

bool process_is_sampled(void)
{
	return process.sampled;
}

bool process_begin_work(void)
{
	process.working++;
	if (process.sampled)
		return true;
	process.working--;
	return false;
}

void process_end_work(void)
{
	process.working--;
}

struct message *message_begin(enum message_type type, const struct sampled_thread *thread)
{
	size_t index = channel->next_message++ % channel->message_count;
	struct message *message = (void *)(channel->messages + index * channel->message_size);
	uint32_t expected = MESSAGE_FREE;

	if (!atomic_compare_exchange_strong(&message->state, &expected, MESSAGE_WRITING)) {
		channel->lost_messages++;
		return nullptr;
	}
	message->type = type;
	message->time = current_time();
	message->pid = process.pid;
	message->process_start = process.start_time;
	message->tid = thread ? thread->tid : process.pid;
	message->thread_start = thread ? thread->start_time : process.start_time;
	message->stack_size = 0;
	SYSCALL(prctl, PR_GET_NAME, message->name);
	return message;
}

void message_send(struct message *message)
{
	message->state = MESSAGE_READY;
	/* memc2c has to read the process's mappings before it exits. */
	if (!process.announced) {
		process.announced = true;
		channel->new_processes++;
		SYSCALL(futex, &channel->new_processes, FUTEX_WAKE, 1);
	}
}

static void say_unobserved(enum unobserved_reason reason)
{
	struct message *message = message_begin(MESSAGE_UNOBSERVED, nullptr);

	if (!message)
		return;
	message->reason = reason;
	message->state = MESSAGE_READY;
}

static void nap(void)
{
	SYSCALL(nanosleep, &(struct timespec){ .tv_nsec = 100000 }, 0);
}

/* The caller may install a seccomp filter next, so none of our calls may be left to come. */
void process_stop(enum unobserved_reason reason)
{
	if (!process.sampled && !process.stopping)
		return;
	/* The child of a vfork() shares our memory but not our timers. */
	if (SYSCALL(getpid) != process.pid)
		return;
	process.stopping++;
	if (atomic_exchange(&process.sampled, false)) {
		while (process.working)
			nap();
		threads_stop_timers();
		say_unobserved(reason);
		nap(); /* for handlers to return */
	}
	process.stopping--;
	while (process.stopping)
		nap();
}

/* Not getenv(), which some programs replace with one that needs their main() to have begun. */
static const char *find_variable(const char *name_and_sign)
{
	for (char **entry = environ; entry && *entry; entry++)
		if (strncmp(*entry, name_and_sign, strlen(name_and_sign)) == 0)
			return *entry + strlen(name_and_sign);
	return nullptr;
}

/* If memc2c has gone, the path may lead to a stranger's file, which must not even be opened. */
static long open_channel_file(const char *address)
{
	char path[MAX_PATH_SIZE] = "";
	char link[MAX_PATH_SIZE] = "";
	const char *separator = strchr(address, ':');

	if (!separator || separator - address >= MAX_PATH_SIZE)
		return -1;
	memcpy(path, address, separator - address);
	SYSCALL(readlinkat, AT_FDCWD, path, link, sizeof(link) - 1);
	if (!strstr(link, separator + 1))
		return -1;
	return SYSCALL(openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
}

static struct channel *map_channel(const char *address)
{
	long fd = open_channel_file(address);

	if (fd < 0)
		return nullptr;

	long size = SYSCALL(lseek, fd, 0, SEEK_END);
	long memory = SYSCALL(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	SYSCALL(close, fd);
	return is_error(memory) ? nullptr : (struct channel *)memory;
}

static bool read_status(char *text, size_t size)
{
	long fd = SYSCALL(openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	long got = SYSCALL(read, fd, text, size - 1);

	SYSCALL(close, fd);
	text[got > 0 ? got : 0] = '\0';
	return got > 0;
}

static uint64_t status_number(const char *status, const char *label, int base)
{
	const char *line = strstr(status, label);

	return line ? strtoull(line + strlen(label), nullptr, base) : 0;
}

/* Older kernels say only whether there is a filter at all. */
static uint32_t count_seccomp_filters(const char *status)
{
	uint32_t count = status_number(status, "\nSeccomp_filters:", 10);

	return count ? count : status_number(status, "\nSeccomp:", 10) != 0;
}

static void begin_sampling(void)
{
	process.pid = SYSCALL(getpid);
	process.start_time = current_time();
	process.announced = false;
}

static void after_fork(void)
{
	process.working = 0;
	process.stopping = 0;
	if (!process.sampled)
		return;
	begin_sampling();
	/* In a new PID namespace our ids mean nothing to memc2c. The parent is outside it. */
	if (channel->closed || SYSCALL(getppid) == 0) {
		process.sampled = false;
		return;
	}
	threads_restart_after_fork();
}

void process_start(void)
{
	static char status[MAX_STATUS_SIZE];
	const char *address = find_variable(CHANNEL_VARIABLE "=");
	const char *preloaded = find_variable("LD_PRELOAD=");

	if (atomic_exchange(&process.tried, true) || !address || !gnu_get_libc_version)
		return;
	/* Valgrind holds signals back, and would hand them over in a system call. */
	if (preloaded && strstr(preloaded, "vgpreload"))
		return;
	/*
	 * The dynamic loader has just made the calls that this needs. A filter of the program's own
	 * may punish any other with death, so it does not even get to tell memc2c.
	 */
	if (!read_status(status, sizeof(status)) ||
	    count_seccomp_filters(status) > strtoul(address, nullptr, 10))
		return;
	channel = map_channel(strchrnul(address, '/'));
	if (!channel || channel->closed)
		return;
	begin_sampling();
	if (status_number(status, "\nPid:", 10) != process.pid)
		return;
	if (status_number(status, "\nTracerPid:", 10)) {
		say_unobserved(REASON_DEBUGGER);
		return;
	}
	if (!threads_init() || pthread_atfork(nullptr, nullptr, after_fork))
		return;
	ticks_init(status_number(status, "\nSigCgt:", 16));
	process.sampled = true;
	thread_begin(thread_reserve());
}

static __attribute__((constructor)) void at_load(void)
{
	process_start();
}

static __attribute__((destructor)) void at_exit(void)
{
	thread_announce_exit();
}
