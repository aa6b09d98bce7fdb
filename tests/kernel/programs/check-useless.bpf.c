// LLVM removes a check that would have let too much through anyway.
#include "common.h"

__u64 slots[32];

SEC("raw_tp/sys_enter")
int count(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 slot = ctx->args[0] % 50;
#ifdef FIXED
	if (slot >= 32)
#else
	if (slot >= 64)
#endif
		return 0;
	slots[slot]++;
	return 0;
}
