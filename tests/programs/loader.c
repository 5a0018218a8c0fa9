// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the main function of a shared library. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
	int (*library_main)(int, char **) = dlsym(dlopen(argv[1], RTLD_NOW), "main");

	return library_main(argc - 1, argv + 1);
}
