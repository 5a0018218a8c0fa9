// SPDX-License-Identifier: GPL-2.0-or-later
/* Names the traffic's buckets, and sums them by function, by object and by thread. */
#pragma once

#include "analyze/report.h"

void break_down_traffic(struct report *report);
void breakdown_free(struct breakdown *breakdown);
