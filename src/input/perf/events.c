// SPDX-License-Identifier: GPL-2.0-or-later
/* The events of a perf.data file, and which of them a record belongs to. */
#include "events/event_names.h"
#include "input/perf/file.h"

#include <inttypes.h>

enum {
	LOADS_AUX_CONFIG = 0x8203
};

bool perf_add_event(struct perf_file *file, const void *attr, size_t attr_size, struct cursor ids)
{
	struct perf_event event = {};

	if (file->events.count >= MAX_PERF_EVENTS ||
	    file->ids.count + cursor_left(&ids) / sizeof(u64) > MAX_PERF_IDS)
		return false;
	memcpy(&event.attr, attr, MIN(attr_size, sizeof(event.attr)));
	event.layout = record_layout_of(&event.attr);
	while (cursor_left(&ids) >= sizeof(u64))
		hashmap_get(&file->ids, cursor_u64(&ids))->event = file->events.count;
	vec_push(&file->events, event);
	file->events_settled = false;
	return true;
}

struct naming {
	const struct perf_event_attr *attr;
	char *name;
};

static void name_if_same(void *context, const struct named_event *generic)
{
	struct naming *naming = context;

	if (!naming->name && generic->type == naming->attr->type &&
	    generic->config == (u32)naming->attr->config)
		naming->name = format("%s", generic->name);
}

static char *fallback_name(const struct perf_event_attr *attr)
{
	struct naming naming = { .attr = attr };

	each_generic_event(name_if_same, &naming);
	return naming.name ?: format("type %u, config %#" PRIx64, attr->type, (u64)attr->config);
}

/* The id is in the same place for all events. */
static void locate_id(struct perf_file *file, const struct perf_event_attr *attr)
{
	const u64 before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
		  after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	u64 others = attr->sample_type & PERF_SAMPLE_IDENTIFIER ? 0 : attr->sample_type;

	if (!(attr->sample_type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return;
	file->id_in_sample = sizeof(struct perf_event_header) +
			     sizeof(u64) * __builtin_popcountll(others & before);
	file->id_before_end =
		attr->sample_id_all ? sizeof(u64) * (1 + __builtin_popcountll(others & after)) : 0;
}

void perf_settle_events(struct perf_file *file)
{
	if (file->events.count)
		locate_id(file, &file->events.items->attr);
	file->events_settled = true;
	memset(file->recent_ids, 0, sizeof(file->recent_ids));
	vec_each (event, &file->events) {
		const struct perf_event_attr *attr = &event->attr;
		bool generic = attr->type <= PERF_TYPE_HW_CACHE;

		event->name = event->name ?: pool_take(&file->strings, fallback_name(attr));
		event->impossible_kinds = strstr(event->name, "mem-stores") ? ACCESS_READ : 0;
		event->flags = (file->ibs_type && attr->type == file->ibs_type) ||
					       starts_with(event->name, "ibs_op")
				       ? SAMPLE_IBS
				       : 0;
		/* perf samples the loads' auxiliary leader too, though what it counts means
		 * nothing. */
		event->origin = (attr->sample_type & PERF_SAMPLE_DATA_SRC) && !generic &&
						attr->config != LOADS_AUX_CONFIG
					? ORIGIN_HARDWARE
					: ORIGIN_EVENT;
		sink_put(file->out, TABLE_EVENTS,
			 &(struct event_row){ .name = event->name,
					      .config = attr->config,
					      .id = event - file->events.items,
					      .type = attr->type,
					      .origin = event->origin });
	}
}

const struct perf_event *perf_event_of(struct perf_file *file, const u8 *record)
{
	if (file->events.count <= 1)
		return file->events.count ? file->events.items : nullptr;

	struct perf_event_header header = record_header(record);
	struct cursor in = cursor_over(record, header.size);
	size_t place = header.type == PERF_RECORD_SAMPLE ? file->id_in_sample : file->id_before_end;

	if (!place)
		return file->events.items;
	cursor_take(&in, header.type == PERF_RECORD_SAMPLE ? place : header.size - place);

	u64 id = cursor_u64(&in);
	struct event_id *recent = &file->recent_ids[id % RECENT_IDS];

	if (id && recent->key == id)
		return &file->events.items[recent->event];

	const struct event_id *found = hashmap_find(&file->ids, id);

	if (found) {
		*recent = *found;
		return &file->events.items[found->event];
	}
	/* Records that perf made up itself have id 0. */
	return !id || header.type != PERF_RECORD_SAMPLE ? file->events.items : nullptr;
}
