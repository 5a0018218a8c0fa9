// SPDX-License-Identifier: GPL-2.0-or-later
/* Threads that sleep for known times. Each prints its name and the nanoseconds that it measured. */
#define _GNU_SOURCE 1
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline))

struct account {
	long balance;
	pthread_mutex_t lock;
	pthread_cond_t funded;
};

static struct account account = { 0, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };
static struct account *heap_account;
static int ends[2], back[2];
static long amount;

static long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static SEPARATE void nap(long milliseconds)
{
	nanosleep(&(struct timespec){ 0, milliseconds * 1000000 }, NULL);
	__asm__ volatile(""); /* not a tail call */
}

static SEPARATE void withdraw(struct account *from)
{
	pthread_mutex_lock(&from->lock);
	from->balance--;
	pthread_mutex_unlock(&from->lock);
}

static SEPARATE void receive(void)
{
	char byte;

	if (read(ends[0], &byte, 1) != 1)
		abort();
}

static void *sleeper(void *name)
{
	long start = now(CLOCK_MONOTONIC);

	pthread_setname_np(pthread_self(), name);
	if (!strcmp(name, "napper"))
		for (int i = 0; i < 10; i++)
			nap(40);
	else if (!strcmp(name, "piper"))
		receive();
	else if (!strcmp(name, "forever"))
		pause();
	else
		withdraw(!strcmp(name, "locker") ? &account : heap_account);
	printf("%s %ld\n", (char *)name, now(CLOCK_MONOTONIC) - start);
	return NULL;
}

static void *hog(void *unused)
{
	pthread_setname_np(pthread_self(), "hog");
	while (now(CLOCK_THREAD_CPUTIME_ID) < 200000000)
		;
	return unused;
}

static void *echo(void *unused)
{
	char byte;

	for (long i = 0; i < amount; i++)
		if (read(ends[0], &byte, 1) != 1 || write(back[1], &byte, 1) != 1)
			abort();
	return unused;
}

/* Takes `amount` page faults and `amount` / 20 sleeps. */
static void *counted(void *unused)
{
	long page = getpagesize();
	char *memory = mmap(NULL, amount * page, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	pthread_setname_np(pthread_self(), "counted");
	madvise(memory, amount * page, MADV_NOHUGEPAGE);
	for (long i = 0; i < amount; i++) {
		memory[i * page] = 1;
		if (i % 20 == 0)
			nap(1);
	}
	return unused;
}

static void run_threads(int count, void *(*work)(void *))
{
	pthread_t threads[4];

	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static int sleep_in_all_ways(void)
{
	char *names[] = { "forever", "napper", "piper", "locker", "heap-locker" };
	pthread_t threads[5];

	heap_account = calloc(1, sizeof(*heap_account));
	pthread_mutex_lock(&account.lock);
	pthread_mutex_lock(&heap_account->lock);
	for (int i = 0; i < 5; i++)
		pthread_create(&threads[i], NULL, sleeper, names[i]);
	nap(300);
	pthread_mutex_unlock(&heap_account->lock);
	nap(150);
	pthread_mutex_unlock(&account.lock);
	nap(50);
	if (write(ends[1], "", 1) != 1)
		return 1;
	for (int i = 1; i < 5; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";
	cpu_set_t one = { 0 };
	pthread_t thread;
	char byte = 0;

	amount = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	if (pipe(ends) || pipe(back))
		return 1;
	if (!strcmp(scene, "counted")) {
		run_threads(2, counted);
		return 0;
	}
	if (!*scene)
		return sleep_in_all_ways();
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	if (!strcmp(scene, "crowd")) {
		run_threads(3, hog);
		return 0;
	}
	long start = now(CLOCK_MONOTONIC);

	pthread_create(&thread, NULL, echo, NULL);
	for (long i = 0; i < amount; i++)
		if (write(ends[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
			return 1;
	printf("%ld\n", now(CLOCK_MONOTONIC) - start);
	return pthread_join(thread, NULL);
}
