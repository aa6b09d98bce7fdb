// A check is off by one, in the second of two functions that the loader appends.
#include "common.h"

__u64 slots[32];

static __noinline int add(__u64 slot, __u64 amount)
{
#ifdef FIXED
	if (slot > 31)
#else
	if (slot > 32)
#endif
		return 1;
	slots[slot] += amount;
	return 0;
}

static __noinline __u64 weight(__u64 size)
{
	return size * 0x100000001 + bpf_get_prandom_u32();
}

SEC("raw_tp/sys_enter")
int count(struct bpf_raw_tracepoint_args *ctx)
{
	return add(ctx->args[0], weight(ctx->args[1]));
}
