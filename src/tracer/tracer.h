// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The three primitives of the generic backend: sample a thread, break at an instruction, watch
 * words. The scheduler, the decoder and the analysis do not know what implements them.
 */
#pragma once

#include "arch/arch.h"
#include "os/scope.h"
#include "os/target.h"
#include "util/clock.h"
#include "util/error.h"

enum {
	TRAPS_PER_THREAD = 4,
	MAX_PROBE_THREADS = 12,
	MAX_TRAPS = TRAPS_PER_THREAD * MAX_PROBE_THREADS
};

/*
 * Timer rates, fastest first; the very fastest is for brief threads only. The periods are prime, so
 * as not to beat with the program's own.
 */
enum {
	RATE_COUNT = 4,
	BURST_RATE = 0,
	FIRST_RATE = 1,
	RATE_OFF = RATE_COUNT
};
static const u64 rate_periods[RATE_COUNT] = { BURST_PERIOD, 997 * MICROSECOND, 3989 * MICROSECOND,
					      9973 * MICROSECOND };

/* Bytes of stack copied at a stop: enough to find a library's caller, or a whole call chain. */
enum {
	SHORT_STACK = 768,
	FULL_STACK = 16384
};

/* A breakpoint or watchpoint on one thread. It disarms itself after `hit_limit` hits. */
struct trap {
	u64 address;
	/* These two are set by the time of the last drain(). */
	u64 armed;   /* 0 if it could not be armed */
	u64 running; /* at most how long the thread was on a CPU while armed */
	u32 pid, tid;
	u8 origin;    /* ORIGIN_BREAKPOINT or ORIGIN_WATCHPOINT */
	u8 hit_limit; /* arming may change it */
	bool writes_only;
	bool thread_is_user; /* it is known to use the line or the instruction */
	bool on_own_stack;   /* copying the stack would then make each hit seven times slower */
};

struct thread_stop {
	u64 time, period;
	u32 pid, tid;
	u16 cpu;
	int trap;	    /* an index into the armed traps, or -1 for the timer */
	bool beside_tracer; /* a hit under ptrace, on the CPU that the tracer is on */
	struct registers registers;
	const u8 *stack; /* from the stack pointer up */
	size_t stack_size;
};

/* Hears of stops, and of tasks, mappings and losses as rows, all in order of time. */
struct tracer_listener {
	struct sink sink;
	void (*stopped)(struct tracer_listener *listener, const struct thread_stop *stop);
};

struct armed_probe {
	u64 deadline; /* when to disarm it */
	u64 cost;     /* how long arming it delayed the program's threads, in all */
};

struct tracer {
	const char *name;
	int wake_fd;		   /* readable when drain() should not wait for its turn */
	u64 trap_cost;		   /* how long one hit delays a thread; 0 if traps do not work */
	bool traps_yield_cpu;	   /* see struct machine */
	bool can_burst;		   /* it has a timer of BURST_PERIOD */
	bool timer_slows_switches; /* it is stopped and started with each thread */
	/* What a first probe adds to each later context switch of the threads that it watched. */
	u64 probe_switch_tax;
	bool describes_processes; /* those that we attach to, though it has no `poller` */
	/* Set if mappings are read from /proc. Otherwise the kernel tells of each new one. */
	struct process_poller *poller;
	/* Sampling is off until the first call. */
	void (*set_rate)(struct tracer *tracer, unsigned rate);
	/*
	 * Lets it weigh what its events cost. Returns 0 while every rate works. Otherwise only
	 * BURST_RATE does, for at least the time returned. May be nullptr.
	 */
	u64 (*review)(struct tracer *tracer, double switches_per_second, u64 time);
	/* Sets `trap_cost`, which can take too long to do before a program starts. May be nullptr.
	 */
	void (*time_traps)(struct tracer *tracer);
	/* A thread's traps are adjacent. They are armed in order, and for `window`. */
	struct armed_probe (*arm)(struct tracer *tracer, struct trap *traps, size_t count,
				  u64 window);
	/* Whether the armed probe has had a hit. nullptr if a probe cannot outlast its window. */
	bool (*was_hit)(struct tracer *tracer);
	/* The next drain() reports the last hits. */
	void (*disarm)(struct tracer *tracer);
	void (*drain)(struct tracer *tracer, struct tracer_listener *listener);
	/* Tells of what only shows at the end, after the last drain(). May be nullptr. */
	void (*conclude)(struct tracer *tracer, struct tracer_listener *listener);
	void (*close)(struct tracer *tracer);
	struct stream *stream;	       /* that further perf events can join, or nullptr */
	struct companions *companions; /* for those that are to follow its visits, or nullptr */
};

struct tracer_options {
	const struct arch *arch; /* nullptr for perf events without timers or traps */
	const struct scope *scope;
	bool call_chains;
};

struct tracer *perf_tracer_open(const struct tracer_options *options, struct error *error);
/* Whether the sampling library can observe the scope and the command, which may be nullptr. */
bool preload_fits(const struct scope *scope, const char *command, struct error *error);
/* Forks the target anew, with the sampling library. Fails if the command cannot load that. */
struct tracer *preload_tracer_open(const struct tracer_options *options, struct target *target,
				   struct error *error);
/* Forks the target anew, as a child of the tracing helper. */
struct tracer *ptrace_tracer_open(const struct tracer_options *options, struct target *target,
				  struct error *error);
/* Names the cause and remedy for a ptrace refused with `code`; `pid` is 0 for our own child.
 * Returns false. */
bool ptrace_explain(struct error *error, int code, const char *root, u32 pid);
