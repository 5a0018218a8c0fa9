// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/verdict/locks.h"
#include "util/text.h"

#include <ctype.h>

/* Copies the next word of a name such as "spin_lock" or "RWMutex.RLock", in lower case. */
static const char *next_word(const char *at, char *word, size_t size)
{
	size_t length = 0;

	while (*at && !isalpha((u8)*at))
		at++;
	while (isalpha((u8)*at) && !(length && isupper((u8)*at) && islower((u8)at[-1]))) {
		if (length + 1 < size)
			word[length++] = (char)tolower((u8)*at);
		at++;
	}
	word[length] = '\0';
	return length ? at : NULL;
}

/* "ns::Type<Mutex>::method(args)" is about `method`: its class and arguments say nothing. */
static char *own_name(const char *function)
{
	char *name = allocate(strlen(function) + 1, 1), *end = name;
	int depth = 0;

	for (const char *at = function; *at; at++) {
		if (strchr("<([{", *at))
			depth++;
		else if (strchr(">)]}", *at))
			depth -= depth > 0;
		else if (!depth && (*at == ':' || (*at == '.' && isupper((u8)at[1])) ||
				    (*at == '.' && at > function && at[-1] == ')')))
			end = name;
		else if (!depth)
			*end++ = *at;
	}
	*end = '\0';
	return name;
}

enum lock_role lock_role_of_function(const char *function)
{
	static const char *const releasing[] = { "unlock", "runlock", "spinunlock", NULL };
	static const char *const taking[] = { "lock",	   "trylock",  "timedlock", "clocklock",
					      "rdlock",	   "wrlock",   "rlock",	    "tryrdlock",
					      "trywrlock", "spinlock", "lwlock",    NULL };
	/* Words that may stand beside those in the name of a lock's own function. */
	static const char *const fillers[] = {
		"spin",	     "ticket",	"mutex",   "rw",	"raw",	"try",
		"read",	     "write",	"shared",  "exclusive", "slow", "fast",
		"contended", "acquire", "release", "take",	"my",	"do",
		"tas",	     "ttas",	"mcs",	   "futex",	"lw",	"s",
		"rwlock",    "part",	"isra",	   "constprop", NULL
	};
	static const char *const primitives[] = { "pthread_mutex",
						  "pthread_rwlock",
						  "pthread_spin",
						  "pthread_cond",
						  "pthread_barrier",
						  "lll_",
						  "sem_",
						  "new_sem_",
						  "condvar_",
						  NULL };

	if (!is_set(function))
		return LOCK_UNKNOWN;

	AUTO_FREE char *name = own_name(function);
	const char *bare = name + strspn(name, "_");
	bool takes = false, releases = false, gives_up = false, foreign = false;
	char word[16];

	bare += starts_with(bare, "GI_") ? 2 + strspn(bare + 2, "_") : 0;
	for (const char *at = bare; (at = next_word(at, word, sizeof(word)));) {
		bool taken = is_one_of(word, taking), released = is_one_of(word, releasing);

		takes |= taken;
		releases |= released;
		gives_up |= equal(word, "release");
		foreign |= !taken && !released && !is_one_of(word, fillers);
	}
	for (const char *const *prefix = primitives; *prefix; prefix++)
		if (starts_with(bare, *prefix))
			return releases ? LOCK_RELEASING : LOCK_TAKING;
	if (foreign || !(takes || releases))
		return LOCK_UNRELATED;
	return releases || gives_up ? LOCK_RELEASING : LOCK_TAKING;
}

enum lock_role lock_role_of_access(const struct profile *profile, struct names *names,
				   const struct access *access)
{
	enum lock_role role = LOCK_UNKNOWN;

	vec_each (frame, names_code(names, profile_mapping(profile, access->code_mapping),
				    access->sample->ip)) {
		enum lock_role own = lock_role_of_function(frame->function);

		role = MAX(role, own);
	}
	return role;
}
