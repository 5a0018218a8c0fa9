// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/view/evidence.h"

#include "output/words/phrases.h"

#include <inttypes.h>

#define ADD(label_, ...)                                                                           \
	vec_push(items, { .label = label_, .text = pool_format(strings, __VA_ARGS__) })
#define LEAST_CALM_SHOWN 0.05 /* less would be printed as 0.0 */
#define KEEP(made) pool_take(strings, made)

static void add_proof(item_vec *items, struct pool *strings, const struct explanation *why)
{
	static const char *const proofs[] = {
		[EVIDENCE_NONE] = "",
		[EVIDENCE_WATCHPOINTS] = "Probes saw the line go back and forth between threads.",
		[EVIDENCE_SAMPLES] =
			"The samples show threads on the line at the same time, one of them writing.",
		[EVIDENCE_STRIDE] =
			"The samples show threads working through the same lines together, on different bytes.",
		[EVIDENCE_HARDWARE] = "The PMU saw accesses miss while the line changed hands.",
	};

	ADD("Why:", "%s", proofs[why->evidence]);
	if (why->probes && why->calm_probes < LEAST_CALM_SHOWN)
		ADD("Why:", "Of %u probes, %u saw a ping-pong.", why->probes, why->ping_pongs);
	else if (why->probes)
		ADD("Why:",
		    "Of %u probes, %u saw a ping-pong. The calm that they saw counts as %.1f whole probes.",
		    why->probes, why->ping_pongs, why->calm_probes);
}

void add_evidence(item_vec *items, struct pool *strings, const struct report *report,
		  const struct finding *finding)
{
	const struct explanation *why = &finding->explanation;
	double to_share = report_share(report, 1);

	add_proof(items, strings, why);
	ADD("Why:", "The accesses drew %s of %s. Contention explains %s of that.",
	    KEEP(share_phrase(why->heat * to_share)), report_unit(report),
	    KEEP(cost_phrase(why->part)));
	if (why->displaced.high > 0)
		ADD("Why:", "Its plain stores also stall later stores, for %s of %s.",
		    KEEP(cost_phrase(range_scaled(why->displaced, to_share))), report_unit(report));
	if (why->transfers > 0)
		ADD("Why:",
		    "Replayed, the accesses move the line %.0f times. With the fields on separate lines, "
		    "they make %.0f moves.",
		    why->transfers, why->transfers_apart);
}

static const char *subject_of(struct pool *strings, const struct unknown *unknown)
{
	static const char *const reasons[] = {
		[UNKNOWN_UNPROBED_LINE] = "was not probed enough",
		[UNKNOWN_SHARED_LINE] = "has several users, who were not seen side by side",
		[UNKNOWN_LINES] = "and others that the same code uses were not probed enough",
		[UNKNOWN_MANY_LINES] = "and many other cold lines were not probed enough",
		[UNKNOWN_COST] = "is contended, but may cost less than the threshold",
	};

	if (unknown->kind == UNKNOWN_ADDRESS)
		return "some accesses have no address";
	return pool_format(strings, "line %#" PRIx64 " %s", unknown->address,
			   reasons[unknown->kind]);
}

void add_unknowns(item_vec *items, struct pool *strings, const struct report *report)
{
	if (report->summary.unknown_share <= 0) {
		ADD("", "%s", "Every sampled line was judged.");
		return;
	}
	ADD("", "What stayed unknown could cost up to %s of %s in all.",
	    KEEP(share_phrase(report->summary.unknown_share)), report_unit(report));
	vec_each (unknown, &report->unknowns)
		ADD("", "Up to %s: %s (%s).",
		    KEEP(share_phrase(fmin(report_share(report, unknown->high), 1))),
		    subject_of(strings, unknown), KEEP(location_phrase(&unknown->where)));
}
