// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/html.h"

static const unsigned char page_style[] = {
#embed "style.css" suffix(, 0)
};

static void escape(FILE *out, const char *text)
{
	for (; *text; text++)
		if (strchr("<>&\"'", *text))
			fprintf(out, "&#%d;", *text);
		else
			fputc(*text, out);
}

/* What printf makes of the first `length` bytes of the pattern. */
static char *format_start(const char *pattern, size_t length, va_list arguments)
{
	AUTO_FREE char *start = checked(strndup(pattern, length));
	va_list copy;

	va_copy(copy, arguments);

	char *text = format_list(start, copy);

	va_end(copy);
	return text;
}

/*
 * Only the C library reads the arguments. It formats the pattern up to the end of each conversion
 * in turn, and what that adds to the text so far is escaped.
 */
void html(FILE *out, const char *pattern, ...)
{
	const char *at = pattern;
	size_t formatted = 0;
	va_list arguments;

	va_start(arguments, pattern);
	while (strchr(at, '%')) {
		size_t markup = strcspn(at, "%");

		fwrite(at, 1, markup, out);
		at += markup + 1;
		at += strcspn(at, "diouxXeEfFgGaAcspm%") + 1;

		AUTO_FREE char *text = format_start(pattern, at - pattern, arguments);

		escape(out, text + formatted + markup);
		formatted = strlen(text);
	}
	fputs(at, out);
	va_end(arguments);
}

static const char *class_of(enum style style)
{
	if (style == STYLE_DIM)
		return "soft";
	if (style == STYLE_GOOD)
		return "ok";
	return style == STYLE_WARNING ? "bad" : "";
}

void html_items(FILE *out, const item_vec *items)
{
	vec_each (item, items) {
		if (item->is_chart)
			continue;
		if (*item->label)
			html(out, "<p class='%s'><b>%s</b> %s</p>\n",
			     item->style == STYLE_GOOD ? "fix" : "", item->label, item->text);
		else
			html(out, "<p class='%s'>%s</p>\n", class_of(item->style), item->text);
	}
}

void html_begin(FILE *out, const char *title)
{
	html(out,
	     "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>"
	     "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<title>memc2c: %s</title>\n",
	     title);
	fprintf(out, "<style>%s</style>\n<body>", page_style);
}

void html_end(FILE *out, const item_vec *notes)
{
	html_items(out, notes);
	html(out, "<p class=soft>%s</p></body></html>\n", PACKAGE_STRING);
}
