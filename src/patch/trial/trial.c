// SPDX-License-Identifier: GPL-2.0-or-later
#include "patch/trial/trial.h"

#include "util/clock.h"

#include <fcntl.h>
#include <sys/mman.h>

static bool check_not_interrupted(struct trial *trial, struct error *error)
{
	target_wait(&trial->target, -1, 0);
	return !trial->target.interrupted || fail(error, "interrupted");
}

/* The child gets no input. It prints to `log`; if that is -1, only its errors are shown. */
static bool fork_redirected(struct trial *trial, int log, struct error *error)
{
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	const int given[] = { null, log < 0 ? null : log, log < 0 ? STDERR_FILENO : log };
	int saved[ARRAY_SIZE(given)];

	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		saved[fd] = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		dup2(given[fd], fd);
	}

	bool forked = target_fork(&trial->target, nullptr, error);

	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		dup2(saved[fd], fd);
		close_at(&saved[fd]);
	}
	return forked;
}

static bool run(struct trial *trial, int log, double *elapsed, struct error *error)
{
	struct target *target = &trial->target;

	if (!check_not_interrupted(trial, error) || !fork_redirected(trial, log, error))
		return false;

	u64 start = now();

	if (!target_release(target, error))
		return false;
	while (!target->ended)
		target_wait(target, -1, now() + SECOND);
	*elapsed = seconds(now() - start);
	return check_not_interrupted(trial, error);
}

static bool build(struct trial *trial, const char *step, struct error *error)
{
	char *const shell[] = { "/bin/sh", "-c", (char *)trial->build, nullptr };
	AUTO_CLOSE int log = memfd_create("build", MFD_CLOEXEC);
	AUTO_FREE char *path = format("/proc/self/fd/%d", log);
	byte_vec output = {};
	double elapsed;

	trial->on_step(step);
	trial->target.argv = shell;

	bool ran = run(trial, log, &elapsed, error);

	trial->target.argv = trial->command;
	if (ran && trial->target.end.status)
		read_whole_file(path, &output);
	free(trial->build_output);
	trial->build_output = (char *)output.items;
	return ran;
}

static bool build_original(struct trial *trial, struct error *error)
{
	if (!build(trial, "building the original", error))
		return false;
	if (trial->target.end.status) {
		AUTO_FREE char *how = target_failure_phrase(trial->target.end.status);

		return fail(error, "without any patch, the build %s", how);
	}
	trial->needs_build = false;
	return true;
}

static void add_product(struct trial *trial, const char *name)
{
	AUTO_FREE char *path = realpath(name, nullptr);
	struct product product = {};
	struct stat status;

	if (!path || stat(path, &status) || !S_ISREG(status.st_mode))
		return;
	vec_each (known, &trial->products)
		if (equal(known->path, path))
			return;
	if (!read_whole_file(path, &product.original)) {
		vec_free(&product.original);
		return;
	}
	product.path = checked(strdup(path));
	vec_push(&trial->products, product);
}

bool trial_begin(struct trial *trial, const string_vec *programs, struct error *error)
{
	if (!target_init(&trial->target, trial->command, error))
		return false;
	trial->journal = journal_create(error);
	if (trial->journal < 0 || !build_original(trial, error))
		return false;
	vec_each (program, programs)
		add_product(trial, *program);
	/* The program may be another than the recorded one, and follow a wrapper such as env. */
	for (char *const *word = trial->command; *word; word++)
		if (access(*word, X_OK) == 0)
			add_product(trial, *word);
	return true;
}

/* Reads the products of a patched build. False if none differs from the original. */
static bool take_patched_products(struct trial *trial)
{
	bool any_differs = false;

	vec_each (product, &trial->products) {
		const byte_vec *old = &product->original, *new = &product->patched;

		product->differs = read_whole_file(product->path, &product->patched) &&
				   (old->count != new->count ||
				    memcmp(old->items, new->items, old->count) != 0);
		any_differs |= product->differs;
	}
	trial->holds_patched = true;
	return any_differs;
}

static bool install_products(struct trial *trial, bool patched, struct error *error)
{
	if (trial->holds_patched == patched)
		return true;
	/* If this stops halfway, the originals must still be put back. */
	trial->holds_patched = true;
	vec_each (product, &trial->products) {
		const byte_vec *bytes = patched ? &product->patched : &product->original;

		if (product->differs &&
		    !replace_file(product->path, bytes->items, bytes->count, error))
			return false;
	}
	trial->holds_patched = patched;
	return true;
}

static bool time_runs(struct trial *trial, struct trial_result *result, struct error *error)
{
	for (size_t i = 0; i < 2 * (trial->runs + 1); i++) {
		bool patched = alternates_to_second(i), is_warm_up = i < 2;
		AUTO_FREE char *step = format("run %zu of %zu", i / 2, (size_t)trial->runs);
		double elapsed;

		trial->on_step(step);
		if (!install_products(trial, patched, error) || !run(trial, -1, &elapsed, error))
			return false;
		result->status = trial->target.end.status;
		if (result->status && !patched) {
			AUTO_FREE char *how = target_failure_phrase(result->status);

			return fail(error, "without any patch, %s %s", trial->command[0], how);
		}
		if (result->status) {
			result->outcome = TRIAL_RUN_FAILED;
			break;
		}
		if (!is_warm_up)
			moments_add(patched ? &result->after : &result->before, elapsed);
	}
	return true;
}

static void note_times(struct trial *trial, const edit_vec *edits)
{
	for (struct file_edits each = {}; edits_next_file(edits, &each);) {
		struct touched_source touched = { .file = each.file };
		bool is_known = false;

		vec_each (other, &trial->touched)
			is_known |= other->file == each.file;
		if (!is_known && stat(each.file->path, &touched.status) == 0)
			vec_push(&trial->touched, touched);
	}
}

/* File times tick coarsely, and a build must see a changed source as newer than what it made. */
static void await_next_file_time(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 20 * MILLISECOND }, nullptr);
}

/* The sources hold the patch only during the build. */
static bool build_patched(struct trial *trial, const edit_vec *edits, struct error *error)
{
	note_times(trial, edits);
	trial->needs_build = true;
	await_next_file_time();

	bool built = journal_apply(trial->journal, edits, error) &&
		     build(trial, "building with the patch", error);

	await_next_file_time();
	return journal_restore(trial->journal, nullptr, error) && built;
}

bool trial_measure(struct trial *trial, const edit_vec *edits, struct trial_result *result,
		   struct error *error)
{
	bool goes_on = build_patched(trial, edits, error);
	bool was_rebuilt = take_patched_products(trial);

	*result = (struct trial_result){ .status = trial->target.end.status };
	if (goes_on && result->status)
		result->outcome = TRIAL_BUILD_FAILED;
	else if (goes_on && !was_rebuilt)
		result->outcome = TRIAL_NOT_REBUILT;
	else if (goes_on)
		goes_on = time_runs(trial, result, error);
	return install_products(trial, false, error) && goes_on;
}

bool trial_end(struct trial *trial, struct error *error)
{
	if (trial->needs_build && !build_original(trial, error))
		return false;
	/* All is built from the originals again, so they can have their old times back. */
	vec_each (touched, &trial->touched) {
		const struct timespec times[] = { touched->status.st_atim,
						  touched->status.st_mtim };

		if (source_is_intact(touched->file))
			utimensat(AT_FDCWD, touched->file->path, times, 0);
	}
	return true;
}

void trial_free(struct trial *trial)
{
	journal_close(&trial->journal);
	target_close(&trial->target);
	vec_each (product, &trial->products) {
		free(product->path);
		vec_free(&product->original);
		vec_free(&product->patched);
	}
	vec_free(&trial->products);
	vec_free(&trial->touched);
	free(trial->build_output);
}

bool trial_pays(const struct trial_result *result)
{
	struct change change = change_between(&result->before, &result->after);

	return result->outcome == TRIAL_TIMED && change_is_real(change) && change.estimate < 0;
}
