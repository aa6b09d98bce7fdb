// The same for a mask.
#include "common.h"

__u64 slots[16];

SEC("raw_tp/sys_enter")
int count(void *ctx)
{
	__u64 slot = bpf_ktime_get_ns() % 10;
#ifdef FIXED
	barrier_var(slot);
#endif
	slots[slot & 15]++;
	return 0;
}
