// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/finding.h"

char field_label(size_t number)
{
	static const char labels[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz#";

	return labels[MIN(number, strlen(labels) - 1)];
}

void report_access_free(struct report_access *access)
{
	vec_free(&access->tids);
	hashmap_free(&access->by_thread);
	vec_free(&access->chain);
}

void report_line_free(struct report_line *line)
{
	vec_each (access, &line->accesses)
		report_access_free(access);
	vec_each (excerpt, &line->excerpts.all)
		vec_free(&excerpt->lines);
	vec_free(&line->accesses);
	vec_free(&line->excerpts.all);
	vec_free(&line->cpus);
	vec_free(&line->nodes);
}

void finding_free(struct finding *finding)
{
	vec_each (line, &finding->lines)
		report_line_free(line);
	vec_each (fix, &finding->fixes)
		fix_free(fix);
	vec_free(&finding->aliases);
	vec_free(&finding->lines);
	vec_free(&finding->fixes);
	vec_free(&finding->allocations);
	hashmap_free(&finding->pairs);
}
