// SPDX-License-Identifier: GPL-2.0-or-later
/* How soon the scheduler runs us. */
#pragma once

/* A short time slice gets us the CPU as soon as a thread stops. Kernels before 6.12 ignore it. */
void ask_for_low_latency(void);
/* Undoes that, which the next program that we start would inherit. */
void ask_for_usual_latency(void);
