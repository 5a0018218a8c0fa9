// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/profile/pprof.h"

#include "format/output_kind.h"
#include "output/profile/pprof.pb-c.h"

#include <math.h>
#include <zlib.h>

enum {
	MAPPING_ID = 1,
	MAX_LABELS = 4,
	GZIP_WINDOW_BITS = 16 + MAX_WBITS,
	ZLIB_MEMORY_LEVEL = 8
};

struct known_text {
	const char *key; /* pooled */
};

struct known_function {
	struct {
		i64 name_text, file_text;
	} key;
};

struct known_location {
	struct {
		u64 function_id, line;
	} key;
};

/* An item's place in its table gives its index or id. */
struct builder {
	HASHMAP(struct known_text) texts;
	HASHMAP(struct known_function) functions;
	HASHMAP(struct known_location) locations;
	struct pool strings;
	VEC(void *) blocks; /* all the memory that the messages point to */
};

static void *new_block(struct builder *builder, size_t count, size_t size)
{
	return *vec_push(&builder->blocks, allocate(MAX(count, 1U), size));
}

#define NEW_ARRAY(builder, type, count) ((type *)new_block(builder, count, sizeof(type)))

static i64 text_index(struct builder *builder, const char *text)
{
	const struct known_text *known =
		hashmap_get(&builder->texts, pool_add(&builder->strings, text));

	return known - builder->texts.items;
}

static u64 location_id(struct builder *builder, const struct named_frame *frame)
{
	i64 name = text_index(builder, frame->name);
	i64 file = text_index(builder, frame->file);
	const struct known_function *function = hashmap_get(&builder->functions, { name, file });
	u64 function_id = function - builder->functions.items + 1;
	const struct known_location *location =
		hashmap_get(&builder->locations, { function_id, frame->line });

	return location - builder->locations.items + 1;
}

static void add_label(struct builder *builder, Pprof__Sample *sample, const char *key,
		      const char *value)
{
	if (!value)
		return;

	Pprof__Label *label = NEW_ARRAY(builder, Pprof__Label, 1);

	pprof__label__init(label);
	label->key_text = text_index(builder, key);
	label->value_text = text_index(builder, value);
	sample->labels[sample->n_labels++] = label;
}

static Pprof__Sample *new_sample(struct builder *builder, const struct weighted_stack *stack)
{
	Pprof__Sample *sample = NEW_ARRAY(builder, Pprof__Sample, 1);
	AUTO_FREE char *tid = format("%u", stack->tid);

	pprof__sample__init(sample);
	sample->location_ids = NEW_ARRAY(builder, u64, stack->frames.count);
	vec_each (frame, &stack->frames)
		sample->location_ids[sample->n_location_ids++] = location_id(builder, frame);
	sample->values = NEW_ARRAY(builder, i64, 1);
	sample->values[sample->n_values++] = llround(stack->weight);
	sample->labels = NEW_ARRAY(builder, Pprof__Label *, MAX_LABELS);
	add_label(builder, sample, "thread", stack->thread);
	add_label(builder, sample, "tid", tid);
	add_label(builder, sample, "verdict", stack->verdict);
	add_label(builder, sample, "finding", stack->finding);
	return sample;
}

static void add_functions(struct builder *builder, Pprof__Profile *message)
{
	message->functions = NEW_ARRAY(builder, Pprof__Function *, builder->functions.count);
	vec_each (known, &builder->functions) {
		Pprof__Function *function = NEW_ARRAY(builder, Pprof__Function, 1);

		pprof__function__init(function);
		message->functions[message->n_functions++] = function;
		function->id = message->n_functions;
		function->name_text = known->key.name_text;
		function->file_text = known->key.file_text;
	}
}

static void add_locations(struct builder *builder, Pprof__Profile *message)
{
	message->locations = NEW_ARRAY(builder, Pprof__Location *, builder->locations.count);
	vec_each (known, &builder->locations) {
		Pprof__Location *location = NEW_ARRAY(builder, Pprof__Location, 1);
		Pprof__Line *line = NEW_ARRAY(builder, Pprof__Line, 1);

		pprof__line__init(line);
		line->function_id = known->key.function_id;
		line->number = (i64)known->key.line;
		pprof__location__init(location);
		message->locations[message->n_locations++] = location;
		location->id = message->n_locations;
		location->mapping_id = MAPPING_ID;
		location->lines = NEW_ARRAY(builder, Pprof__Line *, 1);
		location->lines[location->n_lines++] = line;
	}
}

/* It tells readers that the names are complete, so that they look for no program file. */
static void add_mapping(struct builder *builder, Pprof__Profile *message, const char *command)
{
	Pprof__Mapping *mapping = NEW_ARRAY(builder, Pprof__Mapping, 1);

	pprof__mapping__init(mapping);
	mapping->id = MAPPING_ID;
	mapping->file_text = text_index(builder, command);
	mapping->has_functions = true;
	mapping->has_files = true;
	mapping->has_lines = true;
	mapping->has_inlined_frames = true;
	message->mappings = NEW_ARRAY(builder, Pprof__Mapping *, 1);
	message->mappings[message->n_mappings++] = mapping;
}

static void add_measure(struct builder *builder, Pprof__Profile *message,
			const struct stack_profile *profile)
{
	Pprof__Measure *measure = NEW_ARRAY(builder, Pprof__Measure, 1);

	pprof__measure__init(measure);
	measure->name_text = text_index(builder, profile->measure);
	measure->unit_text = text_index(builder, profile->in_cycles ? "cycles" : "nanoseconds");
	message->measures = NEW_ARRAY(builder, Pprof__Measure *, 1);
	message->measures[message->n_measures++] = measure;
	message->period_measure = measure;
	message->period = 1;
}

static Pprof__Profile build(struct builder *builder, const struct stack_profile *profile)
{
	Pprof__Profile message = PPROF__PROFILE__INIT;

	text_index(builder, "");
	message.duration_ns = (i64)profile->duration;
	add_measure(builder, &message, profile);
	add_mapping(builder, &message, profile->command);
	message.samples = NEW_ARRAY(builder, Pprof__Sample *, profile->stacks.count);
	vec_each (stack, &profile->stacks)
		message.samples[message.n_samples++] = new_sample(builder, stack);
	add_functions(builder, &message);
	add_locations(builder, &message);
	message.texts = NEW_ARRAY(builder, char *, builder->texts.count);
	vec_each (text, &builder->texts)
		message.texts[message.n_texts++] = (char *)text->key;
	return message;
}

static void builder_free(struct builder *builder)
{
	vec_each (block, &builder->blocks)
		free(*block);
	vec_free(&builder->blocks);
	hashmap_free(&builder->texts);
	hashmap_free(&builder->functions);
	hashmap_free(&builder->locations);
	pool_free(&builder->strings);
}

static void print_gzip(FILE *out, u8 *bytes, size_t size)
{
	gz_header header = { .comment = (u8 *)PROFILE_COMMENT };
	z_stream stream = { .next_in = bytes, .avail_in = size };
	u8 buffer[BUFSIZ];
	int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
				  ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);

	ASSUME(status == Z_OK);
	deflateSetHeader(&stream, &header);
	while (status == Z_OK) {
		stream.next_out = buffer;
		stream.avail_out = sizeof(buffer);
		status = deflate(&stream, Z_FINISH);
		fwrite(buffer, 1, sizeof(buffer) - stream.avail_out, out);
	}
	deflateEnd(&stream);
}

void print_pprof(FILE *out, const struct stack_profile *profile)
{
	CLEANUP(builder_free) struct builder builder = {};
	Pprof__Profile message = build(&builder, profile);
	u8 *packed = NEW_ARRAY(&builder, u8, pprof__profile__get_packed_size(&message));

	print_gzip(out, packed, pprof__profile__pack(&message, packed));
}
