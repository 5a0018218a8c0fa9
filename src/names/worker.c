// SPDX-License-Identifier: GPL-2.0-or-later
#include "names/worker.h"

#include "format/columns.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

enum {
	/* Enough for the first names of a small program, even if it keeps every CPU busy. */
	HEAD_START_MICROSECONDS = 5000,
	MAX_CACHED_ANSWERS = 8192,
	READ_SIZE = 1 << 16,
	EXIT_WAIT_MILLISECONDS = 100,
};

/* The kinds of message, beside the tables of a recording. */
enum {
	MESSAGE_REQUEST = TABLE_COUNT,
	MESSAGE_END_OF_BATCH
};

struct message {
	u32 kind, rows;
	u32 size; /* of the bytes that follow */
};

typedef void message_handler(void *context, const struct message *message, const u8 *bytes);

static void put_message(byte_vec *out, struct message message, const void *bytes)
{
	vec_append(out, &message, sizeof(message));
	if (bytes)
		vec_append(out, bytes, message.size);
}

static void put_rows(byte_vec *out, enum table_id table, const void *rows, size_t count)
{
	struct coded_columns coded = {};

	if (!count)
		return;
	columns_encode(&coded, &schemas[table], rows, count);
	put_message(out, (struct message){ table, count, coded.bytes.count }, coded.bytes.items);
	vec_free(&coded.bytes);
	vec_free(&coded.breaks);
}

static void deliver_rows(const struct message *message, const u8 *bytes, struct sink *sink)
{
	const struct schema *schema = &schemas[message->kind];
	AUTO_FREE void *rows = allocate(message->rows, schema->row_size);

	if (columns_decode(schema, rows, message->rows, bytes, message->size))
		sink->take(sink, message->kind, rows, message->rows);
}

static void drop_first(byte_vec *bytes, size_t count)
{
	bytes->count -= count;
	memmove(bytes->items, bytes->items + count, bytes->count);
}

/* Both of these return false once the other side is gone. */
static bool send_some(int socket, byte_vec *unsent, int flags)
{
	ssize_t sent = unsent->count
			       ? send(socket, unsent->items, unsent->count, flags | MSG_NOSIGNAL)
			       : 0;

	if (sent > 0)
		drop_first(unsent, sent);
	return sent >= 0 || errno == EAGAIN || errno == EINTR;
}

static bool receive_some(int socket, byte_vec *received, int flags, message_handler *handle,
			 void *context)
{
	ssize_t got = recv(socket, vec_extend(received, READ_SIZE), READ_SIZE, flags);
	struct message message;
	size_t used = 0;

	received->count -= READ_SIZE - MAX(got, 0);
	if (got <= 0)
		return got < 0 && (errno == EAGAIN || errno == EINTR);
	while (received->count - used >= sizeof(message)) {
		memcpy(&message, received->items + used, sizeof(message));
		if (received->count - used - sizeof(message) < message.size)
			break;
		handle(context, &message, received->items + used + sizeof(message));
		used += sizeof(message) + message.size;
	}
	drop_first(received, used);
	return true;
}

/* The state of the worker's own process. */
struct service {
	struct sink answers;
	int socket;
	byte_vec unsent;
	struct recording given; /* facts and mappings */
	mapping_map mappings;
	struct modules modules;
	struct names names;
	size_t answered; /* since `names` was set up; it is not if this is 0 */
	u32 last_type;
};

static void queue_answer(struct sink *sink, enum table_id table, const void *rows, size_t count)
{
	put_rows(&CONTAINER_OF(sink, struct service, answers)->unsent, table, rows, count);
}

static void answer(struct service *self, const u8 *bytes)
{
	struct name_request request;

	memcpy(&request, bytes, sizeof(request));
	if (!self->answered++) {
		names_init(&self->names, &self->given, &self->modules, &self->answers);
		self->names.types.last_id = self->last_type;
	}
	vec_each (mapping, &self->given.mappings)
		hashmap_get(&self->mappings, mapping->id)->row = *mapping;
	self->given.mappings.count = 0;
	name_request_answer(&request, &self->mappings, &self->names);
}

/* What `names` has read points into the modules, so it goes when any of them is closed. */
static void trim_caches(struct service *self)
{
	size_t open_before = self->modules.open;

	modules_trim(&self->modules);
	if (self->answered &&
	    (self->modules.open < open_before || self->answered > MAX_CACHED_ANSWERS)) {
		self->last_type = self->names.types.last_id;
		names_free(&self->names);
		self->answered = 0;
	}
}

static void serve_message(void *context, const struct message *message, const u8 *bytes)
{
	struct service *self = context;

	/* A file may have been overwritten since the last batch. */
	if (!self->mappings.count)
		trim_caches(self);
	if (message->kind == MESSAGE_REQUEST) {
		answer(self, bytes);
	} else if (message->kind == MESSAGE_END_OF_BATCH) {
		hashmap_free(&self->mappings);
		put_message(&self->unsent, *message, nullptr);
	} else {
		deliver_rows(message, bytes, &self->given.sink);
	}
	while (self->unsent.count)
		if (!send_some(self->socket, &self->unsent, 0))
			_exit(0);
}

static void become_idle([[maybe_unused]] int signal)
{
	int saved = errno;

	sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){});
	errno = saved;
}

static void become_idle_after_head_start(void)
{
	sigset_t others;

	/* Signals from the terminal are meant for the program and the recorder. */
	sigfillset(&others);
	sigdelset(&others, SIGPROF);
	sigprocmask(SIG_SETMASK, &others, nullptr);
	sigaction(SIGPROF, &(struct sigaction){ .sa_handler = become_idle, .sa_flags = SA_RESTART },
		  nullptr);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = HEAD_START_MICROSECONDS },
		  nullptr);
}

[[noreturn]] static void serve(int socket)
{
	struct service service = { .answers = { queue_answer },
				   .socket = socket,
				   .modules.quick = true };
	byte_vec received = {};

	close_all_but(socket, socket);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, "memc2c-names");
	/* It faults if a file is cut short under it, and its core must not replace the program's.
	 */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	become_idle_after_head_start();
	recording_init(&service.given);
	while (receive_some(socket, &received, 0, serve_message, &service))
		continue;
	_exit(0);
}

bool name_worker_start(struct name_worker *worker, struct error *error)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(error, "cannot create a socket");

	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	pid_t pid = fork();

	if (pid < 0)
		return fail_errno(error, "cannot create a process");
	if (pid == 0)
		serve(theirs);
	*worker = (struct name_worker){ .pid = pid, .socket = take_fd(&ours) };
	return true;
}

void name_worker_add_rows(struct name_worker *worker, enum table_id table, const void *rows,
			  size_t count)
{
	put_rows(&worker->unsent, table, rows, count);
}

void name_worker_add_request(struct name_worker *worker, const struct name_request *request)
{
	put_message(&worker->unsent,
		    (struct message){ .kind = MESSAGE_REQUEST, .size = sizeof(*request) }, request);
	worker->busy = true;
}

void name_worker_end_batch(struct name_worker *worker)
{
	if (worker->busy)
		put_message(&worker->unsent, (struct message){ .kind = MESSAGE_END_OF_BATCH },
			    nullptr);
}

struct delivery {
	struct name_worker *worker;
	struct sink *sink;
};

static void take_answer(void *context, const struct message *message, const u8 *bytes)
{
	const struct delivery *delivery = context;

	if (message->kind == MESSAGE_END_OF_BATCH)
		delivery->worker->busy = false;
	else
		deliver_rows(message, bytes, delivery->sink);
}

bool name_worker_exchange(struct name_worker *worker, struct sink *sink)
{
	struct delivery delivery = { worker, sink };

	return receive_some(worker->socket, &worker->received, MSG_DONTWAIT, take_answer,
			    &delivery) &&
	       send_some(worker->socket, &worker->unsent, MSG_DONTWAIT);
}

void name_worker_kill(const struct name_worker *worker)
{
	if (worker->pid)
		kill(worker->pid, SIGKILL);
}

void name_worker_free(struct name_worker *worker)
{
	if (!worker->pid)
		return;
	name_worker_kill(worker);
	/* On a busy machine an idle process can take seconds to die. It is then left to init. */
	if (poll(&(struct pollfd){ .fd = worker->socket }, 1, EXIT_WAIT_MILLISECONDS) > 0)
		waitpid(worker->pid, nullptr, 0);
	close(worker->socket);
	vec_free(&worker->unsent);
	vec_free(&worker->received);
	worker->pid = 0;
}
