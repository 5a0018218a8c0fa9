// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmus.h"

void describe_pmu(const char *name, const char *const *files)
{
	for (; *files; files++) {
		int length = (int)strcspn(*files, "=");
		AUTO_FREE char *path =
			format("sys/bus/event_source/devices/%s/%.*s", name, length, *files);

		scratch_file(path, *files + length + 1);
	}
}

void describe_intel_core(const char *name, const char *type, const char *loads, const char *stores)
{
	PMU(name, type, loads, stores, "caps/max_precise=3", "format/event=config:0-7",
	    "format/umask=config:8-15", "format/inv=config:23", "format/cmask=config:24-31",
	    "format/ldlat=config1:0-15");
}

void describe_alder_lake(void)
{
	describe_intel_core("cpu_core", "type=4", "events/mem-loads=event=0xcd,umask=0x1,ldlat=3",
			    "events/mem-stores=event=0xcd,umask=0x2");
	describe_intel_core("cpu_atom", "type=10", "events/mem-loads=event=0xd0,umask=0x5,ldlat=3",
			    "events/mem-stores=event=0xd0,umask=0x6");
	PMU("cpu_core", "cpus=0-1", "events/mem-loads-aux=event=0x03,umask=0x82");
	PMU("cpu_atom", "cpus=2-3");
}
