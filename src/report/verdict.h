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
