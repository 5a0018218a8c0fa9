AM_CPPFLAGS = -include config.h -I$(srcdir)/src -Isrc $(DEPS_CFLAGS) \
	-DPKGLIBEXECDIR='"$(pkglibexecdir)"'
# Loops gain from vectors; copies of fields that were just stored one by one stall on them.
AM_CFLAGS = -std=gnu23 -pthread -ftree-vectorize -fno-tree-slp-vectorize -Wall -Wextra
ARFLAGS = cr
LDADD = libmemc2c.a $(DEPS_LIBS) -lm

bin_PROGRAMS = memc2c
memc2c_SOURCES =

# Everything but the commands, so that tests can link it.
noinst_LIBRARIES = libmemc2c.a
libmemc2c_a_SOURCES =

CLEANFILES =
EXTRA_DIST =
EXTRA_PROGRAMS =

dist_man_MANS = \
	man/memc2c-check.1 \
	man/memc2c-compare.1 \
	man/memc2c-diff.1 \
	man/memc2c-doctor.1 \
	man/memc2c-dump.1 \
	man/memc2c-figures.7 \
	man/memc2c-fix.1 \
	man/memc2c-import.1 \
	man/memc2c-json.5 \
	man/memc2c-list.1 \
	man/memc2c-method.7 \
	man/memc2c-record.1 \
	man/memc2c-report.1 \
	man/memc2c-scale.1 \
	man/memc2c-sched.1 \
	man/memc2c-stat.1 \
	man/memc2c-top.1 \
	man/memc2c-tutorial.7 \
	man/memc2c.1 \
	man/memc2c.data.5

check_PROGRAMS = unit-tests
unit_tests_SOURCES =
unit_tests_CFLAGS = $(AM_CFLAGS) $(CMOCKA_CFLAGS)
unit_tests_LDADD = $(LDADD) $(CMOCKA_LIBS)
unit_tests_LDFLAGS = -Wl,--wrap=event_open,--wrap=ioctl

# Each folder lists its own files.
include src/analyze/Makemodule.am
include src/arch/Makemodule.am
include src/cmd/Makemodule.am
include src/count/Makemodule.am
include src/events/Makemodule.am
include src/format/Makemodule.am
include src/inject/Makemodule.am
include src/input/Makemodule.am
include src/model/Makemodule.am
include src/names/Makemodule.am
include src/os/Makemodule.am
include src/output/Makemodule.am
include src/patch/Makemodule.am
include src/record/Makemodule.am
include src/report/Makemodule.am
include src/symbols/Makemodule.am
include src/tracer/Makemodule.am
include src/util/Makemodule.am
include src/watch/Makemodule.am
include tests/fuzz/Makemodule.am
include tests/unit/Makemodule.am

TESTS = unit-tests tests/run
TESTS_ENVIRONMENT = MEMC2C=$(abs_builddir)/memc2c PYTHON=$(PYTHON)
EXTRA_DIST += bootstrap man/update-options tests/bundle tests/layers tests/run tests/cli tests/programs tests/bench tests/generated tests/guest

tidy_files = $(filter %.c,$(memc2c_SOURCES) $(libmemc2c_a_SOURCES) $(unit_tests_SOURCES)) src/inject/heap/shim.c \
	$(sampler_sources) $(launcher_SOURCES) $(filter tests/%.c,$(fuzzer_SOURCES))
tidy: config.h $(pprof_packer).h
	printf '$(srcdir)/%s\n' $(tidy_files) | xargs -P "$$(nproc)" -I{} \
		clang-tidy-22 --quiet --warnings-as-errors='*' {} -- -I. $(AM_CPPFLAGS) $(AM_CFLAGS) \
		>tidy.log 2>&1 || { grep -v ' generated\.$$' tidy.log; exit 1; }
	clang-tidy-22 --quiet $(srcdir)/examples/*.c $(srcdir)/tests/programs/*.c $(srcdir)/tests/bench/*.c -- \
		-std=gnu23 -D_GNU_SOURCE=1 -I$(srcdir)/src
	clang-tidy-22 --quiet $(srcdir)/tests/programs/*.cpp -- -std=c++23

CLEANFILES += tidy.log

# The installed program must find the libraries that it loads into others.
installcheck-local:
	$(bindir)/memc2c record -q --heap -o /dev/null printenv LD_PRELOAD | grep memc2c-heap

bench: all
	MEMC2C=$(abs_builddir)/memc2c $(PYTHON) -B $(srcdir)/tests/bench/bench.py $(BENCH)

.PHONY: bundle tidy bench deb

bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = completion/memc2c
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = completion/_memc2c
dist_doc_DATA = README.md NEWS examples/job_queue.c examples/memc2c-alerts.yml \
	examples/memc2c-top@.service examples/github-workflow.yml
EXTRA_DIST += HACKING debian tests/corpus tests/data tests/fuzz

# From the tarball, so that the source tree stays as it is.
deb: dist
	rm -rf deb && mkdir deb && tar -C deb -xzf $(distdir).tar.gz
	cd deb/$(distdir) && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage -b -us -uc
	mv deb/memc2c_*.deb . && rm -rf deb

CLEANFILES += memc2c_*.deb

EXTRA_PROGRAMS += launcher
launcher_SOURCES = bundle/launcher.c
launcher_LDADD =
launcher_LDFLAGS = -static
EXTRA_DIST += bundle/pack
CLEANFILES += launcher $(distdir)-$(host_cpu).tar.gz

bundle: all launcher
	$(srcdir)/bundle/pack $(distdir)-$(host_cpu) $(inject_DATA)
