// The check covers one header, and the next is read.
#include "common.h"

SEC("xdp")
int filter(struct xdp_md *ctx)
{
	void *data = (void *)(long)ctx->data, *data_end = (void *)(long)ctx->data_end;
	struct ethhdr *eth = data;
	struct iphdr *ip = (void *)(eth + 1);
	if ((void *)(eth + 1) > data_end)
		return XDP_PASS;
#ifdef FIXED
	if (data + 24 > data_end)
		return XDP_PASS;
#endif
	return ip->protocol == 17 ? XDP_DROP : XDP_PASS;
}
