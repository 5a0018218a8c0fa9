// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/words/scaling.h"
#include "output/html/html.h"
#include "output/view/runs.h"
#include "output/words/phrases.h"
#include "util/clock.h"

enum {
	USEFUL_COLOUR = 2,
	OTHER_COLOUR = 6,
	MAX_FUNCTIONS = 12,
	PLOT_WIDTH = 440,
	PLOT_HEIGHT = 220,
	PLOT_MARGIN = 36
};

static u32 colour_of(enum loss_cause cause)
{
	static const u32 colours[] = { [CAUSE_FALSE_SHARING] = 5,
				       [CAUSE_TRUE_SHARING] = 5,
				       [CAUSE_LOCK] = 1,
				       [CAUSE_IMBALANCE] = 0,
				       [CAUSE_SERIAL] = 0,
				       [CAUSE_KERNEL] = 4,
				       [CAUSE_IO] = 3 };

	return cause < ARRAY_SIZE(colours) ? colours[cause] : OTHER_COLOUR;
}

static void print_slice(FILE *out, const char *label, double share, u32 colour)
{
	html(out, "<span style='width:%.2f%%;background:var(--c%u)' title='%s: %.0f%%'>%s</span>",
	     100 * share, colour, label, 100 * share, label);
}

static void print_row_start(FILE *out, const char *label, double share, u32 colour)
{
	html(out,
	     "<tr><td><span class=chip style='background:var(--c%u)'>%s</span><td class=n>%.0f%%",
	     colour, label, 100 * share);
}

static void print_loss(FILE *out, const struct report *report, const struct scaling_loss *loss)
{
	AUTO_FREE char *subject = loss_subject_phrase(loss);
	AUTO_FREE char *detail = loss_detail_text(report, loss);
	AUTO_FREE char *gain = gain_phrase(loss->saving);

	print_row_start(out, cause_phrase(loss->cause), loss->saving.best, colour_of(loss->cause));
	html(out, "<td class=n>%s<td><code>%s</code><p class=soft>%s</p>\n", gain, subject, detail);
}

void print_losses_section(FILE *out, const struct report *report)
{
	const struct scaling *scaling = &report->scaling;
	AUTO_FREE char *headline = scaling_headline(report);
	double rest = share_of_small_losses(scaling);

	html(out, "<section><h2>Where the time went</h2><p class=soft>%s</p><div class=stack>",
	     headline);
	print_slice(out, "useful work", scaling->useful, USEFUL_COLOUR);
	vec_each (loss, &scaling->losses)
		if (loss_is_shown(loss))
			print_slice(out, cause_phrase(loss->cause), loss->saving.best,
				    colour_of(loss->cause));
	print_slice(out, "small losses", rest, OTHER_COLOUR);
	html(out, "</div><table class=wide><tr><th><th class=n>share<th class=n>without it<th>\n");
	print_row_start(out, "useful work", scaling->useful, USEFUL_COLOUR);
	html(out, "<td><td>\n");
	vec_each (loss, &scaling->losses)
		if (loss_is_shown(loss))
			print_loss(out, report, loss);
	html(out, "</table><h3>Hottest functions</h3><table>");
	for (size_t i = 0; i < MIN(scaling->functions.count, MAX_FUNCTIONS); i++) {
		AUTO_FREE char *share = share_phrase(scaling->functions.items[i].share);
		AUTO_FREE char *code = code_phrase(&scaling->functions.items[i]);

		html(out, "<tr><td class=n>%s<td><code>%s</code>\n", share, code);
	}
	html(out, "</table></section>\n");
}

struct plot {
	double cpus, speed_up; /* at the far ends of the axes */
};

static double plot_x(const struct plot *plot, double cpus)
{
	return PLOT_MARGIN + (PLOT_WIDTH - 2 * PLOT_MARGIN) * cpus / plot->cpus;
}

static double plot_y(const struct plot *plot, double speed_up)
{
	return PLOT_HEIGHT - PLOT_MARGIN -
	       (PLOT_HEIGHT - 2 * PLOT_MARGIN) * speed_up / plot->speed_up;
}

static void print_curve(FILE *out, const struct scaling *scaling)
{
	struct plot plot = { scaling->cpus, scaling->cpus };

	vec_each (run, &scaling->runs)
		plot.speed_up = fmax(plot.speed_up, run->speed_up);
	html(out,
	     "<section><h2>Speed-up by number of CPUs</h2><p class=soft>The dashed line is perfect scaling.</p><svg class=curve viewBox='0 0 %d %d' role=img>",
	     PLOT_WIDTH, PLOT_HEIGHT);
	html(out, "<path d='M%.1f %.1fV%.1fH%.1f'/>", plot_x(&plot, 0),
	     plot_y(&plot, plot.speed_up), plot_y(&plot, 0), plot_x(&plot, plot.cpus));
	html(out, "<path stroke-dasharray='4' d='M%.1f %.1fL%.1f %.1f'/><polyline points='",
	     plot_x(&plot, 1), plot_y(&plot, 1), plot_x(&plot, plot.cpus),
	     plot_y(&plot, plot.cpus));
	vec_each (run, &scaling->runs)
		if (run->speed_up > 0)
			html(out, "%.1f,%.1f ", plot_x(&plot, run->cpus),
			     plot_y(&plot, run->speed_up));
	html(out, "'/>");
	vec_each (run, &scaling->runs) {
		double x = plot_x(&plot, run->cpus), y = plot_y(&plot, run->speed_up);

		html(out, "<text x='%.1f' y='%.1f'>%u</text>", x, plot_y(&plot, 0) + 16, run->cpus);
		if (run->speed_up > 0)
			html(out,
			     "<circle cx='%.1f' cy='%.1f' r='4'/><text x='%.1f' y='%.1f'>%.2fx</text>\n",
			     x, y, x, y - 9, run->speed_up);
	}
	html(out, "</svg></section>\n");
}

static const struct {
	const char *label;
	u32 colour;
} doings[DOINGS] = {
	[DOING_WORK] = { "running", USEFUL_COLOUR },
	[DOING_SPIN] = { "spinning", 5 },
	[DOING_LOCK_WAIT] = { "asleep on a lock", 1 },
	[DOING_IO_WAIT] = { "waiting for I/O or a timer", 3 },
	[DOING_OTHER_WAIT] = { "otherwise asleep", OTHER_COLOUR },
};

static void print_thread(FILE *out, const struct report *report,
			 const struct thread_timeline *thread)
{
	AUTO_FREE char *label = thread_label(&report->threads, thread->tid);

	html(out,
	     "<tr><td class=n>%s<td class=wide><svg class=lane viewBox='0 0 %u 100' preserveAspectRatio=none>",
	     label, report->scaling.steps);
	for (int doing = 0; doing < DOINGS; doing++) {
		html(out, "<path fill='var(--c%u)' d='", doings[doing].colour);
		for (u32 step = 0; step < report->scaling.steps; step++) {
			const float *parts = thread->parts[step];
			float below = 0;

			for (int earlier = 0; earlier < doing; earlier++)
				below += parts[earlier];
			if (parts[doing] > 0)
				html(out, "M%u %.0fh1v-%.0fh-1z", step, 100 * (1 - below),
				     100 * parts[doing]);
		}
		html(out, "'/>");
	}
	html(out, "</svg>\n");
}

static void print_timeline(FILE *out, const struct report *report)
{
	html(out, "<section><h2>The threads over time</h2><p>");
	for (int doing = 0; doing < DOINGS; doing++)
		html(out, "<span class=chip style='background:var(--c%u)'>%s</span>",
		     doings[doing].colour, doings[doing].label);
	html(out, "</p><table class=wide>");
	vec_each (thread, &report->scaling.timeline)
		print_thread(out, report, thread);
	html(out,
	     "<tr><td><td><div class='ends soft'><span>0 s</span><span>%.2f s</span></div></table></section>\n",
	     seconds(report->scaling.wall_time));
}

void print_scaling_page(FILE *out, const struct report *report)
{
	CLEANUP(runs_view_free) struct runs_view view = view_notes(&report->scaling.notes);

	html_begin(out, report->summary.command);
	html(out, "<h1>Scaling</h1>");
	print_losses_section(out, report);
	if (report->scaling.basis == SCALING_MEASURED)
		print_curve(out, &report->scaling);
	if (report->scaling.timeline.count)
		print_timeline(out, report);
	html_end(out, &view.notes);
}
