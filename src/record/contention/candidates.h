// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines and instructions that samples point at, and which of them most deserves a probe. */
#pragma once

#include "model/trial_sums.h"
#include "os/address_spaces.h"
#include "util/clock.h"

enum {
	MAX_USERS = 12
};

struct user {
	u32 tid;
	u32 words;   /* a bit for each that it was seen to use */
	u64 address; /* of the line, as this thread sees it */
};

/* The most recent threads, newest first. */
struct users {
	struct user items[MAX_USERS];
	size_t count;
};

/* What is known of a line, or of all the cold lines that one instruction uses. */
struct knowledge {
	double heat;	    /* sampled time, fading */
	double recent_heat; /* the same since the last probe */
	u64 last_probed;    /* by the count of all samples */
	struct trial_sums sums;
};

struct candidate_line {
	struct place key;
	struct users users;
	struct knowledge knowledge;
	double samples; /* fading */
	u64 due;
	u32 turn; /* probes so far */
	/* A bit for each word. The `unwatched` ones are left to do in this sweep of the line. */
	u32 used, written, exchanged, unwatched;
	bool is_read_busily; /* reads have used up a watchpoint */
	bool cold;	     /* one of many lines that share an instruction's samples */
	bool stands_out;     /* it had a ping-pong, where lines like it had none */
};

struct site_key {
	u64 mapping, ip;
};

typedef HASHMAP(struct { struct site_key key; }) site_set;

/* An instruction. The key of zeros stands for all that are too cold to be chosen themselves. */
struct candidate_site {
	struct site_key key;
	struct users users;
	struct knowledge knowledge;
	struct place next_line; /* the cold line to probe for it */

	double samples;
	double blind_heat; /* sampled time for which the registers gave no address */
	u64 due;
	u32 resolves; /* tries */
	bool resolved;
	bool lacks_bytes; /* its watchpoint hits gave a word but not the byte */
};

/* A line that a thread's registers or nearby stores pointed into. */
struct hint {
	struct place key;
	struct sample first;
	double heat;
};

struct candidates {
	const struct machine *machine;
	u32 line_size;
	HASHMAP(struct candidate_line) lines;
	HASHMAP(struct candidate_site) sites;
	HASHMAP(struct hint) hints;
	double total; /* all sampled time, fading */
	u64 samples;
};

/* A line alone, a site alone to learn its addresses, a line for the sake of a site, or nothing. */
struct pick {
	struct candidate_line *line;
	struct candidate_site *site;
	double undecided; /* the part of all sampled time that lies between its bounds */
	double worth;	  /* of the next probe, in the same unit */
};

/* `weight` is the time that the sample stands for. */
void candidates_count(struct candidates *candidates, double weight);
void candidates_add(struct candidates *candidates, struct spaces *spaces,
		    const struct sample *sample, double weight);
/* The guess has the kind ACCESS_WRITE if it is a store's address, and else 0. */
void candidates_hint(struct candidates *candidates, struct spaces *spaces,
		     const struct sample *guess, double weight);
/* `site` may be nullptr. */
void candidates_learn(struct candidates *candidates, struct candidate_line *line,
		      struct candidate_site *site, const struct trial *trial);
struct pick candidates_pick(struct candidates *candidates, const struct spaces *spaces, u64 time);
void candidates_free(struct candidates *candidates);

/* nullptr if the thread is not among them. */
const struct user *find_user(const struct users *users, u32 tid);
void line_note_access(struct candidate_line *line, const struct sample *sample, u32 line_size);

static inline bool looks_shared(const struct candidate_line *line)
{
	return line->users.count > 1 && line->written;
}
