// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/module.h"

#include "os/procfs.h"
#include "symbols/kernel.h"
#include "util/text.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>

enum {
	MAX_OPEN_MODULES = 128,
	MAX_STRINGS = 1 << 14
};

static void module_close(struct module *module)
{
	if (!module)
		return;
	dwfl_end(module->session);
	free(module->inflated);
	if (module->cfi)
		dwarf_cfi_end(module->cfi);
	elf_end(module->elf);
	close_at(&module->fd);
	vec_free(&module->segments);
	vec_free(&module->symbols);
	vec_free(&module->thread_symbols);
	free(module);
}

static const char *identity_of(struct modules *modules, const struct module *module)
{
	const void *id;
	ssize_t length = dwelf_elf_gnu_build_id(module->elf, &id);

	if (length <= 0)
		return pool_format(
			&modules->strings, "%jd@%jd.%09ld", (intmax_t)module->status.st_size,
			(intmax_t)module->status.st_mtim.tv_sec, module->status.st_mtim.tv_nsec);
	return pool_take(&modules->strings, text_hex(id, length));
}

static struct module *module_open(struct modules *modules, const char *full_path, const char *path)
{
	struct module *module = NEW(struct module);
	size_t segments = 0;

	elf_version(EV_CURRENT);
	module->owner = modules;
	module->fd = -1;
	/* A recording can name any path, and opening a device or a FIFO has effects. */
	if (stat(full_path, &module->status) == 0 && S_ISREG(module->status.st_mode))
		module->fd = open(full_path, O_RDONLY | O_CLOEXEC);
	if (module->fd >= 0)
		module->elf = elf_begin(module->fd, ELF_C_READ_MMAP, nullptr);
	if (!gelf_getehdr(module->elf, &module->header) || elf_getphdrnum(module->elf, &segments)) {
		module_close(module);
		return nullptr;
	}
	for (size_t i = 0; i < segments; i++) {
		GElf_Phdr segment;

		if (gelf_getphdr(module->elf, (int)i, &segment))
			vec_push(&module->segments, segment);
	}
	module->path = pool_add(&modules->strings, path);
	/* That way is gone when the process is, so prefer the plain path if it is the same file. */
	struct stat plain;
	bool same = stat(path, &plain) == 0 && plain.st_dev == module->status.st_dev &&
		    plain.st_ino == module->status.st_ino;

	module->opened_as = pool_add(&modules->strings, same ? path : full_path);
	module->identity = identity_of(modules, module);
	return module;
}

/* Reading a mapped file that has since been overwritten would mislead or fault. */
static bool is_unchanged(const struct module *module, const struct stat *status)
{
	return status->st_ino == module->status.st_ino &&
	       status->st_size == module->status.st_size &&
	       !memcmp(&status->st_mtim, &module->status.st_mtim, sizeof(status->st_mtim));
}

static bool is_mapped_file(const struct module *module, const struct mapping *mapping)
{
	/* Overlay and btrfs mounts give stat() another device number than the mapping has. */
	return module && (module->status.st_dev != mapping->device ||
			  module->status.st_ino == mapping->inode);
}

static struct module *open_matching(struct modules *modules, const struct mapping *mapping,
				    const char *identity, bool as_process_sees_it)
{
	AUTO_FREE char *inner =
		as_process_sees_it ? path_in_process(mapping->pid, mapping->path) : nullptr;
	struct module *module = module_open(modules, inner ?: mapping->path, mapping->path);

	if (module &&
	    (*identity ? equal(identity, module->identity) : is_mapped_file(module, mapping)))
		return module;
	module_close(module);
	return nullptr;
}

static struct module *keep(struct modules *modules, struct module *module, const char *path,
			   const char *identity)
{
	struct module_entry *entry = hashmap_get(&modules->entries, { path, identity });

	modules->open += !entry->module;
	module_close(entry->module);
	module->last_used = ++modules->uses;
	return entry->module = module;
}

const char *modules_identify(struct modules *modules, const struct mapping *mapping)
{
	const char *path = pool_add(&modules->strings, mapping->path);
	struct stat status;

	vec_each (entry, &modules->entries)
		if (entry->key.path == path && entry->module &&
		    entry->module->status.st_ino == mapping->inode &&
		    fstat(entry->module->fd, &status) == 0 && is_unchanged(entry->module, &status))
			return entry->key.identity;

	struct module *module = open_matching(modules, mapping, "", true)
					?: open_matching(modules, mapping, "", false);

	return module ? keep(modules, module, path, module->identity)->identity : "unknown";
}

static struct module *open_kernel(struct modules *modules, const char *identity)
{
	AUTO_FREE char *installed = format("/usr/lib/debug/.build-id/%.2s/%s.debug", identity,
					   identity + MIN(strlen(identity), 2));
	const char *path = modules->vmlinux ?: installed;
	struct module *module = module_open(modules, path, path);

	if (module && (equal(identity, module->identity) || (!*identity && modules->vmlinux)))
		return module;
	module_close(module);
	return kernel_module(modules, identity);
}

/* Without an identity, as in some perf.data files, the inode is all that there is to go by. */
static struct module *open_file(struct modules *modules, const struct mapping *mapping,
				const char *identity)
{
	struct module *module = open_matching(modules, mapping, identity, false);

	if (*identity)
		return module ?: open_matching(modules, mapping, identity, true);
	if (module && mapping->inode && mapping->inode != module->status.st_ino) {
		module_close(module);
		return nullptr;
	}
	return module;
}

struct module *modules_get(struct modules *modules, const struct mapping *mapping)
{
	bool kernel = mapping && starts_with(mapping->path, KERNEL_PATH);

	if (!mapping || !(kernel || mapping_is_file(mapping)))
		return nullptr;

	const char *path = pool_add(&modules->strings, mapping->path);
	const char *identity = pool_add(&modules->strings, mapping->identity);
	struct module_entry *entry = hashmap_find(&modules->entries, { path, identity });

	if (entry) {
		if (entry->module)
			entry->module->last_used = ++modules->uses;
		return entry->module;
	}

	struct module *module =
		kernel ? open_kernel(modules, identity) : open_file(modules, mapping, identity);

	if (module)
		return keep(modules, module, path, identity);
	hashmap_get(&modules->entries, { path, identity });
	return nullptr;
}

void modules_trim(struct modules *modules)
{
	/* Paths and failed look-ups add up where programs are built and run for weeks. */
	if (modules->strings.strings.count > MAX_STRINGS) {
		modules_free(modules);
		modules->open = 0;
	}
	for (size_t i = modules->entries.count; i--;) {
		struct module_entry *entry = &modules->entries.items[i];
		struct module *module = entry->module;
		struct stat status;

		if (!module || module->fd < 0)
			continue;
		bool idle = modules->open > MAX_OPEN_MODULES &&
			    modules->uses - module->last_used > MAX_OPEN_MODULES;

		if (idle || fstat(module->fd, &status) || !is_unchanged(module, &status)) {
			module_close(module);
			modules->open--;
			hashmap_remove(&modules->entries, entry);
		}
	}
}

void modules_free(struct modules *modules)
{
	vec_each (entry, &modules->entries)
		module_close(entry->module);
	hashmap_free(&modules->entries);
	pool_free(&modules->strings);
}

/* The kernel is loaded at a random place, and its mapping names a symbol and where that was. */
static u64 kernel_bias(struct module *module, const struct mapping *mapping)
{
	const char *anchor = mapping->path + strlen(KERNEL_PATH);

	if (!module->kernel_anchor) {
		const struct symbol *symbol =
			module_symbol_named(module, *anchor ? anchor : "_text");

		module->kernel_anchor = symbol ? symbol->address : mapping->offset;
	}
	return mapping->offset - module->kernel_anchor;
}

u64 module_bias(struct module *module, const struct mapping *mapping)
{
	if (starts_with(mapping->path, KERNEL_PATH))
		return kernel_bias(module, mapping);
	u64 bias = mapping->start - mapping->offset, most = 0;

	/* Segments can share a page of the file, so take the one that the mapping covers most. */
	vec_each (segment, &module->segments) {
		u64 start = MAX(segment->p_offset, mapping->offset);
		u64 end =
			MIN(segment->p_offset + segment->p_filesz, mapping->offset + mapping->size);
		bool alike = !(segment->p_flags & PF_X) == !(mapping->flags & MAPPING_EXECUTABLE);
		u64 score = segment->p_type == PT_LOAD && start < end
				    ? end - start + ((u64)alike << 62)
				    : 0;

		if (score > most) {
			most = score;
			bias = mapping->start - mapping->offset + segment->p_offset -
			       segment->p_vaddr;
		}
	}
	return bias;
}

size_t module_read(const struct module *module, u64 address, void *buffer, size_t size)
{
	vec_each (segment, &module->segments) {
		u64 offset = address - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && offset < segment->p_filesz) {
			ssize_t got =
				pread(module->fd, buffer, MIN(size, segment->p_filesz - offset),
				      (off_t)(segment->p_offset + offset));

			return MAX(got, 0);
		}
	}
	return 0;
}

Dwarf_CFI *module_cfi(struct module *module)
{
	if (!module->cfi_sought)
		module->cfi = dwarf_getcfi_elf(module->elf);
	module->cfi_sought = true;
	return module->cfi;
}
