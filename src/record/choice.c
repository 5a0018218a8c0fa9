// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/choice.h"

static bool is_generic(const char *backend)
{
	return backend &&
	       (equal(backend, "generic") || equal(backend, "perf") || equal(backend, "ptrace"));
}

struct tracer *choose_tracer(const struct collector_options *options, const struct scope *scope,
			     struct target *target, struct error *fallback, struct error *error)
{
	const struct tracer_options tracing = { arch_of_host(), scope, options->call_chains };
	const char *wanted = options->backend ?: "generic";
	bool needs_perf = scope->whole_cpus || options->events.count ||
			  options->hardware.kernel_only || !tracing.arch;
	struct tracer *tracer;

	if (equal(wanted, "ptrace") && needs_perf) {
		error_set(error, 0,
			  "ptrace works on x86-64 and arm64 only, and not with -a, -C, -e or -k");
		return NULL;
	}
	if (equal(wanted, "ptrace"))
		return ptrace_tracer_open(&tracing, target, error);
	if ((tracer = perf_tracer_open(&tracing, error)) || needs_perf || !equal(wanted, "generic"))
		return tracer;

	const struct error denial = *error;

	if ((tracer = ptrace_tracer_open(&tracing, target, error)))
		error_set(fallback, 0, "using ptrace: %.*s", (int)strcspn(denial.message, ";"),
			  denial.message);
	else
		error_set(error, 0, "%s. Also, %s", denial.message, error->message);
	return tracer;
}

bool choose_hardware(const struct collector_options *options, struct pmus *pmus,
		     struct samplers *samplers, const struct hardware_backend **chosen,
		     struct error *fallback, struct error *error)
{
	const char *wanted = options->backend;
	bool required =
		(wanted && !is_generic(wanted)) || options->hardware.kernel_only || !arch_of_host();

	*chosen = NULL;
	for (const struct hardware_backend *const *backend = hardware_backends;
	     *backend && samplers->stream && !is_generic(wanted); backend++) {
		AUTO_VEC event_plan plan = { 0 };

		if (wanted && !equal(wanted, "hardware") && !equal(wanted, (*backend)->name))
			continue;
		if (!(*backend)->plan(pmus, &options->hardware, &plan, error))
			return false;
		if (!plan.count)
			continue;
		if (samplers_open_plan(samplers, &plan, error)) {
			*chosen = *backend;
			return true;
		}
		error_set(required ? error : fallback, 0, "%s%s cannot be used: %s",
			  required ? "" : "using the timer, since ", (*backend)->title,
			  error->message);
		return !required;
	}
	return !required ||
	       fail(error,
		    "%s needs a PMU that samples memory, and this machine has %s; see `memc2c doctor`",
		    options->hardware.kernel_only ? "-k"
		    : wanted			  ? "that backend"
						  : "this architecture",
		    wanted ? "no such one" : "none");
}
