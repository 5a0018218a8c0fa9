# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes two-thread C programs whose right verdict is known by construction. A seed gives one."""
import random
from dataclasses import dataclass

# What a thread does to its `place`, which is a pointer.
WRITES = {
    "atomic-add": "__atomic_fetch_add(place, 1, __ATOMIC_RELAXED);",
    "increment": "*place += 1;",
    "store": "*place = (cell)i;",
    "fenced-store": "__atomic_store_n(place, (cell)i, __ATOMIC_SEQ_CST);",
    "compare-and-swap": "{ cell old = *place; __atomic_compare_exchange_n(place, &old, old + 1, 0, 0, 0); }",
}
READ = "state += *place;"

# The code around an access, which stands for ACCESS.
FLOWS = {
    "straight": "ACCESS",
    "likely-arm": "if (__builtin_expect(inputs[i & 255] != 0, 1)) { ACCESS } else { state ^= i * 77; OPAQUE(state); }",
    "else-arm": "if (inputs[i & 255] & 64) { state += i; OPAQUE(state); } else { ACCESS }",
    "switch": "switch (inputs[i & 255] & 3) { case 0: state *= 3; break; case 1: state += i; /* fall through */ default: ACCESS }",
    "before-a-loop": "ACCESS for (long j = 0; j < rounds; j++) { state = state * 5 + 1; OPAQUE(state); }",
    "inner-loop": "for (long j = 0; j < rounds; j++) { ACCESS }",
}

# Each gives a declaration, the two places, and the code that makes them. APART may pad them.
LAYOUTS = {
    "members": ("static struct { cell first; APART cell second; } data LINE;", "&data.first", "&data.second", ""),
    "slots": ("static struct { APART cell count; } data[2] LINE;", "&data[0].count", "&data[1].count", ""),
    "far-members": ("static struct { cell first; char between[40]; APART cell second; } data LINE;", "&data.first", "&data.second", ""),
    "heap": ("struct pair { cell first; APART cell second; };", "&data->first", "&data->second",
             "struct pair *data = memset(aligned_alloc(128, 256), 0, 256);"),
    "stack": ("", "&data[0].count", "&data[1].count", "struct { APART cell count; } data[2] LINE = { 0 };"),
}

SOURCE = """#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#define LINE __attribute__((aligned(128)))
#define APART {apart}
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))
typedef {cell} cell;
{declaration}
static struct {{ volatile int phase; }} control LINE;
static struct {{ pthread_barrier_t barrier; int last_turn; }} meeting LINE;
static struct {{ volatile cell *of[2]; }} places LINE;
static unsigned char inputs[256] LINE;

static long microseconds(void)
{{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}}

static unsigned long compute(unsigned long state, long rounds)
{{
	while (rounds--) {{ state = state * 5 + 1; OPAQUE(state); }}
	return state;
}}
{batches}
static void *work(void *argument)
{{
	long self = (long)argument;
	unsigned long state = 1;

	while (control.phase == 0)
		state = compute(state, 10000);
	{loop}
	return (void *)state;
}}

int main(void)
{{
	pthread_t threads[2];
	{setup}

	for (int i = 0; i < 256; i++)
		inputs[i] = (unsigned char)(i * 37 + 1);
	places.of[0] = {first};
	places.of[1] = {second};
	pthread_barrier_init(&meeting.barrier, NULL, 2);
	for (long i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, work, (void *)i);
	usleep({before} * 1000);
	control.phase = 1;
	usleep({during} * 1000);
	control.phase = 2;
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	return 0;
}}
"""

BATCH = """
static {inlining} unsigned long batch_{number}(volatile cell *place, unsigned long state, long count, long rounds)
{{
	for (long i = 0; i < count; i++) {{
		{body}
	}}
	return state + rounds;
}}
"""

STAYING = """while (control.phase == 1) {{
		if (self)
			state = compute(batch_1(places.of[1], state, {count}, 3), {pause});
		else
			state = batch_0(places.of[0], state, 1000, 3);
	}}"""

# The two tasks swap threads at each turn. With `one_at_a_time`, one of them only computes.
IN_TURNS = """for (int turn = 1;; turn++) {{
		long task = (turn + self) % 2;

		for (long end = microseconds() + {length}; microseconds() < end;)
			if ({one_at_a_time} && task)
				state = compute(state, 20000);
			else
				state = (task ? batch_1 : batch_0)(places.of[{place}], state, 5000, 3);
		if (!self && control.phase == 2)
			meeting.last_turn = turn;
		pthread_barrier_wait(&meeting.barrier);
		if (meeting.last_turn == turn)
			break;
	}}"""

# The kind of program, its right verdict, and how often it is drawn.
KINDS = {
    "neighbours": ("false-sharing", 5),
    "reader-beside-writer": ("false-sharing", 2),
    "moving-tasks": ("false-sharing", 2),
    "same-place": ("true-sharing", 3),
    "padded": ("clean", 4),
    "only-readers": ("clean", 1),
    "rare-neighbour": ("clean", 1),
    "taking-turns": ("clean", 1),
}


@dataclass
class Program:
    description: str
    source: str
    compiler: list[str]
    verdict: str


def choose_accesses(kind: str, draw: random.Random) -> list[str]:
    accesses = [draw.choice(sorted(WRITES)) for _ in range(2)]
    if kind == "only-readers":
        return ["read", "read"]
    if kind == "reader-beside-writer" or (kind in ("padded", "same-place") and draw.random() < 0.25):
        accesses[0] = "read"
    return accesses


def write_loop(kind: str) -> str:
    if kind == "moving-tasks":
        return IN_TURNS.format(one_at_a_time=0, place="task", length=2000)
    if kind == "taking-turns":
        return IN_TURNS.format(one_at_a_time=1, place="self", length=5000)
    if kind == "rare-neighbour":
        return STAYING.format(count=1, pause=1000000)
    return STAYING.format(count=1000, pause=0)


def generate(seed: int) -> Program:
    draw = random.Random(seed)
    kind, = draw.choices(list(KINDS), [weight for _, weight in KINDS.values()])
    layout = draw.choice(sorted(LAYOUTS))
    accesses = choose_accesses(kind, draw)
    flows = [draw.choice(sorted(FLOWS)) for _ in range(2)]
    cell = draw.choice(["unsigned char", "short", "int", "long"])
    before = draw.choice([0, 0, 150])
    compiler = [draw.choice(["gcc", "clang"]), draw.choice(["-O0", "-O1", "-O2", "-O3", "-Os"])]
    batches = "".join(
        BATCH.format(number=number, inlining=draw.choice(["inline", "__attribute__((noinline))"]),
                     body=FLOWS[flows[number]].replace("ACCESS", WRITES.get(accesses[number], READ)))
        for number in range(2))
    declaration, first, second, setup = LAYOUTS[layout]
    source = SOURCE.format(apart="LINE" if kind == "padded" else "", cell=cell, declaration=declaration,
                           batches=batches, loop=write_loop(kind), setup=setup, first=first,
                           second=first if kind == "same-place" else second, before=before, during=300 - before)
    words = [kind, layout, cell, *accesses, *flows, "late" if before else "throughout", *compiler]
    return Program(" ".join(words), source, compiler, KINDS[kind][0])
