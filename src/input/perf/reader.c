// SPDX-License-Identifier: GPL-2.0-or-later
#include "input/perf/reader.h"

#include "input/perf/file.h"

#include <errno.h>
#include <sys/stat.h>
#include <zstd.h>

enum {
	PIPE_HEADER_SIZE = 16,
	FILE_HEADER_SIZE = 104,
	FEATURE_BITS = 256,
	FEATURE_DIRECTORY = 24,
	MAX_ATTR_SIZE = 4096,
	FIRST_ATTR_SIZE = 64
};
enum {
	RECORD_TRACING_DATA = 66,
	RECORD_TRACE = 71,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED_2 = 83
};
enum {
	INFLATE_STEP = 1 << 18,
	MAX_WINDOW_BITS = 26,
	MAX_EXPANSION = 2000,
	MAX_RECORDS_PER_BYTE = 4
};

struct section {
	u64 offset, size;
};

struct reader {
	struct perf_file file;
	u64 file_size;
	/* All compressed records form one stream, and a record may straddle two of them. */
	ZSTD_DStream *zstd;
	byte_vec inflated;
	u64 packed_total, inflated_total, inflated_records;
};

bool is_perf_data(struct input *input)
{
	const u8 *magic = input_peek(input, sizeof(u64));

	return magic &&
	       (!memcmp(magic, "PERFILE2", sizeof(u64)) || !memcmp(magic, "2ELIFREP", sizeof(u64)));
}

static struct section take_section(struct cursor *in)
{
	u64 offset = cursor_u64(in);

	return (struct section){ offset, cursor_u64(in) };
}

/* A failed cursor if the section is not in the file. */
static struct cursor load_section(const struct reader *reader, struct section section,
				  byte_vec *buffer)
{
	buffer->count = 0;
	if (section.size > MAX_PERF_SECTION || section.offset > reader->file_size ||
	    section.size > reader->file_size - section.offset)
		return (struct cursor){ .failed = true };
	vec_extend(buffer, section.size);
	if (pread(reader->file.input->fd, buffer->items, section.size, (off_t)section.offset) !=
	    (ssize_t)section.size)
		return (struct cursor){ .failed = true };
	return cursor_over(buffer->items, section.size);
}

static bool take_attrs(struct reader *reader, struct section section, u64 entry_size)
{
	AUTO_VEC byte_vec attrs = {}, ids = {};
	struct cursor in = load_section(reader, section, &attrs);

	if (entry_size < FIRST_ATTR_SIZE + sizeof(struct section) || entry_size > MAX_ATTR_SIZE)
		return false;
	while (!in.failed && cursor_left(&in) >= entry_size) {
		const void *attr = cursor_take(&in, entry_size - sizeof(struct section));
		struct cursor list = load_section(reader, take_section(&in), &ids);

		if (list.failed ||
		    !perf_add_event(&reader->file, attr, entry_size - sizeof(struct section), list))
			return false;
	}
	return reader->file.events.count;
}

/* False if they were cut off. */
static bool take_features(struct reader *reader, const u8 *bitmap, u64 offset)
{
	AUTO_VEC byte_vec buffer = {};

	for (u64 feature = 0; feature < FEATURE_BITS; feature++) {
		if (!(bitmap[feature / 8] >> feature % 8 & 1))
			continue;

		struct cursor in = load_section(
			reader, (struct section){ offset, sizeof(struct section) }, &buffer);

		offset += sizeof(struct section);
		if (!in.failed && perf_wants_feature(feature))
			in = load_section(reader, take_section(&in), &buffer);
		if (in.failed)
			return false;
		perf_take_feature(&reader->file, feature, in);
	}
	return true;
}

/* Takes the whole records at the start of the bytes, and returns their size. -1 if one is corrupt.
 */
static ssize_t take_plain_records(struct reader *reader, const u8 *bytes, size_t size,
				  bool outermost)
{
	size_t at = 0;

	while (size - at >= sizeof(struct perf_event_header)) {
		struct perf_event_header header = record_header(bytes + at);

		if (header.size < sizeof(header))
			return -1;
		if (header.size > size - at ||
		    (outermost && header.type >= RECORD_TRACING_DATA &&
		     (header.type == RECORD_TRACING_DATA || header.type == RECORD_TRACE ||
		      header.type == RECORD_COMPRESSED || header.type == RECORD_COMPRESSED_2)))
			break;
		perf_take_record(&reader->file, bytes + at);
		reader->inflated_records += !outermost;
		at += header.size;
	}
	return (ssize_t)at;
}

static bool take_compressed(struct reader *reader, const u8 *bytes, size_t size)
{
	ZSTD_inBuffer in = { bytes, size, 0 };
	byte_vec *inflated = &reader->inflated;

	if (!reader->zstd) {
		reader->zstd = checked(ZSTD_createDStream());
		ZSTD_DCtx_setParameter(reader->zstd, ZSTD_d_windowLogMax, MAX_WINDOW_BITS + 1);
	}
	reader->packed_total += size;
	for (bool full = true; full || in.pos < in.size;) {
		ZSTD_outBuffer out = { vec_extend(inflated, INFLATE_STEP), INFLATE_STEP, 0 };

		if (ZSTD_isError(ZSTD_decompressStream(reader->zstd, &out, &in)))
			return false;
		full = out.pos == out.size;
		inflated->count -= out.size - out.pos;
		reader->inflated_total += out.pos;

		ssize_t taken = take_plain_records(reader, inflated->items, inflated->count, false);

		if (taken < 0 ||
		    reader->inflated_records >
			    MAX_RECORDS_PER_BYTE * reader->packed_total + INFLATE_STEP / 4 ||
		    reader->inflated_total > MAX_EXPANSION * reader->packed_total + INFLATE_STEP)
			return false;
		memmove(inflated->items, inflated->items + taken, inflated->count -= taken);
	}
	return true;
}

/* A record that is compressed, or has data after it. Returns the size of it all; 0 if corrupt. */
static u64 take_special_record(struct reader *reader, const u8 *record)
{
	struct input *input = reader->file.input;
	struct perf_event_header header = record_header(record);
	struct cursor in = cursor_over(record + sizeof(header), header.size - sizeof(header));
	u64 size;

	if (header.type == RECORD_COMPRESSED)
		size = cursor_left(&in);
	else if (header.type == RECORD_TRACING_DATA)
		size = cursor_u32(&in);
	else
		size = cursor_u64(&in);
	if (header.type == RECORD_COMPRESSED || header.type == RECORD_COMPRESSED_2) {
		bool taken = size <= cursor_left(&in) && take_compressed(reader, in.at, size);

		return taken ? header.size : 0;
	}
	if (size > 4 * (u64)MAX_PERF_SECTION)
		return 0;
	record = input_peek(input, header.size + size);
	if (!record)
		return 0;
	if (header.type == RECORD_TRACE)
		perf_take_trace(&reader->file, record, record + header.size, size);
	else
		perf_take_feature(&reader->file, FEATURE_TRACING_DATA,
				  cursor_over(record + header.size, size));
	return header.size + size;
}

/* Returns false if the records stop short of `size` bytes, or in the middle of one. */
static bool take_records(struct reader *reader, u64 size)
{
	struct input *input = reader->file.input;
	const u8 *bytes;

	while (size && (bytes = input_peek(input, sizeof(struct perf_event_header))) &&
	       (bytes = input_peek(input, record_header(bytes).size))) {
		if (record_header(bytes).size > size)
			return false;

		ssize_t taken =
			take_plain_records(reader, bytes, MIN(input_buffered(input), size), true);

		taken = taken ?: (ssize_t)take_special_record(reader, bytes);
		if (taken <= 0)
			return false;
		input_consume(input, taken);
		size -= MIN((u64)taken, size);
	}
	return !size || (size > INT64_MAX && !input_buffered(input));
}

static bool read_file_form(struct reader *reader, bool *complete, struct error *error)
{
	struct input *input = reader->file.input;
	struct stat status;
	u8 header[FILE_HEADER_SIZE];

	/* What describes the records comes after them. */
	if (!input_make_seekable(input, error))
		return false;
	if (fstat(input->fd, &status) ||
	    pread(input->fd, header, sizeof(header), 0) != sizeof(header))
		return fail(error, "%s was cut short inside its header; record again", input->name);
	reader->file_size = status.st_size;

	struct cursor in =
		cursor_over(header + PIPE_HEADER_SIZE, sizeof(header) - PIPE_HEADER_SIZE);
	u64 entry_size = cursor_u64(&in);
	struct section attrs = take_section(&in), data = take_section(&in);
	const u8 *features = (take_section(&in), in.at);

	if (features[FEATURE_DIRECTORY / 8] >> FEATURE_DIRECTORY % 8 & 1)
		return fail(
			error,
			"%s is part of a directory recording; record again without perf's --threads",
			input->name);
	if (!take_attrs(reader, attrs, entry_size) || data.offset > reader->file_size)
		return fail(error, "%s is damaged or cut short: its list of events cannot be read",
			    input->name);
	/* perf writes the data's size last, so a killed one leaves 0. */
	*complete = data.size && take_features(reader, features, data.offset + data.size);
	input_seek(input, data.offset);
	*complete &= take_records(reader, MIN(data.size, INT64_MAX) ?: UINT64_MAX);
	return true;
}

static void reader_free(struct reader *reader)
{
	struct perf_file *file = &reader->file;

	ZSTD_freeDStream(reader->zstd);
	vec_free(&reader->inflated);
	vec_each (history, &file->cpus)
		vec_free(&history->turns);
	hashmap_free(&file->cpus);
	hashmap_free(&file->owners);
	hashmap_free(&file->stacks.nodes);
	hashmap_free(&file->builds);
	hashmap_free(&file->ids);
	vec_free(&file->waiting);
	vec_free(&file->waiting_switches);
	vec_free(&file->events);
	pool_free(&file->strings);
}

bool read_perf_data(struct input *input, struct sink *sink, struct error *error)
{
	CLEANUP(reader_free)
	struct reader reader = {
		.file = { .sideband = { perf_complete_row }, .out = sink, .input = input }
	};
	const u8 *header = input_peek(input, PIPE_HEADER_SIZE);
	bool complete = true;

	if (!header)
		return fail(error, "%s was cut short inside its header; record again", input->name);
	if (header[0] != 'P')
		return fail(error, "%s is from a big-endian machine, which memc2c cannot read",
			    input->name);
	sink_fact(sink, "backend", "perf.data", 0);
	if (cursor_u64(&(struct cursor){ header + sizeof(u64), header + PIPE_HEADER_SIZE,
					 false }) == PIPE_HEADER_SIZE) {
		input_consume(input, PIPE_HEADER_SIZE);
		complete = take_records(&reader, UINT64_MAX);
	} else if (!read_file_form(&reader, &complete, error)) {
		return false;
	}
	perf_finish_records(&reader.file);
	if (!complete)
		sink_fact(sink, "partial", nullptr, 1);
	errno = input->failure;
	return !input->failure || fail_errno(error, "cannot read %s", input->name);
}
