// The same for a clamp of a size, in an inlined function.
#include "common.h"

char text[128];

static __always_inline long copy(const void *from, __u64 size)
{
#ifdef FIXED
	barrier_var(size);
#endif
	if (size > sizeof(text))
		size = sizeof(text);
	return bpf_probe_read_kernel(text, size, from);
}

SEC("raw_tp/sys_enter")
int sample(struct bpf_raw_tracepoint_args *ctx)
{
	copy((void *)ctx->args[0], ctx->args[1] % 100);
	return 0;
}
