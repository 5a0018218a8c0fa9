// SPDX-License-Identifier: GPL-2.0-or-later
// Counters in a base class and a template, reached through smart pointers and containers.
#include "team.h"

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

namespace metering
{
struct Base {
	std::atomic<long> started{ 0 };
};

template <typename Count> struct alignas(128) Meter : Base {
	std::array<std::atomic<Count>, 2> finished{};
};

struct Lane {
	std::mutex guard;
};

static std::shared_ptr<Meter<int>> meter;
static std::vector<Lane> lanes(2);

static void *measure(void *number)
{
	Meter<int> &own = *meter;

	while (RUNNING) {
		if (number)
			++own.started;
		else
			++own.finished[1];
	}
	return nullptr;
}

static void *drive(void *number)
{
	Lane &lane = lanes[(long)number];

	while (RUNNING)
		std::lock_guard<std::mutex> hold(lane.guard);
	return nullptr;
}
} // namespace metering

int main(int argc, char **)
{
	metering::meter = std::make_shared<metering::Meter<int>>();
	// The end of one mutex must share a line with the start of the next.
	for (int tries = 0; tries < 16 && (uintptr_t)metering::lanes.data() % 64 > 16; tries++) {
		new std::vector<metering::Lane>(std::move(metering::lanes));
		metering::lanes = std::vector<metering::Lane>(2);
	}
	run_team(2, argc > 1 ? metering::drive : metering::measure);
}
