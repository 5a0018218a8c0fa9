// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/suggest.h"

#include <ctype.h>

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	u8 cost[MAX_SUGGESTION][MAX_SUGGESTION];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
					 cost[i - 1][j - 1] +
						 (tolower((u8)a[i - 1]) != tolower((u8)b[j - 1])));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	size_t typed = strlen(suggestion->typed), length = strlen(candidate), limit = typed / 4 + 1;

	if (MAX(typed, length) >= MAX_SUGGESTION)
		return;

	size_t distance = typed >= 3 && starts_with(candidate, suggestion->typed)
				  ? MIN(limit, length - typed)
				  : edit_distance(suggestion->typed, typed, candidate, length);

	if (distance <= limit && (!*suggestion->best || distance < suggestion->distance)) {
		memcpy(suggestion->best, candidate, length + 1);
		suggestion->distance = distance;
	}
}
