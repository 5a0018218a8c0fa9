// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where the time of a run's CPUs went: to useful work, or to losses that each have a cause. Shares
 * are of the CPUs times the wall time, so a loss's share is also the wall time that its cure saves.
 */
#pragma once

#include "report/remark.h"
#include "util/range.h"
#include "util/text.h"

enum scaling_basis {
	SCALING_NONE,	   /* the recording does not say how much CPU time was used */
	SCALING_ESTIMATED, /* from one run */
	SCALING_MEASURED   /* against a run on one CPU */
};

enum loss_cause {
	CAUSE_FALSE_SHARING,
	CAUSE_TRUE_SHARING,
	CAUSE_LOCK,
	CAUSE_IMBALANCE,
	CAUSE_SERIAL,
	CAUSE_KERNEL,
	CAUSE_IO,
	/* The rest are shown as "other". */
	CAUSE_DEARER_CODE,
	CAUSE_UNSEEN_SLEEP,
	CAUSE_NO_CPU, /* threads could have run, and were not given a CPU */
	CAUSES
};

/* A function, a system call or a place where threads wait. */
struct code_share {
	const char *symbol; /* by which other runs know it */
	const char *name;
	const char *file; /* empty if unknown */
	const char *via; /* the library function, called from there, that took the time; or empty */
	u32 line;
	bool keeps_others_waking; /* and going back to sleep, while it runs alone */
	double share;
};

typedef VEC(struct code_share) code_shares;

/* Its lists have the largest first. */
struct scaling_loss {
	enum loss_cause cause;
	struct range saving;
	double asleep, spinning, working; /* the parts of the best estimate */
	const char *subject;		  /* the data or the lock; may be empty */
	int finding;			  /* an index into the report's, or -1 */
	code_shares functions;		  /* that grew dearer, or ran while others waited */
	code_shares waits;		  /* where those others waited */
	code_shares calls, kernel_functions;
	bool took_turns; /* in `functions`, with no lock to be seen */

	/* For a lock. */
	bool functions_hold_it; /* the first of them is known to have held it */
	u64 held;		/* how long it was held while some thread waited */
	u32_vec waiters, holders;
};

/* The runs with one number of CPUs. */
struct scaling_run {
	u32 cpus, repeats;
	u64 wall_time, cpu_time; /* of the median run */
	u64 shortest, longest;
	double work;	 /* 0 if it was not asked for */
	double speed_up; /* over one CPU; 0 if that is not known */
	bool cut_off;
};

enum doing {
	DOING_WORK,
	DOING_SPIN,
	DOING_LOCK_WAIT,
	DOING_IO_WAIT,
	DOING_OTHER_WAIT,
	DOINGS
};

enum {
	MAX_STEPS = 96
};

struct thread_timeline {
	u32 tid;
	float parts[MAX_STEPS][DOINGS]; /* of each step, from 0 to 1 */
};

struct scaling {
	enum scaling_basis basis;
	u32 cpus;
	u64 wall_time;	 /* less the disturbance */
	u64 disturbance; /* the time for which memc2c itself held the program up */
	double useful;
	VEC(struct scaling_loss) losses; /* worst first */
	code_shares functions;		 /* all that were sampled, by their share of CPU time */
	code_shares calls;		 /* likewise for the time in the kernel */
	u64 user_time, system_time;
	u64 user_spinning, system_spinning;
	VEC(struct scaling_run) runs; /* by CPUs; only from `memc2c scale` */
	u32 steps;
	VEC(struct thread_timeline) timeline; /* of the busiest threads */
	remark_vec notes;
};

/* A zeroed one can be freed too. */
void scaling_free(struct scaling *scaling);
