// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/schema.h"

#define FULL_COLUMN(field, style, base, context)                                                   \
	{ #field, offsetof(ROW, field), sizeof(((ROW *)0)->field), style, base, context }
#define COLUMN(field, style, base) FULL_COLUMN(field, style, base, nullptr)
#define FOLLOWING(field, style, context) FULL_COLUMN(field, style, nullptr, context)
#define NUMBER(field) COLUMN(field, COLUMN_NUMBER, nullptr)
#define ADDRESS(field) COLUMN(field, COLUMN_ADDRESS, nullptr)
#define STRING(field) COLUMN(field, COLUMN_STRING, nullptr)

#define ROW struct fact
static const struct column facts[] = { STRING(name), STRING(text), NUMBER(number) };
#undef ROW

#define ROW struct cpu_row
static const struct column cpus[] = { NUMBER(cpu), NUMBER(node) };
#undef ROW

#define ROW struct memory_range
static const struct column memory[] = { ADDRESS(start), ADDRESS(size), NUMBER(node) };
#undef ROW

#define ROW struct event_row
static const struct column events[] = { NUMBER(id), STRING(name), NUMBER(origin), NUMBER(type),
					ADDRESS(config) };
#undef ROW

#define ROW struct task_row
static const struct column tasks[] = {
	NUMBER(time),	    NUMBER(change),	NUMBER(pid),  NUMBER(tid),
	NUMBER(parent_pid), NUMBER(parent_tid), STRING(name), ADDRESS(address),
};
#undef ROW

#define ROW struct mapping
static const struct column mappings[] = {
	NUMBER(id),    NUMBER(time),	NUMBER(pid),	  ADDRESS(start),
	ADDRESS(size), ADDRESS(offset), NUMBER(device),	  NUMBER(inode),
	NUMBER(flags), STRING(path),	STRING(identity),
};
#undef ROW

#define ROW struct stack_frame
static const struct column stacks[] = { NUMBER(id), COLUMN(caller, COLUMN_NUMBER, "id"),
					ADDRESS(ip) };
#undef ROW

#define ROW struct sample
static const struct column samples[] = {
	NUMBER(time),
	NUMBER(tid),
	FOLLOWING(pid, COLUMN_NUMBER, "tid"),
	FOLLOWING(cpu, COLUMN_NUMBER, "tid"),
	NUMBER(origin),
	ADDRESS(ip),
	FOLLOWING(address, COLUMN_ADDRESS, "tid"),
	FOLLOWING(size, COLUMN_NUMBER, "ip"),
	FOLLOWING(data_source, COLUMN_ADDRESS, "ip"),
	FOLLOWING(kind, COLUMN_NUMBER, "data_source"),
	FOLLOWING(event, COLUMN_NUMBER, "data_source"),
	FOLLOWING(flags, COLUMN_NUMBER, "ip"),
	NUMBER(period),
	NUMBER(probe),
	FOLLOWING(stack, COLUMN_NUMBER, "ip"),
	FOLLOWING(base_offset, COLUMN_NUMBER, "ip"),
	NUMBER(latency),
	FULL_COLUMN(physical, COLUMN_ADDRESS, "address", "address"),
	FOLLOWING(activity, COLUMN_NUMBER, "ip"),
};
#undef ROW

#define ROW struct coverage
static const struct column coverage[] = {
	NUMBER(probe),	   NUMBER(origin),
	NUMBER(pid),	   NUMBER(tid),
	ADDRESS(address),  NUMBER(size),
	NUMBER(armed),	   COLUMN(disarmed, COLUMN_NUMBER, "armed"),
	NUMBER(hit_limit), NUMBER(eligible),
	NUMBER(running),   NUMBER(writes_only),
};
#undef ROW

#define ROW struct loss
static const struct column losses[] = { NUMBER(time), NUMBER(kind), NUMBER(count) };
#undef ROW

#define ROW struct usage
static const struct column usage[] = {
	NUMBER(start),
	COLUMN(time, COLUMN_NUMBER, "start"),
	NUMBER(cpu_time),
};
#undef ROW

#define ROW struct page_node
static const struct column pages[] = { NUMBER(time), NUMBER(pid), ADDRESS(address), NUMBER(node) };
#undef ROW

#define ROW struct code_name
static const struct column code_names[] = {
	NUMBER(mapping),    ADDRESS(ip),      NUMBER(depth),
	STRING(function),   STRING(file),     NUMBER(line),
	NUMBER(in_library), NUMBER(language), NUMBER(stores_constant),
};
#undef ROW

#define ROW struct type_row
static const struct column types[] = {
	NUMBER(id),	 NUMBER(kind), STRING(name), NUMBER(size),     NUMBER(alignment),
	NUMBER(element), STRING(file), NUMBER(line), NUMBER(language), NUMBER(in_library),
};
#undef ROW

#define ROW struct member_row
static const struct column members[] = { NUMBER(owner), STRING(name), NUMBER(type), NUMBER(offset),
					 NUMBER(size) };
#undef ROW

#define ROW struct data_name
static const struct column data_names[] = {
	NUMBER(mapping),      ADDRESS(ip),     NUMBER(stack),
	ADDRESS(address),     NUMBER(storage), COLUMN(base, COLUMN_ADDRESS, "address"),
	NUMBER(size),	      NUMBER(type),    STRING(name),
	STRING(file),	      NUMBER(line),    NUMBER(owner),
	NUMBER(owner_offset),
};
#undef ROW

#define ROW struct allocation
static const struct column allocations[] = {
	NUMBER(time), NUMBER(freed),   NUMBER(pid), ADDRESS(address),
	NUMBER(size), NUMBER(mapping), ADDRESS(ip),
};
#undef ROW

#define ROW struct function_name
static const struct column functions[] = { NUMBER(mapping), ADDRESS(ip), STRING(name) };
#undef ROW

#define ROW struct switch_row
static const struct column switches[] = { NUMBER(time), NUMBER(tid),
					  FOLLOWING(cpu, COLUMN_NUMBER, "tid"), NUMBER(change),
					  ADDRESS(detail) };
#undef ROW

#define ROW struct sleep_site
static const struct column sleep_sites[] = { NUMBER(id),    NUMBER(time),     NUMBER(pid),
					     NUMBER(stack), ADDRESS(address), NUMBER(blocked),
					     NUMBER(call),  NUMBER(holder) };
#undef ROW

#define ROW struct totals_row
static const struct column totals[] = { NUMBER(time),
					NUMBER(tid),
					FOLLOWING(run_time, COLUMN_NUMBER, "tid"),
					FOLLOWING(wait_time, COLUMN_NUMBER, "tid"),
					FOLLOWING(sleeps, COLUMN_NUMBER, "tid"),
					FOLLOWING(preemptions, COLUMN_NUMBER, "tid") };
#undef ROW

#define ROW struct source_file
static const struct column source_files[] = { STRING(path), STRING(checksum), STRING(dialect) };
#undef ROW

#define ROW struct run_row
static const struct column runs[] = {
	NUMBER(cpus),	     NUMBER(wall_time),	    NUMBER(user_time),
	NUMBER(system_time), NUMBER(user_spinning), NUMBER(system_spinning),
	NUMBER(work),	     NUMBER(recorded),	    NUMBER(cut_off),
};
#undef ROW

#define ROW struct baseline_row
static const struct column baseline[] = { STRING(name), NUMBER(time), NUMBER(is_call) };
#undef ROW

const struct schema schemas[TABLE_COUNT] = {
#define X(id, name, type) [TABLE_##id] = { #name, sizeof(type), name, ARRAY_SIZE(name) },
	RECORDING_TABLES(X)
#undef X
};
