// SPDX-License-Identifier: GPL-2.0-or-later
#include "names/namer.h"

#include "util/clock.h"
#include "util/text.h"

#include <sys/wait.h>

/* A short run is named at its end only. In a long one the batches thin out. */
#define FIRST_BATCH (300 * MILLISECOND)
#define MIN_BATCH_INTERVAL (200 * MILLISECOND)
#define MAX_BATCH_INTERVAL (5 * SECOND)
#define EXCHANGE_INTERVAL (20 * MILLISECOND)

enum {
	BATCH_SIZE = 64,       /* of each kind of request */
	INTERVALS_PER_RUN = 8, /* the time between batches is this part of the run so far */
};

static void observe_rows(struct sink *sink, enum table_id table, const void *rows, size_t count)
{
	struct namer *self = CONTAINER_OF(sink, struct namer, observer);

	shortlist_take(&self->shortlist, table, rows, count);
	if (table == TABLE_FACTS)
		self->facts.sink.take(&self->facts.sink, table, rows, count);
}

static void take_rows(struct sink *sink, enum table_id table, const void *rows, size_t count)
{
	struct namer *self = CONTAINER_OF(sink, struct namer, sink);

	self->out->take(self->out, table, rows, count);
	observe_rows(&self->observer, table, rows, count);
}

static void take_answers(struct sink *sink, enum table_id table, const void *rows, size_t count)
{
	struct namer *self = CONTAINER_OF(sink, struct namer, answers);

	for (size_t i = 0; table == TABLE_TYPES && i < count; i++)
		self->last_type = MAX(self->last_type, ((const struct type_row *)rows)[i].id);
	self->out->take(self->out, table, rows, count);
}

void namer_init(struct namer *namer, struct sink *out)
{
	*namer = (struct namer){ .sink = { take_rows },
				 .observer = { observe_rows },
				 .out = out,
				 .answers = { take_answers } };
	recording_init(&namer->facts);
}

void namer_start_worker(struct namer *namer)
{
	struct error error;

	if (!name_worker_start(&namer->worker, &error))
		error_set(&namer->warning, error.code,
			  "names were stored only at the end of the run: %s", error.message);
}

static void pass_on(struct sink *sink, enum table_id table, const void *rows, size_t count)
{
	struct sink *out = CONTAINER_OF(sink, struct namer, sink)->out;

	out->take(out, table, rows, count);
}

void namer_bypass(struct namer *namer)
{
	namer->sink.take = pass_on;
}

void namer_restart(struct namer *namer)
{
	pid_t worker = namer->worker.pid;

	if (namer->former_worker)
		waitpid(namer->former_worker, nullptr, WNOHANG);
	namer_free(namer);
	namer_init(namer, namer->out);
	namer->former_worker = worker;
	namer_start_worker(namer);
}

struct batch {
	struct namer *namer;
	u32_vec mappings_sent;
};

static void send_mapping(struct batch *batch, u32 id)
{
	const struct mapping *mapping = mapping_by_id(&batch->namer->shortlist.mappings, id);

	/* Reading the kernel's symbols would keep the worker from the program's for too long. */
	if (!mapping || mapping->pid == KERNEL_PID || u32_vec_has(&batch->mappings_sent, id))
		return;
	vec_push(&batch->mappings_sent, id);
	name_worker_add_rows(&batch->namer->worker, TABLE_MAPPINGS, mapping, 1);
}

static void send_request(void *context, const struct name_request *request)
{
	struct batch *batch = context;

	send_mapping(batch, request->mapping);
	send_mapping(batch, request->image);
	for (size_t i = 0; i < request->caller_count; i++)
		send_mapping(batch, request->caller_mappings[i]);
	name_worker_add_request(&batch->namer->worker, request);
}

static void queue_batch(struct namer *self)
{
	struct batch batch = { .namer = self };

	for (; self->facts_sent < self->facts.facts.count; self->facts_sent++)
		name_worker_add_rows(&self->worker, TABLE_FACTS,
				     &self->facts.facts.items[self->facts_sent], 1);
	shortlist_each_new(&self->shortlist, BATCH_SIZE, send_request, &batch);
	name_worker_end_batch(&self->worker);
	vec_free(&batch.mappings_sent);
}

void namer_tick(struct namer *namer, u64 time)
{
	if (!namer->began) {
		namer->began = time;
		namer->next_batch = time + FIRST_BATCH;
	}
	if (!namer->worker.pid || time < namer->next_exchange)
		return;
	namer->next_exchange = time + EXCHANGE_INTERVAL;
	if (!namer->worker.busy && time >= namer->next_batch) {
		u64 interval = MAX((time - namer->began) / INTERVALS_PER_RUN, MIN_BATCH_INTERVAL);

		namer->next_batch = time + MIN(interval, MAX_BATCH_INTERVAL);
		queue_batch(namer);
	}
	if (namer->worker.busy && !name_worker_exchange(&namer->worker, &namer->answers)) {
		error_set(
			&namer->warning, 0,
			"the process that looks up names died during the run, so the rest were stored only at its end");
		namer->next_exchange = UINT64_MAX;
	}
}

struct last_pass {
	const mapping_map *mappings;
	struct names names;
	string_vec lost_files;
};

/* Generated code lives in files that were never programs. */
static bool is_program_file(const struct mapping *mapping)
{
	return mapping_is_file(mapping) && !starts_with(mapping->path, "/memfd:") &&
	       !starts_with(mapping->path, "/dev/zero") && !starts_with(mapping->path, "/SYSV") &&
	       !starts_with(mapping->path, "/anon_hugepage");
}

static void note_if_lost(struct last_pass *pass, u32 id)
{
	const struct mapping *mapping = mapping_by_id(pass->mappings, id);

	if (mapping && is_program_file(mapping) && !modules_get(pass->names.modules, mapping))
		string_vec_add(&pass->lost_files, mapping->path);
}

static void answer(void *context, const struct name_request *request)
{
	struct last_pass *pass = context;

	name_request_answer(request, pass->mappings, &pass->names);
	if (pass->names.modules->quick)
		return;
	note_if_lost(pass, request->mapping);
	for (size_t i = 0; i < request->caller_count; i++)
		note_if_lost(pass, request->caller_mappings[i]);
}

static void warn_of_lost_files(struct namer *self, const string_vec *files)
{
	AUTO_FREE char *list = text_join(files, ", ", " and ", 3);
	AUTO_FREE char *printable = text_printable(list);

	error_set(&self->warning, 0,
		  "could not store all the names in %s: deleted, changed or unreadable", printable);
}

void namer_finish(struct namer *namer, struct modules *modules)
{
	struct last_pass pass = { .mappings = &namer->shortlist.mappings };

	/* Its last answers may be all there is of a file that has been overwritten since. */
	if (namer->worker.busy)
		name_worker_exchange(&namer->worker, &namer->answers);
	name_worker_kill(&namer->worker);
	modules_trim(modules);
	names_init(&pass.names, &namer->facts, modules, namer->out);
	pass.names.types.last_id = namer->last_type;
	shortlist_each_essential(&namer->shortlist, answer, &pass);
	/* The timer's other samples are seldom shown, and not worth a download. */
	modules->quick = !namer->shortlist.has_events;
	shortlist_each_other(&namer->shortlist, answer, &pass);
	modules->quick = false;
	if (pass.lost_files.count)
		warn_of_lost_files(namer, &pass.lost_files);
	vec_free(&pass.lost_files);
	names_free(&pass.names);
}

void namer_free(struct namer *namer)
{
	name_worker_free(&namer->worker);
	shortlist_free(&namer->shortlist);
	recording_free(&namer->facts);
}
