// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/sleep/states.h"
#include "unit.h"

static struct thread_life *replay(struct states *states, const struct switch_row *rows,
				  size_t count, u64 end)
{
	states_init(states, false);
	states->sink.take(&states->sink, TABLE_SWITCHES, rows, count);
	sink_fact(&states->sink, "end_time", nullptr, end);
	states_finish(states);
	return states->threads.items;
}

TEST(a_wakeup_divides_sleeping_from_waiting)
{
	const struct switch_row rows[] = {
		{ 100, 0, 7, 0, SWITCH_IN },	 { 110, 0, 7, 0, SWITCH_ASLEEP },
		{ 150, 9, 7, 0, SWITCH_WOKEN },	 { 155, 0, 7, 1, SWITCH_IN },
		{ 160, 0, 7, 1, SWITCH_ASLEEP }, { 190, 30, 7, 1, SWITCH_WAITED_FOR_IO },
		{ 192, 0, 7, 1, SWITCH_IN },	 { 200, 0, 7, 1, SWITCH_ASLEEP }
	};
	CLEANUP(states_free) struct states states;
	struct thread_life *thread = replay(&states, rows, ARRAY_SIZE(rows), 300);

	assert_memory_equal(thread->time, ((u64[]){ 23, 140, 30, 7 }), sizeof(thread->time));
	assert_int_equal(thread->migrations, 1);
	assert_int_equal(delay_percentile(thread, 0.99), 5);
	assert_int_equal(thread->wakers.items->key.tid, 9);
}

TEST(a_thread_that_leaves_a_cpu_was_running)
{
	const struct switch_row rows[] = {
		{ 100, 0, 7, 0, SWITCH_IN },	    { 110, 0, 7, 0, SWITCH_PREEMPTED },
		{ 160, 0, 7, 0, SWITCH_ASLEEP },    { 200, 9, 7, 0, SWITCH_WOKEN },
		{ 230, 0, 7, 0, SWITCH_PREEMPTED }, { 235, 0, 7, 0, SWITCH_IN }
	};
	CLEANUP(states_free) struct states states;
	struct thread_life *thread = replay(&states, rows, ARRAY_SIZE(rows), 240);

	assert_memory_equal(thread->time, ((u64[]){ 95, 40, 0, 5 }), sizeof(thread->time));
}

TEST(states_add_up_whatever_was_lost)
{
	unsigned seed = 1;

	for (int trial = 0; trial < 500; trial++) {
		struct switch_row rows[40] = { { 1000, 0, 7, 0, SWITCH_BORN } };
		CLEANUP(states_free) struct states states;

		for (size_t i = 1; i < ARRAY_SIZE(rows); i++) {
			u8 change = rand_r(&seed) % SWITCH_CHANGES;

			rows[i] =
				(struct switch_row){ rows[i - 1].time + rand_r(&seed) % 50,
						     rand_r(&seed) % 80, 7, 0,
						     change == SWITCH_EXITED ? SWITCH_IN : change };
		}
		assert_int_equal(lifetime(replay(&states, rows, ARRAY_SIZE(rows), 5000)), 4000);
	}
}
