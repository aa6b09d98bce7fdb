// LLVM rewrites the loop's test, but the loop would overrun the array anyway.
#include "common.h"

__u64 slots[16];

SEC("raw_tp/sys_enter")
int fill(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 used = ctx->args[0];
	if (used > 20)
		return 0;
	for (__u64 i = 0; i < used; i++) {
#ifdef FIXED
		barrier_var(i); if (i >= 16) return 0;
#endif
		slots[i] = bpf_ktime_get_ns();
	}
	return 0;
}
