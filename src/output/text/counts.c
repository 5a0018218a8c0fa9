// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/text/counts.h"
#include "output/json/json.h"
#include "output/text/terminal.h"
#include <math.h>

static double spread(const struct moments *moments)
{
	return moments->mean > 0 ? 100 * standard_error(moments) / moments->mean : 0;
}

static double percent_running(const struct result *result)
{
	return result->enabled > result->running ? 100 * result->running / result->enabled : 100;
}

static char *value_text(const struct result *result, int decimals)
{
	if (!result->value.count)
		return format(result->spec.obstacle ? "<not supported>" : "<not counted>");
	return format("%.*f",
		      decimals
			      ?: result->spec.scale == floor(result->spec.scale) ? 0
										 : 2,
		      result->value.mean);
}

static char *with_commas(const char *number)
{
	size_t digits = strspn(number, "0123456789");
	char *grouped = allocate(2 * strlen(number) + 1, 1), *out = grouped;

	for (size_t i = 0; number[i]; i++) {
		if (i && i < digits && (digits - i) % 3 == 0)
			*out++ = ',';
		*out++ = number[i];
	}
	return grouped;
}

/* perf does not quote, so its readers split at every separator. A name must not add one. */
static void print_field(const struct count_style *style, const char *text)
{
	for (const char *at; (at = strstr(text, style->separator));
	     text = at + strlen(style->separator))
		fprintf(style->out, "%.*s%c", (int)(at - text), text,
			*style->separator == '_' ? '-' : '_');
	fprintf(style->out, "%s%s", text, style->separator);
}

static void print_separated(const struct count_style *style, const struct results *results,
			    const struct result *result, double time)
{
	const char *next = style->separator;
	struct metric metric = result_metric(results, result);
	AUTO_FREE char *value = value_text(result, 0), *name = text_printable(result->spec.name);

	if (time > 0)
		fprintf(style->out, "%16.9f%s", time, next);
	if (results->by)
		print_field(style, result->key.label);
	if (result->cpus)
		fprintf(style->out, "%u%s", result->cpus, next);
	fprintf(style->out, "%s%s%s%s%s%s", value, next, result->spec.unit, next, name, next);
	if (results->elapsed.count > 1)
		fprintf(style->out, "%.2f%%%s", spread(&result->value), next);
	fprintf(style->out, "%.0f%s%.2f%s", result->running / (double)results->elapsed.count, next,
		percent_running(result), next);
	if (metric.unit)
		fprintf(style->out, "%.3f", metric.value);
	fprintf(style->out, "%s%s\n", next, metric.unit ?: "");
}

static void print_json_line(FILE *out, json_t *line)
{
	json_dumpf(line, out, JSON_REAL_PRECISION(12));
	fputc('\n', out);
	json_decref(line);
}

static void print_json(FILE *out, const struct results *results, const struct result *result,
		       double time)
{
	static const char *const keys[] = { nullptr, "thread", "cpu", "core", "socket", "node" };
	struct metric metric = result_metric(results, result);
	AUTO_FREE char *value = value_text(result, 6), *name = text_printable(result->spec.name);
	json_t *line = json_object();

	if (time > 0)
		SET(line, "interval", json_real(time));
	if (results->by)
		SET(line, keys[results->by],
		    json_string(result->key.label + (results->by == BY_CPU ? strlen("CPU") : 0)));
	if (result->cpus)
		SET_NUMBER(line, "aggregate-number", result->cpus);
	SET(line, "counter-value", json_string(value));
	SET(line, "unit", json_string(result->spec.unit));
	SET(line, "event", json_string(name));
	if (results->elapsed.count > 1)
		SET(line, "variance", json_real(spread(&result->value)));
	SET_NUMBER(line, "event-runtime", result->running / (double)results->elapsed.count);
	SET(line, "pcnt-running", json_real(percent_running(result)));
	SET(line, "metric-value", json_real(metric.value));
	SET(line, "metric-unit", json_string(metric.unit ?: ""));
	print_json_line(out, line);
}

static void print_plain(FILE *out, const struct results *results, const struct result *result,
			double time)
{
	struct metric metric = result_metric(results, result);
	AUTO_FREE char *value = value_text(result, 0), *grouped = with_commas(value),
		       *name = text_printable(result->spec.name);

	if (time > 0)
		fprintf(out, "%12.6f ", time);
	if (results->by)
		fprintf(out, "%-*s", results->by == BY_THREAD ? 23 : 11, result->key.label);
	fprintf(out, "%18s %-5s %-*s", grouped, result->spec.unit, metric.unit ? 24 : 0, name);
	if (metric.unit)
		fprintf(out, " # %8.3f%s %s", metric.value,
			starts_with(metric.unit, "of all") ? "%" : "", metric.unit);
	if (result->value.count > 1)
		fprintf(out, "  ( +- %.2f%% )", spread(&result->value));
	if (result->value.count && percent_running(result) < 99.995)
		fprintf(out, "  (scaled from %.2f%%)", percent_running(result));
	fputc('\n', out);
}

void print_counts(const struct count_style *style, const struct results *results, double time)
{
	vec_each (result, &results->rows)
		if (style->json)
			print_json(style->out, results, result, time);
		else if (style->separator)
			print_separated(style, results, result, time);
		else
			print_plain(style->out, results, result, time);
	fflush(style->out);
}

static void print_total(FILE *out, const struct moments *moments, double unit, const char *what)
{
	if (!moments->count)
		return;
	fprintf(out, "%18.*f %s", unit > 1 ? 1 : 6, moments->mean / unit, what);
	if (moments->count > 1)
		fprintf(out, "  ( +- %.2f%% )", spread(moments));
	fputc('\n', out);
}

void print_count_footer(const struct count_style *style, const struct results *results)
{
	AUTO_VEC string_vec obstacles = {};

	if (style->json || style->separator)
		return;
	fputc('\n', style->out);
	print_total(style->out, &results->elapsed, 1, "seconds time elapsed");
	print_total(style->out, &results->user_time, 1, "seconds user");
	print_total(style->out, &results->system_time, 1, "seconds sys");
	print_total(style->out, &results->peak_memory, 1 << 20, "MiB peak memory");
	vec_each (result, &results->rows)
		if (result->spec.obstacle)
			string_vec_add(&obstacles, result->spec.obstacle);
	vec_each (obstacle, &obstacles) {
		AUTO_FREE char *printable = text_printable(*obstacle);

		fprintf(style->out, "%sNot supported: %s.\n",
			obstacle == obstacles.items ? "\n" : "", printable);
	}
}

static char *mean_text(const struct measure *measure)
{
	double mean = measure->moments.mean;
	int decimals = mean < 1000 ? 2 : 0;

	if (equal(measure->unit, "s"))
		decimals = 4;

	AUTO_FREE char *plain = format("%.*f", decimals, mean);
	AUTO_FREE char *grouped = with_commas(plain);

	return format("%s%s%s", grouped, *measure->unit ? " " : "", measure->unit);
}

static void add_change(struct grid *grid, const struct measure *old, const struct measure *new,
		       struct change change)
{
	AUTO_FREE char *before = mean_text(old), *after = mean_text(new);
	double scale = change.is_relative ? 100 : 1;
	const char *unit = change.is_relative ? "%" : "";

	grid_cell(grid, "%s", new->name);
	grid_cell(grid, "%s", before);
	grid_cell(grid, "%s", after);
	if (change_is_real(change)) {
		grid_cell(grid, "%+.*f%s", change.is_relative ? 1 : 4, scale * change.estimate,
			  unit);
		grid_style_last_cell(grid, change.estimate < 0 ? STYLE_GOOD : STYLE_BAD);
	} else {
		grid_cell(grid, change.is_known ? "no difference" : "needs 2 runs each");
	}
	if (change.is_known)
		grid_cell(grid, "%+.*f%s to %+.*f%s", change.is_relative ? 1 : 4,
			  scale * change.low, unit, change.is_relative ? 1 : 4, scale * change.high,
			  unit);
	else
		grid_cell(grid, "-");
}

void print_comparison(const struct count_style *style, const struct baseline *before,
		      const struct baseline *after)
{
	struct terminal terminal = terminal_on(style->out);
	struct grid *grid = style->json ? nullptr
					: GRID(&terminal, "counter", ">before", ">after", ">change",
					       "95% interval");

	vec_each (new, &after->measures) {
		const struct measure *old = baseline_find(before, new->name);

		if (!old)
			continue;
		struct change change = change_between(&old->moments, &new->moments);

		if (grid)
			add_change(grid, old, new, change);
		else
			print_json_line(
				style->out,
				json_pack("{s:s,s:s,s:f,s:f,s:b,s:f,s:o?,s:o?,s:b}", "event",
					  new->name, "unit", new->unit, "before", old->moments.mean,
					  "after", new->moments.mean, "relative",
					  change.is_relative, "change", change.estimate, "low",
					  change.is_known ? json_real(change.low) : nullptr, "high",
					  change.is_known ? json_real(change.high) : nullptr,
					  "different", change_is_real(change)));
	}
	if (grid)
		grid_print(grid, 2);
}
