// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/replay.h"

#include "format/schema.h"

struct timed_row {
	u64 time;
	size_t index;
};

static int by_time(const void *a, const void *b)
{
	const struct timed_row *x = a, *y = b;

	return COMPARE(x->time, y->time) ?: COMPARE(x->index, y->index);
}

static void sort_table(struct recording *recording, enum table_id id, const struct column *time)
{
	__auto_type table = &recording->tables[id];
	size_t size = schemas[id].row_size, ordered = 1;
	char *rows = table->items;

	while (ordered < table->count && column_get(time, rows + (ordered - 1) * size) <=
						 column_get(time, rows + ordered * size))
		ordered++;
	if (ordered >= table->count)
		return;

	AUTO_FREE struct timed_row *order = allocate(table->count, sizeof(*order));
	char *sorted = allocate(table->count, size);

	for (size_t i = 0; i < table->count; i++)
		order[i] = (struct timed_row){ column_get(time, rows + i * size), i };
	qsort(order, table->count, sizeof(*order), by_time);
	for (size_t i = 0; i < table->count; i++)
		memcpy(sorted + i * size, rows + order[i].index * size, size);
	free(rows);
	table->items = sorted;
	table->capacity = table->count;
}

void recording_sort(struct recording *recording)
{
	for (enum table_id id = 0; id < TABLE_COUNT; id++)
		for (size_t c = 0; c < schemas[id].column_count; c++)
			if (equal(schemas[id].columns[c].name, "time"))
				sort_table(recording, id, &schemas[id].columns[c]);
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
