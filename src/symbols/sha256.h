// SPDX-License-Identifier: GPL-2.0-or-later
/* SHA-256, as FIPS 180-4 defines it. */
#pragma once

#include "core/base.h"

/* The digest in hexadecimal, as sha256sum(1) prints it. The caller frees it. */
char *sha256_hex(const void *bytes, size_t size);
