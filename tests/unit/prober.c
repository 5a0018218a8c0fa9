// SPDX-License-Identifier: GPL-2.0-or-later
/* The prober against a made-up program, through a tracer that answers from its description. */
#include "unit.h"

#include "format/recording.h"
#include "record/contention/prober.h"

enum {
	PID = 100,
	ALICE = 101,
	BOB = 102,
	TEXT = 0x1000,
	DATA = 0x100000,
	TRAP_TIME = 10000,
	ARMING_COST = 200000,
	ADD = ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC
};

/* What one thread does all the time. */
struct habit {
	u32 tid;
	u64 address;	/* 0 if it only computes */
	bool stalls;	/* so that timer samples show the access */
	bool blind;	/* but without its address */
	u32 more_lines; /* after the first, which it walks through at the same offset */
};

struct fake {
	struct tracer tracer;
	struct live_state live;
	struct recording rows;
	struct prober prober;
	struct habit habits[2];
	u64 time;
	u32 watching_probes, breaking_probes, probes_that_met;
};

static struct armed_probe arm(struct tracer *tracer, struct trap *traps, size_t count, u64 window)
{
	struct fake *fake = (struct fake *)tracer;

	for (size_t i = 0; i < count; i++) {
		traps[i].armed = now();
		traps[i].running = window;
	}
	if (traps->origin == ORIGIN_WATCHPOINT)
		fake->watching_probes++;
	else
		fake->breaking_probes++;
	return (struct armed_probe){ fake->time + window, ARMING_COST };
}

static void disarm([[maybe_unused]] struct tracer *tracer)
{
}

static struct sample sample_of(const struct fake *fake, const struct habit *habit, u8 origin)
{
	return (struct sample){ .time = fake->time,
				.ip = TEXT + habit->tid,
				.address = habit->address +
					   fake->time / MILLISECOND % (habit->more_lines + 1) * 64,
				.pid = PID,
				.tid = habit->tid,
				.cpu = habit->tid % 2,
				.origin = origin,
				.kind = ADD,
				.size = WATCH_WORD };
}

/* The trap that the thread runs into, or nullptr. */
static const struct trap *trap_for(const struct fake *fake, const struct habit *habit)
{
	vec_each (trap, &fake->prober.plan) {
		u64 offset = trap->address - habit->address;
		bool is_met = trap->origin == ORIGIN_WATCHPOINT
				      ? offset % 64 == 0 && offset / 64 <= habit->more_lines
				      : trap->address == TEXT + habit->tid;

		if (trap->tid == habit->tid && is_met)
			return trap;
	}
	return nullptr;
}

static void deliver_hits(struct fake *fake)
{
	u64 start = fake->prober.plan.items->armed;

	fake->probes_that_met +=
		trap_for(fake, &fake->habits[0]) && trap_for(fake, &fake->habits[1]);
	for (u64 step = 0; step < 2 * HIT_LIMIT; step++) {
		const struct habit *habit = &fake->habits[step % 2];
		const struct trap *trap = trap_for(fake, habit);
		struct sample hit = sample_of(fake, habit, fake->prober.plan.items->origin);

		if (!trap)
			continue;
		hit.time = start + step * TRAP_TIME / 2;
		if (trap->origin == ORIGIN_WATCHPOINT)
			hit.address = trap->address;
		prober_take(&fake->prober, &hit, 0);
	}
}

static void run(struct fake *fake, u64 milliseconds)
{
	for (u64 end = fake->time + milliseconds * MILLISECOND; fake->time < end;
	     fake->time += MILLISECOND) {
		for (const struct habit *habit = fake->habits; habit < fake->habits + 2; habit++) {
			struct sample sample = sample_of(fake, habit, ORIGIN_TIMER);

			sample.period = MILLISECOND;
			sample.kind = habit->stalls ? sample.kind : 0;
			sample.address = habit->stalls && !habit->blind ? sample.address : 0;
			spaces_thread(&fake->live.spaces, PID, habit->tid)->sampled = fake->time;
			prober_earn(&fake->prober, sample.period);
			prober_take(&fake->prober, &sample, (double)sample.period);
		}
		prober_expire(&fake->prober, fake->time);
		if (fake->prober.plan.count && !fake->prober.deadline)
			deliver_hits(fake);
		prober_settle(&fake->prober);
		prober_start(&fake->prober, fake->time);
	}
}

static void start(struct fake *fake, struct habit alice, struct habit bob)
{
	const struct mapping code = { .start = TEXT,
				      .size = TEXT,
				      .path = "app",
				      .id = 1,
				      .pid = PID,
				      .flags = MAPPING_EXECUTABLE };

	*fake = (struct fake){ .tracer = { .trap_cost = TRAP_TIME, .arm = arm, .disarm = disarm },
			       .habits = { alice, bob },
			       .time = SECOND };
	recording_init(&fake->rows);
	fake->live.out = &fake->rows.sink;
	spaces_apply_mapping(&fake->live.spaces, &code);
	spaces_thread(&fake->live.spaces, PID, ALICE)->thread_pointer_sought = true;
	spaces_thread(&fake->live.spaces, PID, BOB)->thread_pointer_sought = true;
	prober_init(&fake->prober, &fake->tracer, &fake->live,
		    (struct machine){ .transfer_time = USUAL_TRANSFER_TIME }, 64);
}

static void finish(struct fake *fake)
{
	prober_free(&fake->prober);
	spaces_free(&fake->live.spaces);
	recording_free(&fake->rows);
}

#define FAKE(name, alice, bob)                                                                     \
	CLEANUP(finish) struct fake name;                                                          \
	start(&name, alice, bob)

static const struct habit hammer = { ALICE, DATA, .stalls = true };
static const struct habit idler = { .tid = BOB };

TEST(a_private_line_is_swept_once_and_then_seldom)
{
	FAKE(fake, hammer, idler);
	u32 words = 0;

	run(&fake, 20);
	vec_each (row, &fake.rows.coverage)
		if (row->tid == BOB)
			words |= 1U << (row->address - DATA) / WATCH_WORD;
	assert_int_equal(words, 0xff);
	assert_in_range(fake.watching_probes, 2, 5);
}

TEST(a_writer_that_never_stalls_is_found_on_any_word)
{
	for (u64 word = 1; word < 8; word++) {
		FAKE(fake, hammer, ((struct habit){ BOB, .address = DATA + word * WATCH_WORD }));
		run(&fake, 50);
		assert_true(fake.probes_that_met >= 6);
	}
}

TEST(a_writer_that_comes_late_is_found_on_a_line_that_was_cleared)
{
	FAKE(fake, hammer, idler);
	run(&fake, 3000);
	fake.habits[1].address = DATA + 40;
	run(&fake, 1000);
	assert_true(fake.probes_that_met >= 3);
}

TEST(a_ping_pong_on_one_line_of_a_calm_array_is_followed_up)
{
	FAKE(fake, ((struct habit){ ALICE, DATA, .stalls = true, .more_lines = 10 }), idler);
	run(&fake, 300);
	fake.habits[1].address = DATA + 7 * 64 + WATCH_WORD;
	for (int waited = 0; waited < 60000 && !fake.probes_that_met; waited++)
		run(&fake, 1);
	run(&fake, 30);
	assert_true(fake.probes_that_met >= 3);
}

TEST(samples_without_an_address_get_a_breakpoint_and_then_a_probe)
{
	FAKE(fake, ((struct habit){ ALICE, DATA, .stalls = true, .blind = true }),
	     ((struct habit){ BOB, .address = DATA + 8 }));
	run(&fake, 50);
	assert_true(fake.breaking_probes >= 1);
	assert_true(fake.probes_that_met >= 3);
}

TEST(probes_of_a_clean_program_stay_within_their_share)
{
	const u64 milliseconds = 60000, cost = ARMING_COST + HIT_LIMIT * TRAP_TIME;

	FAKE(fake, hammer, ((struct habit){ BOB, DATA + 4096, .stalls = true }));
	run(&fake, milliseconds);
	assert_true(fake.watching_probes > 20);
	assert_true(fake.watching_probes * cost < 2 * milliseconds * MILLISECOND / 800);
}

static u32 probes_beside_switches(u64 between_switches)
{
	FAKE(fake, hammer, idler);
	fake.tracer.probe_switch_tax = 100;
	fake.prober.switching =
		(struct switching){ .looked = fake.time,
				    .pause = SECOND,
				    .often = true,
				    .per_nanosecond_run = 1 / (double)between_switches };
	run(&fake, 200);
	return fake.watching_probes;
}

TEST(no_probe_makes_switches_dearer_than_the_line_could_be)
{
	assert_int_equal(probes_beside_switches(100), 0);
	assert_true(probes_beside_switches(1000) > 0);
}
