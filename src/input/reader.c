// SPDX-License-Identifier: GPL-2.0-or-later
#include "input/reader.h"

#include "format/chunk.h"
#include "format/columns.h"
#include "input/perf/reader.h"

#include <endian.h>
#include <errno.h>

struct reader {
	struct input *input;
	struct sink *sink;
	byte_vec plain, rows;
	struct libdeflate_decompressor *inflater; /* three times as fast as zlib's */
};

static bool check_header(struct input *input, struct error *error)
{
	struct file_header header;

	if (!input_peek(input, 1)) {
		errno = input->failure;
		if (errno)
			return fail_errno(error, "cannot read %s", input->name);
		return fail(error, "%s is empty; make a recording with `memc2c record`",
			    input->name);
	}
	bool whole = input_peek(input, sizeof(header));

	if (memcmp(input_peek(input, 1), FILE_MAGIC,
		   MIN(input->buffer.count, sizeof(header.magic))) != 0)
		return fail(
			error,
			"%s is not a recording or a perf.data file; make one with `memc2c record`",
			input->name);
	if (!whole)
		return fail(error, "%s was cut short inside its header; record again", input->name);
	memcpy(&header, input_peek(input, sizeof(header)), sizeof(header));
	if (le32toh(header.version) != FORMAT_VERSION)
		return fail(
			error,
			"%s has format version %u, and this memc2c reads version %d; upgrade memc2c",
			input->name, le32toh(header.version), FORMAT_VERSION);
	input_consume(input, sizeof(header));
	return true;
}

static bool parse_chunk_header(const u8 *bytes, struct chunk_header *header)
{
	memcpy(header, bytes, sizeof(*header));
	if (memcmp(header->magic, CHUNK_MAGIC, sizeof(header->magic)) != 0 ||
	    le32toh(header->header_crc) != chunk_header_crc(header))
		return false;
	header->table = le32toh(header->table);
	header->rows = le32toh(header->rows);
	header->plain_size = le32toh(header->plain_size);
	header->packed_size = le32toh(header->packed_size);
	header->payload_crc = le32toh(header->payload_crc);
	return header->rows <= MAX_CHUNK_ROWS && header->plain_size <= MAX_CHUNK_BYTES &&
	       header->packed_size <= MAX_CHUNK_BYTES &&
	       header->packed_size >= least_packed_size(header->rows, header->plain_size);
}

static bool unpack(struct reader *reader, u8 *plain, size_t size, const u8 *packed,
		   size_t packed_size)
{
	size_t used; /* asking for it lets padding follow the stream */

	reader->inflater = reader->inflater ?: checked(libdeflate_alloc_decompressor());
	return libdeflate_zlib_decompress_ex(reader->inflater, packed, packed_size, plain, size,
					     &used, nullptr) == LIBDEFLATE_SUCCESS;
}

static bool deliver(struct reader *reader, const struct chunk_header *header, const u8 *packed)
{
	if (libdeflate_crc32(0, packed, header->packed_size) != header->payload_crc)
		return false;
	if (header->table >= TABLE_COUNT)
		return true;

	const struct schema *schema = &schemas[header->table];
	size_t size = header->plain_size;

	reader->plain.count = reader->rows.count = 0;
	u8 *plain = vec_extend(&reader->plain, size);
	void *rows = vec_extend(&reader->rows, header->rows * schema->row_size);

	if (!unpack(reader, plain, size, packed, header->packed_size) ||
	    !columns_decode(schema, rows, header->rows, plain, size))
		return false;
	reader->sink->take(reader->sink, header->table, rows, header->rows);
	return true;
}

bool read_recording(struct input *input, struct sink *sink, struct error *error)
{
	struct reader reader = { .input = input, .sink = sink };
	struct chunk_header header;
	bool complete = false, in_damage = false;
	u64 damaged = 0;
	const u8 *bytes;

	if (is_perf_data(input))
		return read_perf_data(input, sink, error);
	if (!check_header(input, error))
		return false;
	while (!complete && (bytes = input_peek(input, sizeof(header)))) {
		if (!parse_chunk_header(bytes, &header)) {
			damaged += !in_damage;
			in_damage = true;
			input_consume(input, 1);
			continue;
		}
		bytes = input_peek(input, sizeof(header) + header.packed_size);
		if (!bytes)
			break;
		in_damage = !deliver(&reader, &header, bytes + sizeof(header));
		damaged += in_damage;
		complete = header.table == END_TABLE;
		input_consume(input, sizeof(header) + header.packed_size);
	}
	vec_free(&reader.plain);
	vec_free(&reader.rows);
	libdeflate_free_decompressor(reader.inflater);
	if (!complete)
		sink_fact(sink, "partial", nullptr, 1);
	if (damaged)
		sink_fact(sink, "damaged_chunks", nullptr, damaged);
	errno = input->failure;
	return !input->failure || fail_errno(error, "cannot read %s", input->name);
}

bool read_recording_file(const char *path, struct sink *sink, struct error *error)
{
	CLEANUP(input_close) struct input input;

	return input_open(&input, path, error) && read_recording(&input, sink, error);
}
