// The index is checked against a count from a map, which may be anything.
#include "common.h"

__u64 slots[32], used;

SEC("raw_tp/sys_enter")
int count(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 slot = ctx->args[0];
	if (slot >= used)
		return 0;
#ifdef FIXED
	barrier_var(slot); if (slot >= 32) return 0;
#endif
	slots[slot]++;
	return 0;
}
