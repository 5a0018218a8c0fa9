// SPDX-License-Identifier: GPL-2.0-or-later
#include "machine.h"

#include <elf.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#define HIDDEN __attribute__((visibility("hidden")))

HIDDEN void memc2c_landing(void);

#if defined(__x86_64__)

enum {
	HAS_RESTORER = 0x04000000,
	CONTROL_REGISTER = 7,
	CALL_SIZE = 2,
	TRAP_SIZE = 1
};

HIDDEN void memc2c_restore_rt(void);

/* Unwinders know a signal's frame by exactly these bytes, where no unwind table covers them. */
__asm__(".text\n"
	"	nop\n"
	"memc2c_restore_rt:\n"
	"	movq $15, %rax\n"
	"	syscall\n"
	"memc2c_landing:\n"
	"	int3\n");

long raw_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long fourth __asm__("r10") = d;
	register long fifth __asm__("r8") = e;
	register long sixth __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
			 : "rcx", "r11", "memory");
	return number;
}

static void add_restorer(struct kernel_action *action)
{
	action->flags |= HAS_RESTORER;
	action->restorer = memc2c_restore_rt;
}

void copy_registers(const ucontext_t *context, struct message *message)
{
	static const int by_dwarf_number[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
					       REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
					       REG_R12, REG_R13, REG_R14, REG_R15 };

	message->ip = context->uc_mcontext.gregs[REG_RIP];
	for (size_t i = 0; i < sizeof(by_dwarf_number) / sizeof(*by_dwarf_number); i++)
		message->registers[i] = context->uc_mcontext.gregs[by_dwarf_number[i]];
}

uint64_t stack_pointer_of(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RSP];
}

bool has_landed(const ucontext_t *context)
{
	return (uint64_t)context->uc_mcontext.gregs[REG_RIP] == landing_address() + TRAP_SIZE;
}

void leave_landing(ucontext_t *context, const struct safety_net *net, long pid)
{
	greg_t *registers = context->uc_mcontext.gregs;

	registers[REG_RIP] = (greg_t)net->ip;
	if (registers[REG_RAX] != pid)
		return;
	registers[REG_RIP] -= CALL_SIZE;
	registers[REG_RAX] = (greg_t)net->number;
}

bool clear_debug_registers(long tid)
{
	return SYSCALL(ptrace, PTRACE_POKEUSER, tid,
		       offsetof(struct user, u_debugreg[CONTROL_REGISTER]), 0) == 0;
}

#elif defined(__aarch64__)

enum {
	GENERAL_REGISTERS = 31,
	CALL_SIZE = 4,
	DEBUG_SLOTS = 16
};

__asm__(".text\n"
	"memc2c_landing:\n"
	"	brk #0\n");

long raw_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long x8 __asm__("x8") = number;
	register long x0 __asm__("x0") = a;
	register long x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c;
	register long x3 __asm__("x3") = d;
	register long x4 __asm__("x4") = e;
	register long x5 __asm__("x5") = f;

	__asm__ volatile("svc #0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
}

/* The kernel has its own. */
static void add_restorer([[maybe_unused]] struct kernel_action *action)
{
}

void copy_registers(const ucontext_t *context, struct message *message)
{
	message->ip = context->uc_mcontext.pc;
	for (size_t i = 0; i < GENERAL_REGISTERS; i++)
		message->registers[i] = context->uc_mcontext.regs[i];
	message->registers[GENERAL_REGISTERS] = context->uc_mcontext.sp;
}

uint64_t stack_pointer_of(const ucontext_t *context)
{
	return context->uc_mcontext.sp;
}

bool has_landed(const ucontext_t *context)
{
	return context->uc_mcontext.pc == landing_address();
}

void leave_landing(ucontext_t *context, const struct safety_net *net, long pid)
{
	context->uc_mcontext.pc = net->ip;
	if ((long)context->uc_mcontext.regs[0] != pid)
		return;
	context->uc_mcontext.pc -= CALL_SIZE;
	context->uc_mcontext.regs[0] = net->first_argument;
}

static bool clear_register_set(long tid, long set)
{
	struct {
		uint32_t info, padding;
		struct {
			uint64_t address;
			uint32_t control, padding;
		} slots[DEBUG_SLOTS];
	} state;
	struct iovec buffer = { &state, sizeof(state) };
	size_t used = 0;

	if (SYSCALL(ptrace, PTRACE_GETREGSET, tid, set, &buffer))
		return false;
	for (size_t i = 0; i < (state.info & 0xff); i++) {
		if (state.slots[i].control)
			used = i + 1;
		state.slots[i].control &= ~1U;
	}
	buffer.iov_len = offsetof(typeof(state), slots) + used * sizeof(*state.slots);
	return SYSCALL(ptrace, PTRACE_SETREGSET, tid, set, &buffer) == 0;
}

bool clear_debug_registers(long tid)
{
	return clear_register_set(tid, NT_ARM_HW_WATCH) && clear_register_set(tid, NT_ARM_HW_BREAK);
}

#endif

uint64_t landing_address(void)
{
	return (uintptr_t)memc2c_landing;
}

struct kernel_action get_action(int number)
{
	struct kernel_action action = { .disposition = SIG_DFL };

	SYSCALL(rt_sigaction, number, 0, &action, sizeof(action.mask));
	return action;
}

void set_action(int number, const struct kernel_action *action)
{
	SYSCALL(rt_sigaction, number, action, 0, sizeof(action->mask));
}

void set_handler(int number, signal_handler *handler, uint64_t mask)
{
	struct kernel_action action = { .handler = handler,
					.flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART,
					.mask = mask };

	add_restorer(&action);
	set_action(number, &action);
}
