// SPDX-License-Identifier: GPL-2.0-or-later
/* Names the traffic's buckets, and sums them by function, by object and by thread. */
#pragma once

#include "analyze/findings/analysis.h"

void break_down_traffic(struct analysis *analysis);
