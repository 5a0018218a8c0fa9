// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/contention/attribute.h"

enum {
	MAX_CACHED_BLAMES = 1 << 13
};
#define JIT_CODE_LIFETIME (100 * MILLISECOND)

static void read_code(struct attributor *self, u32 pid, const struct mapping *mapping, u64 ip,
		      struct code_window *code)
{
	code->address = ip - MIN(ip - mapping->start, CODE_BEFORE);

	size_t size = MIN(sizeof(code->bytes), mapping->start + mapping->size - code->address);
	/* The file is there even when the process has already exited. */
	struct module *module = modules_get(&self->live->modules, mapping);
	ssize_t got = module ? pread(module->fd, code->bytes, size,
				     (off_t)(code->address - mapping->start + mapping->offset))
			     : 0;

	code->size = got > 0 ? (size_t)got : process_read(pid, code->address, code->bytes, size);
}

static const struct blame *blame_at(struct attributor *self, const struct thread_stop *stop, u64 ip)
{
	static const struct blame nothing;
	const struct mapping *mapping =
		process_mapping(spaces_process(&self->live->spaces, stop->pid), ip);

	if (!mapping || !(mapping->flags & MAPPING_EXECUTABLE))
		return &nothing;
	if (self->cache.count >= MAX_CACHED_BLAMES)
		hashmap_free(&self->cache);

	struct cached_blame *cached = hashmap_get(&self->cache, { mapping->id, ip });
	struct code_window code;

	if (stop->time >= cached->expires) {
		read_code(self, stop->pid, mapping, ip, &code);
		blame_find(self->arch, &code, ip, &cached->blame);
		cached->expires = modules_get(&self->live->modules, mapping)
					  ? UINT64_MAX
					  : stop->time + JIT_CODE_LIFETIME;
	}
	return &cached->blame;
}

static void describe(struct attributor *self, const struct thread_stop *stop,
		     const struct instruction *instruction, bool registers_fit,
		     struct sample *sample)
{
	const struct memory_operand *operand = &instruction->operand;

	if (!operand->kind)
		return;
	sample->ip = instruction->address;
	sample->kind = operand->kind;
	sample->size = operand->size;
	sample->address = 0;
	sample->flags = 0;
	if (!registers_fit || operand->opaque)
		return;
	sample->address = operand_address(operand, &stop->registers) & self->arch->address_mask;
	if (operand->thread_relative) {
		u64 pointer = live_thread_pointer(
			self->live, spaces_thread(&self->live->spaces, stop->pid, stop->tid));

		sample->address = pointer ? pointer + sample->address : 0;
	} else if (operand->base != NO_REGISTER) {
		i64 offset = (i64)(sample->address - stop->registers.value[operand->base]);

		sample->flags = offset == (i32)offset ? SAMPLE_HAS_BASE : 0;
		sample->base_offset = sample->flags ? offset : 0;
	}
}

static void attribute_timer(struct attributor *self, const struct thread_stop *stop,
			    struct sample *sample)
{
	const struct blame *blame = blame_at(self, stop, stop->registers.ip);

	/* Where it is not known on which side the interrupt lands, the two accesses take turns. */
	if (!self->arch->interrupts_after_access && blame->at.operand.kind && self->turn++ % 2)
		describe(self, stop, &blame->at, true, sample);
	else
		describe(self, stop, &blame->stalled, blame->registers_fit, sample);
}

/* False if the instruction cannot be the one that touched the word. */
static bool explain_hit(struct attributor *self, const struct thread_stop *stop,
			const struct instruction *instruction, u32 changed, u64 word,
			struct sample *sample)
{
	struct sample attempt = *sample;

	if (!instruction->operand.kind)
		return false;
	describe(self, stop, instruction, !operand_depends_on(&instruction->operand, changed),
		 &attempt);
	if (!attempt.address) {
		attempt.address = word;
		attempt.size = MIN(attempt.size, WATCH_WORD);
		attempt.flags = attempt.size < WATCH_WORD ? SAMPLE_WORD_ONLY : 0;
	} else if (attempt.address >= word + WATCH_WORD || attempt.address + attempt.size <= word) {
		return false;
	}
	*sample = attempt;
	return true;
}

/* A call through a watched pointer traps in the callee, with the caller on top of the stack. */
static bool explain_call(struct attributor *self, const struct thread_stop *stop, u64 word,
			 struct sample *sample)
{
	u64 caller;

	if (stop->stack_size < sizeof(caller))
		return false;
	memcpy(&caller, stop->stack, sizeof(caller));

	const struct instruction *call = &blame_at(self, stop, caller)->before;

	return call->flow == FLOW_CALL &&
	       explain_hit(self, stop, call, call->written, word, sample);
}

static void attribute_watch(struct attributor *self, const struct thread_stop *stop, u64 word,
			    struct sample *sample)
{
	const struct blame blame = *blame_at(self, stop, stop->registers.ip);

	if (self->arch->traps_before_access) {
		explain_hit(self, stop, &blame.at, 0, word, sample);
		return;
	}
	if (blame.before.flow == FLOW_NEXT &&
	    explain_hit(self, stop, &blame.before, blame.before.written, word, sample))
		return;
	if (!(blame.at.repeats &&
	      explain_hit(self, stop, &blame.at, blame.at.written, word, sample)))
		explain_call(self, stop, word, sample);
}

struct sample attribute_stop(struct attributor *attributor, const struct thread_stop *stop,
			     const struct trap *trap)
{
	struct sample sample = {
		.time = stop->time,
		.ip = stop->registers.ip,
		.period = stop->period,
		.pid = stop->pid,
		.tid = stop->tid,
		.cpu = stop->cpu,
		.origin = trap ? trap->origin : ORIGIN_TIMER,
	};

	live_note_running(attributor->live, &sample)->stack_pointer =
		stop->registers.value[attributor->arch->stack_pointer];
	if (!trap)
		attribute_timer(attributor, stop, &sample);
	else if (trap->origin == ORIGIN_WATCHPOINT)
		attribute_watch(attributor, stop, trap->address, &sample);
	else
		describe(attributor, stop, &blame_at(attributor, stop, sample.ip)->at, true,
			 &sample);
	if (stop->stack_size)
		sample.stack = live_unwind(
			attributor->live, stop->pid,
			&(struct stack_copy){ &stop->registers, stop->stack, stop->stack_size, 0 });
	return sample;
}

void attribute_hardware(struct attributor *attributor, struct sample *sample)
{
	const struct thread_stop stop = { .time = sample->time, .pid = sample->pid };
	const struct memory_operand *operand =
		attributor->arch ? &blame_at(attributor, &stop, sample->ip)->at.operand : NULL;

	if (!operand || !(operand->kind & sample->kind))
		return;
	sample->size = operand->size;
	sample->kind |= operand->kind & ACCESS_ATOMIC ? operand->kind : 0;
}

void attributor_free(struct attributor *attributor)
{
	hashmap_free(&attributor->cache);
}
