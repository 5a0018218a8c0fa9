// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/profile/replay.h"

#include "format/order.h"
#include "format/schema.h"

void recording_sort(struct recording *recording)
{
	for (enum table_id id = 0; id < TABLE_COUNT; id++)
		for (size_t c = 0; c < schemas[id].column_count; c++)
			if (equal(schemas[id].columns[c].name, "time"))
				sort_by_time(recording->tables[id].items,
					     recording->tables[id].count, schemas[id].row_size,
					     schemas[id].columns[c].offset);
}

void replay_advance(struct replay *replay, u64 time)
{
	const struct recording *recording = replay->recording;

	for (;;) {
		bool tasks_left = replay->next_task < recording->tasks.count;
		bool mappings_left = replay->next_mapping < recording->mappings.count;
		u64 task_time =
			tasks_left ? recording->tasks.items[replay->next_task].time : UINT64_MAX;
		u64 mapping_time = mappings_left
					   ? recording->mappings.items[replay->next_mapping].time
					   : UINT64_MAX;

		replay->next_time = MIN(task_time, mapping_time);
		if (replay->next_time > time || !(tasks_left || mappings_left))
			return;
		if (tasks_left && task_time <= mapping_time)
			spaces_apply_task(&replay->spaces,
					  &recording->tasks.items[replay->next_task++]);
		else
			spaces_apply_mapping(&replay->spaces,
					     &recording->mappings.items[replay->next_mapping++]);
	}
}

void replay_free(struct replay *replay)
{
	spaces_free(&replay->spaces);
}
