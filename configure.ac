AC_INIT([memc2c], [0.2.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([src/cmd/main.c])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects serial-tests -Wall -Wno-portability -Wno-extra-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG
AC_CANONICAL_HOST
AM_CONDITIONAL([HAVE_SAMPLER], [test "$host_cpu" = x86_64 || test "$host_cpu" = aarch64])

dnl MEMC2C_REQUIRE(what, header, condition)
AC_DEFUN([MEMC2C_REQUIRE], [
	AC_MSG_CHECKING([for $1])
	AC_PREPROC_IFELSE([AC_LANG_SOURCE([[#include <$2>
#if !($3)
#error too old
#endif]])], [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no]); AC_MSG_ERROR([memc2c needs $1])])
])
MEMC2C_REQUIRE([GCC 16 or Clang 22, or later (choose one with CC=)], [stddef.h],
	[__GNUC__ >= 16 || __clang_major__ >= 22])
MEMC2C_REQUIRE([glibc 2.28 or later], [features.h], [__GLIBC_PREREQ(2, 28)])
MEMC2C_REQUIRE([the headers of Linux 4.18 or later], [linux/version.h],
	[LINUX_VERSION_CODE >= KERNEL_VERSION(4, 18, 0)])
AC_SEARCH_LIBS([dlopen], [dl])

PKG_CHECK_MODULES([DEPS], [libelf libdw zlib libdeflate numa smartcols jansson libzstd ncursesw nettle libprotobuf-c])
AC_CHECK_PROG([PROTOC_C], [protoc-c], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [AC_MSG_ERROR([protoc-c is missing; install protobuf-c-compiler])])

dnl MEMC2C_LIBRARY(header, library, function, Debian package): for those without a .pc file.
AC_DEFUN([MEMC2C_LIBRARY], [
	AC_CHECK_HEADER([$1], [], [AC_MSG_ERROR([$1 is missing; install $4])], [#define HAVE_DECL_BASENAME 1])
	AC_CHECK_LIB([$2], [$3], [DEPS_LIBS="$DEPS_LIBS -l$2"], [AC_MSG_ERROR([lib$2 is missing or too old; install $4])])
])
MEMC2C_LIBRARY([Zydis/Zydis.h], [Zydis], [ZydisDecoderDecodeOperands], [libzydis-dev (4.0 or later)])

dnl Debian puts the header in a folder, and Red Hat does not.
AC_CHECK_HEADERS([libiberty/demangle.h], [demangle_header=libiberty/demangle.h],
	[demangle_header=demangle.h], [#define HAVE_DECL_BASENAME 1])
MEMC2C_LIBRARY([$demangle_header], [iberty], [rust_demangle], [libiberty-dev or binutils-devel])

AC_CHECK_HEADER([perfmon/pfmlib.h], [], [AC_MSG_ERROR([perfmon/pfmlib.h is missing; install libpfm4-dev])])

dnl Only `make check` needs these.
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([make check needs libcmocka-dev])])
AC_PATH_PROG([PYTHON], [python3], [python3])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
