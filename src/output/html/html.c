// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/html.h"
#include "output/words/remarks.h"

/* The series are Okabe and Ito's colours, which colour-blind readers can tell apart. */
static const char style[] =
	":root{color-scheme:light dark;--bg:#f5f6f8;--card:#fff;--ink:#1a1f27;--soft:#59636f;--rule:#d9dee5;--bad:#b3420a;--ok:#00684b;--heat:0,114,178;"
	"--c0:#56b4e9;--c1:#e69f00;--c2:#35c29b;--c3:#d98fb8;--c4:#f0e442;--c5:#f08a4b;--c6:#b4b9c2}"
	"@media(prefers-color-scheme:dark){:root{--bg:#11151a;--card:#1b212a;--ink:#e5e9ef;--soft:#9ba6b4;--rule:#323b48;--bad:#ff9d5c;--ok:#5fd6b0;--heat:86,180,233}}"
	"*{box-sizing:border-box}body{margin:0 auto;padding:24px;max-width:1120px;font:15px/1.5 system-ui,sans-serif;background:var(--bg);color:var(--ink);overflow-wrap:anywhere}"
	"h1{font-size:24px;margin:0}h2{font-size:19px;margin:0}h3{font-size:12px;letter-spacing:.06em;text-transform:uppercase;color:var(--soft);margin:22px 0 8px}"
	"p{margin:6px 0}a{color:inherit}section{background:var(--card);border:1px solid var(--rule);border-radius:10px;padding:20px 24px;margin:18px 0;overflow-x:auto}"
	"code,pre,.line,.flame{font-family:ui-monospace,'DejaVu Sans Mono',monospace;font-size:13px}.soft{color:var(--soft)}.bad{color:var(--bad)}.ok{color:var(--ok)}"
	"table{border-collapse:collapse}.wide{width:100%}th{font-weight:500;color:var(--soft);font-size:13px;text-align:left}"
	"td,th{padding:4px 14px 4px 0;border-bottom:1px solid var(--rule)}.n{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}"
	".matrix td{text-align:center;padding:6px 12px;border:1px solid var(--rule);white-space:nowrap}.matrix th{border:0;padding:4px 8px}"
	".fix{border-left:4px solid var(--ok);background:var(--bg);padding:10px 14px;margin:14px 0;border-radius:0 6px 6px 0}"
	".line{display:grid;grid-template-columns:repeat(64,minmax(0,1fr));margin:6px 0 12px}.line small{grid-column:span 8;color:var(--soft);border-left:1px solid var(--soft);padding-left:3px}"
	".line div{height:52px;overflow:hidden;text-align:center;white-space:nowrap;text-overflow:ellipsis;color:#111;border:1px solid var(--card);border-radius:4px;padding-top:4px}"
	".line .idle{background:repeating-linear-gradient(135deg,var(--rule) 0 1px,transparent 1px 7px);border-color:var(--rule)}.line b{display:block}"
	".chip{display:inline-block;color:#111;border-radius:4px;padding:0 7px;margin:1px 3px 1px 0;font-size:13px;white-space:nowrap}"
	".pair{display:flex;gap:0 40px;flex-wrap:wrap}.pair>div{flex:1 1 340px;min-width:0}"
	".bars{display:flex;align-items:flex-end;gap:2px;height:72px;border-bottom:1px solid var(--soft)}.bars i{flex:1;background:rgb(var(--heat))}.ends{display:flex;justify-content:space-between}"
	"pre{margin:4px 0 10px;padding:8px 0;background:var(--bg);border-radius:6px;overflow-x:auto}pre span{display:block;padding:0 10px}pre i{font-style:normal;color:var(--soft);display:inline-block;width:4em}"
	"pre .hot{background:rgba(230,159,0,.25);font-weight:600}.states{display:flex;height:14px;min-width:180px}"
	".flame,.flame .above{display:flex;align-items:flex-end}.flame .node{min-width:0}.flame .above{width:100%}"
	".flame p{margin:0;padding:0 4px;height:22px;line-height:20px;color:#111;white-space:nowrap;overflow:hidden;text-overflow:ellipsis;border:1px solid var(--card);border-radius:3px}.flame p:hover{filter:brightness(1.15)}";

static void escape(FILE *out, const char *text)
{
	for (; *text; text++)
		if (strchr("<>&\"'", *text))
			fprintf(out, "&#%d;", *text);
		else
			fputc(*text, out);
}

void html(FILE *out, const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	for (const char *at = pattern; *at; at++)
		if (*at != '%' || *++at == '%')
			fputc(*at, out);
		else if (*at == 's')
			escape(out, va_arg(arguments, const char *));
		else if (*at == 'u')
			fprintf(out, "%u", va_arg(arguments, u32));
		else
			fprintf(out, "%.2f", va_arg(arguments, double));
	va_end(arguments);
}

void html_begin(FILE *out, const char *title)
{
	html(out,
	     "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>"
	     "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<title>memc2c: %s</title>\n",
	     title);
	fprintf(out, "<style>%s</style>\n<body>", style);
}

void html_end(FILE *out, const remark_vec *notes)
{
	vec_each (note, notes) {
		AUTO_FREE char *text = remark_text(note);

		html(out, "<p><b>Note:</b> %s</p>\n", text);
	}
	html(out, "<p class=soft>%s</p></body></html>\n", PACKAGE_STRING);
}
