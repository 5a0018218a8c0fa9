// SPDX-License-Identifier: GPL-2.0-or-later
/* The sampling events besides the timer: the hardware's memory events, and those of `record -e`. */
#pragma once

#include "arch/hardware.h"
#include "events/companions.h"
#include "events/event_spec.h"

struct sampler {
	struct stream_event event;
	struct companion companion; /* holds the request, even if it never joins a visit */
	struct samplers *owner;
	const struct hardware_backend *backend; /* nullptr for an event of `record -e` */
	u32_vec cpus;				/* of its PMU; empty for all */
	u16 id;
	u8 origin, flags;
	u64 period; /* for samples that bring none */
	bool only_stores;
	bool whole_cpus; /* though the scope is narrower */
	void *aux;	 /* the state of the backend's aux_reader, or nullptr */
};

struct samplers {
	struct stream *stream;
	struct sink *out; /* takes the events' rows and the stacks */
	struct stack_numbers *stacks;
	/*
	 * `foreign` means that the sample may be of a process outside the scope. The period of one
	 * with SAMPLE_IN_BURST still lacks its share of the pauses.
	 */
	void (*take)(struct samplers *samplers, struct sample *sample, bool foreign);
	struct hardware_options options;
	bool call_chains;
	struct companions *companions; /* nullptr if the timer never makes visits */
	VEC(struct sampler *) all;
	u64 last_time;	   /* of anything that has one */
	u64 blank_samples; /* of a PMU, that named no access and were dropped */
	bool sees_kernel, has_physical;
	bool told_of_visits;
	bool from_exec; /* the events of `record -e` count from the program's first instruction */
};

/* Opens all of a plan or none of it, giving up what the kernel refuses where that is possible. */
bool samplers_open_plan(struct samplers *samplers, const struct hardware_backend *backend,
			const event_plan *plan, struct error *error);
bool samplers_open_event(struct samplers *samplers, const struct event_spec *spec,
			 struct error *error);
/* Samples the time in the kernel, if that is allowed. */
void samplers_try_kernel_clock(struct samplers *samplers);
void samplers_enable(const struct samplers *samplers, bool enabled);
/* Reads what does not come through the stream. Call it after draining that. */
void samplers_drain(struct samplers *samplers);
void samplers_close(struct samplers *samplers);
