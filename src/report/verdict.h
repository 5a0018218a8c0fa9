// SPDX-License-Identifier: GPL-2.0-or-later
/* What is wrong with a line, and how that is known. */
#pragma once

/* These are bits: a mixed line has both kinds of sharing. */
enum verdict {
	VERDICT_FALSE_SHARING = 1,
	VERDICT_TRUE_SHARING = 2,
	VERDICT_MIXED = 3
};

enum evidence {
	EVIDENCE_NONE,
	EVIDENCE_WATCHPOINTS,
	EVIDENCE_SAMPLES,
	EVIDENCE_STRIDE,
	EVIDENCE_HARDWARE
};

/* Why something is neither proven contended nor proven clean. */
enum unknown_kind {
	UNKNOWN_UNPROBED_LINE, /* no probe had the chance to see its other users */
	UNKNOWN_SHARED_LINE,   /* several threads use it, but were not seen to side by side */
	UNKNOWN_LINES,	       /* likewise, the cold lines that the same code uses */
	UNKNOWN_MANY_LINES,    /* all the rest */
	UNKNOWN_ADDRESS,       /* samples whose address could not be found */
	UNKNOWN_COST	       /* it is contended, but may cost less than the threshold */
};
