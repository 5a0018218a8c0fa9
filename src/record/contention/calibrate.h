// SPDX-License-Identifier: GPL-2.0-or-later
/* Measures what a transfer and an atomic add cost here, since machines differ tenfold. */
#pragma once

#include "model/machine.h"

/* Takes about 0.3 ms. Leaves the usual figures if two CPUs are not to be had at once. */
struct machine measure_machine(void);
