// The packet's length is checked as a number, and the back end reads the field byte by byte.
#include "common.h"

SEC("xdp")
int filter(struct xdp_md *ctx)
{
	void *data = (void *)(long)ctx->data, *data_end = (void *)(long)ctx->data_end;
	struct ethhdr *eth = data;
	if (data_end - data < ETH_HLEN)
		return XDP_PASS;
#ifdef FIXED
	if ((void *)(&eth->h_proto + 1) > data_end)
		return XDP_PASS;
#endif
	return eth->h_proto == 8 ? XDP_DROP : XDP_PASS;
}
