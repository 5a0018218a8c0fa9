// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/notes.h"

#include "format/command_line.h"
#include "util/text.h"

void note_damage(const struct recording *recording, u64 lost, struct pool *strings,
		 remark_vec *notes)
{
	u64 damaged = recording_number(recording, "damaged_chunks");

	if (recording_number(recording, "partial"))
		vec_push(notes, { .kind = NOTE_CUT_SHORT });
	if (damaged)
		vec_push(notes, { .kind = NOTE_DAMAGED, .count = damaged });
	if (lost)
		vec_push(notes, { .kind = NOTE_LOST, .count = lost });
	vec_each (fact, &recording->facts)
		if (equal(fact->name, "note") || equal(fact->name, "blind_spot"))
			vec_push(notes, { .kind = NOTE_FROM_RECORDER,
					  .name = pool_take(strings, text_printable(fact->text)) });
}

const char *shown_command(const struct recording *recording, bool with_arguments,
			  struct pool *strings)
{
	AUTO_FREE char *discreet = command_to_show(recording);
	const char *command = with_arguments ? recording_text(recording, "command") : discreet;

	return pool_take(strings, text_printable(command));
}
