// SPDX-License-Identifier: GPL-2.0-or-later
/* The words that every form of output uses for a report's values. The caller frees a `char *`. */
#pragma once

#include "report/difference.h"
#include "report/look.h"
#include "report/sleep_report.h"

const char *verdict_phrase(enum verdict verdict);
const char *verdict_keyword(enum verdict verdict);
const char *status_keyword(enum status status);
const char *kind_keyword(u8 kind);
const char *evidence_keyword(enum evidence evidence);
const char *outcome_keyword(enum outcome outcome);
/* "CPU time" or "sampled latency". */
const char *report_unit(const struct report *report);

const char *class_phrase(enum memory_class class);
const char *class_keyword(enum memory_class class);
/* "main-4120 in setup app.c:30", or "". */
char *first_touch_phrase(const struct report *report, const struct first_touch *touch);
/* "0-3,8". */
char *list_phrase(const u32_vec *sorted);

/* "97%", "0.4%". */
char *share_phrase(double share);
/* "about 40% (25 to 60)". */
char *cost_phrase(struct range share);
/* "0.84 s", "12 ms". */
char *duration_phrase(u64 nanoseconds);
/* "worker-4121", "4121,4122" or "12 threads". */
char *threads_phrase(const struct report *report, const u32_vec *tids);
/* "visit app.c:12 via pthread_mutex_lock". */
char *location_phrase(const struct location *where);

/* "./app: 2 threads ran in parallel for 0.84 s; 835 samples (timer + watchpoints)". */
char *headline_phrase(const struct report *report);
/* The key, and the name as a comment if it says more: "stats.in  # stats.in, stats.out". */
char *finding_title(const struct finding *finding);
/* "producer-4121 against consumer-4122". */
char *thread_pair_phrase(const struct report *report, const struct thread_pair *pair);
/* The first few pairs. */
char *thread_pairs_phrase(const struct report *report, const struct finding *finding);
/* One character for each part of the run: denser where the finding took more. */
char *timeline_strip(const struct finding *finding);
/* The same for the last intervals of `top`. */
char *trend_strip(struct trend trend);
char *timeline_legend(const struct report *report, const struct finding *finding);
/* One character for each byte of the line: the label of its access, or a dot. */
char *byte_map(const struct report *report, const struct report_line *line);
/* Of a thread that sleeps or wakes another: "worker-4121", "an interrupt". */
char *sleeper_label(const struct sleep_report *report, u32 tid);
