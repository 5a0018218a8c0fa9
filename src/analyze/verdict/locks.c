// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/verdict/locks.h"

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
