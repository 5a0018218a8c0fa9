// SPDX-License-Identifier: GPL-2.0-or-later
/* PTRACE_GET_SYSCALL_INFO of Linux 5.3, so that a build with older headers can use it too. */
#pragma once

#include "util/base.h"

#define GET_CALL_INFO 0x420e
#define CALL_INFO_ENTRY 1

struct call_info {
	u8 op;
	u32 arch;
	u64 ip, stack_pointer;
	u64 number, arguments[6]; /* at an entry */
};
