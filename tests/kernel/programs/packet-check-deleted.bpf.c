// A check of a packet follows from one at a variable distance.
#include "common.h"

SEC("xdp")
int filter(struct xdp_md *ctx)
{
	__u8 *data = (void *)(long)ctx->data, *data_end = (void *)(long)ctx->data_end;
	__u8 *options = data + 20;
	__u8 *payload = options + (ctx->rx_queue_index & 60);
	if (payload > data_end)
		return XDP_PASS;
	bpf_printk("whole");
#ifdef FIXED
	barrier_var(options);
#endif
	if (options > data_end)
		return XDP_PASS;
	return options[-1] ? XDP_DROP : XDP_PASS;
}
