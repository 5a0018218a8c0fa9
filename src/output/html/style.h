// SPDX-License-Identifier: GPL-2.0-or-later
/* The text of style.css, which the build turns into C. */
#pragma once

extern const char page_style[];
