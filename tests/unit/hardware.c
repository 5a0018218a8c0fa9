// SPDX-License-Identifier: GPL-2.0-or-later
#include "fake_kernel.h"
#include "pmus.h"

#include "arch/arm64/spe_buffers.h"
#include "events/event.h"
#include "format/data_source.h"
#include "format/spe_packets.h"
#include "record/contention/attribute.h"
#include "record/contention/choice.h"
#include "record/contention/pmu_test.h"

#include <errno.h>

enum {
	CHILD = 4242
};

#define CHILD_THREAD ((u64)CHILD << 32 | CHILD)
#define INTEL_HITM 0x10668800842

struct bench {
	struct fake_kernel kernel;
	struct scope scope;
	struct stream stream;
	struct samplers samplers;
	struct recording rows;
	struct collector_options options;
	const struct hardware_backend *chosen;
	struct error fallback, error;
};

static void keep_sample(struct samplers *samplers, struct sample *sample,
			[[maybe_unused]] bool foreign)
{
	sink_put(samplers->out, TABLE_SAMPLES, sample);
}

/* Chooses a backend for the described machine, of four CPUs. */
static bool choose(struct bench *bench)
{
	CLEANUP(pmus_free) struct pmus pmus = { .root = scratch() };

	scratch_file("sys/devices/system/cpu/online", "0-3");
	fake_kernel_enter(&bench->kernel);
	recording_init(&bench->rows);
	bench->scope = (struct scope){ .root = scratch(), .launched = CHILD };
	assert_true(scope_resolve(&bench->scope, &bench->error) &&
		    stream_open(&bench->stream, &bench->scope, 1 << 16, &bench->error));
	bench->samplers = (struct samplers){ .stream = &bench->stream,
					     .out = &bench->rows.sink,
					     .take = keep_sample,
					     .options = bench->options.hardware };
	return choose_hardware(&bench->options, &pmus, &bench->samplers, &bench->chosen,
			       &bench->fallback, &bench->error);
}

static void bench_free(struct bench *bench)
{
	samplers_close(&bench->samplers);
	stream_close(&bench->stream);
	scope_free(&bench->scope);
	recording_free(&bench->rows);
	fake_kernel_leave(&bench->kernel);
}

#define BENCH(...) CLEANUP(bench_free) struct bench bench = { __VA_ARGS__ }

static void drain(struct bench *bench)
{
	stream_drain(&bench->stream, &bench->rows.sink);
	samplers_drain(&bench->samplers);
}

static void describe_skylake(void)
{
	describe_intel_core("cpu", "type=4", "events/mem-loads=event=0xcd,umask=0x1,ldlat=3",
			    "events/mem-stores=event=0xd0,umask=0x82");
}

TEST(pebs_opens_exactly_these_attributes)
{
	BENCH(.options.hardware = { .min_latency = 50, .user_only = true });
	describe_skylake();
	assert_true(choose(&bench));
	assert_ptr_equal(bench.chosen, &pebs_backend);

	struct perf_event_attr expected = {
		.type = CPU_TYPE,
		.size = sizeof(expected),
		.config = 0x1cd,
		.config1 = 50,
		.sample_freq = HARDWARE_FREQUENCY,
		.freq = 1,
		.sample_type = STREAM_SAMPLE_TYPE | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD |
			       PERF_SAMPLE_DATA_SRC | SAMPLE_TYPE_WEIGHT_STRUCT |
			       PERF_SAMPLE_PHYS_ADDR,
		.disabled = 1,
		.inherit = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.exclude_callchain_kernel = 1,
		.precise_ip = 2,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};

	assert_memory_equal(&fake_event(&bench.kernel, CPU_TYPE, 0x1cd, 3)->attr, &expected,
			    sizeof(expected));
	expected.config = 0x82d0;
	expected.config1 = 0;
	assert_memory_equal(&fake_event(&bench.kernel, CPU_TYPE, 0x82d0, 0)->attr, &expected,
			    sizeof(expected));
	assert_int_equal(fake_event(&bench.kernel, CPU_TYPE, 0x82d0, 0)->tid, CHILD);
}

TEST(hybrid_cores_get_their_own_events_and_the_leader)
{
	BENCH();
	describe_alder_lake();
	assert_true(choose(&bench));
	for (int cpu = 0; cpu < 2; cpu++) {
		assert_int_equal(fake_event(&bench.kernel, CPU_TYPE, 0x1cd, cpu)->group_fd,
				 fake_event(&bench.kernel, CPU_TYPE, 0x8203, cpu)->fd);
		assert_int_equal(
			fake_event(&bench.kernel, CPU_TYPE, 0x8203, cpu)->attr.sample_period, 0);
		assert_int_equal(fake_event(&bench.kernel, CPU_TYPE, 0x2cd, cpu)->group_fd, -1);
		assert_int_equal(fake_event(&bench.kernel, ATOM_TYPE, 0x5d0, cpu + 2)->attr.config1,
				 30);
	}

	size_t on_child = 0;

	vec_each (event, &bench.kernel.events)
		on_child += event->tid == CHILD && event->attr.type != PERF_TYPE_SOFTWARE;
	assert_int_equal(on_child, 2 * 3 + 2 * 2);
}

static int as_an_old_kernel_to_a_user(const struct perf_event_attr *attr, [[maybe_unused]] int tid,
				      [[maybe_unused]] int group_fd)
{
	if (attr->sample_type & SAMPLE_TYPE_WEIGHT_STRUCT)
		return EINVAL;
	if (!attr->exclude_kernel || !attr->exclude_callchain_kernel ||
	    (attr->sample_type & PERF_SAMPLE_PHYS_ADDR))
		return EACCES;
	return attr->precise_ip > 1 ? EOPNOTSUPP : 0;
}

TEST(what_the_kernel_refuses_is_given_up_and_the_ring_still_parses)
{
	BENCH(.kernel.judge = as_an_old_kernel_to_a_user);
	describe_skylake();
	assert_true(choose(&bench));

	const struct fake_event *loads = fake_event(&bench.kernel, CPU_TYPE, 0x1cd, 2);

	assert_int_equal(loads->attr.precise_ip, 1);
	assert_true(loads->attr.sample_type & PERF_SAMPLE_WEIGHT);
	FAKE_RECORD(loads, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, fake_event_id(loads),
		    0x401000, CHILD_THREAD, 77, 0x602040, 2, 1000, 150, INTEL_HITM);
	FAKE_RECORD(loads, PERF_RECORD_LOST, 0, 0, 9, CHILD_THREAD, 78, 2, fake_event_id(loads));
	drain(&bench);
	assert_int_equal(bench.rows.samples.count, 1);
	assert_int_equal(bench.rows.samples.items->address, 0x602040);
	assert_int_equal(bench.rows.samples.items->latency, 150);
	assert_int_equal(bench.rows.samples.items->cpu, 2);
	assert_int_equal(sample_class(bench.rows.samples.items), LOAD_LOCAL_HITM);
	assert_int_equal(bench.rows.losses.items->count, 9);
}

TEST(the_kernel_is_not_given_up_if_it_was_asked_for)
{
	BENCH(.kernel.judge = as_an_old_kernel_to_a_user, .options.hardware.kernel_only = true);
	describe_skylake();
	assert_false(choose(&bench));
	assert_contains(bench.error.message, "needs root");
}

static int as_a_guest_without_pebs(const struct perf_event_attr *attr, [[maybe_unused]] int tid,
				   [[maybe_unused]] int group_fd)
{
	return attr->precise_ip ? EOPNOTSUPP : 0;
}

TEST(hardware_that_cannot_be_opened_falls_back_and_says_why)
{
	BENCH(.kernel.judge = as_a_guest_without_pebs);
	describe_skylake();
	assert_true(choose(&bench));
	assert_null(bench.chosen);
	assert_int_equal(bench.samplers.all.count, 0);
	assert_contains(bench.fallback.message,
			"using only the timer, since Intel PEBS cannot be used: cpu/mem-loads");
}

TEST(a_backend_that_was_asked_for_is_not_replaced)
{
	BENCH(.options.backend = "ibs");
	describe_skylake();
	assert_false(choose(&bench));
	assert_contains(bench.error.message, "memc2c doctor");
}

static int as_linux_6_1_ibs(const struct perf_event_attr *attr, int tid,
			    [[maybe_unused]] int group_fd)
{
	return attr->type == IBS_TYPE && (attr->exclude_kernel || attr->exclude_hv || tid != -1)
		       ? EINVAL
		       : 0;
}

TEST(old_ibs_samples_whole_cpus_and_we_do_the_filtering)
{
	BENCH(.kernel.judge = as_linux_6_1_ibs, .options.hardware.user_only = true);
	PMU("ibs_op", "type=11", "format/cnt_ctl=config:19");
	assert_true(choose(&bench));

	const struct fake_event *ops = fake_event(&bench.kernel, IBS_TYPE, 0, 1);
	const struct {
		u16 mode;
		u64 source;
	} taken[] = { { PERF_RECORD_MISC_KERNEL, 0x29808042 },
		      { PERF_RECORD_MISC_USER, 0x1e05080021 },
		      { PERF_RECORD_MISC_USER, 0x29808042 } };

	assert_int_equal(ops->attr.inherit + ops->attr.precise_ip, 0);
	assert_true(bench.samplers.all.items[0]->whole_cpus);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		FAKE_RECORD(ops, PERF_RECORD_SAMPLE, taken[i].mode, fake_event_id(ops), 0x401000,
			    CHILD_THREAD, i, 0x602040, 1, 1000, 150, taken[i].source, 0x5040);
	drain(&bench);
	assert_int_equal(bench.rows.samples.count, 1);
	assert_int_equal(sample_class(bench.rows.samples.items), LOAD_LOCAL_HITM);
	assert_int_equal(bench.rows.samples.items->physical, 0x5040);
}

TEST(new_ibs_filters_for_an_ordinary_user)
{
	BENCH(.kernel.judge = as_an_old_kernel_to_a_user);
	PMU("ibs_op", "type=11", "format/swfilt=config2:0", "format/ldlat=config1:0-11");
	assert_true(choose(&bench));
	assert_int_equal(fake_event(&bench.kernel, IBS_TYPE, 0, 0)->attr.config2, 1);
	assert_int_equal(fake_event(&bench.kernel, IBS_TYPE, 0, 0)->attr.config1, 0);
}

#define NO_SOURCE 0x1e05080021

static void give_sample(const struct fake_event *event, u64 address, u64 source)
{
	if (event->attr.sample_type & PERF_SAMPLE_DATA_SRC)
		FAKE_RECORD(event, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, fake_event_id(event),
			    0x401000, CHILD_THREAD, 77, address, event->cpu, 1000, 150, source, 0);
}

/* As IBS before Linux 6.1 does, and PEBS in a KVM guest. */
static void give_blank_sample(const struct fake_event *event)
{
	give_sample(event, 0, NO_SOURCE);
}

static void give_sample_of_test_loop(const struct fake_event *event)
{
	give_blank_sample(event);
	give_sample(event, (uintptr_t)&pmu_test_words[3], INTEL_HITM);
}

TEST(a_pmu_that_gives_no_addresses_is_left_closed)
{
	BENCH(.kernel.on_enable = give_blank_sample);
	PMU("ibs_op", "type=11", "format/cnt_ctl=config:19");
	assert_true(choose(&bench));
	assert_null(bench.chosen);
	assert_int_equal(bench.samplers.all.count, 0);
	assert_contains(bench.fallback.message, "no addresses");
}

TEST(a_pmu_that_was_asked_for_and_gives_no_addresses_is_an_error)
{
	BENCH(.kernel.on_enable = give_blank_sample, .options.backend = "pebs");
	describe_skylake();
	assert_false(choose(&bench));
	assert_contains(bench.error.message, "no addresses");
}

TEST(a_pmu_passes_its_test_only_with_an_address_of_the_loop)
{
	BENCH();
	CLEANUP(pmus_free) struct pmus pmus = { .root = scratch() };

	describe_skylake();
	assert_true(choose(&bench));
	assert_int_equal(test_pmu(&ibs_backend, &pmus, &bench.scope, &bench.error), PMU_ABSENT);
	assert_int_equal(test_pmu(&pebs_backend, &pmus, &bench.scope, &bench.error), PMU_SILENT);
	bench.kernel.on_enable = give_sample_of_test_loop;
	assert_int_equal(test_pmu(&pebs_backend, &pmus, &bench.scope, &bench.error), PMU_WORKS);
	bench.kernel.judge = as_a_guest_without_pebs;
	assert_int_equal(test_pmu(&pebs_backend, &pmus, &bench.scope, &bench.error), PMU_REFUSED);
}

TEST(stores_of_e_cores_are_stores_though_the_kernel_says_load)
{
	BENCH();
	describe_alder_lake();
	assert_true(choose(&bench));
	give_sample(fake_event(&bench.kernel, ATOM_TYPE, 0x6d0, 2), 0x602040, INTEL_HITM);
	drain(&bench);
	assert_int_equal(bench.rows.samples.count, 1);
	assert_int_equal(bench.rows.samples.items->kind, ACCESS_WRITE);
	assert_int_equal(sample_class(bench.rows.samples.items), STORE_MISS);
	assert_int_equal(bench.rows.samples.items->period, 1000);
}

TEST(an_add_to_memory_writes_though_ibs_says_load)
{
	static const u8 code[4096] = { 0x48, 0x01, 0x07 }; /* add %rax,(%rdi) */
	CLEANUP(recording_free) struct recording rows;
	CLEANUP(live_free) struct live_state live;
	CLEANUP(attributor_free) struct attributor attributor = { &arch_x86_64, .live = &live };
	struct sample sample = { .ip = (uintptr_t)code, .pid = getpid(), .kind = ACCESS_READ };

	recording_init(&rows);
	live_init(&live, &arch_x86_64, &rows.sink);
	live_take(&live, TABLE_MAPPINGS,
		  &(struct mapping){ .start = sample.ip,
				     .size = sizeof(code),
				     .path = "//anon",
				     .pid = sample.pid,
				     .flags = MAPPING_EXECUTABLE });
	attribute_hardware(&attributor, &sample);
	assert_int_equal(sample.kind, ACCESS_READ | ACCESS_WRITE);
	assert_int_equal(sample.size, 8);
}

TEST(the_frequency_stays_within_the_limit_of_the_kernel)
{
	BENCH();
	describe_skylake();
	scratch_file("proc/sys/kernel/perf_event_max_sample_rate", "750");
	assert_true(choose(&bench));
	assert_int_equal(fake_event(&bench.kernel, CPU_TYPE, 0x1cd, 0)->attr.sample_freq, 750);

	const struct event_spec cycles = { .name = "cycles",
					   .attr = event_attr(PERF_TYPE_HARDWARE, 0) };

	assert_true(samplers_open_event(&bench.samplers, &cycles, &bench.error));
	assert_int_equal(fake_event(&bench.kernel, PERF_TYPE_HARDWARE, 0, 0)->attr.sample_freq,
			 750);
}

static int as_if_its_cpus_were_offline(const struct perf_event_attr *attr, [[maybe_unused]] int tid,
				       [[maybe_unused]] int group_fd)
{
	return attr->type == CPU_TYPE ? ENODEV : 0;
}

TEST(a_pmu_that_opens_on_no_cpu_is_not_chosen)
{
	BENCH(.kernel.judge = as_if_its_cpus_were_offline);
	describe_skylake();
	assert_true(choose(&bench));
	assert_null(bench.chosen);
	assert_contains(bench.fallback.message, "no online CPU has it");
}

TEST(power_uses_its_marked_events)
{
	BENCH();
	PMU("cpu", "type=4", "format/event=config:0-59", "format/mark=config:8",
	    "events/mem-loads=event=0x35340401e0", "events/mem-stores=event=0x353c0401e0");
	assert_true(choose(&bench));
	assert_ptr_equal(bench.chosen, &power_backend);
	assert_int_equal(fake_event(&bench.kernel, CPU_TYPE, 0x35340401e0, 0)->attr.precise_ip, 0);
	assert_int_equal(fake_event(&bench.kernel, CPU_TYPE, 0x353c0401e0, 3)->attr.config1, 0);
}

#define SPE_LOAD                                                                                   \
	"\xb0\x00\x10\x40\0\0\0\0\x80"                                                             \
	"\x49\x00"                                                                                 \
	"\x52\x0e\x00"                                                                             \
	"\x98\x96\x00"                                                                             \
	"\xb2\x40\x20\x60\0\0\0\0\x5a"                                                             \
	"\x43\x09"
#define SPE_STORE                                                                                  \
	"\xb0\x04\x10\x40\0\0\0\0\x80"                                                             \
	"\x49\x01"                                                                                 \
	"\x52\x0e\x00"                                                                             \
	"\xb2\x48\x20\x60\0\0\0\0\0"
#define SPE_TIME(low) "\x71" low "\0\0\0\0\0\0\0"

TEST(spe_packets_become_samples_of_the_threads_that_ran)
{
	static const char trace[] = SPE_LOAD SPE_TIME("\x10") "\0\0\0" SPE_STORE SPE_TIME("\x30");
	const u64 config = 1 | 1 << 16 | 3ULL << 33;

	BENCH();
	PMU("arm_spe_0", "type=12", "cpumask=0-1", "caps/min_interval=1024",
	    "format/ts_enable=config:0", "format/jitter=config:16", "format/load_filter=config:33",
	    "format/store_filter=config:34", "format/min_latency=config2:0-11");
	scratch_file("sys/devices/system/cpu/cpu1/regs/identification/midr_el1",
		     "0x00000000413fd0c1");
	assert_true(choose(&bench));

	struct fake_event *spe = fake_event(&bench.kernel, SPE_TYPE, config, 1);
	const struct spe_buffers *buffers = bench.samplers.all.items[0]->aux;
	const struct spe_buffer *buffer = &buffers->all.items[1];
	u64 offset = buffer->size - 9; /* so that it wraps */

	assert_int_equal(spe->attr.freq + spe->attr.sample_period % 256, 0);
	for (size_t i = 0; i < sizeof(trace) - 1; i++)
		((char *)buffer->bytes)[(offset + i) % buffer->size] = trace[i];
	assert_true(spe->attr.context_switch);
	FAKE_RECORD(spe, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT,
		    CHILD_THREAD + (1ULL << 32), 4800, 1, fake_event_id(spe));
	FAKE_RECORD(spe, PERF_RECORD_AUX, 0, offset, sizeof(trace) - 1, PERF_AUX_FLAG_TRUNCATED,
		    CHILD_THREAD, 5000, 1, fake_event_id(spe));
	drain(&bench);
	assert_int_equal(bench.rows.samples.count, 2);

	const struct sample *load = bench.rows.samples.items, *store = load + 1;

	assert_int_equal(load->ip, 0x401000);
	assert_int_equal(load->address, 0x602040);
	assert_int_equal(load->latency, 150);
	assert_int_equal(load->tid, CHILD + 1);
	assert_int_equal(store->tid, CHILD);
	assert_int_equal(load->period, spe->attr.sample_period);
	assert_int_equal(load->time, 5000 - 10 * 0x20);
	assert_int_equal(sample_class(load), LOAD_LOCAL_PEER);
	assert_int_equal(sample_class(store), STORE_MISS);
	assert_int_equal(buffer->ring.page->aux_tail, offset + sizeof(trace) - 1);
	assert_true(spe->enabled);
}

TEST(spe_buffers_have_two_pages_however_large_those_are)
{
	assert_int_equal(spe_buffer_size(64 << 10, 64 << 10), 128 << 10);
	assert_int_equal(spe_buffer_size(64 << 10, 4 << 10), 64 << 10);
}

TEST(spe_sources_of_cortex_and_olympus_cores_are_known)
{
	static const char trace[] = SPE_LOAD SPE_TIME("\x10");
	const u64 cores[] = { 0x410fd810, 0x410fd850, 0x4e0f0100 };

	for (size_t i = 0; i < ARRAY_SIZE(cores); i++) {
		struct spe_decoder decoder = spe_decoder_over(trace, sizeof(trace) - 1, cores[i]);
		struct sample sample;

		assert_true(spe_next(&decoder, &sample));
		assert_int_equal(sample_class(&sample), LOAD_LOCAL_PEER);
	}
}

TEST(spe_skips_what_is_not_a_whole_load_or_store)
{
	static const char trace[] =
		"\xb0\0\0\0\0\0\0\0\0\x4a\x00\x01" /* a branch */ "\xff"
		"\x20\x98\x07\x00" /* extended */
		"\xb0\x00\x10\0\0\0\0\xff\xa0\x49\x06\x62\x00\x00\xa0\x00\x64\x07\0\0\0\x01" SPE_LOAD;
	struct spe_decoder decoder = spe_decoder_over(trace, sizeof(trace) - 1, 0);
	struct sample sample;

	assert_true(spe_next(&decoder, &sample));
	assert_int_equal(sample.ip, 0xffff000000001000);
	assert_int_equal(sample.tid, 7);
	assert_int_equal(sample.latency, 7);
	assert_true(sample.kind & ACCESS_ATOMIC);
	assert_int_equal(sample_class(&sample), LOAD_LOCAL_HITM);
	assert_false(spe_next(&decoder, &sample));
}
