// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the main function of each shared library in turn: `loader SCENE LIBRARY...`. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
	int status = 0;

	for (int i = 2; i < argc && !status; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		int (*library_main)(int, char **) = dlsym(library, "main");

		status = library_main(2, argv);
		dlclose(library);
	}
	return status;
}
