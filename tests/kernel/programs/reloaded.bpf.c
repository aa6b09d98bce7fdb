// A volatile index is checked, and then read again.
#include "common.h"

volatile __u32 chosen;
__u64 slots[32];

SEC("raw_tp/sys_enter")
int count(void *ctx)
{
#ifdef FIXED
	__u32 slot = chosen;
	if (slot < 32)
		slots[slot]++;
#else
	if (chosen < 32)
		slots[chosen]++;
#endif
	return 0;
}
