// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/text/metrics.h"

#include "output/words/phrases.h"
#include "util/clock.h"

#define LOST "memc2c_lost_cpu_seconds_total"

static void print_label(FILE *out, const char *prefix, const char *value)
{
	AUTO_FREE char *printable = text_printable(value);

	fprintf(out, "%s=\"", prefix);
	for (const char *at = printable; *at; at++) {
		if (*at == '\\' || *at == '"')
			fputc('\\', out);
		fputc(*at, out);
	}
	fputc('"', out);
}

static void print_heading(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void print_lost(FILE *out, const char *target, const char *key, enum verdict verdict,
		       double value)
{
	print_label(out, LOST "{target", target);
	print_label(out, ",finding", key);
	print_label(out, ",verdict", verdict_keyword(verdict));
	fprintf(out, "} %.3f\n", value);
}

void print_metrics(FILE *out, const char *target, const struct lost_time *lost,
		   const struct look *look)
{
	const struct {
		const char *name, *type, *help;
		double value;
	} singles[] = {
		{ "memc2c_observed_cpu_seconds_total", "counter",
		  "CPU time of the program that was sampled.", lost->observed_seconds },
		{ "memc2c_own_cpu_seconds_total", "counter", "CPU time that memc2c itself used.",
		  seconds(look->own_time) },
		{ "memc2c_conclusive", "gauge",
		  "1 if the last interval would have shown any contention, else 0.",
		  look->set.conclusive },
		{ "memc2c_last_look_timestamp_seconds", "gauge", "When the last interval ended.",
		  seconds(look->wall_clock) },
	};

	print_heading(out, LOST, "counter", "CPU time lost to contended cache lines.");
	vec_each (cost, &lost->findings)
		print_lost(out, target, cost->key, cost->verdict, cost->seconds);
	for (enum verdict verdict = VERDICT_FALSE_SHARING; verdict <= VERDICT_MIXED; verdict++)
		print_lost(out, target, "(other)", verdict, lost->other_seconds[verdict]);
	for (size_t i = 0; i < ARRAY_SIZE(singles); i++) {
		print_heading(out, singles[i].name, singles[i].type, singles[i].help);
		fputs(singles[i].name, out);
		print_label(out, "{target", target);
		fprintf(out, "} %.3f\n", singles[i].value);
	}
}
