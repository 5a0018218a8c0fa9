// SPDX-License-Identifier: GPL-2.0-or-later
#include "stage_time.h"

u64 address_of(u32 function)
{
	return TEXT + 16 * function;
}

u64 at(u64 milliseconds)
{
	return RUN_START + milliseconds * MILLISECOND;
}

void begin(struct stage *stage, u64 user, u64 system)
{
	static const char *const names[FUNCTIONS] = { "",
						      "solve",
						      "parse",
						      "compact",
						      "spin_lock",
						      "team_barrier",
						      "receive",
						      "munmap",
						      "runtime.usleep",
						      "sync.(*Mutex).lockSlow",
						      "sort.Ints" };
	struct sink *sink = &stage->loader.sink;

	sink_fact(sink, "backend", "perf", 0);
	sink_fact(sink, "usable_cpus", nullptr, 2);
	sink_fact(sink, "exit_status", nullptr, 0);
	sink_fact(sink, "user_time", nullptr, user * MILLISECOND);
	sink_fact(sink, "system_time", nullptr, system * MILLISECOND);
	for (u32 function = SOLVE; function < FUNCTIONS; function++) {
		u64 ip = address_of(function);

		sink_put(sink, TABLE_FUNCTIONS, &(struct function_name){ ip, names[function], 1 });
		sink_put(sink, TABLE_CODE_NAMES,
			 &(struct code_name){ .ip = ip,
					      .function = names[function],
					      .file = "app.c",
					      .in_library = function >= GO_LOCK,
					      .mapping = 1 });
		sink_put(sink, TABLE_STACKS, &(struct stack_frame){ .ip = ip + 1, .id = function });
	}
}

void put_switch(struct stage *stage, u64 time, u32 tid, u8 change, u64 detail)
{
	sink_put(&stage->loader.sink, TABLE_SWITCHES,
		 &(struct switch_row){ at(time), detail, tid, tid % 2, change });
}

void run_as(struct stage *stage, u32 tid, u64 from, u64 to, u32 function, u8 activity)
{
	size_t first = stage->loader.recording.samples.count;

	stage_run(stage, from, to, PARTS({ .tid = tid, .ip = address_of(function) }));
	for (size_t i = first; i < stage->loader.recording.samples.count; i++) {
		struct sample *sample = &stage->loader.recording.samples.items[i];

		sample->activity = activity;
		sample->stack = function >= GO_LOCK ? COMPACT : 0;
	}
	put_switch(stage, from, tid, SWITCH_IN, 0);
}

void work(struct stage *stage, u32 tid, u64 from, u64 to, u32 function)
{
	run_as(stage, tid, from, to, function, ACTIVITY_WORKING);
}

void fall_asleep(struct stage *stage, u32 tid, u64 from, u32 function, u8 call, u32 holder)
{
	sink_put(&stage->loader.sink, TABLE_SLEEP_SITES,
		 &(struct sleep_site){ .time = at(from),
				       .address = call == CALL_FUTEX ? DATA : 0,
				       .id = function,
				       .pid = PID,
				       .stack = function,
				       .holder = holder,
				       .call = call });
	put_switch(stage, from, tid, SWITCH_ASLEEP, 0);
	put_switch(stage, from, tid, SWITCH_SEEN, function);
}

void compare_with(struct stage *stage, struct run_row narrow, u64 wide_work)
{
	const struct recording *recording = &stage->loader.recording;

	narrow.cpus = 1;
	narrow.wall_time *= MILLISECOND;
	narrow.user_time *= MILLISECOND;
	narrow.user_spinning *= MILLISECOND;
	sink_put(&stage->loader.sink, TABLE_RUNS, &narrow);
	sink_put(&stage->loader.sink, TABLE_RUNS,
		 &(struct run_row){ .wall_time = SECOND,
				    .user_time = recording_number(recording, "user_time"),
				    .system_time = recording_number(recording, "system_time"),
				    .work = wide_work,
				    .cpus = 2,
				    .recorded = true });
}

void took(struct stage *stage, u64 time)
{
	compare_with(stage, (struct run_row){ .wall_time = time, .user_time = time }, 0);
}

const struct scaling_loss *worst_loss(struct stage *stage, enum loss_cause cause, double saving)
{
	const struct scaling *scaling = &stage_report(stage)->scaling;
	double sum = scaling->useful;

	vec_each (loss, &scaling->losses) {
		sum += loss->saving.best;
		assert_true(loss->saving.low <= loss->saving.best &&
			    loss->saving.best <= loss->saving.high);
	}
	assert_float_equal(sum, 1, 1e-6);
	assert_true(scaling->losses.count > 0);
	assert_int_equal(scaling->losses.items->cause, cause);
	assert_float_equal(scaling->losses.items->saving.best, saving, 0.015);
	return scaling->losses.items;
}
