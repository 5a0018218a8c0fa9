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

bool is_library_source(const char *file)
{
	static const char *const markers[] = {
		"/usr/include/",     "/include/c++/", "/lib/gcc/",  "/libgcc/",
		"/lib/clang/",	     "/rustc/",	      "/rustlib/",  "/usr/src/rustc-",
		"/.cargo/registry/", "/src/runtime/", "/src/sync/", "/src/internal/",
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
