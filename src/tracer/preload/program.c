// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracer/preload/program.h"

#include "arch/arch.h"
#include "util/text.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

enum {
	MAX_INTERPRETER_DEPTH = 4, /* the kernel's own limit */
	FIRST_LINE_SIZE = 256
};

char *find_command(const char *command)
{
	AUTO_FREE char *list = format("%s", getenv("PATH") ?: "/bin:/usr/bin");
	struct stat status;

	if (strchr(command, '/'))
		return format("%s", command);
	for (char *rest = list, *directory; (directory = strsep(&rest, ":"));) {
		char *path = format("%s/%s", *directory ? directory : ".", command);

		if (access(path, X_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
			return path;
		free(path);
	}
	return nullptr;
}

/* The dynamic loader then ignores LD_PRELOAD. */
static bool gains_privilege(int fd, const struct stat *status)
{
	if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
		return false;
	if ((status->st_mode & S_ISUID) && status->st_uid != getuid())
		return true;
	if ((status->st_mode & S_ISGID) && status->st_gid != getgid())
		return true;
	return getuid() && fgetxattr(fd, "security.capability", nullptr, 0) > 0;
}

static bool has_section(Elf *elf, const char *name)
{
	size_t names;
	GElf_Shdr header;

	if (elf_getshdrstrndx(elf, &names))
		return false;
	for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) &&
		    equal(elf_strptr(elf, names, header.sh_name) ?: "", name))
			return true;
	return false;
}

static const char *obstacle_in_elf(Elf *elf, int fd, const char *path)
{
	char loader[FIRST_LINE_SIZE] = "";
	GElf_Ehdr header;
	GElf_Phdr segment;

	if (!gelf_getehdr(elf, &header))
		return nullptr;
	if (gelf_getclass(elf) != ELFCLASS64 || header.e_machine != arch_of_host()->elf_machine)
		return "it is built for another architecture";
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_INTERP &&
		    pread(fd, loader, MIN(segment.p_filesz, sizeof(loader) - 1),
			  (off_t)segment.p_offset) < 0)
			return nullptr;
	/* The dynamic loader can be run as a command, and has no loader of its own. */
	if (!*loader && starts_with(path_basename(path), "ld-linux"))
		return nullptr;
	if (!*loader && has_section(elf, ".go.buildinfo"))
		return "it is a Go program, which does not use the C library";
	if (!*loader)
		return "it is linked statically";
	if (!starts_with(path_basename(loader), "ld-linux"))
		return "its C library is not glibc";
	return nullptr;
}

static const char *find_obstacle(const char *path, int depth)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char line[FIRST_LINE_SIZE] = "";
	struct stat status;

	/* If it cannot be run at all, the exec will say why. */
	if (fd < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode) ||
	    read(fd, line, sizeof(line) - 1) < 0)
		return nullptr;
	if (starts_with(line, "#!")) {
		char *interpreter = line + 2 + strspn(line + 2, " \t");

		interpreter[strcspn(interpreter, " \t\n")] = '\0';
		return depth < MAX_INTERPRETER_DEPTH ? find_obstacle(interpreter, depth + 1)
						     : nullptr;
	}
	if (gains_privilege(fd, &status))
		return "it runs with privileges of its own";
	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, nullptr);
	const char *obstacle = obstacle_in_elf(elf, fd, path);

	elf_end(elf);
	return obstacle;
}

const char *obstacle_to_preloading(const char *path)
{
	return find_obstacle(path, 0);
}
