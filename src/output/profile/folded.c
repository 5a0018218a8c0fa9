// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/profile/folded.h"

#include "util/clock.h"

struct folded_stack {
	const char *key; /* its pooled text */
	double weight;
};

/* A semicolon would start another frame. */
static void print_name(FILE *out, const char *name)
{
	for (; *name; name++)
		fputc(*name == ';' ? ':' : *name, out);
}

static char *fold(const struct weighted_stack *stack)
{
	char *text;
	size_t size;
	FILE *out = checked(open_memstream(&text, &size));

	print_name(out, stack->thread);
	for (size_t i = stack->frames.count; i--;) {
		fputc(';', out);
		print_name(out, stack->frames.items[i].name);
	}
	fclose(out);
	return text;
}

void print_folded(FILE *out, const struct stack_profile *profile)
{
	CLEANUP(pool_free) struct pool strings = {};
	AUTO_HASHMAP HASHMAP(struct folded_stack) sums = {};
	double unit = profile->in_cycles ? 1 : MICROSECOND;

	vec_each (stack, &profile->stacks)
		hashmap_get(&sums, pool_take(&strings, fold(stack)))->weight += stack->weight;
	vec_each (sum, &sums)
		fprintf(out, "%s %.0f\n", sum->key, sum->weight / unit);
}
