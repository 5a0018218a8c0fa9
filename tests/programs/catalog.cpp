// SPDX-License-Identifier: GPL-2.0-or-later
// Threads that only mean to read, and write all the same through the standard library.
#include "team.h"

#include <atomic>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <vector>

struct Prices {
	long rate = 3;
};

struct Catalog {
	std::shared_ptr<Prices> prices = std::make_shared<Prices>();
	OWN_LINES std::shared_mutex guard;
	OWN_LINES std::vector<std::atomic<long>> views = decltype(views)(2);

	NOINLINE long quote() const
	{
		std::shared_ptr<Prices> copy = prices;

		return (long)churn(copy->rate, 4);
	}

	NOINLINE void browse()
	{
		std::shared_lock<std::shared_mutex> reading(guard);
	}

	NOINLINE void view(long number)
	{
		views[number]++;
	}
};

static Catalog *catalog OWN_LINES;

static void open_catalog()
{
	catalog = new Catalog;
}

static void *quotes(void *)
{
	while (RUNNING)
		catalog->quote();
	return nullptr;
}

static void *readers(void *)
{
	while (RUNNING)
		catalog->browse();
	return nullptr;
}

static void *views(void *number)
{
	while (RUNNING)
		catalog->view((long)number);
	return nullptr;
}

int main(int, char **argv)
{
	static const scene scenes[] = {
		{ "quotes", quotes, 2, open_catalog },
		{ "readers", readers, 2, open_catalog },
		{ "views", views, 2, open_catalog },
		{},
	};

	return play(scenes, argv);
}
