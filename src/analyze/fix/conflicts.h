// SPDX-License-Identifier: GPL-2.0-or-later
/* The smallest change that would remove a finding. */
#pragma once

#include "analyze/report.h"

void advise(struct report *report, struct finding *finding);
