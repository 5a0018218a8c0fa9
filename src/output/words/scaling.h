// SPDX-License-Identifier: GPL-2.0-or-later
/* The words for where a run's time went. The caller frees a `char *`. */
#pragma once

#include "report/report.h"

const char *cause_phrase(enum loss_cause cause);
const char *cause_keyword(enum loss_cause cause);
/* "./app: 1.3x faster on 8 CPUs than on one (2.10 s against 2.73 s)". */
char *scaling_headline(const struct report *report);
/* "compact journal.c:40 via memcpy". */
char *code_phrase(const struct code_share *code);
/* "journal.lock, held by compact journal.c:40". */
char *loss_subject_phrase(const struct scaling_loss *loss);
/* What else is known of the loss, as sentences. May be empty. */
char *loss_detail_text(const struct report *report, const struct scaling_loss *loss);
/* "1.7x (1.5 to 1.9)". */
char *gain_phrase(struct range saving);
/* A smaller loss is shown only as a part of the rest. */
bool loss_is_shown(const struct scaling_loss *loss);
double share_of_small_losses(const struct scaling *scaling);
