// SPDX-License-Identifier: GPL-2.0-or-later
// A random engine for each thread, side by side in a vector. g++ gives an engine's state as the
// location of a parameter in <random>.
#include "team.h"

#include <random>
#include <thread>
#include <vector>

int main()
{
	std::vector<std::minstd_rand> engines(2);
	auto draw = [&engines](int number) {
		std::uniform_real_distribution<double> uniform;

		while (RUNNING) {
			double value = uniform(engines[number]);

			__asm__ volatile("" : : "m"(value) : "memory");
		}
	};
	std::thread first(draw, 0), second(draw, 1);

	usleep(team_milliseconds() * 1000);
	team.stopped = 1;
	first.join();
	second.join();
}
