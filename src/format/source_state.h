// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a source file is still the one that a recorded program was built from. */
#pragma once

enum source_state {
	SOURCE_UNCHANGED,
	SOURCE_NO_CHECKSUM,
	SOURCE_EDITED_AFTER_BUILD, /* and before the recording */
	SOURCE_CHANGED,		   /* since the recording */
	SOURCE_UNREADABLE,
};
