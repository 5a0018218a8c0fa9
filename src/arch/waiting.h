// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a thread that stopped at an instruction was waiting rather than working. */
#pragma once

#include "arch/blame.h"

struct waiting {
	u8 activity; /* enum activity */
	/* If not 0, the activity holds only while one of these registers is not 0. */
	u32 failure_registers;
	struct memory_operand watched; /* by a spin; of kind 0 if that is not known */
};

/*
 * A spin is a short loop that stores nothing, and that pauses or carries nothing from one round to
 * the next. `before` is the instruction that precedes `ip`.
 */
struct waiting find_waiting(const struct arch *arch, const struct code_window *code, u64 ip,
			    const struct instruction *before);
enum activity waiting_activity(const struct waiting *waiting, const struct registers *registers);
