// SPDX-License-Identifier: GPL-2.0-or-later
#include "unit.h"

#include "format/data_source.h"

TEST(data_sources_are_classified)
{
	static const struct {
		u64 value;
		enum memory_class class;
	} vectors[] = {
		{ 0x10268100142, LOAD_L1 },
		{ 0x11868100242, LOAD_FILL_BUFFER },
		{ 0x10468100442, LOAD_L2 },
		{ 0x10668100842, LOAD_LLC },
		{ 0x10668800842, LOAD_LOCAL_HITM },
		{ 0x1066a800842, LOAD_LOCAL_HITM },
		{ 0x11a68201042, LOAD_LOCAL_DRAM },
		{ 0x10668080082, LOAD_UNKNOWN },
		{ 0x13a68100042, LOAD_REMOTE_DRAM },
		{ 0x17668000042, LOAD_REMOTE_CACHE },
		{ 0x13668800042, LOAD_REMOTE_HITM },
		{ 0x12668808042, LOAD_REMOTE_HITM },
		{ 0x12668202042, LOAD_REMOTE_DRAM },
		{ 0x10668800882, LOAD_LOCAL_HITM },
		{ 0x10a68100042, LOAD_FILL_BUFFER },
		{ 0x10468800442, LOAD_LOCAL_HITM },
		{ 0x1812668808842, LOAD_REMOTE_HITM },
		{ 0x1e05080144, STORE_HIT },
		{ 0x5080184, STORE_MISS },
		{ 0x10668800844, STORE_MISS },
		{ 0x1e05080021, NOT_MEMORY },
		{ 0x81629808842, LOAD_LOCAL_HITM },
		{ 0x81629088842, LOAD_LLC },
		{ 0x103629090042, LOAD_REMOTE_CACHE },
		{ 0x629800842, LOAD_LOCAL_HITM },
		{ 0x83629808042, LOAD_LOCAL_HITM },
		{ 0x29808042, LOAD_REMOTE_HITM },
		{ 0x103629810042, LOAD_REMOTE_HITM },
		{ 0x103a29082042, LOAD_REMOTE_DRAM },
		{ 0x8488080442, LOAD_LOCAL_PEER },
		{ 0xbe88080022, LOAD_REMOTE_PEER },
		{ 0x1e88080024, STORE_UNKNOWN },
		{ 0x82400800442, LOAD_LOCAL_HITM },
		{ 0x183600808042, LOAD_REMOTE_HITM },
	};

	for (size_t i = 0; i < ARRAY_SIZE(vectors); i++)
		assert_int_equal(classify_data_source(vectors[i].value, false), vectors[i].class);
	assert_int_equal(classify_data_source(0x29808042, true), LOAD_LOCAL_HITM);
	assert_true(data_source_kind(0x1066a800842) & ACCESS_ATOMIC);
	for (enum memory_class class = NOT_MEMORY; class < MEMORY_CLASSES; class++)
		assert_int_equal(classify_data_source(data_source_for(class, false), false), class);
}
