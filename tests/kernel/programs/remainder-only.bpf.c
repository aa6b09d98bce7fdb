// Only a remainder bounds the index. LLVM would remove a plain check after it.
#include "common.h"

__u64 slots[10];

SEC("raw_tp/sys_enter")
int count(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 slot = ctx->args[0] % 10;
#ifdef FIXED
	barrier_var(slot); if (slot >= 10) return 0;
#endif
	slots[slot]++;
	return 0;
}
