// A signed index has only an upper bound.
#include "common.h"

char flags[32];

SEC("raw_tp/sys_enter")
int mark(struct bpf_raw_tracepoint_args *ctx)
{
#ifdef FIXED
	unsigned long slot = ctx->args[0];
#else
	long slot = ctx->args[0];
#endif
	if (slot >= 32)
		return 0;
	flags[slot] = 1;
	return 0;
}
