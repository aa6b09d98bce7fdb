// Without 32-bit registers, a copy of the size is checked, and the size itself is passed.
#include "common.h"

// flags: -mcpu=v1
char text[64];

SEC("raw_tp/sys_enter")
int sample(struct bpf_raw_tracepoint_args *ctx)
{
#ifdef FIXED
	__u64 size = ctx->args[1];
#else
	__u32 size = ctx->args[1];
#endif
	if (size > 64)
		return 0;
	bpf_probe_read_kernel(text, size, (void *)ctx->args[0]);
	return 0;
}
