// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/contention/choice.h"

#include "record/contention/pmu_test.h"

#include <errno.h>
#include <signal.h>

/* The backends that sample with a timer. "generic" stands for the best of them. */
static const char *const generic_names[] = { "generic", "perf", "preload", "ptrace", nullptr };

static bool is_generic(const char *backend)
{
	return is_one_of(backend, generic_names);
}

void list_backend_names(string_vec *names)
{
	vec_push(names, "auto");
	vec_push(names, "hardware");
	for (size_t i = 0; hardware_backends[i]; i++)
		vec_push(names, hardware_backends[i]->name);
	for (size_t i = 0; generic_names[i]; i++)
		vec_push(names, generic_names[i]);
	vec_push(names, nullptr);
}

/* No backend lets a user observe somebody else's process, so there is nothing to fall back on. */
static bool has_foreign_process(const struct scope *scope)
{
	vec_each (pid, &scope->pids) {
		if (kill((pid_t)*pid, 0) != 0 && errno == EPERM)
			return true;
	}
	return false;
}

/* ptrace is never chosen unasked: nothing in a program's file shows that it cannot be harmed. */
static struct tracer *fall_back(const struct tracer_options *tracing, struct target *target,
				struct error *fallback, struct error *error)
{
	const struct error denial = *error;
	AUTO_FREE char *cause = checked(strndup(denial.message, strcspn(denial.message, ";")));
	struct tracer *tracer = preload_tracer_open(tracing, target, error);
	bool lacks_permission = denial.code == EACCES || denial.code == EPERM;

	error_set(fallback, denial.code ?: EINVAL, "using the preload backend: %s", cause);
	if (!tracer)
		error_set(error, 0, "nothing was run: %s, and %s",
			  lacks_permission ? cause : denial.message, error->message);
	return tracer;
}

struct tracer *choose_tracer(const struct collector_options *options, const struct scope *scope,
			     struct target *target, struct error *fallback, struct error *error)
{
	const struct tracer_options tracing = { arch_of_host(), scope, options->call_chains };
	const char *wanted = options->backend ?: "generic";
	bool needs_perf = scope->whole_cpus || options->events.count ||
			  options->hardware.kernel_only || !tracing.arch;

	if ((equal(wanted, "ptrace") || equal(wanted, "preload")) && needs_perf) {
		error_set(error, 0,
			  "%s works on x86-64 and arm64 only, and not with -a, -C, -e or -k",
			  wanted);
		return nullptr;
	}
	if (equal(wanted, "ptrace"))
		return ptrace_tracer_open(&tracing, target, error);
	if (equal(wanted, "preload"))
		return preload_tracer_open(&tracing, target, error);

	struct tracer *tracer = perf_tracer_open(&tracing, error);

	if (tracer || needs_perf || !equal(wanted, "generic"))
		return tracer;
	if (has_foreign_process(scope)) {
		error_set(error, 0, "the process is not yours; run as its owner or as root");
		return nullptr;
	}
	return fall_back(&tracing, target, fallback, error);
}

static bool explain_missing_pmu(const struct collector_options *options, struct error *error)
{
	const char *subject = options->backend ? "that backend" : "this architecture";

	if (options->hardware.kernel_only)
		subject = "-k";
	return fail(
		error,
		"%s needs a PMU that samples memory, and this machine has %s; see `memc2c doctor`",
		subject, options->backend ? "no such one" : "none");
}

bool choose_hardware(const struct collector_options *options, struct pmus *pmus,
		     struct samplers *samplers, const struct hardware_backend **chosen,
		     struct error *fallback, struct error *error)
{
	const char *wanted = options->backend;
	bool required =
		(wanted && !is_generic(wanted)) || options->hardware.kernel_only || !arch_of_host();

	*chosen = nullptr;
	for (const struct hardware_backend *const *backend = hardware_backends;
	     *backend && samplers->stream && !is_generic(wanted); backend++) {
		AUTO_VEC event_plan plan = {};

		if (wanted && !equal(wanted, "hardware") && !equal(wanted, (*backend)->name))
			continue;
		if (!(*backend)->plan(pmus, &options->hardware, &plan, error))
			return false;
		if (!plan.count)
			continue;
		/* One that gives no samples at all costs nothing, and may yet see the program. */
		if (test_pmu(*backend, pmus, samplers->stream->scope, error) !=
			    PMU_GIVES_NO_ADDRESSES &&
		    samplers_open_plan(samplers, *backend, &plan, error)) {
			*chosen = *backend;
			return true;
		}
		if (required)
			return fail(error, "%s cannot be used: %s", (*backend)->title,
				    error->message);
		error_set(fallback, 0, "using only the timer, since %s cannot be used: %s",
			  (*backend)->title, error->message);
		return true;
	}
	return !required || explain_missing_pmu(options, error);
}
