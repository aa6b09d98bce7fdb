// The index is not the variable itself, so a check of that would not do.
#include "common.h"

char text[64];

SEC("raw_tp/sys_enter")
int sample(struct bpf_raw_tracepoint_args *ctx)
{
	long length = bpf_probe_read_kernel_str(text, sizeof(text), (void *)ctx->args[0]);
#ifdef FIXED
	__u64 index = length - 1;
	barrier_var(index); if (index >= 64) return 0;
	text[index] = '/';
#else
	text[length - 1] = '/';
#endif
	return 0;
}
