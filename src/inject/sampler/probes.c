// SPDX-License-Identifier: GPL-2.0-or-later
/* A thread's side of a probe: it holds still in the tick's handler until memc2c has attached. */
#include "sampler.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>

/* In nanoseconds. After these, memc2c is taken to be too busy, stopped or dead. */
enum {
	PARKED_PATIENCE = 1500 * 1000,
	CLAIMED_PATIENCE = 500 * 1000 * 1000
};

/* Sleeps while the seat is in this state. False if the time ran out and we have left the seat. */
static bool wait_in_state(struct seat *seat, uint32_t tid, enum seat_state state, long patience)
{
	const struct timespec timeout = { .tv_nsec = patience };
	uint32_t word = seat_word(tid, state);

	while (seat->word == word) {
		if (SYSCALL(futex, &seat->word, FUTEX_WAIT, word, &timeout) == -ETIMEDOUT)
			return !seat_change(seat, tid, state, SEAT_EMPTY);
	}
	return true;
}

/*
 * The signal stays blocked until the handler returns, and the tracer then takes it away. If the
 * tracer has died by then, glibc's handler ignores it for its code.
 */
static void stop_after_handler(uint32_t tid)
{
	const siginfo_t info = { .si_signo = TICK_SIGNAL, .si_code = SI_QUEUE };

	SYSCALL(rt_tgsigqueueinfo, SYSCALL(getpid), tid, TICK_SIGNAL, &info);
}

static void park(struct seat *seat, uint32_t tid)
{
	seat->cpu = sched_getcpu();
	seat->net.landing = landing_address();
	if (!seat_change(seat, tid, SEAT_WANTED, SEAT_PARKED))
		return;
	channel->parkings++;
	SYSCALL(futex, &channel->parkings, FUTEX_WAKE, 1);
	if (wait_in_state(seat, tid, SEAT_PARKED, PARKED_PATIENCE) &&
	    wait_in_state(seat, tid, SEAT_CLAIMED, CLAIMED_PATIENCE) &&
	    seat->word == seat_word(tid, SEAT_ATTACHED))
		stop_after_handler(tid);
}

void probes_at_tick(uint32_t tid)
{
	struct seat *seat = channel->probing ? seat_of(tid) : nullptr;

	if (!seat)
		rescue_stand_down();
	else if (seat->net.armed) /* a live tracer would have kept this tick from us */
		rescue_thread(tid);
	else if (seat->word == seat_word(tid, SEAT_WANTED) && rescue_prepare())
		park(seat, tid);
}
