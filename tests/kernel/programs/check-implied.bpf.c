// A check follows from one of another value, to which the kernel does not relate it.
#include "common.h"

__u64 slots[32];

SEC("raw_tp/sys_enter")
int count(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 slot = ctx->args[0], used = ctx->args[1];
	if (slot >= used)
		return 0;
	bpf_printk("in use");
	if (used > 32)
		return 0;
#ifdef FIXED
	barrier_var(slot);
#endif
	if (slot >= 32)
		return 0;
	slots[slot]++;
	return 0;
}
