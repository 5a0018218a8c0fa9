// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/recording.h"

#include "format/schema.h"

static void append(struct sink *sink, enum table_id id, const void *rows, size_t count)
{
	struct recording *recording = (struct recording *)sink;
	const struct schema *schema = &schemas[id];
	auto table = &recording->tables[id];

	if (!count)
		return;
	if (table->count + count > table->capacity)
		table->items = vec_grow(table->items, &table->capacity, table->count + count,
					schema->row_size);
	char *copies = memcpy((char *)table->items + table->count * schema->row_size, rows,
			      count * schema->row_size);

	table->count += count;
	for (size_t c = 0; c < schema->column_count; c++) {
		if (schema->columns[c].style != COLUMN_STRING)
			continue;
		for (size_t i = 0; i < count; i++) {
			const char **text =
				column_string(&schema->columns[c], copies + i * schema->row_size);

			*text = pool_add(&recording->strings, *text);
		}
	}
}

void recording_init(struct recording *recording)
{
	*recording = (struct recording){ .sink = { append } };
}

void recording_free(struct recording *recording)
{
	for (size_t id = 0; id < TABLE_COUNT; id++)
		vec_free(&recording->tables[id]);
	pool_free(&recording->strings);
}

const struct fact *recording_fact(const struct recording *recording, const char *name)
{
	for (size_t i = recording->facts.count; i--;)
		if (equal(recording->facts.items[i].name, name))
			return &recording->facts.items[i];
	return nullptr;
}

u64 recording_number(const struct recording *recording, const char *name)
{
	const struct fact *fact = recording_fact(recording, name);

	return fact ? fact->number : 0;
}

const char *recording_text(const struct recording *recording, const char *name)
{
	const struct fact *fact = recording_fact(recording, name);

	return fact ? fact->text : "";
}
