// The source itself indexes the context.
#include "common.h"

SEC("tc")
int classify(struct __sk_buff *skb)
{
#ifdef FIXED
	__u32 words[4] = { skb->cb[0], skb->cb[1], skb->cb[2], skb->cb[3] };
	return words[skb->mark & 3];
#else
	return skb->cb[skb->mark & 3];
#endif
}
