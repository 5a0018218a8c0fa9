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

static const struct cached_blame *study(struct attributor *self, const struct thread_stop *stop,
					u64 ip)
{
	static const struct cached_blame nothing;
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
		cached->waiting = find_waiting(self->arch, &code, ip, &cached->blame.before);
		cached->expires = modules_get(&self->live->modules, mapping)
					  ? UINT64_MAX
					  : stop->time + JIT_CODE_LIFETIME;
	}
	return cached;
}

static const struct blame *blame_at(struct attributor *self, const struct thread_stop *stop, u64 ip)
{
	return &study(self, stop, ip)->blame;
}

/* A sample after a pause stands for no access, but its address can still name the lock. */
static void note_activity(struct attributor *self, const struct thread_stop *stop,
			  struct sample *sample)
{
	const struct waiting *waiting = &study(self, stop, stop->registers.ip)->waiting;

	sample->activity = waiting_activity(waiting, &stop->registers);
	if (!sample->kind && waiting->watched.kind)
		sample->address = operand_address(&waiting->watched, &stop->registers) &
				  self->arch->address_mask;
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

static bool may_have_run(struct attributor *self, const struct thread_stop *stop,
			 const struct suspect *suspect)
{
	u64 ip = suspect->instruction.address;

	if (!suspect->instruction.length)
		return false;
	if (suspect->registers_fit)
		return true;

	const struct mapping *code =
		process_mapping(spaces_process(&self->live->spaces, stop->pid), ip);

	return code && !hashmap_find(self->idle_sites, { code->id, ip });
}

/* Where two accesses are equally likely, they take turns. */
static void attribute_timer(struct attributor *self, const struct thread_stop *stop,
			    struct sample *sample)
{
	const struct blame *blame = blame_at(self, stop, stop->registers.ip);
	const struct suspect *suspect = &blame->stalled;
	u64 turn = hash_bytes(&self->turn, sizeof(self->turn));

	self->turn++;
	if (!self->arch->interrupts_after_access && blame->at.operand.kind && (turn & 1)) {
		describe(self, stop, &blame->at, true, sample);
		return;
	}
	if (!may_have_run(self, stop, suspect) ||
	    ((turn & 2) && may_have_run(self, stop, &blame->alternative)))
		suspect = &blame->alternative;
	if (!may_have_run(self, stop, suspect))
		return;
	describe(self, stop, &suspect->instruction, suspect->registers_fit, sample);
	if (suspect->stored_back)
		sample->kind |= ACCESS_WRITE;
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
	if (!trap)
		note_activity(attributor, stop, &sample);
	if (stop->beside_tracer)
		sample.flags |= SAMPLE_BESIDE_TRACER;
	if (stop->stack_size)
		sample.stack = live_unwind(
			attributor->live, stop->pid,
			&(struct stack_copy){ &stop->registers, stop->stack, stop->stack_size, 0 });
	return sample;
}

static bool may_be_shared_data(const struct attributor *self, const struct thread_stop *stop,
			       u64 address)
{
	const u64 own_stack = 1 << 16;

	return distance(address, stop->registers.value[self->arch->stack_pointer]) > own_stack &&
	       process_may_write(spaces_process(&self->live->spaces, stop->pid), address);
}

void attribute_hints(struct attributor *attributor, const struct thread_stop *stop,
		     const struct sample *sample, struct candidates *candidates)
{
	const struct blame *blame = blame_at(attributor, stop, stop->registers.ip);
	struct sample guess = { .pid = stop->pid, .tid = stop->tid };
	u64 lines[MAX_NEARBY_STORES + REGISTER_COUNT + 1] = { sample->address /
							      candidates->line_size };
	u64_vec seen = { .items = lines, .count = 1 };

	for (size_t i = 0; i < blame->store_count + (size_t)REGISTER_COUNT; i++) {
		bool is_store = i < blame->store_count;
		bool is_new = true;

		guess.kind = is_store ? ACCESS_WRITE : 0;
		guess.address = is_store ? operand_address(&blame->stores[i], &stop->registers)
					 : stop->registers.value[i - blame->store_count];
		if (!may_be_shared_data(attributor, stop, guess.address))
			continue;
		vec_each (line, &seen)
			is_new &= *line != guess.address / candidates->line_size;
		if (!is_new)
			continue;
		lines[seen.count++] = guess.address / candidates->line_size;
		candidates_hint(candidates, &attributor->live->spaces, &guess,
				(double)sample->period);
	}
}

void attribute_hardware(struct attributor *attributor, struct sample *sample)
{
	const struct thread_stop stop = { .time = sample->time, .pid = sample->pid };
	const struct memory_operand *operand =
		attributor->arch ? &blame_at(attributor, &stop, sample->ip)->at.operand : nullptr;

	if (!operand || !(operand->kind & sample->kind))
		return;
	sample->size = operand->size;
	/* IBS calls an add to memory a load, and PEBS shows one half of it at a time. */
	sample->kind |= operand->kind;
}

void attributor_free(struct attributor *attributor)
{
	hashmap_free(&attributor->cache);
}
