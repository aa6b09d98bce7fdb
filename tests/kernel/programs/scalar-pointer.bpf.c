// A kernel address that came as a number is read directly.
#include "common.h"

struct request { long flags, size; };
long last;

SEC("raw_tp/sys_enter")
int sample(struct bpf_raw_tracepoint_args *ctx)
{
	struct request *request = (void *)ctx->args[0];
#ifdef FIXED
	bpf_probe_read_kernel(&last, sizeof(last), &request->size);
#else
	last = request->size;
#endif
	return 0;
}
