// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/libraries.h"

#include "util/text.h"

bool is_system_library(const char *path)
{
	return (starts_with(path, "/usr/lib") || starts_with(path, "/lib")) && strstr(path, ".so");
}

bool mapping_is_runtime(const struct mapping *mapping)
{
	const char *file = path_basename(mapping ? mapping->path : "");

	return starts_with(file, "libc.so") || starts_with(file, "libc-") ||
	       starts_with(file, "libpthread") || starts_with(file, "libstdc++") ||
	       starts_with(file, "libc++") || starts_with(file, "ld-musl");
}

bool is_library_module(const char *path)
{
	/* These often come with a toolchain or an environment, outside the system's folders. */
	static const char *const runtimes[] = { "libc.so",   "libstdc++",   "libc++",	"libgomp",
						"libomp",    "libgfortran", "libgcc_s", "libatomic",
						"libjvm.so", "libpython3",  "python3." };

	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		if (starts_with(path_basename(path), runtimes[i]))
			return true;
	return is_system_library(path);
}

bool is_in_go_library(const char *name)
{
	static const char *const roots[] = {
		"archive",  "bufio",	"bytes",   "compress", "container", "context", "crypto",
		"database", "encoding", "errors",  "expvar",   "fmt",	    "hash",    "html",
		"image",    "internal", "io",	   "log",      "maps",	    "math",    "mime",
		"net",	    "os",	"reflect", "regexp",   "runtime",   "slices",  "sort",
		"strconv",  "strings",	"sync",	   "syscall",  "text",	    "time",    "unicode",
		"unique",   "vendor",	nullptr
	};
	AUTO_FREE char *root = checked(strndup(name, strcspn(name, "./")));

	return is_one_of(root, roots);
}

bool is_library_source(const char *file)
{
	static const char *const markers[] = {
		"/usr/include/",     "/include/c++/", "/lib/gcc/",	"/libgcc/",
		"/lib/clang/",	     "/rustc/",	      "/rustlib/",	"/usr/src/rustc-",
		"/.cargo/registry/", "/.cargo/git/",  "/rust/deps/",	"/pkg/mod/",
		"/src/runtime/",     "/src/sync/",    "/src/internal/",
	};

	for (size_t i = 0; file && i < ARRAY_SIZE(markers); i++) {
		bool go_only = starts_with(markers[i], "/src/");
		const char *extension = strrchr(file, '.') ?: "";

		if (strstr(file, markers[i]) &&
		    (!go_only || equal(extension, ".go") || equal(extension, ".s")))
			return true;
	}
	return false;
}

char *module_label(const struct mapping *mapping)
{
	const char *name = mapping ? path_basename(mapping->path) : "unknown";

	/* The kernel's own names, such as "[vdso]", have their brackets already. */
	return name[0] == '[' ? format("%s", name) : format("[%s]", name);
}
