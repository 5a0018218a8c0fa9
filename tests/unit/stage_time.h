// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds to a staged run what the accounting of its time needs. Times are milliseconds. */
#pragma once

#include "stage.h"

/* Functions. A sleep's stack and site have the number of its function. */
enum {
	SOLVE = 1,
	PARSE,
	COMPACT,
	LOCK,
	BARRIER,
	RECEIVE,
	UNMAP,
	SCHEDULER,
	GO_LOCK, /* this and the next are a library's, and are called by COMPACT */
	SORT,
	FUNCTIONS
};

u64 address_of(u32 function);
u64 at(u64 milliseconds);
void begin(struct stage *stage, u64 user, u64 system);
void put_switch(struct stage *stage, u64 time, u32 tid, u8 change, u64 detail);
void run_as(struct stage *stage, u32 tid, u64 from, u64 to, u32 function, u8 activity);
void work(struct stage *stage, u32 tid, u64 from, u64 to, u32 function);
/* Until the thread next runs. */
void fall_asleep(struct stage *stage, u32 tid, u64 from, u32 function, u8 call, u32 holder);
/* Adds the rows that compare the staged run with one on one CPU. Times are milliseconds. */
void compare_with(struct stage *stage, struct run_row narrow, u64 wide_work);
void took(struct stage *stage, u64 time);
/* Checks that the parts make the whole, and that the worst loss is this one. */
const struct scaling_loss *worst_loss(struct stage *stage, enum loss_cause cause, double saving);
