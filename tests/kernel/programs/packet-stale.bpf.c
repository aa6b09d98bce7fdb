// A helper moves the packet between the check and the access.
#include "common.h"

SEC("xdp")
int strip(struct xdp_md *ctx)
{
	__u8 *data = (void *)(long)ctx->data;
	if (data + 20 > (__u8 *)(long)ctx->data_end)
		return XDP_PASS;
	bpf_xdp_adjust_head(ctx, 4);
#ifdef FIXED
	data = (void *)(long)ctx->data;
	if (data + 20 > (__u8 *)(long)ctx->data_end)
		return XDP_PASS;
#endif
	data[0] = 1;
	return XDP_TX;
}
