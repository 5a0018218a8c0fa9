// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/sched_points.h"
#include "util/cursor.h"

enum {
	MAX_DESCRIPTION = 4096,
	/* Bits of prev_state. A preempted thread has none of the low eight. */
	STATE_UNINTERRUPTIBLE = 0x02,
	STATE_DEAD = 0x30,
	STATE_ANY = 0xff,
	IN_INTERRUPT = 0x58, /* bits of common_flags: hard, soft and non-maskable */
};

const char *const sched_point_names[POINT_COUNT] = { "sched_switch",	   "sched_waking",
						     "sched_wakeup",	   "sched_wakeup_new",
						     "sched_process_exit", "sched_stat_sleep",
						     "sched_stat_blocked", "sched_stat_iowait",
						     "sched_stat_wait" };

static u32 number_after(const char *description, const char *label)
{
	const char *at = strstr(description, label);

	return at ? strtoul(at + strlen(label), nullptr, 10) : 0;
}

struct sched_point sched_point_parse(enum sched_point_kind kind, const void *text, size_t size)
{
	AUTO_FREE char *heading = format("name: %s\n", sched_point_names[kind]);
	const char *start = size ? memmem(text, size, heading, strlen(heading)) : nullptr;
	AUTO_FREE char *own = checked(
		strndup(start ?: "",
			start ? MIN(size - (start - (const char *)text), MAX_DESCRIPTION) : 0));

	return (struct sched_point){ kind,
				     number_after(own, "ID: "),
				     number_after(own, kind == POINT_SWITCH ? " prev_pid;\toffset:"
									    : " pid;\toffset:"),
				     number_after(own, " prev_state;\toffset:"),
				     number_after(own, " next_pid;\toffset:"),
				     number_after(own, " delay;\toffset:") };
}

static struct cursor field(const struct perf_sample *sample, u32 offset)
{
	struct cursor in = cursor_over(sample->raw, sample->raw_size);

	cursor_take(&in, offset);
	return in;
}

static u8 change_of(u32 state)
{
	if (state & STATE_DEAD)
		return SWITCH_EXITED;
	if (state & STATE_UNINTERRUPTIBLE)
		return SWITCH_BLOCKED;
	return state & STATE_ANY ? SWITCH_ASLEEP : SWITCH_PREEMPTED;
}

size_t sched_point_rows(const struct sched_point *point, const struct perf_sample *sample,
			struct switch_row *rows)
{
	struct cursor thread = field(sample, point->thread), state = field(sample, point->state),
		      next = field(sample, point->next), delay = field(sample, point->delay),
		      flags = field(sample, sizeof(u16));

	rows[0] = rows[1] = (struct switch_row){ .time = sample->time,
						 .tid = cursor_u32(&thread),
						 .cpu = sample->cpu };
	if (point->kind == POINT_SWITCH) {
		rows[0].change = change_of(cursor_u32(&state));
		rows[1].tid = cursor_u32(&next);
		return 2;
	}
	if (point->kind >= POINT_STAT_SLEEP) {
		rows[0].change =
			point->kind == POINT_STAT_IOWAIT ? SWITCH_WAITED_FOR_IO : SWITCH_SLEPT;
		rows[0].detail = cursor_u64(&delay);
	} else if (point->kind == POINT_WAKING || point->kind == POINT_WAKEUP) {
		rows[0].change = SWITCH_WOKEN;
		rows[0].detail = cursor_u8(&flags) & IN_INTERRUPT ? 0 : sample->tid;
	} else {
		rows[0].change = point->kind == POINT_EXIT ? SWITCH_EXITED : SWITCH_BORN;
	}
	return point->kind != POINT_STAT_WAIT; /* the switches imply it */
}
