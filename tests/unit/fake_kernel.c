// SPDX-License-Identifier: GPL-2.0-or-later
#include "fake_kernel.h"

#include <errno.h>
#include <sys/mman.h>

enum {
	FILE_SIZE = 4 << 20
};

static struct fake_kernel *current;

/* The linker sends calls here: see --wrap in Makefile.am. */
int __real_event_open(const struct perf_event_attr *attr, pid_t tid, int cpu, int group_fd);
int __real_ioctl(int fd, unsigned long request, void *argument);

int __wrap_event_open(const struct perf_event_attr *attr, pid_t tid, int cpu, int group_fd)
{
	if (!current)
		return __real_event_open(attr, tid, cpu, group_fd);

	current->calls++;

	int refusal = current->judge ? current->judge(attr, tid, group_fd) : 0;

	if (refusal) {
		errno = refusal;
		return -1;
	}

	const struct perf_event_mmap_page page = { .data_offset = getpagesize(), .time_mult = 10 };
	int fd = file_holding(&page, sizeof(page));

	assert_int_equal(ftruncate(fd, FILE_SIZE), 0);
	vec_push(&current->events, { *attr, tid, cpu, group_fd, fd, fd, false });
	return fd;
}

int __wrap_ioctl(int fd, unsigned long request, void *argument)
{
	for (size_t i = current ? current->events.count : 0; i--;) {
		struct fake_event *event = &current->events.items[i];

		if (event->fd != fd)
			continue;
		current->calls++;
		if (request == PERF_EVENT_IOC_ID)
			*(u64 *)argument = fake_event_id(event);
		else if (request == PERF_EVENT_IOC_SET_OUTPUT)
			event->output_fd = (int)(intptr_t)argument;
		else if (request == PERF_EVENT_IOC_PERIOD)
			event->attr.sample_period = *(u64 *)argument;
		else
			event->enabled = request != PERF_EVENT_IOC_DISABLE;
		if (request == PERF_EVENT_IOC_ENABLE && current->on_enable)
			current->on_enable(event);
		return 0;
	}
	return __real_ioctl(fd, request, argument);
}

void fake_kernel_enter(struct fake_kernel *kernel)
{
	current = kernel;
}

void fake_kernel_leave(struct fake_kernel *kernel)
{
	vec_free(&kernel->events);
	current = nullptr;
}

struct fake_event *fake_event(struct fake_kernel *kernel, u32 type, u64 config, int cpu)
{
	for (size_t i = kernel->events.count; i--;) {
		struct fake_event *event = &kernel->events.items[i];

		if (event->attr.type == type && event->attr.config == config && event->cpu == cpu)
			return event;
	}
	_fail(__FILE__, __LINE__);
	abort();
}

u64 fake_event_id(const struct fake_event *event)
{
	return FIRST_EVENT_ID + (event - current->events.items);
}

void fake_record(const struct fake_event *event, u32 type, u16 misc, const u64 *words, size_t count)
{
	struct perf_event_mmap_page *page =
		mmap(nullptr, FILE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, event->output_fd, 0);
	const struct perf_event_header header = { type, misc,
						  sizeof(header) + count * sizeof(u64) };

	/* We do not know where the ring wraps, so an empty one starts over. */
	if (page->data_tail == page->data_head)
		page->data_tail = page->data_head = 0;
	memcpy(mempcpy((char *)page + page->data_offset + page->data_head, &header, sizeof(header)),
	       words, count * sizeof(u64));
	page->data_head += header.size;
	munmap(page, FILE_SIZE);
}
