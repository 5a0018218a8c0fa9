// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracer/ptrace/readings.h"

#include <elf.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum {
	MAX_REGISTER_WORDS = 64
};

/* A trap takes the thread far less CPU time there, so only like hits can be compared. */
static bool is_beside_us(const struct tracee *tracee)
{
	struct thread_stat stat;

	return read_thread_stat(tracee->pid, tracee->key, &stat) && stat.cpu == sched_getcpu();
}

u64 report_stop(struct tracees *tracees, const struct tracee *tracee, int trap, u64 period,
		size_t stack_size)
{
	const struct arch *arch = tracees->arch;
	u64 words[MAX_REGISTER_WORDS];
	u8 stack[FULL_STACK];
	struct iovec state = { words, sizeof(words) };
	struct notice notice = {
		.type = NOTICE_STOP,
		.probe = tracees->probe,
		.stop = { .time = now(),
			  .period = period,
			  .pid = tracee->pid,
			  .tid = tracee->key,
			  .cpu = tracee->cpu,
			  .trap = trap,
			  .beside_tracer = trap >= 0 && is_beside_us(tracee),
			  .stack = stack },
	};
	struct registers *registers = &notice.stop.registers;

	/* A 32-bit program has fewer. */
	if (ptrace(PTRACE_GETREGSET, tracee->key, NT_PRSTATUS, &state) ||
	    state.iov_len < arch->ptrace_register_count * sizeof(u64))
		return 0;
	arch_registers_from_ptrace(arch, words, registers);
	if (stack_size)
		notice.stop.stack_size = process_read(
			tracee->key, registers->value[arch->stack_pointer], stack, stack_size);
	outbox_put(tracees->outbox, &notice);
	return registers->ip;
}

void report_notice(struct tracees *tracees, const struct tracee *tracee, enum notice_type type,
		   u64 value)
{
	const struct notice notice = { .type = type,
				       .probe = tracees->probe,
				       .value = value,
				       .stop = { .time = now(), .tid = tracee->key } };

	outbox_put(tracees->outbox, &notice);
}

u64 time_on_cpu(const struct tracee *tracee)
{
	char text[64];

	return read_thread_file(tracee->pid, tracee->key, "schedstat", text, sizeof(text))
		       ? strtoull(text, nullptr, 10)
		       : 0;
}

void note_run(struct tracee *tracee)
{
	u64 time = MAX(time_on_cpu(tracee), tracee->time_at_stop);

	tracee->longest_run = MAX(tracee->longest_run, time - tracee->time_at_stop);
	tracee->time_at_stop = time;
}
