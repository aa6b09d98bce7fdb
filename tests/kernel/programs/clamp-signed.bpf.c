// A signed size is clamped from above only.
#include "common.h"

char text[128];

SEC("raw_tp/sys_enter")
int sample(struct bpf_raw_tracepoint_args *ctx)
{
#ifdef FIXED
	unsigned long size = ctx->args[1];
#else
	long size = ctx->args[1];
#endif
	if (size > 128)
		size = 128;
	bpf_probe_read_kernel(text, size, (void *)ctx->args[0]);
	return 0;
}
