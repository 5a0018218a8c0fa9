// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/columns.h"

#include "util/cursor.h"
#include "util/hashmap.h"

#include <math.h>

enum coding {
	CODING_DELTA = 1, /* each value less the one before, with the sign in the lowest bit */
	CODING_DICTIONARY = 2,
	CODING_RELATIVE = 4, /* less the same row's value in another column */
	CODING_STRINGS = 8,
	CODING_FOLLOWING = 16, /* less the value in the last row that was alike in another column */
};

enum {
	CONTEXT_BITS = 12
};

struct dictionary_entry {
	u64 key;
	u32 number;
};

static u64 fold_sign(u64 difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static u64 unfold_sign(u64 folded)
{
	return folded >> 1 ^ -(folded & 1);
}

static const struct column *column_named(const struct schema *schema, const char *name)
{
	for (const struct column *other = schema->columns;
	     name && other < schema->columns + schema->column_count; other++)
		if (equal(other->name, name))
			return other;
	return nullptr;
}

static size_t context_of(const struct column *context, const void *row)
{
	return column_get(context, row) * 0x9e3779b97f4a7c15 >> (64 - CONTEXT_BITS);
}

static unsigned byte_width(const u64 *values, size_t count)
{
	u64 all = 0;

	for (size_t i = 0; i < count; i++)
		all |= values[i];
	return all ? 8 - __builtin_clzll(all) / 8 : 0;
}

/* About how many bits the values take once their byte planes are compressed. */
static double estimate_bits(const u64 *values, size_t count)
{
	size_t step = count / 4096 + 1, taken = (count + step - 1) / step;
	double bits = 0;

	for (unsigned plane = byte_width(values, count); plane--;) {
		u32 histogram[256] = {};

		for (size_t i = 0; i < count; i += step)
			histogram[(u8)(values[i] >> 8 * plane)]++;
		for (size_t byte = 0; byte < ARRAY_SIZE(histogram); byte++)
			if (histogram[byte])
				bits += histogram[byte] * log2((double)taken / histogram[byte]);
		bits += (double)taken / 64; /* even a constant plane has to be written and read */
	}
	return bits * (double)step;
}

static void put_u32(struct coded_columns *out, u32 value)
{
	value = htole32(value);
	vec_append(&out->bytes, &value, sizeof(value));
}

static void put_planes(struct coded_columns *out, const u64 *values, size_t count)
{
	unsigned width = byte_width(values, count);

	vec_push(&out->bytes, width);
	for (unsigned plane = 0; plane < width; plane++) {
		u8 *bytes = vec_extend(&out->bytes, count);

		for (size_t i = 0; i < count; i++)
			bytes[i] = values[i] >> 8 * plane;
		vec_push(&out->breaks, out->bytes.count);
	}
}

static bool take_planes(struct cursor *in, u64 *values, size_t count)
{
	unsigned width = cursor_u8(in);
	const u8 *bytes = cursor_take(in, (u64)width * count);

	if (in->failed || width > sizeof(u64))
		return false;
	memset(values, 0, count * sizeof(*values));
	for (unsigned plane = 0; plane < width; plane++, bytes += count)
		for (size_t i = 0; i < count; i++)
			values[i] |= (u64)bytes[i] << 8 * plane;
	return true;
}

/* Lists the distinct values as rising steps, and numbers each row's. False if few repeat. */
static bool make_dictionary(const u64 *values, size_t count, u64_vec *steps, u64 *numbers)
{
	AUTO_HASHMAP HASHMAP(struct dictionary_entry) entries = {};

	for (size_t i = 0; i < count; i++) {
		hashmap_get(&entries, values[i]);
		if (entries.count > count / 2)
			return false;
	}
	vec_each (entry, &entries)
		vec_push(steps, entry->key);
	vec_sort(steps, compare_u64);
	for (size_t i = steps->count; i--;) {
		hashmap_get(&entries, steps->items[i])->number = i;
		steps->items[i] -= i ? steps->items[i - 1] : 0;
	}
	for (size_t i = 0; i < count; i++)
		numbers[i] = hashmap_get(&entries, values[i])->number;
	return true;
}

/* The cheapest coding found so far for a column. */
struct choice {
	double bits;
	u8 coding;
	u64_vec values, dictionary;
};

static void consider(struct choice *best, u8 coding, const u64 *values, size_t count,
		     const u64_vec *dictionary)
{
	double bits =
		estimate_bits(values, count) + estimate_bits(dictionary->items, dictionary->count);

	if (bits >= best->bits)
		return;
	best->bits = bits;
	best->coding = coding;
	best->values.count = best->dictionary.count = 0;
	vec_append(&best->values, values, count);
	vec_append(&best->dictionary, dictionary->items, dictionary->count);
}

static void consider_all(struct choice *best, u8 coding, const u64 *values, size_t count)
{
	AUTO_FREE u64 *coded = allocate(count, sizeof(u64));
	AUTO_VEC u64_vec dictionary = {};

	consider(best, coding, values, count, &dictionary);
	for (size_t i = 0; i < count; i++)
		coded[i] = fold_sign(values[i] - (i ? values[i - 1] : 0));
	consider(best, coding | CODING_DELTA, coded, count, &dictionary);
	if (make_dictionary(values, count, &dictionary, coded))
		consider(best, coding | CODING_DICTIONARY, coded, count, &dictionary);
}

static void put_numbers(struct coded_columns *out, const struct schema *schema,
			const struct column *column, const char *rows, size_t count)
{
	const struct column *base = column_named(schema, column->relative_to),
			    *context = column_named(schema, column->follows);
	AUTO_FREE u64 *values = allocate(count, sizeof(u64));
	struct choice best = { .bits = INFINITY };

	for (size_t i = 0; i < count; i++)
		values[i] = column_get(column, rows + i * schema->row_size);
	if (!byte_width(values, count)) {
		vec_append(&out->bytes, ((u8[]){ 0, 0 }), 2); /* plain, with no planes */
		return;
	}
	consider_all(&best, 0, values, count);
	if (context) {
		AUTO_FREE u64 *last = allocate(1 << CONTEXT_BITS, sizeof(u64)),
			      *changes = allocate(count, sizeof(u64));

		for (size_t i = 0; i < count; i++) {
			u64 *previous = &last[context_of(context, rows + i * schema->row_size)];

			changes[i] = fold_sign(values[i] - *previous);
			*previous = values[i];
		}
		consider(&best, CODING_FOLLOWING, changes, count, &(u64_vec){});
	}
	if (base) {
		for (size_t i = 0; i < count; i++)
			values[i] -= column_get(base, rows + i * schema->row_size);
		consider_all(&best, CODING_RELATIVE, values, count);
	}
	vec_push(&out->bytes, best.coding);
	if (best.coding & CODING_DICTIONARY) {
		put_u32(out, best.dictionary.count);
		put_planes(out, best.dictionary.items, best.dictionary.count);
	}
	put_planes(out, best.values.items, best.values.count);
	vec_free(&best.values);
	vec_free(&best.dictionary);
}

void columns_encode(struct coded_columns *out, const struct schema *schema, const void *rows,
		    size_t count)
{
	for (size_t c = 0; c < schema->column_count; c++) {
		const struct column *column = &schema->columns[c];

		if (column->style != COLUMN_STRING) {
			put_numbers(out, schema, column, rows, count);
			continue;
		}
		vec_push(&out->bytes, CODING_STRINGS);
		for (size_t i = 0; i < count; i++) {
			const char *text =
				*column_string(column, (const char *)rows + i * schema->row_size);

			vec_append(&out->bytes, text, strlen(text) + 1);
		}
	}
}

static bool take_dictionary_values(struct cursor *in, u64 *values, size_t count)
{
	u32 size = cursor_u32(in);

	if (size > count)
		return false;
	AUTO_FREE u64 *dictionary = allocate(size, sizeof(u64));

	if (!take_planes(in, dictionary, size) || !take_planes(in, values, count))
		return false;
	for (size_t i = 1; i < size; i++)
		dictionary[i] += dictionary[i - 1];
	for (size_t i = 0; i < count; i++) {
		if (values[i] >= size)
			return false;
		values[i] = dictionary[values[i]];
	}
	return true;
}

static bool take_numbers(struct cursor *in, u8 coding, u64 *values, size_t count)
{
	if (coding == CODING_DICTIONARY)
		return take_dictionary_values(in, values, count);
	if ((coding & ~CODING_DELTA) || !take_planes(in, values, count))
		return false;
	for (u64 i = 0, sum = 0; coding == CODING_DELTA && i < count; i++)
		values[i] = sum += unfold_sign(values[i]);
	return true;
}

static bool take_number_column(struct cursor *in, const struct schema *schema,
			       const struct column *column, char *rows, size_t count, u64 *values)
{
	u8 coding = cursor_u8(in);
	const struct column *base =
		column_named(schema, coding & CODING_RELATIVE ? column->relative_to : nullptr);
	const struct column *context =
		column_named(schema, coding == CODING_FOLLOWING ? column->follows : nullptr);
	AUTO_FREE u64 *last = context ? allocate(1 << CONTEXT_BITS, sizeof(u64)) : nullptr;

	/* The rows start out as zeros, and many columns are nothing else. */
	if (!coding && cursor_left(in) && !*in->at)
		return cursor_take(in, 1);
	if (context)
		coding = 0;
	else if (base)
		coding &= ~CODING_RELATIVE;
	if (!take_numbers(in, coding, values, count))
		return false;
	const size_t stride = schema->row_size;

	for (size_t i = 0; context && i < count; i++) {
		u64 *previous = &last[context_of(context, rows + i * stride)];

		*previous += unfold_sign(values[i]);
		values[i] = *previous;
	}
	for (size_t i = 0; base && i < count; i++)
		values[i] += column_get(base, rows + i * stride);
	/* A copy, so that the compiler knows that the stores leave it alone. */
	const struct column target = *column;

	for (size_t i = 0; i < count; i++)
		column_set(&target, rows + i * stride, values[i]);
	return true;
}

bool columns_decode(const struct schema *schema, void *rows, size_t count, const u8 *bytes,
		    size_t size)
{
	struct cursor in = cursor_over(bytes, size);
	AUTO_FREE u64 *values = allocate(count, sizeof(u64));

	memset(rows, 0, count * schema->row_size);
	for (const struct column *column = schema->columns;
	     column < schema->columns + schema->column_count; column++) {
		bool present = cursor_left(&in) > 0; /* the writer may have known fewer columns */

		if (column->style != COLUMN_STRING) {
			if (present &&
			    !take_number_column(&in, schema, column, rows, count, values))
				return false;
			continue;
		}
		if (present && cursor_u8(&in) != CODING_STRINGS)
			return false;
		for (size_t i = 0; i < count; i++)
			*column_string(column, (char *)rows + i * schema->row_size) =
				present ? cursor_string(&in) : "";
	}
	return !in.failed;
}
