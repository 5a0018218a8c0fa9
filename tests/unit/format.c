// SPDX-License-Identifier: GPL-2.0-or-later
#include "unit.h"

#include "format/chunk.h"
#include "format/schema.h"
#include "format/writer.h"
#include "input/reader.h"

enum {
	CHUNK_ROWS = 64
};

/* Constant, rising, few-valued or wild, so that every coding gets its turn. */
static u64 random_value(u64 style, size_t row)
{
	u64 choices[] = { 0, 1000000007 * (u64)row + random_below(50),
			  random_below(3) * 0x7f1234567811, random_number() };

	return choices[style % ARRAY_SIZE(choices)];
}

static void add_random_rows(struct sink *sink, enum table_id id, size_t count)
{
	static const char *const strings[] = { "", "a", "/lib/with space.so", "\xff\n" };
	const struct schema *schema = &schemas[id];
	AUTO_FREE char *rows = allocate(count, schema->row_size);

	for (const struct column *column = schema->columns;
	     column < schema->columns + schema->column_count; column++) {
		u64 style = random_number();

		for (size_t i = 0; i < count; i++) {
			if (column->style == COLUMN_STRING)
				*column_string(column, rows + i * schema->row_size) =
					strings[random_below(ARRAY_SIZE(strings))];
			else
				column_set(column, rows + i * schema->row_size,
					   random_value(style, i));
		}
	}
	sink->take(sink, id, rows, count);
}

static byte_vec serialise(const struct recording *recording)
{
	AUTO_CLOSE int fd = file_holding("", 0);
	struct writer writer;
	byte_vec bytes = {};

	writer_init(&writer, fd, CHUNK_ROWS);
	for (enum table_id id = 0; id < TABLE_COUNT; id++)
		writer.sink.take(&writer.sink, id, recording->tables[id].items,
				 recording->tables[id].count);
	writer_finish(&writer);
	assert_int_equal(pread(fd, vec_extend(&bytes, writer.written), writer.written, 0),
			 writer.written);
	writer_free(&writer);
	return bytes;
}

static bool parse(const void *bytes, size_t size, struct recording *recording, struct error *error)
{
	CLEANUP(input_close) struct input input = { .name = "F", .fd = file_holding(bytes, size) };

	recording_init(recording);
	return read_recording(&input, &recording->sink, error);
}

static bool same_row(const struct schema *schema, const void *table_a, size_t a,
		     const void *table_b, size_t b)
{
	const char *x = (const char *)table_a + a * schema->row_size,
		   *y = (const char *)table_b + b * schema->row_size;

	for (const struct column *column = schema->columns;
	     column < schema->columns + schema->column_count; column++)
		if (column->style == COLUMN_STRING
			    ? !equal(*column_string(column, x), *column_string(column, y))
			    : column_get(column, x) != column_get(column, y))
			return false;
	return true;
}

/* How many samples came back. Each must be one of the original's, in order. */
static size_t count_surviving(const struct recording *original, const struct recording *copy)
{
	for (size_t from = 0, i = 0; i < copy->samples.count; i++, from++) {
		while (from < original->samples.count &&
		       !same_row(&schemas[TABLE_SAMPLES], original->samples.items, from,
				 copy->samples.items, i))
			from++;
		assert_true(from < original->samples.count);
	}
	return copy->samples.count;
}

TEST(every_table_survives_a_round_trip)
{
	for (int round = 0; round < 20; round++) {
		CLEANUP(recording_free) struct recording original, copy;
		struct error error;

		recording_init(&original);
		for (enum table_id id = 0; id < TABLE_COUNT; id++)
			add_random_rows(&original.sink, id, random_below(200));

		AUTO_VEC byte_vec bytes = serialise(&original);

		assert_true(parse(bytes.items, bytes.count, &copy, &error));
		for (enum table_id id = 0; id < TABLE_COUNT; id++) {
			assert_int_equal(copy.tables[id].count, original.tables[id].count);
			for (size_t i = 0; i < copy.tables[id].count; i++)
				assert_true(same_row(&schemas[id], original.tables[id].items, i,
						     copy.tables[id].items, i));
		}
	}
}

TEST(a_file_cut_at_any_byte_gives_its_whole_chunks)
{
	CLEANUP(recording_free) struct recording original;
	size_t before = 0;

	recording_init(&original);
	add_random_rows(&original.sink, TABLE_SAMPLES, 2 * CHUNK_ROWS + 5);

	AUTO_VEC byte_vec bytes = serialise(&original);

	for (size_t size = sizeof(struct file_header); size < bytes.count; size++) {
		CLEANUP(recording_free) struct recording copy;
		struct error error;

		assert_true(parse(bytes.items, size, &copy, &error));
		assert_true(recording_number(&copy, "partial"));
		assert_true(count_surviving(&original, &copy) >= before);
		before = copy.samples.count;
	}
	assert_int_equal(before, original.samples.count);
}

TEST(a_damaged_byte_costs_one_chunk_and_is_never_misread)
{
	CLEANUP(recording_free) struct recording original;

	recording_init(&original);
	add_random_rows(&original.sink, TABLE_SAMPLES, 3 * (size_t)CHUNK_ROWS);

	AUTO_VEC byte_vec bytes = serialise(&original);

	for (size_t at = sizeof(struct file_header); at < bytes.count - sizeof(struct chunk_header);
	     at += 3) {
		CLEANUP(recording_free) struct recording copy;
		struct error error;
		u8 flip = 1 << random_below(8);

		bytes.items[at] ^= flip;
		assert_true(parse(bytes.items, bytes.count, &copy, &error));
		assert_int_equal(recording_number(&copy, "damaged_chunks"), 1);
		assert_int_equal(count_surviving(&original, &copy), 2 * CHUNK_ROWS);
		bytes.items[at] ^= flip;
	}
}

TEST(other_files_are_refused_by_name)
{
	static const struct {
		const char *bytes;
		size_t size;
		const char *message;
	} cases[] = {
		{ "", 0, "F is empty" },
		{ "hello", 5, "F is not a recording" },
		{ FILE_MAGIC, 6, "cut short" },
		{ FILE_MAGIC "\x07\0\0\0\0\0\0\0", 16, "format version 7" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(recording_free) struct recording copy;
		struct error error;

		assert_false(parse(cases[i].bytes, cases[i].size, &copy, &error));
		assert_contains(error.message, cases[i].message);
	}
}
