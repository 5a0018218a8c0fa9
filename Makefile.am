AM_CPPFLAGS = -include config.h -I$(srcdir)/src -I$(srcdir)/arch $(DEPS_CFLAGS) \
	-DPKGLIBEXECDIR='"$(pkglibexecdir)"'
# Loops gain from vectors; copies of fields that were just stored one by one stall on them.
AM_CFLAGS = -std=gnu11 -pthread -ftree-vectorize -fno-tree-slp-vectorize -Wall -Wextra
ARFLAGS = cr
LDADD = libmemc2c.a $(DEPS_LIBS) -lm

bin_PROGRAMS = memc2c
memc2c_SOURCES = \
	src/cmd/check.c \
	src/cmd/cli.c src/cmd/cli.h \
	src/cmd/commands.h \
	src/cmd/compare.c \
	src/cmd/counting.c src/cmd/counting.h \
	src/cmd/diff.c \
	src/cmd/doctor.c \
	src/cmd/dump.c \
	src/cmd/import.c \
	src/cmd/list.c \
	src/cmd/main.c \
	src/cmd/observing.c src/cmd/observing.h \
	src/cmd/record.c src/cmd/record.h \
	src/cmd/report.c \
	src/cmd/reporting.c src/cmd/reporting.h \
	src/cmd/sched.c \
	src/cmd/stat.c

# Everything but the commands, so that tests can link it.
noinst_LIBRARIES = libmemc2c.a
libmemc2c_a_SOURCES = \
	arch/arch.c arch/arch.h \
	arch/arm64/decode.c \
	arch/arm64/ptrace.c \
	arch/arm64/spe.c \
	arch/arm64/spe_packets.c arch/arm64/spe_packets.h \
	arch/generic/blame.c arch/generic/blame.h \
	arch/generic/perf_tracer.c \
	arch/generic/ptrace/calls.c arch/generic/ptrace/calls.h \
	arch/generic/ptrace/census.c arch/generic/ptrace/census.h \
	arch/generic/ptrace/helper.c arch/generic/ptrace/helper.h \
	arch/generic/ptrace/holds.c arch/generic/ptrace/holds.h \
	arch/generic/ptrace/host.h \
	arch/generic/ptrace/protocol.h \
	arch/generic/ptrace/tracer.c \
	arch/generic/tracer.h \
	arch/hardware.c arch/hardware.h \
	arch/powerpc/power.c \
	arch/x86/decode.c \
	arch/x86/ibs.c \
	arch/x86/pebs.c \
	arch/x86/ptrace.c \
	src/analyze/activity.c src/analyze/activity.h \
	src/analyze/advice.c src/analyze/advice.h \
	src/analyze/breakdown.c src/analyze/breakdown.h \
	src/analyze/callers.c src/analyze/callers.h \
	src/analyze/causes.c src/analyze/causes.h \
	src/analyze/cohorts.c \
	src/analyze/contention.c src/analyze/contention.h \
	src/analyze/counts.h \
	src/analyze/describe.c src/analyze/describe.h \
	src/analyze/episodes.c src/analyze/episodes.h \
	src/analyze/findings.c src/analyze/findings.h \
	src/analyze/infer.c \
	src/analyze/locks.c src/analyze/locks.h \
	src/analyze/nodes.c src/analyze/nodes.h \
	src/analyze/objects.c src/analyze/objects.h \
	src/analyze/placement.c \
	src/analyze/profile.c src/analyze/profile.h \
	src/analyze/profile_index.c \
	src/analyze/remedies.c src/analyze/remedies.h \
	src/analyze/replay.c src/analyze/replay.h \
	src/analyze/report.c src/analyze/report.h \
	src/analyze/rivals.c src/analyze/rivals.h \
	src/analyze/sharing.c src/analyze/sharing.h \
	src/analyze/sleeps.c src/analyze/sleeps.h \
	src/analyze/source.c src/analyze/source.h \
	src/analyze/states.c src/analyze/states.h \
	src/analyze/stride.c src/analyze/stride.h \
	src/analyze/subject.c src/analyze/subject.h \
	src/analyze/summary.c src/analyze/summary.h \
	src/analyze/survey.c src/analyze/survey.h \
	src/analyze/traffic.c src/analyze/traffic.h \
	src/analyze/transfers.h \
	src/core/base.c src/core/base.h \
	src/core/clock.h \
	src/core/cursor.h \
	src/core/error.c src/core/error.h \
	src/core/event.c src/core/event.h \
	src/core/event_names.c src/core/event_names.h \
	src/core/event_spec.c src/core/event_spec.h \
	src/core/pmu.c src/core/pmu.h \
	src/core/pool.c src/core/pool.h \
	src/core/procfs.c src/core/procfs.h \
	src/core/ring.c src/core/ring.h \
	src/core/scope.c src/core/scope.h \
	src/core/stream.c src/core/stream.h \
	src/core/suggest.c src/core/suggest.h \
	src/core/sysfs.c src/core/sysfs.h \
	src/core/table.c src/core/table.h \
	src/core/target.c src/core/target.h \
	src/core/text.c src/core/text.h \
	src/core/topology.c src/core/topology.h \
	src/core/tracing.c src/core/tracing.h \
	src/core/vec.c src/core/vec.h \
	src/core/witness.c src/core/witness.h \
	src/count/accounting.c src/count/accounting.h \
	src/count/baseline.c src/count/baseline.h \
	src/count/counters.c src/count/counters.h \
	src/count/estimate.c src/count/estimate.h \
	src/count/reading.c \
	src/count/results.c src/count/results.h \
	src/count/tally.c src/count/tally.h \
	src/count/threads.c \
	src/format/chunk.h \
	src/format/columns.c src/format/columns.h \
	src/format/data_source.c src/format/data_source.h \
	src/format/input.c src/format/input.h \
	src/format/order.c src/format/order.h \
	src/format/output_file.c src/format/output_file.h \
	src/format/perf/events.c \
	src/format/perf/features.c \
	src/format/perf/file.h \
	src/format/perf/reader.c src/format/perf/reader.h \
	src/format/perf/records.c \
	src/format/perf_record.c src/format/perf_record.h \
	src/format/reader.c src/format/reader.h \
	src/format/recording.c src/format/recording.h \
	src/format/relay.c src/format/relay.h \
	src/format/rows.h \
	src/format/sched_points.c src/format/sched_points.h \
	src/format/schema.c src/format/schema.h \
	src/format/stacks.c src/format/stacks.h \
	src/format/writer.c src/format/writer.h \
	src/heap/observer.c src/heap/observer.h \
	src/heap/shadow.h \
	src/output/browser.c src/output/browser.h \
	src/output/counts.c src/output/counts.h \
	src/output/difference.c \
	src/output/excerpt.c src/output/excerpt.h \
	src/output/html.c src/output/html.h \
	src/output/json.c src/output/json.h \
	src/output/memory_json.c src/output/memory_json.h \
	src/output/memory_text.c src/output/memory_text.h \
	src/output/pane.c src/output/pane.h \
	src/output/phrases.c src/output/phrases.h \
	src/output/report_json.c src/output/report_json.h \
	src/output/report_page.c \
	src/output/report_text.c src/output/report_text.h \
	src/output/sarif.c \
	src/output/sleep.h \
	src/output/sleep_json.c \
	src/output/sleep_page.c \
	src/output/sleep_text.c \
	src/output/survey.c src/output/survey.h \
	src/output/terminal.c src/output/terminal.h \
	src/record/attribute.c src/record/attribute.h \
	src/record/backend.h \
	src/record/candidates.c src/record/candidates.h \
	src/record/capabilities.c src/record/capabilities.h \
	src/record/choice.c src/record/choice.h \
	src/record/collector.c src/record/collector.h \
	src/record/pacer.c src/record/pacer.h \
	src/record/prober.c src/record/prober.h \
	src/record/samplers.c src/record/samplers.h \
	src/record/session.c src/record/session.h \
	src/record/spe_buffers.c src/record/spe_buffers.h \
	src/record/switching.c src/record/switching.h \
	src/record/tracker.c src/record/tracker.h \
	src/sched/looking.c \
	src/sched/recorder.c src/sched/recorder.h \
	src/symbols/data.c src/symbols/data.h \
	src/symbols/demangle.c src/symbols/demangle.h \
	src/symbols/dwarf_types.c src/symbols/dwarf_types.h \
	src/symbols/globals.c src/symbols/globals.h \
	src/symbols/jit.c src/symbols/jit.h \
	src/symbols/kernel.c src/symbols/kernel.h \
	src/symbols/listing.c src/symbols/listing.h \
	src/symbols/locals.c src/symbols/locals.h \
	src/symbols/module.c src/symbols/module.h \
	src/symbols/module_debug.c \
	src/symbols/names.c src/symbols/names.h \
	src/symbols/pointers.c src/symbols/pointers.h \
	src/symbols/source.c src/symbols/source.h \
	src/symbols/spaces.c src/symbols/spaces.h \
	src/symbols/types.c src/symbols/types.h \
	src/symbols/units.c src/symbols/units.h \
	src/symbols/unwind.c src/symbols/unwind.h

# The shim runs inside users' programs, so it takes none of our libraries and no sanitizer.
shimdir = $(pkglibexecdir)
shim_DATA = memc2c-heap.so
memc2c-heap.so: src/heap/shim.c src/heap/shadow.h
	$(AM_V_CCLD)$(CC) -D_GNU_SOURCE $(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) $(LDFLAGS) -fno-sanitize=all \
		-fno-builtin -fexceptions -fPIC -shared -o $@ $(srcdir)/src/heap/shim.c

CLEANFILES = memc2c-heap.so
EXTRA_DIST = src/heap/shim.c

dist_man_MANS = \
	man/memc2c-check.1 \
	man/memc2c-compare.1 \
	man/memc2c-diff.1 \
	man/memc2c-doctor.1 \
	man/memc2c-dump.1 \
	man/memc2c-figures.7 \
	man/memc2c-import.1 \
	man/memc2c-json.5 \
	man/memc2c-list.1 \
	man/memc2c-method.7 \
	man/memc2c-record.1 \
	man/memc2c-report.1 \
	man/memc2c-sched.1 \
	man/memc2c-stat.1 \
	man/memc2c-tutorial.7 \
	man/memc2c.1 \
	man/memc2c.data.5

EXTRA_PROGRAMS = job_queue
job_queue_SOURCES = examples/job_queue.c
job_queue_CPPFLAGS =
job_queue_CFLAGS = -pthread
job_queue_LDADD =
CLEANFILES += job_queue

check_PROGRAMS = unit-tests
unit_tests_SOURCES = \
	tests/unit/advice.c \
	tests/unit/arm64.c \
	tests/unit/core.c \
	tests/unit/counting.c \
	tests/unit/fake_kernel.c tests/unit/fake_kernel.h \
	tests/unit/format.c \
	tests/unit/hardware.c \
	tests/unit/hardware_verdicts.c \
	tests/unit/machines.c \
	tests/unit/main.c \
	tests/unit/pacing.c \
	tests/unit/pmus.c tests/unit/pmus.h \
	tests/unit/stage.c tests/unit/stage.h \
	tests/unit/states.c \
	tests/unit/unit.h \
	tests/unit/verdicts.c \
	tests/unit/x86.c
unit_tests_CFLAGS = $(AM_CFLAGS) $(CMOCKA_CFLAGS)
unit_tests_LDADD = $(LDADD) $(CMOCKA_LIBS)
unit_tests_LDFLAGS = -Wl,--wrap=event_open,--wrap=ioctl

TESTS = unit-tests tests/run
TESTS_ENVIRONMENT = MEMC2C=$(abs_builddir)/memc2c PYTHON=$(PYTHON)
EXTRA_DIST += bootstrap tests/run tests/cli tests/programs tests/bench tests/guest

tidy_files = $(filter %.c,$(memc2c_SOURCES) $(libmemc2c_a_SOURCES) $(unit_tests_SOURCES)) src/heap/shim.c $(fuzzer_SOURCES)
tidy: config.h
	printf '$(srcdir)/%s\n' $(tidy_files) | xargs -P "$$(nproc)" -I{} clang-tidy --quiet {} -- \
		-I. $(AM_CPPFLAGS) $(AM_CFLAGS) 2>&1 | { ! grep -A3 -E '(error|warning): '; }
	clang-tidy --quiet $(srcdir)/examples/*.c $(srcdir)/tests/programs/*.c* $(srcdir)/tests/bench/*.c -- \
		-D_GNU_SOURCE=1 -I$(srcdir)/src

bench: all
	MEMC2C=$(abs_builddir)/memc2c $(PYTHON) -B $(srcdir)/tests/bench/bench.py $(BENCH)

.PHONY: tidy bench deb

bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = completion/memc2c
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = completion/_memc2c
dist_doc_DATA = README.md NEWS examples/job_queue.c
EXTRA_DIST += HACKING debian tests/data tests/fuzz

# From the tarball, so that the source tree stays as it is.
deb: dist
	rm -rf deb && mkdir deb && tar -C deb -xzf $(distdir).tar.gz
	cd deb/$(distdir) && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage -b -us -uc
	mv deb/memc2c_*.deb . && rm -rf deb

# See tests/fuzz/run, which builds with libFuzzer.
EXTRA_PROGRAMS += fuzzer
fuzzer_SOURCES = tests/fuzz/fuzzer.c
fuzzer_LDFLAGS = -fsanitize=fuzzer
CLEANFILES += fuzzer memc2c_*.deb
