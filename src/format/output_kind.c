// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/output_kind.h"

#include "format/chunk.h"

#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <sys/stat.h>

enum {
	HEAD_SIZE = 1024,
	COUNT_TAIL_SIZE = 160,
	GZIP_HEADER_SIZE = 10
};

/* The magic number, the method, and flags that announce only a comment after the header. */
#define GZIP_WITH_COMMENT "\x1f\x8b\x08\x10"

/* The start of a file. */
struct head {
	char text[HEAD_SIZE + 1];
	size_t size;
	bool executable;
};

static const char *const kind_names[] = {
	[OUTPUT_RECORDING] = "a recording", [OUTPUT_PAGE] = "a page",
	[OUTPUT_SARIF] = "a SARIF file",    [OUTPUT_COUNTS] = "a file of counts",
	[OUTPUT_BASELINE] = "a baseline",   [OUTPUT_METRICS] = "a file of metrics",
	[OUTPUT_PROFILE] = "a profile",	    [OUTPUT_TRACE] = "a trace",
};

static bool matches(const char *text, const char *pattern)
{
	regex_t compiled;

	if (regcomp(&compiled, pattern, REG_EXTENDED))
		return false;
	bool found = regexec(&compiled, text, 0, nullptr, 0) == 0;

	regfree(&compiled);
	return found;
}

/* As -x prints: it ends in the event, the time running, its percentage and a metric. */
static bool is_separated_count(const char *line)
{
	size_t length = strlen(line);

	/* Over a whole long line, the back-references would take seconds. */
	return matches(
		line + length - MIN(length, COUNT_TAIL_SIZE),
		"[[:alpha:]].*[0-9]([^0-9]+)[0-9]{1,3}\\.[0-9]{2}\\1([0-9]+\\.[0-9]{3}\\1.+|\\1)$");
}

/* Each form that src/output/text/counts.c prints. */
static bool holds_counts(const char *text)
{
	static const char *const first_lines[] = {
		"^ *counter +before +after +change",
		"^\\{.*\"counter-value\": ",
		"^\\{\"event\": .*\"before\": ",
		/* -I: the time, perhaps a thread or CPU, and a count in a wide column. */
		"^[ 0-9]{5}\\.[0-9]{6} .*  ([0-9][0-9,.]*|<not [a-z]+>) .{5} +[[:alpha:]]",
	};
	AUTO_FREE char *line = checked(strndup(text, strcspn(text, "\n")));

	for (size_t i = 0; i < ARRAY_SIZE(first_lines); i++)
		if (matches(line, first_lines[i]))
			return true;
	return is_separated_count(line) || starts_with(text, "\n Counts for ") ||
	       matches(text, "^before: [^\n]*\nafter:  ");
}

static bool is_of_kind(const struct head *head, enum output_kind kind)
{
	switch (kind) {
	case OUTPUT_RECORDING:
		return starts_with(head->text, FILE_MAGIC);
	case OUTPUT_PAGE:
		return matches(head->text, "^<!DOCTYPE html>.*<title>memc2c: ");
	case OUTPUT_SARIF:
		return matches(head->text, "^\\{.*\"driver\": \\{[ \n]*\"name\": \"memc2c\"");
	case OUTPUT_PROFILE:
		return starts_with(head->text, GZIP_WITH_COMMENT) &&
		       equal(head->text + GZIP_HEADER_SIZE, PROFILE_COMMENT);
	case OUTPUT_TRACE:
		return starts_with(head->text, "{\"otherData\":{\"creator\":\"memc2c\"}");
	case OUTPUT_COUNTS:
		return holds_counts(head->text);
	case OUTPUT_METRICS:
		return starts_with(head->text, "# HELP memc2c_");
	case OUTPUT_BASELINE:
		return matches(head->text, "^\\{[ \n]*\"schema\": [0-9]+,[ \n]*\"measures\": ");
	}
	return false;
}

/* A missing file has an empty head. */
static bool read_head(struct head *head, const char *path, struct error *error)
{
	struct stat status;

	*head = (struct head){};
	if (stat(path, &status))
		return errno == ENOENT || fail_errno(error, "cannot write %s", path);
	if (!S_ISREG(status.st_mode))
		return fail(error, "%s is %s; move it, or name another file to write to", path,
			    S_ISDIR(status.st_mode) ? "a directory" : "not an ordinary file");
	if (!status.st_size)
		return true;

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? -1 : read(fd, head->text, HEAD_SIZE);

	if (got < 0)
		return fail(error, "cannot tell what %s holds: %s; remove it, or name another file",
			    path, strerror(errno));
	head->size = got;
	head->executable = status.st_mode & S_IXUSR;
	return true;
}

static bool refuse(const struct head *head, const char *path, enum output_kind kind,
		   struct error *error)
{
	if (is_of_kind(head, OUTPUT_RECORDING) || starts_with(head->text, "PERFILE2"))
		return fail(error, "%s is a recording%s; name another file to write to", path,
			    starts_with(head->text, "PERFILE2") ? " of perf's" : "");
	return fail(error, "will not overwrite %s, which is not %s from memc2c; %s", path,
		    kind_names[kind],
		    head->executable ? "name a file to write to before the command"
				     : "name another file");
}

bool output_may_replace(const char *path, enum output_kind kind, struct error *error)
{
	struct head head;

	if (!read_head(&head, path, error))
		return false;
	return !head.size || is_of_kind(&head, kind) || refuse(&head, path, kind, error);
}

bool output_may_append_counts(const char *path, struct error *error)
{
	struct head head;

	if (!read_head(&head, path, error))
		return false;
	bool is_log = !head.executable && strlen(head.text) == head.size;

	for (enum output_kind kind = 0; kind < ARRAY_SIZE(kind_names); kind++)
		is_log &= !is_of_kind(&head, kind);
	return is_log || is_of_kind(&head, OUTPUT_COUNTS) ||
	       refuse(&head, path, OUTPUT_COUNTS, error);
}
