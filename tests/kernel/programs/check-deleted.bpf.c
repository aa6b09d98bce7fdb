// LLVM knows the range of a remainder, and the kernel does not.
#include "common.h"

__u64 slots[32];

SEC("raw_tp/sys_enter")
int count(void *ctx)
{
	__u64 slot = bpf_ktime_get_ns() % 20;
#ifdef FIXED
	barrier_var(slot);
#endif
	if (slot >= 32)
		return 0;
	slots[slot]++;
	return 0;
}
