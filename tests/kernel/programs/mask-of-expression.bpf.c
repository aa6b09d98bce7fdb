// What the deleted mask works on has no name. A barrier on `hash` would not keep the mask.
#include "common.h"

__u64 slots[64];

static __always_inline void put(__u64 *all, __u64 hash)
{
#ifdef FIXED
	__u64 rest = hash % 60;
	barrier_var(rest);
	all[rest & 63]++;
#else
	all[(hash % 60) & 63]++;
#endif
}

SEC("raw_tp/sys_enter")
int count(struct bpf_raw_tracepoint_args *ctx)
{
	put(slots, ctx->args[0]);
	return 0;
}
