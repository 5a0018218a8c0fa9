// SPDX-License-Identifier: GPL-2.0-or-later
#include "unit.h"

#include "util/text.h"
#include "util/vec.h"

#include <ftw.h>
#include <sys/mman.h>
#include <sys/stat.h>

static VEC(struct CMUnitTest) tests;
static u64 random_state;
static char *scratch_folder;

u64 random_number(void)
{
	u64 mixed = random_state += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
	mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
	return mixed ^ mixed >> 32;
}

const char *scratch(void)
{
	if (!scratch_folder)
		scratch_folder = checked(
			mkdtemp(format("%s/memc2c-test-XXXXXX", getenv("TMPDIR") ?: "/tmp")));
	return scratch_folder;
}

void scratch_file(const char *path, const char *contents)
{
	AUTO_FREE char *full = format("%s/%s", scratch(), path);

	for (char *slash = full; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(full, 0700);
	}

	AUTO_FCLOSE FILE *file = checked(fopen(full, "w"));

	fprintf(file, "%s\n", contents);
}

int file_holding(const void *bytes, size_t size)
{
	int fd = memfd_create("test", 0);

	assert_int_equal(pwrite(fd, bytes, size, 0), size);
	return fd;
}

static int remove_entry(const char *path, [[maybe_unused]] const struct stat *status,
			[[maybe_unused]] int type, [[maybe_unused]] struct FTW *walk)
{
	return remove(path);
}

static int reset([[maybe_unused]] void **state)
{
	if (scratch_folder)
		nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	free(scratch_folder);
	scratch_folder = nullptr;
	random_state = 0;
	return 0;
}

void register_test(const char *name, CMUnitTestFunction function)
{
	vec_push(&tests, { .name = name, .test_func = function, .teardown_func = reset });
}

int main(int argc, char **argv)
{
	text_init();
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return _cmocka_run_group_tests("memc2c", tests.items, tests.count, nullptr, nullptr) != 0;
}
