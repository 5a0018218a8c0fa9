// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens the best backend that this machine allows, or the one that was asked for. */
#pragma once

#include "record/contention/collector.h"
#include "record/contention/samplers.h"
#include "tracer/tracer.h"

/* Appends the values of --backend, "auto" first, and then nullptr. */
void list_backend_names(string_vec *names);
/*
 * `fallback` gets a message if the user should know why something better was not used. Its code
 * says why perf events failed, also when nothing else fits.
 */
struct tracer *choose_tracer(const struct collector_options *options, const struct scope *scope,
			     struct target *target, struct error *fallback, struct error *error);
/* Sets `chosen`, to nullptr if the timer has to do. `samplers->stream` is nullptr without perf
 * events. */
bool choose_hardware(const struct collector_options *options, struct pmus *pmus,
		     struct samplers *samplers, const struct hardware_backend **chosen,
		     struct error *fallback, struct error *error);
