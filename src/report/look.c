// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/look.h"

void trends_advance(trend_vec *trends)
{
	size_t kept = 0;

	vec_each (trend, trends) {
		struct trend moved = { .key = trend->key };
		double sum = 0;

		for (size_t i = 1; i < TREND_LENGTH; i++) {
			moved.shares[i - 1] = trend->shares[i];
			sum += trend->shares[i];
		}
		if (sum > 0)
			trends->items[kept++] = moved;
	}
	trends->count = kept;
}

static u64 key_of(const char *name)
{
	return hash_bytes(name, strlen(name));
}

static struct trend *find(const trend_vec *trends, u64 key)
{
	vec_each (trend, trends)
		if (trend->key == key)
			return trend;
	return nullptr;
}

void trends_add(trend_vec *trends, const char *name, double share)
{
	struct trend *trend = find(trends, key_of(name));

	if (!trend)
		trend = vec_push(trends, { .key = key_of(name) });
	trend->shares[TREND_LENGTH - 1] += share;
}

struct trend trends_find(const trend_vec *trends, const char *name)
{
	const struct trend *trend = find(trends, key_of(name));

	return trend ? *trend : (struct trend){};
}

/* How many intervals ago it last had a share, or TREND_LENGTH. */
static size_t age_of(const trend_vec *trends, const char *name)
{
	struct trend trend = trends_find(trends, name);
	size_t age = 0;

	while (age < TREND_LENGTH && trend.shares[TREND_LENGTH - 1 - age] <= 0)
		age++;
	return age;
}

static bool has_key(const struct report *report, const char *key)
{
	vec_each (finding, &report->findings)
		if (equal(finding->key, key))
			return true;
	return false;
}

void trends_carry_keys(const trend_vec *trends, struct report *report)
{
	vec_each (finding, &report->findings)
		vec_each (alias, &finding->aliases)
			if (age_of(trends, *alias) < age_of(trends, finding->key) &&
			    !has_key(report, *alias))
				finding->key = *alias;
}

char *loss_trend_name(const struct scaling_loss *loss)
{
	return format("loss %d %s", loss->cause, loss->subject);
}

void look_free(struct look *look)
{
	report_set_free(&look->set);
	vec_free(&look->trends);
}
