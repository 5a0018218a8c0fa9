// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines and instructions that samples point at, and which of them most deserves a probe. */
#pragma once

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

struct candidate_line {
	struct place key;
	struct users users;
	double heat;	/* sampled nanoseconds, fading */
	double credit;	/* the same since its last round of probes */
	double samples; /* fading */
	u64 due;
	u32 rounds, turn;
	u32 active_words, written_words; /* a bit for each word seen in use */
	bool contended, had_patience;
	bool sparse; /* one of many lines that share an instruction's samples */
};

struct site_key {
	u64 mapping, ip;
};

struct candidate_site {
	struct site_key key;
	struct users users;
	struct place last_line;
	double samples;
	double blind_credit;  /* sampled time for which the registers gave no address */
	double spread_credit; /* sampled time on lines too cold to be chosen for themselves */
	u64 due;
	u32 resolves, spread_rounds;
	bool blocks_verdict; /* its watchpoint hits gave a word but not the byte */
};

struct candidates {
	u32 line_size;
	HASHMAP(struct candidate_line) lines;
	HASHMAP(struct candidate_site) sites;
	double total; /* all sampled time, fading */
	double since_fade;
};

/* One of the two is set, or neither if nothing is worth a probe. */
struct pick {
	struct candidate_line *line;
	struct candidate_site *site;
};

/* `weight` is the time that the sample stands for. */
void candidates_count(struct candidates *candidates, double weight);
void candidates_add(struct candidates *candidates, struct spaces *spaces,
		    const struct sample *sample, double weight);
/* What was probed before is picked only if `again`. */
struct pick candidates_pick(struct candidates *candidates, const struct spaces *spaces, u64 time,
			    bool again);
void candidates_free(struct candidates *candidates);

void line_note_access(struct candidate_line *line, const struct sample *sample, u32 line_size);
