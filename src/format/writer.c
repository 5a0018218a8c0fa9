// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/writer.h"

#include "format/chunk.h"
#include "format/columns.h"
#include "format/output_file.h"

#include <endian.h>
#include <errno.h>
#include <zlib.h>

enum {
	MAX_PENDING_STRING_BYTES = 1 << 20,
	MIN_BLOCK = 512, /* a shorter deflate block does not repay its own code table */
};

static void write_all(struct writer *writer, const void *bytes, size_t size)
{
	if (writer->failure)
		return;
	writer->failure = write_whole(writer->fd, bytes, size, writer->stopping);
	writer->written += size;
	/* A copy that ends early reads as a partial recording. */
	if (writer->copy_fd >= 0 && write_whole(writer->copy_fd, bytes, size, nullptr))
		writer->copy_fd = -1;
}

static void deflate_part(z_stream *stream, const u8 *bytes, size_t size, int flush, byte_vec *out)
{
	size_t room = deflateBound(stream, size) + 64;

	stream->next_in = (u8 *)bytes;
	stream->avail_in = size;
	stream->next_out = vec_extend(out, room);
	stream->avail_out = room;
	deflate(stream, flush);
	out->count -= stream->avail_out;
}

/* Each byte plane gets a deflate block, and so a code table, of its own. */
static void pack(const struct coded_columns *plain, bool mostly_noise, byte_vec *out)
{
	int level = mostly_noise ? 4 : Z_DEFAULT_COMPRESSION;
	int strategy = mostly_noise ? Z_FILTERED : Z_DEFAULT_STRATEGY;
	z_stream stream = {};
	size_t done = 0;

	if (deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS, 8, strategy) != Z_OK)
		checked(nullptr); /* only memory can be lacking */
	vec_each (end, &plain->breaks) {
		if (*end - done < MIN_BLOCK)
			continue;
		deflate_part(&stream, plain->bytes.items + done, *end - done, Z_BLOCK, out);
		done = *end;
	}
	deflate_part(&stream, plain->bytes.items + done, plain->bytes.count - done, Z_FINISH, out);
	deflateEnd(&stream);
}

static void write_chunk(struct writer *writer, u32 table, u32 rows,
			const struct coded_columns *plain)
{
	AUTO_VEC byte_vec packed = {};

	if (rows)
		pack(plain, table == TABLE_SAMPLES, &packed);
	while (packed.count < least_packed_size(rows, plain->bytes.count))
		vec_push(&packed, 0);

	struct chunk_header header = {
		.magic = CHUNK_MAGIC,
		.table = htole32(table),
		.rows = htole32(rows),
		.plain_size = htole32(plain->bytes.count),
		.packed_size = htole32(packed.count),
		.payload_crc = htole32(libdeflate_crc32(0, packed.items, packed.count)),
	};

	header.header_crc = htole32(chunk_header_crc(&header));
	write_all(writer, &header, sizeof(header));
	write_all(writer, packed.items, packed.count);
}

void writer_flush(struct writer *writer)
{
	struct coded_columns plain = {};

	/* In table order, so that a cut file holds the mappings of every sample that it holds. */
	for (u32 id = 0; id < TABLE_COUNT; id++) {
		auto table = &writer->pending.tables[id];

		if (!table->count)
			continue;
		plain.bytes.count = plain.breaks.count = 0;
		columns_encode(&plain, &schemas[id], table->items, table->count);
		write_chunk(writer, id, table->count, &plain);
		table->count = 0;
	}
	vec_free(&plain.bytes);
	vec_free(&plain.breaks);
	pool_free(&writer->pending.strings);
	writer->pending_bytes = 0;
}

static size_t string_bytes(const struct schema *schema, const void *row)
{
	size_t bytes = 0;

	for (size_t c = 0; c < schema->column_count; c++)
		if (schema->columns[c].style == COLUMN_STRING &&
		    *column_string(&schema->columns[c], row))
			bytes += strlen(*column_string(&schema->columns[c], row));
	return bytes;
}

static void count_activity(struct writer *writer, enum table_id id, const void *row)
{
	if (id == TABLE_SAMPLES) {
		const struct sample *sample = row;

		writer->thread_changes += sample->tid != writer->last_tid;
		writer->last_tid = sample->tid;
	}
	writer->thread_changes += id == TABLE_SWITCHES;
}

static void take_rows(struct sink *sink, enum table_id id, const void *rows, size_t count)
{
	struct writer *writer = (struct writer *)sink;

	for (const char *row = rows; count--; row += schemas[id].row_size) {
		sink_put(&writer->pending.sink, id, row);
		count_activity(writer, id, row);
		writer->pending_bytes += string_bytes(&schemas[id], row);
		if (writer->pending.tables[id].count >= writer->chunk_rows ||
		    writer->pending_bytes >= MAX_PENDING_STRING_BYTES)
			writer_flush(writer);
	}
}

static struct file_header file_header(void)
{
	return (struct file_header){ FILE_MAGIC, htole32(FORMAT_VERSION), 0 };
}

void writer_copy_to(struct writer *writer, int fd)
{
	const struct file_header header = file_header();

	if (write_whole(fd, &header, sizeof(header), nullptr) == 0)
		writer->copy_fd = fd;
}

void writer_init(struct writer *writer, int fd, size_t chunk_rows)
{
	const struct file_header header = file_header();

	*writer = (struct writer){ .sink = { take_rows },
				   .fd = fd,
				   .copy_fd = -1,
				   .chunk_rows = MIN(chunk_rows, MAX_CHUNK_ROWS) };
	recording_init(&writer->pending);
	write_all(writer, &header, sizeof(header));
}

void writer_finish(struct writer *writer)
{
	writer_flush(writer);
	write_chunk(writer, END_TABLE, 0, &(struct coded_columns){});
}

bool writer_check(const struct writer *writer, const char *path, struct error *error)
{
	errno = writer->failure;
	return !writer->failure || fail_errno(error, "cannot write %s", path);
}

void writer_free(struct writer *writer)
{
	recording_free(&writer->pending);
}
