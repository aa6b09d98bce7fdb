// Two comparisons of a size become one of another value.
#include "common.h"

char text[64];

SEC("raw_tp/sys_enter")
int sample(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 size = ctx->args[1];
	if (size == 0)
		return 0;
#ifdef FIXED
	barrier_var(size);
#endif
	if (size > 64)
		return 0;
	bpf_probe_read_kernel(text, size, (void *)ctx->args[0]);
	return 0;
}
