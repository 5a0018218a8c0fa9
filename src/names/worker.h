// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A process that looks up names while the program runs. After its first few milliseconds it runs
 * at idle priority, where the kernel gives it spare time only, or 0.3% of a busy CPU. A thread
 * would not do: at that priority, it could hold a lock of the recorder's for seconds.
 */
#pragma once

#include "names/request.h"
#include "util/error.h"

/* None of the functions that talk to it ever waits. */
struct name_worker {
	pid_t pid; /* 0 if there is none */
	int socket;
	byte_vec unsent, received;
	bool busy; /* with a batch of requests */
};

bool name_worker_start(struct name_worker *worker, struct error *error);
/* Queues facts or mappings for the requests that follow. Mappings last until the batch ends. */
void name_worker_add_rows(struct name_worker *worker, enum table_id table, const void *rows,
			  size_t count);
void name_worker_add_request(struct name_worker *worker, const struct name_request *request);
void name_worker_end_batch(struct name_worker *worker);
/* Sends what it can of the queue, and gives the sink the names that have come. False if it died. */
bool name_worker_exchange(struct name_worker *worker, struct sink *sink);
/* Tells it to end. name_worker_free() then collects it. */
void name_worker_kill(const struct name_worker *worker);
void name_worker_free(struct name_worker *worker);
