// SPDX-License-Identifier: GPL-2.0-or-later
/* Tests a PMU on a loop of our own, since one that opens may still tell nothing of memory. */
#pragma once

#include "arch/hardware.h"

enum pmu_result {
	PMU_WORKS,
	PMU_ABSENT,
	PMU_REFUSED,
	PMU_SILENT, /* it opened, and gave no sample of the loop */
	PMU_GIVES_NO_ADDRESSES,
};

/* What the loop writes to. */
extern u64 pmu_test_words[];

/* Explains any result but PMU_WORKS. Of the scope it takes only the machine's description. */
enum pmu_result test_pmu(const struct hardware_backend *backend, struct pmus *pmus,
			 const struct scope *scope, struct error *error);
